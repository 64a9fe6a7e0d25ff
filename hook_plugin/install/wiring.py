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
from hook_plugin.install import claude_plugin, git_script, servers
from hook_plugin.install.servers import Servers, servers_path, wanted_server
from hook_plugin.install.settings import Settings, require_writable, wanted_hooks
from hook_plugin.memory import daemon_control
from hook_plugin.recall.memory_file import remove_section
from hook_plugin.records import content_id
from hook_plugin.store.registry import Registry
from hook_plugin.textfile import write_atomically


@dataclass(slots=True)
class Manifest:
    settings: list[str] = field(default_factory=list)
    created: list[str] = field(default_factory=list)  # files and folders that were not there
    # Each file that our server went into, and whether it had a list of servers before.
    servers: dict[str, bool] = field(default_factory=dict)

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
    git_script.refresh(home)
    link_command(home)


def register_server(home: Home) -> None:
    found, server = Servers.read(servers_path()), wanted_server(home)
    if found.needs(server):
        manifest = Manifest.load(home)
        if not found.ours:
            manifest.servers[str(found.path)] = found.listed is not None
        manifest.note(home, found.path)
        servers.register(found.path, server)


def link_command(home: Home) -> None:
    if command := link_target(home):
        link = link_path()
        link.unlink(missing_ok=True)
        Manifest.load(home).note(home, link)
        link.parent.mkdir(parents=True, exist_ok=True)
        link.symlink_to(command)


def wired_settings(home: Home) -> list[Settings]:
    paths = {str(settings_path()), *Manifest.load(home).settings}
    return [found for path in sorted(paths) if (found := Settings.read(Path(path))).our_commands()]


def wired_servers(home: Home) -> list[Path]:
    written = Manifest.load(home).servers
    found = [Path(path) for path in written if Servers.read(Path(path)).ours]
    with suppress(HookmemError):  # a broken file that we never wrote to is not our concern
        found += [servers_path()] if Servers.read(servers_path()).ours else []
    return sorted(set(found))


def accounts_with_plugin(home: Home) -> list[Path]:
    """Claude Code's folders in which the plugin is enabled."""
    wired = (Path(path).parent for path in Manifest.load(home).settings)
    folders = sorted({claude_folder(), *wired, *claude_plugin.accounts(home)})
    return [at for at in folders if claude_plugin.is_enabled(Settings.read(at / "settings.json"))]


def leave_to_plugin(home: Home, accounts: list[Path]) -> None:
    """Remove the installer's hooks and server. The plugin goes on with everything else."""
    _unregister(home)
    daemon_control.stop(home)  # or it might sweep while no account is on record
    with Registry(home) as registry:
        kept = {at: history for at, history in registry.accounts().items() if at in accounts}
        registry.forget_accounts()
        for folder, history in kept.items():
            registry.add_account(folder, history, [])
    claude_plugin.set_accounts(home, kept)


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
    """Remove our hooks, server and sections. Gives a message for each section that was left."""
    _unregister(home)
    if claude_plugin.accounts(home):
        claude_plugin.set_accounts(home, [])  # a session may still have the plugin's hooks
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
    folders = [home.run, home.install, home.logs, home.models, home.queue, home.sync, home.venv]
    if purge:
        folders += [home.projects, home.notes, home.path / "backups"]
        for file in (home.config, home.forgotten, *home.path.glob(f"{home.registry.name}*")):
            file.unlink(missing_ok=True)
    for folder in folders:
        shutil.rmtree(folder, ignore_errors=True)
    with suppress(OSError):
        home.path.rmdir()


def _unregister(home: Home) -> None:
    manifest = Manifest.load(home)
    for settings in wired_settings(home):
        _restore(home, settings, we_made_it=str(settings.path) in manifest.created)
    for path in wired_servers(home):
        had_list = manifest.servers.get(str(path), True)
        servers.unregister(path, keep_list=had_list, keep_file=str(path) not in manifest.created)


def _restore(home: Home, settings: Settings, we_made_it: bool) -> None:
    """If nobody else changed the settings, their very bytes come back."""
    require_writable(settings.path)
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
