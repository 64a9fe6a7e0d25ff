"""Reading cells. `evidence.py` writes them."""

import json
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

from hook_plugin.records import (
    Cell,
    CellType,
    Doubt,
    Item,
    Origin,
    Project,
    Speaker,
    Status,
    source_from_json,
)
from hook_plugin.store.database import Database
from hook_plugin.store.keywords import any_of
from hook_plugin.store.viewpoint import Viewpoint

# As its index has it.
_WEIGHT = "salience + 0.1 * min(repeats, 5)"
# A full topic goes on in numbered sequels.
_TOPIC = "coalesce((SELECT rtrim(name, '0123456789 ') FROM topics WHERE topics.id = topic), '')"
# A topic with more than this share of the candidates is crowding out others.
_BUSY = 1 / 5
_LOOKS_PAST_BUSY_TOPICS = 6


class Cells:
    def __init__(self, database: Database, project: Project, view: Viewpoint) -> None:
        self._db = database
        self._view = view
        self._project = project

    def get(self, cell_id: str) -> Cell | None:
        return next(iter(self._select("WHERE id = ?", cell_id)), None)

    def weightiest_of(self, numbers: Sequence[int], types: Sequence[str], limit: int) -> list[Cell]:
        """Those of these types, and pinned ones of any, that are not retired on the trunk."""
        if not numbers:
            return []
        return self._select(
            "WHERE number IN (SELECT value FROM json_each(?)) AND +status = 'current'"
            " AND (+pinned OR type IN (SELECT value FROM json_each(?)))"
            " ORDER BY pinned DESC, salience DESC, said_at DESC LIMIT ?",
            *(json.dumps(numbers), json.dumps(types), limit),
        )

    def of_evidence(self, evidence: str) -> Cell | None:
        found = self._select("WHERE number = (SELECT cell FROM evidence WHERE id = ?)", evidence)
        return next(iter(found), None)

    def starting_with(self, prefix: str) -> list[Cell]:
        return self._select(
            "WHERE number IN (SELECT cell FROM evidence WHERE id >= ?1 AND id < ?1 || 'g')"
            " LIMIT 10",
            prefix,
        )

    def no_longer_holds(self, prefix: str) -> bool:
        """False for an id that this store never knew."""
        if cells := self.starting_with(prefix):
            return all(cell.status is not Status.CURRENT for cell in cells)
        sql = "SELECT 1 FROM withdrawn_evidence WHERE id >= ?1 AND id < ?1 || 'g'"
        return bool(self._db.value(sql, prefix))

    def newest(self, limit: int, kind: str | None = None, history: bool = False) -> list[Cell]:
        return self._select(
            "WHERE (?1 IS NULL OR type = ?1)"
            f" AND (?2 OR (status = 'current' AND {self._view.outcome} IS NULL))"
            " ORDER BY said_at DESC, id LIMIT ?3",
            *(kind, history, limit or -1),
        )

    def for_the_brief(self, limit: int) -> list[Cell]:
        """The pinned, the weightiest and the newest. No origin or topic crowds out the others."""
        numbers = self._db.column(
            f"SELECT number FROM cells WHERE {self._view.holds} AND pinned = 1"
            " ORDER BY source -> 'lines' ->> 0, said_at DESC LIMIT ?",
            limit * 4,
        )
        for origin in self._db.column(
            "SELECT value FROM json_each(?)"
            " WHERE EXISTS (SELECT 1 FROM cells WHERE source ->> 'kind' = +value)",
            json.dumps(list(Origin)),
        ):
            weightiest = self._best(origin, f"{_WEIGHT} DESC, said_at DESC", limit)
            numbers += weightiest
            if len(weightiest) >= limit:
                numbers += self._best(origin, "said_at DESC", limit, looks=1)
        return self._select("WHERE number IN (SELECT value FROM json_each(?))", json.dumps(numbers))

    def said_in(self, passages: Iterable[str]) -> list[Cell]:
        """Those that hold, newest first."""
        return self._select(
            "WHERE number IN (SELECT cell FROM evidence WHERE passage IN"
            f" (SELECT value FROM json_each(?))) AND {self._view.holds} ORDER BY said_at DESC, id",
            json.dumps(list(passages)),
        )

    def summarised(self, topic_id: str) -> list[Cell]:
        """Those that its summary was written from, newest first."""
        return self._select("WHERE topic = ? AND summarised ORDER BY said_at DESC, id", topic_id)

    def doubtful(self) -> list[Cell]:
        found = self._select(
            f"WHERE number IN (SELECT cell FROM anchors) AND {self._view.doubt} NOT NULL"
            " ORDER BY said_at DESC, id"
        )
        return [cell for cell in found if cell.doubt]

    def count(self) -> int:
        return int(self._db.value("SELECT count(*) FROM cells"))

    def added_since(self, mark: int) -> tuple[int, int]:
        """How many current cells were added after the mark, and the mark to ask with next."""
        sql = "SELECT count(*), max(number) FROM cells WHERE number > ? AND status = 'current'"
        count, newest = self._db.run(sql, mark)[0]
        return count, newest or mark

    def evidence(self, cell_id: str) -> list[Item]:
        """Each time that it was said, oldest first, under the id of the passage."""
        rows = self._db.run(
            "SELECT passage, text, said_at, source FROM evidence AS said"
            " WHERE cell = (SELECT number FROM cells WHERE id = ?) AND NOT EXISTS"
            "  (SELECT 1 FROM evidence WHERE passage = said.passage AND cell = said.cell"
            "   AND by_llm < said.by_llm)"
            " ORDER BY said_at, id",
            cell_id,
        )
        return [
            Item(
                id=passage,
                kind="passage",
                text=text,
                said_at=said_at,
                source=source_from_json(json.loads(source)),
                project=self._project.root,
            )
            for passage, text, said_at, source in rows
        ]

    def in_passage(self, *passage_ids: str) -> list[Cell]:
        return self._select(
            "WHERE number IN (SELECT cell FROM evidence"
            " WHERE passage IN (SELECT value FROM json_each(?))) ORDER BY id",
            json.dumps(passage_ids),
        )

    def in_topic(self, topic_id: str) -> list[Cell]:
        """Those that are not retired, newest first."""
        sql = "WHERE topic = ? AND status = 'current' ORDER BY said_at DESC, id"
        return [cell for cell in self._select(sql, topic_id) if not cell.is_retired]

    def to_summarise(self, topic_id: str) -> list[Cell]:
        """All working trees share a summary, so it has nothing of an unmerged branch."""
        return self._select(
            "WHERE topic = ? AND status = 'current' AND unmerged IS NULL ORDER BY said_at DESC, id",
            topic_id,
        )

    def replaced_by(self, cell_id: str) -> list[Cell]:
        found = self._select(
            "WHERE successor = ?1 OR number IN (SELECT cell FROM branch_outcomes"
            " WHERE branch_outcomes.successor = ?1) ORDER BY said_at, id",
            cell_id,
        )
        return [cell for cell in found if cell.successor == cell_id]

    def in_place_of(self, cell_id: str) -> list[Cell]:
        """What still holds here, and is replaced by this cell on its branch."""
        return self._select(
            "WHERE number IN (SELECT cell FROM branch_outcomes WHERE branch_outcomes.successor = ?)"
            f" AND {self._view.holds} ORDER BY said_at DESC, id",
            cell_id,
        )

    def alike(self, words: Iterable[str], limit: int, kind: str | None = None) -> list[Cell]:
        """Those that share the most with these words of a gist, retired ones too."""
        query = any_of(words)
        if not query:
            return []
        return self._select(
            "JOIN cell_gists(?1) ON number = cell_gists.rowid"
            " WHERE ?2 IS NULL OR type = ?2 ORDER BY rank, id LIMIT ?3",
            *(query, kind, limit),
        )

    def any_outdated(self, phrases: Iterable[str]) -> bool:
        """Whether a cell with one of these in its gist was corrected, or does not hold here."""
        query = any_of(phrases)
        sql = (
            "SELECT 1 FROM cell_gists(?) CROSS JOIN cells ON number = cell_gists.rowid"
            f" WHERE corrected_at NOT NULL OR NOT {self._view.holds} LIMIT 1"
        )
        return bool(query and self._db.value(sql, query))

    def has_tasks(self) -> bool:
        return bool(self._db.value("SELECT 1 FROM cells WHERE type = 'task' LIMIT 1"))

    def _best(
        self, origin: str, order: str, limit: int, looks: int = _LOOKS_PAST_BUSY_TOPICS
    ) -> list[int]:
        """Where a few topics take most of the places, it looks again without them."""
        numbers: list[int] = []
        busy: list[str] = []
        for _ in range(looks):
            rows = self._db.run(
                f"SELECT number, {_TOPIC} FROM cells WHERE source ->> 'kind' = ? AND"
                f" iif({_TOPIC} IN (SELECT value FROM json_each(?)), 0, {self._view.holds})"
                f" ORDER BY {order} LIMIT ?",
                *(origin, json.dumps(busy), limit),
            )
            numbers += (number for number, _ in rows)
            counts = Counter(topic for _, topic in rows if topic)
            crowding = [topic for topic, count in counts.items() if count > max(_BUSY * limit, 1)]
            if len(rows) < limit or not crowding:
                break
            busy += crowding
        return numbers

    def _select(self, clauses: str, *values: object) -> list[Cell]:
        view = self._view
        columns = (
            "id, text, type, status, said_by, salience, repeats, pinned,"
            " (SELECT name FROM topics WHERE topics.id = topic), successor, said_at, source,"
            f" corrected_at, unmerged, {view.elsewhere('cells')}, {view.outcome}, {view.doubt}"
        )
        rows = self._db.run(f"SELECT {columns} FROM cells {clauses}", *values)
        return [self._cell(row) for row in rows]

    def _cell(self, row: Any) -> Cell:
        cell_id, text, kind, status, said_by, salience, repeats, pinned, *rest = row
        topic, successor, said_at, source, corrected_at, unmerged, elsewhere, outcome, doubt = rest
        if status == Status.CURRENT and outcome:
            status, successor = json.loads(outcome)
        if status == Status.CURRENT and doubt and not elsewhere:
            status = Status.DOUBTFUL
        return Cell(
            id=cell_id,
            text=text,
            type=CellType(kind),
            status=Status(status),
            said_by=Speaker(said_by),
            salience=salience,
            repeats=repeats,
            pinned=bool(pinned),
            topic=topic,
            successor=successor,
            said_at=said_at,
            source=source_from_json(json.loads(source)),
            corrected_at=corrected_at,
            unmerged=unmerged,
            elsewhere=bool(elsewhere),
            doubt=Doubt(*json.loads(doubt)) if status == Status.DOUBTFUL else None,
            project=self._project.root,
        )
