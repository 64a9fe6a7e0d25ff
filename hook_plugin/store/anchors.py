"""What cells are about in the code, and how that stands in each working tree."""

import json
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, NamedTuple

from hook_plugin.store.database import Database

# As `cells.anchored`: it is anchored again when a HEAD moves.
_FOR_NOW = 2


@dataclass(frozen=True, slots=True)
class View:
    """A working tree as last seen."""

    number: int
    stamp: str
    head: str
    checked: int


class Unanchored(NamedTuple):
    number: int
    text: str
    type: str
    said_at: str
    commit: str | None
    # Those that were being edited where it was said, unless a person has confirmed it since.
    files: list[str]


class Unchecked(NamedTuple):
    number: int
    commit: str
    anchor: dict[str, Any]
    # The path, reason, commit and memo of the last check, if there was one.
    last: tuple[str, ...]


class Anchors:
    def __init__(self, database: Database) -> None:
        self._db = database

    def view(self, root: str) -> View:
        sql = "SELECT number, stamp, head, checked FROM views WHERE root = ?"
        if not self._db.run(sql, root):
            self._db.run("INSERT OR IGNORE INTO views (root) VALUES (?)", root)
        return View(*self._db.run(sql, root)[0])

    def was_seen_at(self, root: str, refs_stamp: str) -> bool:
        stamp = self._db.value("SELECT stamp FROM views WHERE root = ?", root) or ""
        return stamp.startswith(refs_stamp)

    def roots(self) -> list[str]:
        return self._db.column("SELECT root FROM views")

    def drop_view(self, root: str) -> None:
        for number in self._db.column("DELETE FROM views WHERE root = ? RETURNING number", root):
            self._db.run("DELETE FROM checks WHERE view = ?", number)

    def look_at(self, view: View, head: str, branches: Iterable[str], stamp: str) -> None:
        if head != view.head:
            self._db.run(f"UPDATE cells SET anchored = 0 WHERE anchored = {_FOR_NOW}")
        self._db.run(
            "UPDATE views SET checked = iif(head = ?1, checked, 0), head = ?1, branches = ?2,"
            " stamp = ?3 WHERE number = ?4",
            *(head, json.dumps(sorted(branches)), stamp, view.number),
        )

    def look_again(self) -> None:
        self._db.run("UPDATE views SET stamp = ''")

    def has_work(self, view: View) -> bool:
        return bool(view.head and (self.unanchored(1) or self.unchecked(view, 1)))

    def unanchored(self, limit: int) -> list[Unanchored]:
        rows = self._db.run(
            "SELECT number, text, type, said_at, source ->> 'commit', (SELECT value FROM changes"
            "  JOIN evidence ON evidence.id = evidence WHERE cell = cells.number"
            "  AND field = 'confirmed' AND made_at > cells.said_at ORDER BY made_at DESC LIMIT 1),"
            " (SELECT files FROM evidence JOIN passages ON passages.id = passage"
            "  WHERE cell = cells.number AND source = cells.source AND kind != 'commit')"
            " FROM cells WHERE anchored = 0 ORDER BY number DESC LIMIT ?",
            limit,
        )
        return [
            Unanchored(
                number,
                text,
                kind,
                said_at,
                confirmed or commit,
                json.loads(files if files and not confirmed else "[]"),
            )
            for number, text, kind, said_at, commit, confirmed, files in rows
        ]

    def put(
        self, cell: Unanchored, commit: str, anchors: Iterable[dict[str, Any]], for_now: bool
    ) -> None:
        """Unless the cell has changed meanwhile."""
        if self._db.run(
            "UPDATE cells SET anchored = ?"
            " WHERE number = ? AND text = ? AND said_at = ? AND NOT anchored RETURNING 1",
            *(_FOR_NOW if for_now else 1, cell.number, cell.text, cell.said_at),
        ):
            self._db.run("DELETE FROM anchors WHERE cell = ?", cell.number)
            for anchor in anchors:
                sql = "INSERT INTO anchors (cell, commit_id, anchor) VALUES (?, ?, ?)"
                self._db.run(sql, cell.number, commit, json.dumps(anchor, ensure_ascii=False))

    def unchecked(self, view: View, limit: int) -> list[Unchecked]:
        rows = self._db.run(
            "SELECT number, anchors.commit_id, anchors.anchor, path, reason, checks.commit_id, memo"
            " FROM anchors LEFT JOIN checks ON checks.anchor = number AND view = ?"
            " WHERE number > ? ORDER BY number LIMIT ?",
            *(view.number, view.checked, limit),
        )
        return [
            Unchecked(number, commit, json.loads(anchor), () if None in last else tuple(last))
            for number, commit, anchor, *last in rows
        ]

    def record(self, view: View, anchor: Unchecked, found: tuple[str, ...]) -> None:
        """In the order of `unchecked`."""
        if found != anchor.last:
            self._db.run(
                "INSERT OR REPLACE INTO checks SELECT number, ?, ?, ?, ?, ? FROM anchors"
                " WHERE number = ?",
                *(view.number, *found, anchor.number),
            )
        sql = "UPDATE views SET checked = ? WHERE number = ? AND head = ?"
        self._db.run(sql, anchor.number, view.number, view.head)

    def of(self, cell_id: str, view_number: int) -> list[dict[str, Any]]:
        """Each at the path that it has now."""
        rows = self._db.run(
            "SELECT anchors.anchor, path FROM cells JOIN anchors ON cell = cells.number"
            " LEFT JOIN checks ON checks.anchor = anchors.number AND view = ? WHERE id = ?"
            " ORDER BY anchors.number",
            *(view_number, cell_id),
        )
        anchors = (json.loads(stored) | ({"path": path} if path else {}) for stored, path in rows)
        shown = ("kind", "path", "name", "value")
        return [{key: each[key] for key in shown if each.get(key)} for each in anchors]
