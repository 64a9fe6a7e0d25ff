"""How age bears on a memory."""

from datetime import datetime

from hook_plugin.records import Cell, CellType, Item, Status

_HALF_LIFE_DAYS = 60
# The least that age leaves of an item's weight.
_FLOOR = 0.8
_FLOOR_WHILE_IT_HOLDS = 0.97


def recency(item: Item, now: datetime) -> float:
    """1 for today, and half as much with each half-life."""
    days = (now - datetime.fromisoformat(item.said_at)).days
    return float(0.5 ** (max(days, 0) / _HALF_LIFE_DAYS))


def freshness(item: Item, now: datetime) -> float:
    """For a cell that still holds, age only breaks ties."""
    holds = isinstance(item, Cell) and item.status is Status.CURRENT and item.type != CellType.TASK
    floor = _FLOOR_WHILE_IT_HOLDS if holds else _FLOOR
    return floor + (1 - floor) * recency(item, now)
