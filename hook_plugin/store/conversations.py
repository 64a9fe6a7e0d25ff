"""Conversations as wholes: what each was about, and where it stopped."""

import json
from collections.abc import Sequence
from typing import NamedTuple

from hook_plugin.records import Conversation
from hook_plugin.store.database import Database
from hook_plugin.store.viewpoint import Viewpoint

_PASSAGES_FOR_FILES = 30
_LISTED = "id IN (SELECT value FROM json_each(?))"


class Exchange(NamedTuple):
    id: str
    session: str
    said_at: str
    commit: str | None
    subject: str | None  # None until it is judged
    is_sealed: bool  # some of its words were forgotten


class Conversations:
    def __init__(self, database: Database, view: Viewpoint) -> None:
        self._db = database
        self._view = view

    def recent(self, limit: int) -> list[Conversation]:
        """A subject may quote a statement, so an exchange gives none if one may not hold."""
        rows = self._db.run(
            "SELECT session, last_at, (SELECT json_array(subject, unmerged) FROM passages"
            "  WHERE session = conversations.session AND subject != ''"
            f"  AND NOT {self._view.elsewhere('passages')} AND NOT EXISTS"
            "   (SELECT 1 FROM evidence JOIN cells ON cell = cells.number"
            " WHERE passage = passages.id"
            f"    AND (NOT {self._view.holds} OR coalesce(corrected_at, cells.unmerged) NOT NULL))"
            "  ORDER BY said_at, number LIMIT 1) AS subject"
            " FROM conversations WHERE subject IS NOT NULL ORDER BY last_at DESC LIMIT ?",
            limit,
        )
        found = []
        for session, at, opening in rows:
            subject, unmerged = json.loads(opening)
            sql = "SELECT id FROM passages WHERE session = ? ORDER BY said_at DESC LIMIT ?"
            files = self.files(self._db.column(sql, session, _PASSAGES_FOR_FILES))
            found.append(Conversation(at, subject, files, session, unmerged))
        return found

    def last_exchanges(self, branch: str | None, limit: int) -> list[Exchange]:
        """Newest first. Until a merge, they follow a renamed branch and stay with a deleted one."""
        where = "coalesce(unmerged, branch) = ?1 AND kind = 'conversation'"
        if branch is None:
            where = "session IN (SELECT session FROM conversations ORDER BY last_at DESC LIMIT 3)"
        rows = self._db.run(
            "SELECT id, session, said_at, commit_id,"
            " iif(judged_by = '', nullif(subject, ''), subject), sealed"
            f" FROM passages WHERE number IN (SELECT number FROM passages WHERE {where}"
            "  AND NOT withdrawn ORDER BY said_at DESC, number DESC LIMIT ?2)"
            " ORDER BY said_at DESC, number DESC",
            *(branch, limit),
        )
        return [Exchange(*row) for row in rows]

    def files(self, passages: Sequence[str]) -> list[str]:
        """The project's files that these edited, most edited first."""
        return self._db.column(
            f"SELECT value FROM (SELECT files FROM passages WHERE {_LISTED}), json_each(files)"
            " WHERE value NOT LIKE '/%' GROUP BY value ORDER BY count(*) DESC, value",
            json.dumps(passages),
        )

    def passages_of(self, session: str) -> list[str]:
        """Also those that its transcript copied from the one that it resumes or forks."""
        return self._db.column(
            "SELECT id FROM passages WHERE session = ?1 UNION"
            " SELECT passage FROM thread WHERE transcript IN"
            "  (SELECT number FROM transcripts WHERE substr(path, -length(?2)) = ?2)",
            *(session, f"/{session}.jsonl"),
        )

    def remembered_during(self, session: str) -> list[str]:
        """`remember` is not told which conversation calls it, so the time has to tell."""
        return self._db.column(
            "SELECT id FROM passages AS given WHERE session IS NULL AND kind = 'remembered'"
            " AND said_at >= (SELECT min(said_at) FROM passages WHERE session = ?1)"
            " AND EXISTS (SELECT 1 FROM passages WHERE session = ?1 AND said_at BETWEEN"
            "  strftime('%Y-%m-%dT%H:%M:%S', given.said_at, '-1 hour') AND given.said_at)",
            session,
        )

    def last_of(self, passages: Sequence[str], limit: int) -> list[str]:
        """Newest first. None with forgotten words, or of a branch that this working tree lacks."""
        return self._db.column(
            f"SELECT id FROM passages WHERE {_LISTED} AND NOT {self._view.elsewhere('passages')}"
            " AND NOT sealed ORDER BY said_at DESC, number DESC LIMIT ?",
            *(json.dumps(passages), limit),
        )
