"""Bring the index in line with the files. Every change takes this route, however noticed.

It needs no model and no lock, and imports the parser only once a file has changed.
"""

import math
import time
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path

from hook_plugin.home import Home
from hook_plugin.learn.notes.shelf import NoteFile, Shelf
from hook_plugin.store.notes import Entry
from hook_plugin.store.registry import Registry
from hook_plugin.store.store import Store

_NOTES_PER_COMMIT = 40


def scan(
    home: Home,
    registry: Registry,
    shelf: Shelf,
    hints: Collection[Path] | None = None,
    deadline: float = math.inf,
) -> Iterator[list[str]]:
    """Look at or below the hinted paths, or with None everywhere. Gives the notes that changed."""
    places: Sequence[Path | None] = (
        [None] if hints is None else [at for at in hints if shelf.touches(at)]
    )
    found = {path: note for place in places for path, note in shelf.walk(place).items()}
    if not places or not (found or home.database(shelf.project.id).exists()):
        return
    with Store(home, shelf.project) as store:
        known = {path: entry for at in places for path, entry in store.notes.under(at).items()}
        gone = [path for path in known if path not in found]
        # Known ones first: what they used to say is still being served.
        stale = sorted(
            (note for path, note in found.items() if _differs(note, known.get(path))),
            key=lambda note: (str(note.path) not in known, not note.is_for_memory, -note.modified),
        )
        if not stale and not gone:
            return
        from hook_plugin.learn.notes.indexer import Indexer

        indexer = Indexer(home, registry, store, renamed_from=gone if stale else [])
        for start in range(0, len(stale), _NOTES_PER_COMMIT):
            if start and time.monotonic() > deadline:
                break
            yield indexer.read(stale[start : start + _NOTES_PER_COMMIT])
        for start in range(0, len(gone), _NOTES_PER_COMMIT):
            yield indexer.drop(gone[start : start + _NOTES_PER_COMMIT], shelf)


def _differs(note: NoteFile, entry: Entry | None) -> bool:
    return entry is None or (entry.stamp, entry.name) != (note.stamp, note.name)
