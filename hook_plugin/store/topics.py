"""Topics: which cells belong together, and the summary of where each group stands."""

import json
from collections.abc import Iterable
from typing import NamedTuple

from hook_plugin.records import Project, Source, Topic, content_id
from hook_plugin.store.database import Database
from hook_plugin.store.keywords import Keywords
from hook_plugin.store.viewpoint import Viewpoint

UNSUMMARISED_CELLS = 5

_UNFOLDED = "unfolded "
_CURRENT = "FROM cells WHERE topic = topics.id AND status = 'current' AND unmerged IS NULL"


class Unfiled(NamedTuple):
    number: int
    id: str
    text: str
    hint: str
    is_noted: bool


class Topics:
    def __init__(
        self, database: Database, keywords: Keywords, project: Project, view: Viewpoint
    ) -> None:
        self._db = database
        self._view = view
        self._keywords = keywords
        self._project = project

    def get(self, topic_id: str) -> Topic | None:
        return next(iter(self._select("topics.id = ?", topic_id)), None)

    def starting_with(self, prefix: str) -> list[Topic]:
        return self._select("topics.id >= ?1 AND topics.id < ?1 || 'g'", prefix)[:10]

    def current(self) -> list[Topic]:
        """Those with a cell that still holds, the one last spoken of first."""
        return self._select("1")

    def for_the_brief(self, cell_id: str, most_chars: int) -> Topic | None:
        """The cell's topic, if it has a summary this short that may stand for its cells."""
        topic_id = self._db.value(
            "SELECT topics.id FROM cells JOIN topics ON topics.id = topic"
            " WHERE cells.id = ? AND length(summary) BETWEEN 1 AND ?"
            " AND NOT EXISTS (SELECT 1 FROM meta WHERE key = ? || topics.id)",
            *(cell_id, most_chars, _UNFOLDED),
        )
        return self.get(topic_id) if topic_id else None

    def unfold(self, topic_id: str) -> None:
        """From now on the brief gives its cells, and never its summary."""
        self._db.run("INSERT OR IGNORE INTO meta VALUES (?, '')", _UNFOLDED + topic_id)

    def unfiled(self, limit: int, with_vectors: bool) -> list[Unfiled]:
        rows = self._db.run(
            "SELECT number, id, text, coalesce((SELECT topic_hint FROM evidence"
            "  WHERE cell = number AND topic_hint != '' ORDER BY said_at DESC LIMIT 1), ''),"
            " source ->> 'kind' = 'file'"
            " FROM cells WHERE topic IS NULL"
            " AND (NOT ? OR (SELECT embedded FROM items WHERE items.id = cells.id))"
            " ORDER BY said_at, id LIMIT ?",
            *(with_vectors, limit),
        )
        return [Unfiled(*row) for row in rows]

    def has_work(self) -> bool:
        return bool(self.unfiled(1, with_vectors=False) or self.due(1))

    def keyed(self, key: str) -> str | None:
        topic_id: str | None = self._db.value("SELECT id FROM topics WHERE key = ?", key)
        return topic_id

    def of_cell(self, number: int) -> str | None:
        topic_id: str | None = self._db.value("SELECT topic FROM cells WHERE number = ?", number)
        return topic_id

    def name_for_cell(self, number: int) -> str | None:
        name: str | None = self._db.value(
            "SELECT name FROM topics WHERE id = ?", self.of_cell(number)
        )
        return name

    def members(self, topic_id: str) -> dict[str, str]:
        """The texts of its cells by id, retired ones too, oldest first."""
        sql = "SELECT id, text FROM cells WHERE topic = ? ORDER BY said_at, id"
        return dict(self._db.run(sql, topic_id))

    def current_texts(self, topic_id: str, limit: int) -> list[str]:
        """Oldest first."""
        sql = "SELECT text FROM cells WHERE topic = ? AND status = 'current'"
        return self._db.column(f"{sql} ORDER BY said_at, id DESC LIMIT ?", topic_id, limit)

    def size(self, topic_id: str) -> int:
        return int(self._db.value("SELECT count(*) FROM cells WHERE topic = ?", topic_id))

    def start(self, name: str, key: str, by_llm: bool, first_cell: str) -> str:
        topic_id = content_id("topic", key, first_cell)
        self._db.run(
            "INSERT INTO topics (id, name, key, named_by_llm) VALUES (?, ?, ?, ?)"
            " ON CONFLICT DO NOTHING",
            *(topic_id, name, key, by_llm),
        )
        return topic_id

    def rename(self, topic_id: str, name: str, key: str, by_llm: bool) -> None:
        """The old name stays if the new one is taken."""
        for summary in self._db.column(
            "UPDATE OR IGNORE topics SET name = ?, key = ?, named_by_llm = ?"
            " WHERE id = ? RETURNING summary",
            *(name, key, by_llm, topic_id),
        ):
            self._index(topic_id, name, summary)

    def hints(self, topic_id: str) -> list[str]:
        """The names that an LLM gave for its current cells."""
        return self._db.column(
            "SELECT DISTINCT topic_hint FROM cells JOIN evidence ON cell = number"
            " WHERE topic = ? AND status = 'current' AND topic_hint != '' ORDER BY cells.said_at",
            topic_id,
        )

    def add(self, number: int, topic_id: str) -> None:
        self._db.run("UPDATE cells SET topic = ? WHERE number = ?", topic_id, number)
        self._db.run("UPDATE topics SET centre_model = NULL WHERE id = ?", topic_id)
        self._check_due(topic_id)

    def remove(self, number: int) -> None:
        """Take a cell out of its topic. A topic goes with its last cell."""
        if topic_id := self.of_cell(number):
            self.outdate(number)
            self._db.run("UPDATE cells SET topic = NULL WHERE number = ?", number)
            self._db.run("UPDATE topics SET centre_model = NULL WHERE id = ?", topic_id)
            if not self._db.value("SELECT 1 FROM cells WHERE topic = ?", topic_id):
                self._db.run("DELETE FROM topics WHERE id = ?", topic_id)
                self._keywords.drop(topic_id)

    def outdate(self, number: int) -> None:
        """A cell has changed. A summary that rests on it goes at once, before its rewrite."""
        sql = "SELECT topic, summarised FROM cells WHERE number = ? AND topic NOT NULL"
        for topic_id, summarised in self._db.run(sql, number):
            if summarised:
                self._db.run("UPDATE cells SET summarised = 0 WHERE topic = ?", topic_id)
                self._db.run("UPDATE topics SET summary = '', due = 1 WHERE id = ?", topic_id)
                self._keywords.drop(topic_id)
            self._check_due(topic_id)

    def refresh(self, number: int) -> None:
        """A cell is back, and its topic's summary must say so."""
        sql = "UPDATE topics SET due = 1 WHERE id = ? AND summary != ''"
        self._db.run(sql, self.of_cell(number))

    def centres(self, model: str) -> dict[str, bytes | None]:
        """None for one that must be worked out again."""
        sql = "SELECT id, iif(centre_model IS ?, centre, NULL) FROM topics ORDER BY id"
        return dict(self._db.run(sql, model))

    def set_centre(self, topic_id: str, model: str, centre: bytes) -> None:
        sql = "UPDATE topics SET centre = ?, centre_model = ? WHERE id = ?"
        self._db.run(sql, centre, model, topic_id)

    def due(self, limit: int) -> list[str]:
        return self._db.column("SELECT id FROM topics WHERE due ORDER BY id LIMIT ?", limit)

    def make_all_due(self) -> list[str]:
        """Those with any cell that their summary does not cover."""
        return self._db.column(
            "UPDATE topics SET due = 1"
            f" WHERE due OR EXISTS (SELECT 1 {_CURRENT} AND NOT summarised) RETURNING id"
        )

    def set_summary(
        self, topic_id: str, summary: str, cell_ids: Iterable[str], awaits_llm: bool
    ) -> None:
        self._db.run(
            "UPDATE cells SET summarised = id IN (SELECT value FROM json_each(?)) WHERE topic = ?",
            *(json.dumps(list(cell_ids)), topic_id),
        )
        for name in self._db.column(
            "UPDATE topics SET summary = ?, due = 0, awaits_llm = ? WHERE id = ? RETURNING name",
            *(summary, awaits_llm, topic_id),
        ):
            self._index(topic_id, name, summary)

    def _index(self, topic_id: str, name: str, summary: str) -> None:
        self._keywords.put(topic_id, "topic", summary and f"{name}: {summary}")

    def _check_due(self, topic_id: str) -> None:
        self._db.run(
            "UPDATE topics SET due = 1"
            f" WHERE id = ? AND (SELECT count(*) {_CURRENT} AND NOT summarised) >= ?",
            *(topic_id, UNSUMMARISED_CELLS),
        )

    def _select(self, condition: str, *values: object) -> list[Topic]:
        """A summary is left out where this working tree has outdated one of its cells."""
        rows = self._db.run(
            "SELECT topics.id, name, iif(total(summarised"
            f" AND NOT {self._view.holds}), '', summary),"
            " count(*), max(said_at) AS last, source ->> 'kind'"
            " FROM topics JOIN cells ON topic = topics.id AND status = 'current'"
            f" WHERE {condition} GROUP BY topics.id ORDER BY last DESC, name",
            *values,
        )
        return [
            Topic(
                id=topic_id,
                topic=name,
                text=summary,
                cells=cells,
                said_at=said_at,
                source=Source(kind),
                project=self._project.root,
            )
            for topic_id, name, summary, cells, said_at, kind in rows
        ]
