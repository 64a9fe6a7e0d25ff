"""Bring the index in line with the files. Every change takes this route, however noticed.

It needs no model and no lock, and imports the parser only once a file has changed.
"""

import math
import time
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path

from hook_plugin import client
from hook_plugin.home import Home
from hook_plugin.learn.notes.shelf import NoteFile, Shelf
from hook_plugin.sources.notes.files import MAX_NOTE_BYTES
from hook_plugin.store.notes import Entry
from hook_plugin.store.registry import Registry
from hook_plugin.store.store import Store

_NOTES_PER_COMMIT = 40
_BYTES_PER_COMMIT = 20_000
# A cautious guess, by which a caller with a deadline leaves a large note to the daemon.
_BYTES_PER_SECOND = 150_000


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
        is_left_over = False
        for batch in _batches(stale):
            if _cost(batch) / _BYTES_PER_SECOND > deadline - time.monotonic():
                is_left_over = True
            else:
                yield indexer.read(batch)
        if is_left_over:
            client.wake(str(home.path))
        for start in range(0, len(gone), _NOTES_PER_COMMIT):
            yield indexer.drop(gone[start : start + _NOTES_PER_COMMIT], shelf)


def scan_to_the_end(
    home: Home, registry: Registry, shelf: Shelf, hints: Collection[Path] | None = None
) -> None:
    """`scan` works only as it is iterated, so that the daemon can pause between batches."""
    list(scan(home, registry, shelf, hints))


def _batches(notes: Sequence[NoteFile]) -> Iterator[list[NoteFile]]:
    batch: list[NoteFile] = []
    for note in notes:
        if batch and (len(batch) == _NOTES_PER_COMMIT or _cost([*batch, note]) > _BYTES_PER_COMMIT):
            yield batch
            batch = []
        batch.append(note)
    if batch:
        yield batch


def _cost(notes: Sequence[NoteFile]) -> int:
    """One that is too large is refused unread."""
    return sum(note.size for note in notes if note.size <= MAX_NOTE_BYTES)


def _differs(note: NoteFile, entry: Entry | None) -> bool:
    return entry is None or (entry.stamp, entry.name) != (note.stamp, note.name)
