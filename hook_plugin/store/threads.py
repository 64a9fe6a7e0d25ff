"""One transcript's cursor, and the line of exchanges that it holds."""

import json
from collections.abc import Sequence
from typing import NamedTuple

from hook_plugin.records import Cursor
from hook_plugin.store.database import Database


class Link(NamedTuple):
    project: str
    passage: str


# Stands in the line for an exchange that took place in an excluded folder.
SKIPPED = Link("", "")


def lose_track_of(database: Database, project_id: str) -> dict[str, bool]:
    """Each transcript that began here, and whether it went on in that project and starts anew."""
    restarted = database.column(
        "UPDATE transcripts SET cursor = '{}'"
        " WHERE number IN (SELECT transcript FROM thread WHERE project = ?) RETURNING path",
        project_id,
    )
    visited = set(restarted)
    return {path: path in visited for path in database.column("SELECT path FROM transcripts")}


class Thread:
    def __init__(self, database: Database, path: str) -> None:
        self._db = database
        self._path = path
        self._number = database.value("SELECT number FROM transcripts WHERE path = ?", path)

    def register(self) -> None:
        """Before the first write, and in its transaction."""
        if self._number is None:
            sql = "INSERT INTO transcripts (path, cursor) VALUES (?, '{}')"
            self._number = self._db.insert(sql, self._path)

    def cursor(self) -> Cursor:
        sql = "SELECT cursor FROM transcripts WHERE number = ?"
        return Cursor(**json.loads(self._db.value(sql, self._number) or "{}"))

    def save_cursor(self, cursor: Cursor) -> None:
        sql = "UPDATE transcripts SET cursor = ? WHERE number = ?"
        values = {name: getattr(cursor, name) for name in cursor.__slots__}
        self._db.run(sql, json.dumps(values), self._number)

    def restart(self, cursor: Cursor) -> None:
        if self._number is not None:
            with self._db.transaction():
                self._cut(0)
                self.save_cursor(cursor)

    def last(self) -> Link | None:
        rows = self._db.run(
            "SELECT project, passage FROM thread WHERE transcript = ?"
            " ORDER BY position DESC LIMIT 1",
            self._number,
        )
        return Link(*rows[0]) if rows else None

    def rewind(self, follows: Sequence[str], new: Link) -> list[Link]:
        """Cut off the exchanges that a prompt after these records abandons, and give them."""
        rows = self._db.run(
            "SELECT position, project, passage FROM branch_points JOIN thread USING (position)"
            " WHERE branch_points.transcript = ? AND record IN (SELECT value FROM json_each(?))"
            " ORDER BY position LIMIT 1",
            *(self._number, json.dumps(follows)),
        )
        if not rows or Link(*rows[0][1:]) == new:  # the same record again is no rewind
            return []
        return self._cut(rows[0][0])

    def append(self, link: Link, follows: Sequence[str]) -> None:
        sql = "INSERT INTO thread (transcript, project, passage) VALUES (?, ?, ?)"
        position = self._db.insert(sql, self._number, *link)
        for record in follows:
            sql = "INSERT OR IGNORE INTO branch_points VALUES (?, ?, ?)"
            self._db.run(sql, self._number, record, position)

    def _cut(self, position: int) -> list[Link]:
        where = "WHERE transcript = ? AND position >= ?"
        self._db.run(f"DELETE FROM branch_points {where}", self._number, position)
        sql = f"DELETE FROM thread {where} RETURNING project, passage"
        return [Link(*row) for row in self._db.run(sql, self._number, position)]
