"""Conversations as wholes: what each was about, and where it stopped."""

from hook_plugin.records import Conversation
from hook_plugin.store.database import Database
from hook_plugin.store.viewpoint import Viewpoint

_PASSAGES_FOR_FILES = 30


class Conversations:
    def __init__(self, database: Database, view: Viewpoint) -> None:
        self._db = database
        self._view = view

    def recent(self, limit: int) -> list[Conversation]:
        """A subject may quote a statement, so an exchange gives none if one may not hold."""
        rows = self._db.run(
            "SELECT session, last_at, (SELECT subject FROM passages"
            "  WHERE session = conversations.session AND subject != ''"
            f"  AND NOT {self._view.elsewhere('passages')} AND NOT EXISTS"
            "   (SELECT 1 FROM evidence JOIN cells ON cell = cells.number"
            " WHERE passage = passages.id"
            f"    AND (NOT {self._view.holds} OR coalesce(corrected_at, cells.unmerged) NOT NULL))"
            "  ORDER BY said_at, number LIMIT 1) AS subject"
            " FROM conversations WHERE subject IS NOT NULL ORDER BY last_at DESC LIMIT ?",
            limit,
        )
        return [Conversation(at, subject, self._files(session)) for session, at, subject in rows]

    def _files(self, session: str) -> list[str]:
        """The project's files that a conversation edited towards its end, most edited first."""
        return self._db.column(
            "SELECT value FROM (SELECT files FROM passages WHERE session = ?"
            " ORDER BY said_at DESC LIMIT ?), json_each(files)"
            " WHERE value NOT LIKE '/%' GROUP BY value ORDER BY count(*) DESC, value",
            *(session, _PASSAGES_FOR_FILES),
        )
