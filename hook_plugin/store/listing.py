"""Long lists, a page at a time. Each gives dates and ids, so that two stores' can be merged."""

from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple

from hook_plugin.store.store import Store


class Standing(StrEnum):
    """Which cells to list. As in `hookmem list`, the current ones include the doubtful."""

    CURRENT = "current"
    PINNED = "pinned"
    DOUBTFUL = "doubtful"
    RETIRED = "retired"


class Entry(NamedTuple):
    said_at: str
    id: str


@dataclass(frozen=True, slots=True)
class Listing:
    store: Store
    # Selects `said_at` and `id`, in no order.
    sql: str
    values: tuple[str, ...] = ()

    def count(self) -> int:
        return int(self.store.value(f"SELECT count(*) FROM ({self.sql})", *self.values))

    def entries(self, offset: int, limit: int) -> list[Entry]:
        """Newest first."""
        sql = f"{self.sql} ORDER BY said_at DESC, id DESC LIMIT ? OFFSET ?"
        return [Entry(*row) for row in self.store.run(sql, *self.values, limit, offset)]


def of_cells(
    store: Store, standing: Standing, kind: str | None = None, topic_id: str | None = None
) -> Listing:
    view = store.view
    # The first test spares nearly every row the second.
    stands = (
        "(status = 'current'"
        f" AND (number NOT IN (SELECT cell FROM branch_outcomes) OR {view.outcome} IS NULL))"
    )
    failing = (
        "SELECT cell FROM checks CROSS JOIN anchors ON anchors.number = checks.anchor"
        f" WHERE view = {view.number} AND reason != ''"
    )
    condition = {
        Standing.CURRENT: stands,
        Standing.PINNED: f"pinned = 1 AND {stands}",
        Standing.DOUBTFUL: f"number IN ({failing}) AND {stands} AND NOT {view.elsewhere('cells')}",
        Standing.RETIRED: f"NOT {stands}",
    }[standing]
    wanted = {column: value for column, value in (("type", kind), ("topic", topic_id)) if value}
    condition += "".join(f" AND {column} = ?" for column in wanted)
    return Listing(store, f"SELECT said_at, id FROM cells WHERE {condition}", (*wanted.values(),))


def of_topics(store: Store) -> Listing:
    """Those with a cell that still holds, dated by the latest."""
    cells = "FROM cells WHERE topic = topics.id AND status = 'current'"
    dated = f"SELECT (SELECT max(said_at) {cells}) AS said_at, id FROM topics"
    return Listing(store, f"{dated} WHERE EXISTS (SELECT 1 {cells})")


def topic_of(store: Store, cell_id: str) -> str | None:
    topic_id: str | None = store.value("SELECT topic FROM cells WHERE id = ?", cell_id)
    return topic_id
