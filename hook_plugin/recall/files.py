"""File recall: the decisions and risks that are tied to one file.

They come from cells anchored to the file or to something in it, through renames; then from cells
that name its path or a folder just above it, which works outside git too; then from the reasons of
commits and Claude's findings, where it was one of at most three files changed. Other facts come
only if they are pinned.
"""

import re
from collections.abc import Iterator
from itertools import pairwise
from pathlib import PurePath

from hook_plugin.recall.brief import defused
from hook_plugin.recall.composing import is_faint
from hook_plugin.recall.known import Known
from hook_plugin.recall.recalled import Line, Recall
from hook_plugin.records import Cell, CellType, content_id
from hook_plugin.store.store import Store

_MOST_LINES = 5
_CANDIDATES = 20
# A rule about a file, such as "never edit this by hand", is a decision too.
_TYPES = (CellType.DECISION, CellType.RISK, CellType.PREFERENCE)
_FOLDERS = 3
_ENDS_INSIDE_A_PATH = re.compile(r"(?:[\w-]|(?<!\.)/|\.\./|\w\.)$")
_GOES_ON_WITH_A_PATH = re.compile(r"[\w/\[-]|\.\w")


def recall_for_file(store: Store, path: str, known: Known, max_chars: int) -> Recall:
    """`path` is relative to the working tree."""
    heading = f"Dated notes about {defused(path)} (hookmem), newest first:"
    room = max_chars - len(heading)
    told_at = known.given.get(mark_of_file(path))
    lines: dict[str, Line] = {}
    for cell in _cells_for(store, path):
        if told_at and not _is_news(cell, known, told_at):
            continue
        if cell.id in lines or cell.is_retired or cell.elsewhere or known.has(store, cell):
            continue
        if len((line := Line.of_cell(cell)).text) < room:
            lines[cell.id] = line
            room -= len(line.text) + 1
        if len(lines) == _MOST_LINES:
            break
    return Recall(heading, sorted(lines.values(), key=lambda line: line.item.said_at, reverse=True))


def mark_of_file(path: str) -> str:
    return f"file:{content_id(path)}"


def _is_news(cell: Cell, known: Known, since: str) -> bool:
    """A file is told of once, so what found no room then does not trickle in later."""
    has_turned = bool(cell.doubt) and cell.short_id in known.given
    return has_turned or max(cell.said_at, cell.corrected_at or "") > since


def _names(text: str, path: str) -> bool:
    pieces = text.split(path)
    return any(
        not _ENDS_INSIDE_A_PATH.search(before[-3:]) and not _GOES_ON_WITH_A_PATH.match(after)
        for before, after in pairwise(pieces)
    )


def _cells_for(store: Store, path: str) -> Iterator[Cell]:
    """The most closely tied first."""

    def weightiest(numbers: list[int]) -> list[Cell]:
        cells = store.cells.weightiest_of(numbers, _TYPES, _CANDIDATES)
        return [cell for cell in cells if cell.pinned or not is_faint(cell)]

    yield from weightiest(store.lookups.cells_about(path, store.view.number))
    # Outside git, and until a file is committed, nothing is anchored to it.
    file = PurePath(path)
    for named in (file, *file.parents[: min(_FOLDERS, len(file.parents) - 1)]):
        spelled = path if named is file else f"{named}/"
        cells = weightiest(store.lookups.cells_naming(named.name))
        yield from (cell for cell in cells if _names(cell.text, spelled))
    yield from weightiest(store.lookups.cells_that_changed(path))
