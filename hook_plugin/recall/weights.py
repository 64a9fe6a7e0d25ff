"""What a memory weighs: by its age, its kind, and how much like it is already served."""

import heapq
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from datetime import datetime

from hook_plugin.records import Cell, CellType, Item, Origin, Status

_HALF_LIFE_DAYS = 60
# The least that age leaves of an item's weight.
_FLOOR = 0.8
_FLOOR_WHILE_IT_HOLDS = 0.97
_TYPE_WEIGHT = {CellType.PREFERENCE: 1.0, CellType.DECISION: 1.0, CellType.RISK: 1.0}
_OTHER_TYPE_WEIGHT = 0.9
# What is left of a cell's weight for each one of its group that is already served.
_NEXT_IN_GROUP = 0.75


def recency(item: Item, now: datetime) -> float:
    """1 for today, and half as much with each half-life."""
    days = (now - datetime.fromisoformat(item.said_at)).days
    return float(0.5 ** (max(days, 0) / _HALF_LIFE_DAYS))


def freshness(item: Item, now: datetime) -> float:
    """For a cell that still holds, age only breaks ties."""
    holds = isinstance(item, Cell) and item.status is Status.CURRENT and item.type != CellType.TASK
    floor = _FLOOR_WHILE_IT_HOLDS if holds else _FLOOR
    return floor + (1 - floor) * recency(item, now)


def rank(cell: Cell, now: datetime) -> tuple[float, int, str, str]:
    """What was pinned one by one comes before pinned notes, which are read from the top."""
    is_a_pinned_note = cell.pinned and cell.source.kind == Origin.FILE
    return (10 if is_a_pinned_note else _weight(cell, now)), earliness(cell), cell.said_at, cell.id


def earliness(cell: Cell) -> int:
    return -cell.source.lines[0] if cell.source.lines else 0


def spread(
    cells: Iterable[Cell], group_of: Callable[[Cell], str], served: Counter[str], now: datetime
) -> Iterator[Cell]:
    """Best first, while the caller counts in `served` those that it takes of each group."""
    ranked = sorted(((rank(cell, now), cell) for cell in cells), key=lambda pair: pair[0])
    waiting: dict[str, list[int]] = {}
    for place, (_, cell) in enumerate(ranked):
        waiting.setdefault(group_of(cell), []).append(place)

    def offer(group: str) -> tuple[float, int, str]:
        place = waiting[group].pop()
        return -ranked[place][0][0] * _NEXT_IN_GROUP ** served[group], -place, group

    offers = sorted(map(offer, waiting))
    while offers:
        _, place, group = heapq.heappop(offers)
        yield ranked[-place][1]
        if waiting[group]:
            heapq.heappush(offers, offer(group))


def _weight(cell: Cell, now: datetime) -> float:
    repetition = 1 + 0.25 * min(cell.repeats - 1, 4)
    floor = 0.4 if cell.type is CellType.TASK else 0.85
    age = floor + (1 - floor) * recency(cell, now)
    weight = cell.salience * _TYPE_WEIGHT.get(cell.type, _OTHER_TYPE_WEIGHT) * repetition * age
    return weight + 10 * cell.pinned
