"""The notes in hookmem's home, as records: each is its text, without secrets."""

import math
import os
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from hook_plugin.errors import HookmemError, NoteError, SyncError, reason_of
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


@dataclass(frozen=True, slots=True)
class Forgotten:
    """One side's tombstones, which the other side had not heard of."""

    tombstones: Sequence[Tombstone]
    # Those of what both had. Their phrases go whenever they were written.
    shared: Sequence[Tombstone]

    def cut_from(self, text: str, name: str, written_at: float, rewritten: str) -> str:
        """`rewritten` is the forgetting side's note. What that has, it has written again since."""
        if not self.tombstones:
            return text
        later = (
            each
            for each in self.tombstones
            if not each.is_a_search and datetime.fromisoformat(each.at).timestamp() >= written_at
        )
        ids, phrases = Tombstones(self.tombstones).ids, Phrases([*self.shared, *later])
        again = {piece.strip() for line in rewritten.split("\n") for piece in pieces_of(line)}

        def is_forgotten(_: int, piece: str) -> bool:
            is_named = piece_key(name, piece) in ids or phrases.occur_in(piece)
            return is_named and piece.strip() not in again

        return cut(text, is_forgotten, keep_lines=False)


def take_in(
    path: Path,
    name: str,
    base: Sequence[str],
    theirs: str | None,
    here: Forgotten,
    there: Forgotten,
) -> None:
    """With None for `theirs`, the note only loses what was forgotten there."""
    try:
        before = _text(path)
        written_at = path.stat().st_mtime if before else math.inf
        after = there.cut_from(before, name, written_at, theirs or "")
        if theirs is not None:
            after = merge(base, after, here.cut_from(theirs, name, math.inf, before))
        if after == before:
            return
        if _text(path) != before:
            raise NoteError("it was saved just now")
        if after.strip():
            make_private_folder(path.parent)
            write_atomically(path, after.encode())
        else:
            path.unlink()
    except (NoteError, OSError) as error:
        raise SyncError(
            f"{path} cannot take another machine's changes: "
            f"{reason_of(error)}. It was left as it is. Put that right, "
            "or rename the note, then run `hookmem sync` again."
        ) from None


def _text(path: Path) -> str:
    return read_text(path) if os.path.lexists(path) else ""
