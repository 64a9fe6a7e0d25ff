"""Cells, each derived from its evidence: the times that the same thing was said."""

import json
from collections.abc import Sequence
from typing import Any

from hook_plugin.records import (
    Cell,
    CellType,
    Item,
    Project,
    Source,
    Speaker,
    Statement,
    Status,
    content_id,
)
from hook_plugin.store.database import Database
from hook_plugin.store.keywords import Keywords, quoted
from hook_plugin.words import gist_of

_CELL = "SELECT id, text, type, status, said_by, salience, repeats, pinned, topic, said_at, source"
_REPEAT_CANDIDATES = 10


class Cells:
    def __init__(self, database: Database, keywords: Keywords, project: Project) -> None:
        self._db = database
        self._keywords = keywords
        self._project = project

    def get(self, cell_id: str) -> Cell | None:
        return next(iter(self._select("WHERE id = ?", cell_id)), None)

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
            "WHERE (?1 IS NULL OR type = ?1) AND (?2 OR status = 'current')"
            " ORDER BY said_at DESC, id LIMIT ?3",
            *(kind, history, limit or -1),
        )

    def weightiest(self, limit: int) -> list[Cell]:
        return self._select(
            "WHERE status = 'current' ORDER BY pinned DESC,"
            " salience + 0.1 * min(repeats, 5) DESC, said_at DESC LIMIT ?",
            limit,
        )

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
            "SELECT passage, text, said_at, source FROM evidence"
            " WHERE cell = (SELECT number FROM cells WHERE id = ?) ORDER BY said_at, id",
            cell_id,
        )
        return [
            Item(
                id=passage,
                kind="passage",
                text=text,
                said_at=said_at,
                source=Source(**json.loads(source)),
                project=self._project.root,
            )
            for passage, text, said_at, source in rows
        ]

    def pin(self, cell_id: str, pinned: bool) -> None:
        with self._db.transaction():
            number = self._db.value("SELECT number FROM cells WHERE id = ?", cell_id)
            self._db.run(
                "INSERT INTO changes (evidence, made_at, field, value)"
                " SELECT id, strftime('%Y-%m-%dT%H:%M:%fZ'), 'pinned', ? FROM evidence"
                " WHERE cell = ?",
                *(pinned, number),
            )
            self._derive(number)

    def set_evidence(
        self, passage_id: str, said_at: str, source: Source, statements: Sequence[Statement]
    ) -> None:
        """Make these all that the passage stands for."""
        wanted = {content_id(passage_id, statement.text): statement for statement in statements}
        held = dict(self._db.run("SELECT id, cell FROM evidence WHERE passage = ?", passage_id))
        for evidence_id in held.keys() - wanted.keys():
            self._db.run("DELETE FROM evidence WHERE id = ?", evidence_id)
            self._db.run("INSERT OR IGNORE INTO withdrawn_evidence VALUES (?)", evidence_id)
            self._derive(held[evidence_id])
        for evidence_id, statement in wanted.items():
            said = (statement.text, statement.type, statement.said_by, statement.salience)
            said_where = (said_at, json.dumps(source.to_json()))
            number = (
                held.get(evidence_id)
                or self._repeated_by(statement)
                or self._db.value(
                    "INSERT INTO cells"
                    " (id, text, type, said_by, salience, said_at, source, repeats)"
                    " VALUES (?, ?, ?, ?, ?, ?, ?, 1) RETURNING number",
                    *(evidence_id, *said, *said_where),
                )
            )
            fullness = len(gist_of(statement.text).words)
            self._db.run(
                "INSERT OR REPLACE INTO evidence VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
                *(evidence_id, number, passage_id, *said, *said_where, fullness),
            )
            self._derive(number)

    def _repeated_by(self, statement: Statement) -> int | None:
        gist = gist_of(statement.text)
        if not gist.words:
            return None
        rows = self._db.run(
            "SELECT number, text FROM cell_gists(?) JOIN cells ON number = cell_gists.rowid"
            " ORDER BY rank LIMIT ?",
            *(" OR ".join(map(quoted, gist.words)), _REPEAT_CANDIDATES),
        )
        return next((number for number, text in rows if gist.repeats(gist_of(text))), None)

    def _derive(self, number: int) -> None:
        """Bring a cell in line with its evidence, or remove it if none is left.

        The assistant may be echoing what we told it, so its words count only where the person
        said nothing, and then only the first time.
        """
        old_id = self._db.value("SELECT id FROM cells WHERE number = ?", number)
        rows = self._db.run(
            "SELECT id, passage, said_at, salience FROM evidence"
            " WHERE cell = ? AND said_by != 'assistant' ORDER BY said_at, id",
            number,
        ) or self._db.run(
            "SELECT id, passage, said_at, salience FROM evidence"
            " WHERE cell = ? ORDER BY said_at, id LIMIT 1",
            number,
        )
        self._db.run("DELETE FROM cell_gists WHERE rowid = ?", number)
        if not rows or rows[0][0] != old_id:
            self._keywords.drop(old_id)
        if not rows:
            self._db.run("DELETE FROM cells WHERE number = ?", number)
            return
        ids, passages, times, saliences = zip(*rows, strict=True)
        text, *wording = self._db.run(
            "SELECT text, type, said_by, source FROM evidence"
            " WHERE id IN (SELECT value FROM json_each(?))"
            " ORDER BY said_by = 'user' DESC, fullness DESC, said_at DESC, id LIMIT 1",
            json.dumps(ids),
        )[0]
        pinned = self._db.value(
            "SELECT value FROM changes JOIN evidence ON evidence.id = changes.evidence"
            " WHERE cell = ? AND field = 'pinned' ORDER BY changes.number DESC LIMIT 1",
            number,
        )
        self._db.run(
            "UPDATE cells SET (id, text, type, said_by, source, said_at, salience, repeats, pinned)"
            " = (?, ?, ?, ?, ?, ?, ?, ?, ?) WHERE number = ?",
            *(ids[0], text, *wording, times[-1], max(saliences), len(set(passages))),
            *(bool(pinned), number),
        )
        words = " ".join(gist_of(text).words)
        self._db.run("INSERT INTO cell_gists (rowid, words) VALUES (?, ?)", number, words)
        self._keywords.put(ids[0], "cell", text)

    def _select(self, clauses: str, *values: object) -> list[Cell]:
        return [self._cell(row) for row in self._db.run(f"{_CELL} FROM cells {clauses}", *values)]

    def _cell(self, row: Any) -> Cell:
        cell_id, text, kind, status, said_by, salience, repeats, pinned, topic, at, source = row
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
            said_at=at,
            source=Source(**json.loads(source)),
            project=self._project.root,
        )
