"""Which files are the notes of a project, or of all projects."""

import os
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from hook_plugin.config import Config
from hook_plugin.home import Home, claude_folder, holds_users_home, real_path
from hook_plugin.records import EVERYWHERE, Project, content_id
from hook_plugin.sources.notes.files import NoteFiles
from hook_plugin.store.registry import Registry

REPOSITORY_NOTES = ".hookmem/notes"

_CLAUDES_MEMORY = re.compile(r"/projects/-[^/]*/memory/")


@dataclass(frozen=True, slots=True)
class NoteFile:
    path: Path
    stamp: str
    size: int
    modified: float
    # The same on every machine, as far as can be.
    name: str
    is_ours: bool  # in a notes folder of hookmem's home
    is_for_memory: bool


@dataclass(frozen=True, slots=True)
class Shelf:
    project: Project
    ours: NoteFiles
    others: tuple[NoteFiles, ...]
    config: Config

    @classmethod
    def of(cls, home: Home, registry: Registry, project: Project) -> "Shelf":
        config = Config.load(home.config)
        patterns = config["notes.paths"]
        anywhere = [NoteFiles.at(Path("/"), each) for each in patterns if _is_absolute(each)]
        if project == EVERYWHERE:
            return cls(project, NoteFiles.at(home.notes), tuple(anywhere), config)
        others: list[NoteFiles] = []
        if not config.excludes_project(project):
            patterns = [each for each in patterns if not _is_absolute(each)]
            patterns += Config.load(home.project_config(project.id))["notes.paths"]
            others += _named_for(Path(project.root), patterns)
            others += _claudes_memory(registry, project, anywhere)
        ours = NoteFiles.at(home.project_notes(project.id))
        return cls(
            project,
            ours,
            tuple(each for each in others if each.top != real_path(home.notes)),
            config,
        )

    @property
    def tops(self) -> list[Path]:
        return [files.top for files in (self.ours, *self.others)]

    @property
    def signature(self) -> str:
        """Changes whenever the set of files may."""
        return content_id(repr((self.project, self.ours, self.others, self.config["exclude"])))

    def touches(self, path: Path) -> bool:
        return any(path.is_relative_to(top) or top.is_relative_to(path) for top in self.tops)

    def walk(self, under: Path | None = None) -> dict[str, NoteFile]:
        found: dict[str, NoteFile] = {}
        for files in (self.ours, *self.others):
            for path, status in files.walk(under):
                if str(path) not in found and (files is self.ours or self._admits(path)):
                    found[str(path)] = self._note(files, path, status)
        return found

    def _admits(self, path: Path) -> bool:
        is_a_projects = self.project == EVERYWHERE and _CLAUDES_MEMORY.search(str(path))
        return not is_a_projects and not self.config.excludes(str(path))

    def _note(self, files: NoteFiles, path: Path, status: os.stat_result) -> NoteFile:
        is_ours = files is self.ours
        name = str(path).removeprefix(f"{files.top if is_ours else self.project.root}/")
        if name[0] == "/" and name.startswith(users := os.path.expanduser("~/")):
            name = f"~/{name.removeprefix(users)}"
        is_for_memory = is_ours or name.startswith(f"{REPOSITORY_NOTES}/")
        return NoteFile(
            path, stamp_of(status), status.st_size, status.st_mtime, name, is_ours, is_for_memory
        )


def stamp_of(status: os.stat_result) -> str:
    return f"{status.st_size}:{status.st_mtime_ns}:{status.st_ctime_ns}:{status.st_ino}"


def _is_absolute(pattern: str) -> bool:
    return pattern.startswith(("/", "~"))


def _named_for(root: Path, patterns: list[str]) -> Iterator[NoteFiles]:
    """A link that came with a repository must not lead to files outside it."""
    for pattern in [REPOSITORY_NOTES, *patterns]:
        files = NoteFiles.at(root, pattern)
        if _is_absolute(pattern) or (files.top.is_relative_to(root) and not holds_users_home(root)):
            yield files


def _claudes_memory(
    registry: Registry, project: Project, listed: Iterable[NoteFiles]
) -> Iterator[NoteFiles]:
    """Claude Code keeps one folder for each project, and a glob may take in all of them."""
    name = re.sub(r"[^A-Za-z0-9]", "-", project.root)
    for account in (registry.accounts() or [claude_folder()]) if listed else ():
        folder = real_path(account / "projects" / name / "memory")
        if any(files.holds(folder / "MEMORY.md") for files in listed):
            yield NoteFiles.at(folder)
