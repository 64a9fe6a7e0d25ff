"""Rebuild a project's store: from what its file still gives, its backups and its notes."""

from pathlib import Path

from hook_plugin.learn.notes.scanning import scan_to_the_end
from hook_plugin.learn.notes.shelf import Shelf
from hook_plugin.learn.settling import Settling
from hook_plugin.learn.stores import Stores
from hook_plugin.memory.history import by_project, unread
from hook_plugin.memory.repair import files
from hook_plugin.memory.repair.files import Repair
from hook_plugin.records import EVERYWHERE, Project
from hook_plugin.store.archive import records_of
from hook_plugin.store.database import Database, backups_of
from hook_plugin.store.places import place_of
from hook_plugin.store.restoring import Restoring, Sieve
from hook_plugin.store.salvage import SalvagedStore
from hook_plugin.store.schema import PROJECT_MIGRATIONS
from hook_plugin.store.store import Store
from hook_plugin.store.threads import lose_track_of
from hook_plugin.store.tombstones import Tombstones


def rebuild_store(stores: Stores, project: Project) -> Repair:
    """Inside a unit. `settle_store` finishes it, once every store can be opened."""
    home, registry = stores.home, stores.registry
    database = home.database(project.id)
    attempts = files.keep(database)
    kept = list(filter(Path.exists, attempts))
    repair = Repair(str(database), project.root, list(map(str, kept)))
    Database(draft := files.draft_for(database), PROJECT_MIGRATIONS).close()
    files.put_in_place(draft, database)
    registry.mark_unsettled(project)
    scan_to_the_end(home, registry, Shelf.of(home, registry, project))

    store, holds_forgotten_text = stores.of(project), False
    tombstones = Tombstones.load(home).of(project)
    for file in (*kept, *backups_of(database)):
        with SalvagedStore(home, project, file) as source:
            forgotten = source.not_yet_forgotten(tombstones)
            _restore(store, source, forgotten)
        holds_forgotten_text |= bool(forgotten.entries)
        if file not in kept:
            repair.backups.append(str(file))
        # Of a repair that was cut short, only the earliest copy is the damaged file itself.
        if source.is_whole and file not in attempts[:-1]:
            repair.whole = file in kept
            break
    if holds_forgotten_text:
        repair.notes.append(
            f"Copies in {database.parent / 'backups'} hold text that you had forgotten. It was "
            "left out of the memory. Delete them once you are content with the repair."
        )
    return repair


def settle_store(stores: Stores, project: Project, repair: Repair) -> list[Path]:
    """Inside a unit. Gives the transcripts that are to be read again."""
    registry = stores.registry
    others = [each for each in registry.projects_with_a_store() if each != project]
    if not repair.whole:
        for speaker in others if project == EVERYWHERE else [project]:
            _derive_again(stores, speaker)
    tracked: dict[str, bool] = {}
    for other in others:
        with Store(stores.home, other) as store:
            tracked |= lose_track_of(store, project.id)
    again = [Path(path) for path, came_here in tracked.items() if came_here]
    known = dict.fromkeys(
        registry.read_before() + (unread(registry) if registry.accounts() else [])
    )
    untracked = (path for path in known if str(path) not in tracked)
    for folder, transcripts in by_project(untracked).items():
        if place_of(registry, folder).project == project:
            again += transcripts
    registry.unsee(again)
    files.finish(stores.home.database(project.id))
    return again


def _restore(store: Store, source: SalvagedStore, forgotten: Tombstones) -> None:
    with store.transaction():
        restoring = Restoring(store)
        for record in Sieve(store.project, forgotten).sift(records_of(source)):
            restoring.put(record)
        restoring.finish()
        source.copy_rest_to(store, with_vectors=not forgotten.entries)


def _derive_again(stores: Stores, project: Project) -> None:
    """Cells that were lost come back from what the rules and the LLM found in their passages."""
    store, settling = stores.of(project), Settling(stores, project)
    with settling.transaction():
        settling.include(*store.passages.compare_again())
