"""The changes that we make outside our home, each recorded so that it can be undone."""

import json
import shutil
import sys
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from hook_plugin.errors import HookmemError
from hook_plugin.home import Home, claude_folder, make_private_folder, missing_parts
from hook_plugin.install.settings import Settings, wanted_hooks
from hook_plugin.memory import daemon_control
from hook_plugin.recall.memory_file import remove_section
from hook_plugin.records import content_id
from hook_plugin.store.registry import Registry
from hook_plugin.textfile import write_atomically


@dataclass(slots=True)
class Manifest:
    settings: list[str] = field(default_factory=list)
    created: list[str] = field(default_factory=list)  # files and folders that were not there

    @classmethod
    def load(cls, home: Home) -> "Manifest":
        try:
            return cls(**json.loads((home.install / "manifest.json").read_bytes()))
        except (FileNotFoundError, ValueError):
            return cls()

    def note(self, home: Home, path: Path) -> None:
        """Call before making `path`, so that an interrupted install can be undone too."""
        self.created = sorted({*self.created, *missing_parts(path)})
        file = make_private_folder(home.install) / "manifest.json"
        write_atomically(file, json.dumps(asdict(self), indent=2).encode())


def settings_path() -> Path:
    return claude_folder() / "settings.json"


def link_path() -> Path:
    return Path.home() / ".local" / "bin" / "hookmem"


def link_target(home: Home) -> Path | None:
    """What the command should be linked to. None if it is, or if that name is someone else's."""
    link, command = link_path(), Path(sys.executable).with_name("hookmem")
    if not command.is_file() or link.resolve() == command.resolve():
        return None
    is_ours = link.is_symlink() and str(link) in Manifest.load(home).created
    return command if is_ours or not link.exists() else None


def wire(home: Home) -> None:
    manifest = Manifest.load(home)
    settings, hooks = Settings.read(settings_path()), wanted_hooks(home)
    if not settings.has(hooks):
        daemon_control.stop(home)  # it may be running another copy's code
        manifest.settings = sorted({*manifest.settings, str(settings.path)})
        manifest.note(home, settings.path)
        if settings.path.exists() and not settings.our_commands():
            write_atomically(_backup_of(home, settings.path), settings.path.read_bytes())
        make_private_folder(settings.path.parent)
        write_atomically(settings.path, settings.encode(settings.with_ours(hooks)))
    if command := link_target(home):
        link = link_path()
        link.unlink(missing_ok=True)
        manifest.note(home, link)
        link.parent.mkdir(parents=True, exist_ok=True)
        link.symlink_to(command)


def wired_settings(home: Home) -> list[Settings]:
    paths = {str(settings_path()), *Manifest.load(home).settings}
    return [found for path in sorted(paths) if (found := Settings.read(Path(path))).our_commands()]


def lost_sections(home: Home) -> list[Path]:
    """Those of projects that were moved or deleted, with no conversation since."""
    if not home.registry.exists():
        return []
    try:
        with Registry(home) as registry:
            roots = (project.root for project in registry.projects())
            gone = {root for root in roots if not Path(root).exists()}
            return [each.path for each in registry.placements() if str(each.root) in gone]
    except HookmemError:
        return []  # `unwire` reports it


def unwire(home: Home) -> list[str]:
    """Remove our hooks and sections. Gives a message for each section that had to be left."""
    manifest = Manifest.load(home)
    for settings in wired_settings(home):
        _restore(home, settings, we_made_it=str(settings.path) in manifest.created)
    daemon_control.stop(home)
    left = []
    if home.registry.exists():
        try:
            with Registry(home) as registry:
                registry.forget_accounts()
                for placement in registry.placements():
                    try:
                        remove_section(registry, placement)
                    except HookmemError as error:
                        left.append(str(error))
        except HookmemError as error:
            left.append(f"The memory sections could not be looked up: {error}")
    return left


def delete_files(home: Home, purge: bool) -> None:
    """The last step, since it may delete the code that is running.

    Only what we made is named: HOOKMEM_HOME may point at a folder with other things in it.
    """
    for path in map(Path, sorted(Manifest.load(home).created, reverse=True)):
        with suppress(OSError):
            if path == link_path() and path.is_symlink():
                path.unlink()
            else:
                path.rmdir()
    folders = [home.run, home.install, home.logs, home.models, home.queue, home.venv]
    if purge:
        folders += [home.projects, home.path / "backups"]
        for file in (home.config, *home.path.glob(f"{home.registry.name}*")):
            file.unlink(missing_ok=True)
    for folder in folders:
        shutil.rmtree(folder, ignore_errors=True)
    with suppress(OSError):
        home.path.rmdir()


def _restore(home: Home, settings: Settings, we_made_it: bool) -> None:
    """If nobody else changed the settings, their very bytes come back."""
    settings.require_writable()
    values = settings.without_ours()
    backup = _backup_of(home, settings.path)
    if we_made_it and not values and not settings.path.is_symlink():
        settings.path.unlink()
    elif backup.exists() and _without_empty_hooks(Settings.read(backup).values) == (
        _without_empty_hooks(values)
    ):
        write_atomically(settings.path, backup.read_bytes())
    else:
        write_atomically(settings.path, settings.encode(values))


def _without_empty_hooks(values: dict[str, Any]) -> dict[str, Any]:
    hooks = {event: groups for event, groups in (values.get("hooks") or {}).items() if groups}
    return values | {"hooks": hooks}


def _backup_of(home: Home, settings: Path) -> Path:
    return home.install / f"settings-{content_id(str(settings))[:8]}.json"
