"""Add an export to what this machine knows. Nothing here is overwritten."""

import os
from dataclasses import dataclass, field, replace
from datetime import datetime
from itertools import count
from pathlib import Path

from hook_plugin.errors import HookmemError
from hook_plugin.home import make_private_folder
from hook_plugin.learn.notes.scanning import scan_to_the_end
from hook_plugin.learn.notes.shelf import Shelf
from hook_plugin.learn.stores import Stores
from hook_plugin.memory.notebook import own_note
from hook_plugin.memory.sections import rewrite_sections
from hook_plugin.memory.transfer.lines import Contents, NoteRecord
from hook_plugin.memory.workspace import Workspace
from hook_plugin.records import EVERYWHERE, Project
from hook_plugin.sources.notes.cutting import cut
from hook_plugin.sources.notes.text import read_text
from hook_plugin.store.places import project_like
from hook_plugin.store.restoring import Restoring, Sieve
from hook_plugin.store.tombstones import Tombstones, bury, piece_key
from hook_plugin.textfile import write_atomically


@dataclass(slots=True)
class Imported:
    project: str
    cells: int = 0
    passages: int = 0
    notes: int = 0
    # Passages that were left out, since they were forgotten here.
    forgotten: int = 0
    # Cells that are here, and were forgotten where the export was made. An import erases nothing.
    forgotten_there: list[str] = field(default_factory=list)


def import_all(workspace: Workspace, exported: list[Contents], into_own: bool) -> list[Imported]:
    """`into_own` takes the export's one project to be the workspace's, whatever it was called."""
    home, registry, own = workspace.home, workspace.registry, workspace.place.project
    if into_own and sum(each.project.root is not None for each in exported) > 1:
        raise HookmemError("This export holds several projects. Import it without --project.")
    for note in (note for each in exported for note in each.notes):
        own_note(Shelf.of(home, registry, EVERYWHERE), note.name)
    # What the export's own tombstones cover has been taken out of it already.
    theirs = {(entry.at, entry.ids) for each in exported for entry in each.tombstones}
    ours = Tombstones.load(home).entries
    forgotten = Tombstones(entry for entry in ours if (entry.at, entry.ids) not in theirs)
    done = []
    for contents in exported:
        root, identity = contents.project.root, contents.project.repository
        if root is None:
            project = EVERYWHERE
        else:
            project = own if into_own else project_like(registry, root, identity, own)
        local = (replace(entry, project=project.id) for entry in contents.tombstones)
        bury(home, [entry for entry in local if entry not in ours])
        done.append(_import(workspace, project, contents, forgotten))
    return done


def _import(
    workspace: Workspace, project: Project, contents: Contents, forgotten: Tombstones
) -> Imported:
    home, registry = workspace.home, workspace.registry
    done = Imported(project.root)
    if known := workspace.store(project):
        cells = map(known.cells.of_evidence, Tombstones(contents.tombstones).ids)
        done.forgotten_there = sorted({cell.id for cell in cells if cell})
    if not contents.notes and not contents.records:
        return done
    shelf, stores = Shelf.of(home, registry, project), Stores(home, registry)
    with stores.unit():
        store = stores.of(project)
        before = store.cells.count()
        registry.mark_unsettled(project)
        done.notes = sum(_put_note(shelf, note, forgotten.of(project)) for note in contents.notes)
        scan_to_the_end(home, registry, shelf)
        with store.transaction():
            restoring, sieve = Restoring(store), Sieve(project, forgotten)
            for record in sieve.sift(contents.records):
                restoring.put(record)
            restoring.finish()
        done.cells, done.passages = store.cells.count() - before, restoring.passages
        done.forgotten = sieve.passages_left_out
    rewrite_sections(home, registry, project)
    return done


def _put_note(shelf: Shelf, note: NoteRecord, forgotten: Tombstones) -> bool:
    """Notes mostly grow at the end. Where the two differ otherwise, both are kept."""
    wiped = (datetime.fromisoformat(each.at) for each in forgotten.entries if each.everything)
    if any(note.modified <= moment.timestamp() for moment in wiped):
        return False
    text = cut(note.text, lambda _, piece: piece_key(note.name, piece) in forgotten.ids, False)
    first = own_note(shelf, note.name)
    copies = (first.with_stem(f"{first.stem} (imported {number})") for number in count(1))
    path: Path = first
    while not text.startswith(held := read_text(path) if path.exists() else ""):
        if held.startswith(text):
            return False
        path = next(copies)
    if held == text or not text.strip():
        return False
    make_private_folder(path.parent)
    write_atomically(path, text.encode(errors="replace"))
    os.utime(path, (note.modified, note.modified))
    return True
