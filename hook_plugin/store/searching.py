"""What a search asks of a store, besides the nearest vectors."""

import json
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import UTC, datetime

from hook_plugin.store.database import Database
from hook_plugin.store.keywords import quoted


@dataclass(frozen=True, slots=True)
class Position:
    """Where a passage stands: its conversation, and the item of the exchange before it."""

    session: str
    previous: int | None


class Searching:
    def __init__(self, database: Database) -> None:
        self._db = database

    def holders(self, phrase: str, among: Iterable[int]) -> tuple[int, set[int]]:
        """How many items hold the phrase, and which of these do."""
        # The plus keeps it to one pass over the index, instead of one search for each item.
        count, found = self._db.run(
            "SELECT count(*), json_group_array(rowid)"
            " FILTER (WHERE +rowid IN (SELECT value FROM json_each(?))) FROM item_words(?)",
            *(json.dumps(list(among)), quoted(phrase)),
        )[0]
        return count, set(json.loads(found))

    def positions(self, numbers: Iterable[int]) -> dict[int, Position]:
        """Of those that are passages of a conversation."""
        rows = self._db.run(
            "SELECT own.number, session, previous.number FROM items AS own"
            " CROSS JOIN passages ON passages.id = own.id"
            " LEFT JOIN items AS previous ON previous.id = parent"
            " WHERE own.number IN (SELECT value FROM json_each(?))"
            " AND +passages.kind = 'conversation' AND +session NOT NULL",
            json.dumps(list(numbers)),
        )
        return {number: Position(session, previous) for number, session, previous in rows}

    def said_within(self, times: Iterable[tuple[datetime, datetime]], limit: int) -> list[int]:
        """Cells of these times, then passages, in no order."""
        bounds = [f"{moment.astimezone(UTC):%Y-%m-%dT%H:%M:%S}" for two in times for moment in two]
        within = " OR ".join(["said_at BETWEEN ? AND ?"] * (len(bounds) // 2))
        # Asking for numbers alone reads an index, and not the passages' text.
        return self._db.column(
            f"WITH said AS MATERIALIZED (SELECT id FROM cells WHERE {within} UNION ALL"
            " SELECT id FROM passages"
            f" WHERE number IN (SELECT number FROM passages WHERE {within} LIMIT ?) LIMIT ?)"
            " SELECT number FROM said CROSS JOIN items USING (id)",
            *(*bounds, *bounds, limit, limit),
        )
