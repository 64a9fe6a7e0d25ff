"""File recall: the decisions and risks that are tied to one file."""

import re
from collections.abc import Iterator
from pathlib import PurePath

from hook_plugin.recall.brief import defused
from hook_plugin.recall.composing import is_faint
from hook_plugin.recall.known import Known
from hook_plugin.recall.recalled import Line, Recall
from hook_plugin.records import Cell, CellType
from hook_plugin.store.store import Store

_MOST_LINES = 5
_CANDIDATES = 20
# A rule about a file, such as "never edit this by hand", is a decision too.
_TYPES = (CellType.DECISION, CellType.RISK, CellType.PREFERENCE)
_PATH = re.compile(r"[\w@+./-]*\w")


def recall_for_file(store: Store, path: str, known: Known, max_chars: int) -> Recall:
    """`path` is relative to the working tree."""
    heading = f"Dated notes about {defused(path)} (hookmem), newest first:"
    room = max_chars - len(heading)
    lines: dict[str, Line] = {}
    for cell in _cells_for(store, path):
        if cell.id in lines or cell.is_retired or cell.elsewhere or known.has(store, cell):
            continue
        if len((line := Line.of_cell(cell)).text) < room:
            lines[cell.id] = line
            room -= len(line.text) + 1
        if len(lines) == _MOST_LINES:
            break
    return Recall(heading, sorted(lines.values(), key=lambda line: line.item.said_at, reverse=True))


def _cells_for(store: Store, path: str) -> Iterator[Cell]:
    """The most closely tied first."""

    def weightiest(numbers: list[int]) -> list[Cell]:
        cells = store.cells.weightiest_of(numbers, _TYPES, _CANDIDATES)
        return [cell for cell in cells if cell.pinned or not is_faint(cell)]

    yield from weightiest(store.lookups.cells_about(path, store.view.number))
    # Outside git, and until a file is committed, nothing is anchored to it.
    for cell in weightiest(store.lookups.cells_naming(PurePath(path).name)):
        if path in (each.removeprefix("./") for each in _PATH.findall(cell.text)):
            yield cell
    yield from weightiest(store.lookups.cells_that_changed(path))
