"""Where hookmem and Claude Code keep their files."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from filelock import BaseFileLock


@dataclass(frozen=True, slots=True)
class Home:
    """The folder named by HOOKMEM_HOME."""

    path: Path

    @classmethod
    def locate(cls) -> "Home":
        return cls(_folder_from("HOOKMEM_HOME", "~/.hookmem"))

    @property
    def config(self) -> Path:
        return self.path / "config.yaml"

    @property
    def registry(self) -> Path:
        return self.path / "registry.db"

    @property
    def projects(self) -> Path:
        return self.path / "projects"

    @property
    def notes(self) -> Path:
        """Those for all projects."""
        return self.path / "notes"

    @property
    def forgotten(self) -> Path:
        return self.path / "forgotten.jsonl"

    @property
    def queue(self) -> Path:
        return self.path / "queue"

    @property
    def set_aside(self) -> Path:
        return self.queue / "set-aside"

    @property
    def models(self) -> Path:
        return self.path / "models"

    @property
    def venv(self) -> Path:
        return self.path / "venv"

    @property
    def logs(self) -> Path:
        return self.path / "logs"

    @property
    def injections(self) -> Path:
        return self.logs / "injections.jsonl"

    @property
    def run(self) -> Path:
        """The daemon's socket and the locks."""
        return self.path / "run"

    @property
    def daemon_pid(self) -> Path:
        return self.run / "daemon.pid"

    @property
    def given(self) -> Path:
        """What each conversation has been given."""
        return self.run / "given"

    @property
    def stall(self) -> Path:
        """Why the daemon cannot learn, for as long as it cannot."""
        return self.run / "stalled"

    @property
    def damage(self) -> Path:
        """What the check before a backup found, until it is repaired."""
        return self.run / "damaged"

    @property
    def sweep_wanted(self) -> Path:
        """Exists until the daemon has looked for transcripts that no hook reported."""
        return self.run / "sweep"

    @property
    def unanswered(self) -> Path:
        """The id of a daemon that has not answered since this was written."""
        return self.run / "unanswered"

    @property
    def install(self) -> Path:
        """What the installer needs to undo its changes."""
        return self.path / "install"

    @property
    def sync(self) -> Path:
        """The remote's address, and what git needs for the next sync."""
        return self.path / "sync"

    @property
    def sync_scratch(self) -> Path:
        """Text on its way to or from the remote. Empty between syncs."""
        return self.sync / "scratch"

    def lock(self, name: str) -> "BaseFileLock":
        from filelock import FileLock  # too slow to import for every hook

        return FileLock(make_private_folder(self.run) / f"{name}.lock", mode=0o600)

    def database(self, project_id: str) -> Path:
        return self.projects / project_id / "memory.db"

    def project_notes(self, project_id: str) -> Path:
        return self.projects / project_id / "notes"

    def project_config(self, project_id: str) -> Path:
        return self.projects / project_id / "config.yaml"


def claude_folder() -> Path:
    return _folder_from("CLAUDE_CONFIG_DIR", "~/.claude")


def real_path(folder: str | Path) -> Path:
    """A relative `cwd` in a transcript is taken from `/`, so that every process reads it alike."""
    return Path(os.path.realpath(os.path.join("/", folder)))


def holds_users_home(folder: Path) -> bool:
    return real_path(Path.home()).is_relative_to(folder)


def missing_parts(path: Path) -> list[str]:
    """What making `path` would create: itself, and the folders above it that are not there."""
    return [str(each) for each in (path, *path.parents) if not os.path.lexists(each)]


def make_private_folder(folder: Path) -> Path:
    """Unlike `mkdir(parents=True)`, this gives missing parents the owner-only mode too."""
    if not folder.is_dir():
        make_private_folder(folder.parent)
        folder.mkdir(mode=0o700, exist_ok=True)
    return folder


def _folder_from(variable: str, default: str) -> Path:
    return Path(os.path.abspath(os.path.expanduser(os.environ.get(variable) or default)))
