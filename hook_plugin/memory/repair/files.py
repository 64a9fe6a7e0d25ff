"""Finding a damaged database, keeping it, and putting another in its place."""

import os
import shutil
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from hook_plugin.errors import DamagedStore
from hook_plugin.home import Home, make_private_folder
from hook_plugin.records import Project
from hook_plugin.store.database import Database
from hook_plugin.store.registry import Registry
from hook_plugin.store.store import Store, has_existed


@dataclass(slots=True)
class Repair:
    database: str
    project: str | None = None  # None for the registry
    kept: list[str] = field(default_factory=list)
    backups: list[str] = field(default_factory=list)
    # Whether the damaged file still gave all that it held.
    whole: bool = False
    notes: list[str] = field(default_factory=list)


def damage_to_registry(home: Home) -> str | None:
    return _damage(home.registry, partial(Registry, home))


def damaged_stores(home: Home, registry: Registry) -> dict[Project, str]:
    """Each with what is wrong."""
    found = {
        project: _damage(file, partial(Store, home, project))
        for project in registry.projects()
        if (file := home.database(project.id)).exists() or has_existed(file)
    }
    return {project: problem for project, problem in found.items() if problem}


def keep(database: Path) -> list[Path]:
    """Copy it into its backups. Gives the copies of this repair, latest attempt first.

    There is no file at the path of one that was missing.
    """
    marker, folder = _marker(database), make_private_folder(database.parent / "backups")
    marker.touch(mode=0o600)
    name = f"{database.stem}-damaged-{time.strftime('%Y-%m-%d')}-{os.urandom(3).hex()}.db"
    for suffix in ("-wal", ""):
        if os.path.exists(f"{database}{suffix}"):
            shutil.copy2(f"{database}{suffix}", folder / f"{name}{suffix}")
    with marker.open("a", encoding="ascii") as stream:
        print(name, file=stream)
    names = marker.read_text(encoding="ascii", errors="replace").split()
    return [folder / each for each in reversed(names)]


def draft_for(database: Path) -> Path:
    draft = database.with_name(f"{database.name}.rebuilt")
    _remove(draft, "", "-wal", "-shm")
    return draft


def put_in_place(draft: Path, database: Path) -> None:
    """Processes that still have the old file open see that it has moved, and leave the new one."""
    _remove(database, "-wal", "-shm")
    draft.replace(database)


def finish(database: Path) -> None:
    _marker(database).unlink()


def require_finished(database: Path) -> None:
    """Until then, its backups may be all that holds the memory."""
    if _marker(database).exists():
        raise DamagedStore(cut_short(database))


def cut_short(database: Path) -> str:
    return (
        f"The repair of {database} was cut short, unless it is still running. "
        "Run `hookmem doctor --repair` again."
    )


def _damage(file: Path, open_it: Callable[[], Database]) -> str | None:
    try:
        require_finished(file)
        with open_it() as database:
            database.verify()
    except DamagedStore as error:
        return str(error)
    return None


def _marker(database: Path) -> Path:
    """It names the kept copies, for as long as the repair is not finished."""
    return database.with_name(f"{database.name}.repairing")


def _remove(database: Path, *suffixes: str) -> None:
    for suffix in suffixes:
        Path(f"{database}{suffix}").unlink(missing_ok=True)
