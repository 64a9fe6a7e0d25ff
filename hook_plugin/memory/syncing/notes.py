"""The notes in hookmem's home, as records: each is its text, without secrets."""

import os
from collections.abc import Sequence
from pathlib import Path

from hook_plugin.errors import HookmemError, NoteError, SyncError
from hook_plugin.home import make_private_folder
from hook_plugin.learn.notes.shelf import Shelf
from hook_plugin.memory.notebook import own_note
from hook_plugin.sources.notes.cutting import cut, pieces_of
from hook_plugin.sources.notes.text import read_text
from hook_plugin.store.replica import STAYS_HOME, Absence
from hook_plugin.store.tombstones import Phrases, Tombstone, Tombstones, piece_key
from hook_plugin.sync.merging import merge, shareable
from hook_plugin.textfile import write_atomically


def path_of(shelf: Shelf, name: str) -> Path | None:
    """None unless it names a note of ours as it stands, with no link on the way."""
    try:
        path = own_note(shelf, name)
    except HookmemError:
        return None
    return path if str(path) == f"{shelf.ours.top}/{name}" else None


def text_to_share(shelf: Shelf, name: str) -> str | Absence | None:
    try:
        path = path_of(shelf, name)
        return shareable(_text(path)) or None if path else STAYS_HOME
    except NoteError:
        return STAYS_HOME  # `status` names it


def take_in(
    path: Path,
    name: str,
    base: Sequence[str],
    theirs: str,
    forgotten_here: Sequence[Tombstone],
    forgotten_there: Sequence[Tombstone],
) -> None:
    """Each side loses what the other has forgotten, unless the other wrote it again since."""
    try:
        before = _text(path)
        ours = _without(before, name, forgotten_there, theirs)
        merged = merge(base, ours, _without(theirs, name, forgotten_here, before))
        if merged and merged != before:
            make_private_folder(path.parent)
            write_atomically(path, merged.encode())
        elif before and not merged:
            path.unlink()
    except (NoteError, OSError) as error:
        raise SyncError(
            f"{path} cannot take another machine's changes: "
            f"{getattr(error, 'strerror', None) or error}. Rename or mend it, then sync again."
        ) from None


def _without(text: str, name: str, tombstones: Sequence[Tombstone], rewritten: str) -> str:
    if not tombstones:
        return text
    ids, phrases = Tombstones(tombstones).ids, Phrases(tombstones)
    again = {piece.strip() for line in rewritten.split("\n") for piece in pieces_of(line)}

    def is_forgotten(_: int, piece: str) -> bool:
        is_named = piece_key(name, piece) in ids or phrases.occur_in(piece)
        return is_named and piece.strip() not in again

    return cut(text, is_forgotten, keep_lines=False)


def _text(path: Path) -> str:
    return read_text(path) if os.path.lexists(path) else ""
