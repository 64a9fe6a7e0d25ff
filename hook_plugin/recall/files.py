"""File recall: the decisions and risks that are tied to one file."""

import re
from pathlib import PurePath

from hook_plugin.recall.brief import defused
from hook_plugin.recall.known import Known
from hook_plugin.recall.recalled import Line, Recall
from hook_plugin.records import Cell, CellType, Origin
from hook_plugin.store.store import Store

_MOST_LINES = 5
# A rule about a file, such as "never edit this by hand", is a decision too.
_TYPES = (CellType.DECISION, CellType.RISK, CellType.PREFERENCE)
# A commit whose message only implies a reason is left to search.
_LEAST_FROM_A_COMMIT = 0.4


def cells_for(store: Store, path: str) -> list[Cell]:
    """The weightiest first. `path` is relative to the working tree."""
    lookups = store.lookups
    anchored = lookups.cells_about(path, store.view.number)
    changed = lookups.cells_that_changed(path)
    # Outside git, and until a file is committed, nothing is anchored to it.
    naming = lookups.cells_naming(PurePath(path).name)
    named = re.compile(rf"(?<![\w./-])(?:\./)?{re.escape(path)}(?![\w/-]|\.\w)") if naming else None
    ranked = [
        (number in anchored or number not in changed, cell)
        for number, cell in store.cells.numbered({*anchored, *changed, *naming}).items()
        if _is_worth_a_line(cell)
        and (number in anchored or number in changed or (named and named.search(cell.text)))
    ]
    ranked.sort(key=lambda each: (each[1].pinned, each[0], each[1].salience, each[1].said_at))
    return [cell for _, cell in reversed(ranked)]


def recall_of(cells: list[Cell], path: str, known: Known, max_chars: int) -> Recall:
    heading = f"Dated notes about {defused(path)} (hookmem), newest first:"
    room = max_chars - len(heading)
    lines: list[Line] = []
    for line in (Line.of_cell(cell) for cell in cells if not known.has(cell)):
        if len(line.text) < room and len(lines) < _MOST_LINES:
            lines.append(line)
            room -= len(line.text) + 1
    return Recall(heading, sorted(lines, key=lambda line: line.item.said_at, reverse=True))


def _is_worth_a_line(cell: Cell) -> bool:
    is_faint = cell.source.kind == Origin.COMMIT and cell.salience < _LEAST_FROM_A_COMMIT
    is_of_a_kind = cell.type in _TYPES or cell.pinned
    return is_of_a_kind and not (cell.is_retired or cell.elsewhere or is_faint)
