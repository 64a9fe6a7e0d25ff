"""What the prompt and file hooks ask of a store. Nothing here costs more in a larger one."""

import json
from collections.abc import Iterable

from hook_plugin.store.database import Database
from hook_plugin.store.keywords import quoted

_SAMPLE = 100
_MOST_CELLS = 100
_LONG_TURN_SECONDS = 3600
# As the indexes have it.
_FEW_FILES = "json_array_length(files) BETWEEN 1 AND 3"


class Lookups:
    def __init__(self, database: Database) -> None:
        self._db = database

    def span(self) -> int:
        """How many item numbers lie between the oldest and the newest."""
        sql = "SELECT (SELECT max(number) FROM items) - (SELECT min(number) FROM items) + 1"
        return int(self._db.value(sql) or 0)

    def holders(self, words: Iterable[str], span: int) -> list[float]:
        """How many items hold each. Past a sample, this is judged by how densely the oldest do."""
        return self._db.column(
            "SELECT (SELECT iif(count(*) < ?2, count(*),"
            "   1.0 * ?2 * ?3 / (max(rowid) - (SELECT min(number) FROM items) + 1))"
            "  FROM (SELECT rowid FROM item_words(word.value) LIMIT ?2))"
            " FROM json_each(?1) AS word",
            *(json.dumps(list(map(quoted, words))), _SAMPLE, span),
        )

    def origins(self, numbers: Iterable[int]) -> dict[int, tuple[str | None, str]]:
        """For the passages and cells among these items: a passage's conversation and time."""
        rows = self._db.run(
            "SELECT items.number, session, coalesce(said_at, '') FROM items"
            " LEFT JOIN passages USING (id)"
            " WHERE items.number IN (SELECT value FROM json_each(?)) AND +items.kind != 'topic'",
            json.dumps(list(numbers)),
        )
        return {number: (session, said_at) for number, session, said_at in rows}

    def numbers(self, item_ids: Iterable[str]) -> list[int]:
        sql = "SELECT number FROM items WHERE id IN (SELECT value FROM json_each(?))"
        return self._db.column(sql, json.dumps(list(item_ids)))

    def around(self, passage_id: str, before: int, after: int) -> list[str]:
        """The passage and its neighbours in its conversation, in order."""
        side = (
            "SELECT other.id FROM passages AS own JOIN passages AS other USING (session)"
            " WHERE own.id = ? AND NOT other.withdrawn AND other.said_at {0}= own.said_at"
            " AND (other.said_at, other.number) {0} (own.said_at, own.number)"
            " ORDER BY other.said_at {1}, other.number {1} LIMIT ?"
        )
        earlier = self._db.column(side.format("<", "DESC"), passage_id, before)
        later = self._db.column(side.format(">", "ASC"), passage_id, after)
        return [*earlier[::-1], passage_id, *later]

    def passages_of(self, cell_id: str) -> list[str]:
        """Those that say it, the latest first."""
        return self._db.column(
            "SELECT passage FROM evidence WHERE cell = (SELECT number FROM cells WHERE id = ?)"
            " ORDER BY said_at DESC LIMIT 20",
            cell_id,
        )

    def transcript_holds(self, path: str, passage_ids: Iterable[str]) -> bool:
        """A resumed or forked conversation holds passages that name another as theirs."""
        sql = (
            "SELECT 1 FROM transcripts JOIN thread ON number = transcript"
            " WHERE path = ? AND passage IN (SELECT value FROM json_each(?))"
        )
        return bool(self._db.value(sql, path, json.dumps(list(passage_ids))))

    def was_running_commands(self, session: str, at: str) -> bool:
        """If so, a commit of that time is most likely its own."""
        sql = (
            "SELECT unixepoch(?2) - unixepoch(said_at) < ?3 AND EXISTS"
            "  (SELECT 1 FROM json_each(steps) WHERE value ->> 'kind' = 'command')"
            " FROM passages WHERE session = ?1 AND said_at <= ?2 ORDER BY said_at DESC LIMIT 1"
        )
        return bool(self._db.value(sql, session, at, _LONG_TURN_SECONDS))

    def was_reverted(self, passage_id: str) -> bool:
        sql = (
            "SELECT 1 FROM reverts AS own JOIN passages ON id = passage WHERE reverted = ?"
            " AND NOT withdrawn AND NOT EXISTS (SELECT 1 FROM reverts WHERE reverted = own.passage)"
        )
        return bool(self._db.value(sql, passage_id))

    def outdated_wordings(self, limit: int) -> list[tuple[str, str, str | None, str | None]]:
        """Of the latest cells to be retired or corrected: id, wording, what holds, since when."""
        return self._db.run(
            "SELECT DISTINCT own.id, evidence.text, later.text,"
            " iif(later.id = own.id, own.corrected_at, later.said_at)"
            " FROM (SELECT * FROM cells WHERE status = 'superseded' OR corrected_at NOT NULL"
            "  ORDER BY number DESC LIMIT ?) AS own CROSS JOIN evidence ON cell = own.number"
            " LEFT JOIN cells AS later"
            "  ON later.id = iif(own.status = 'current', own.id, own.successor)"
            " WHERE evidence.text IS NOT later.text",
            limit,
        )

    def cells_about(self, path: str, view: int) -> list[int]:
        """Those anchored to the file as this working tree has it, renamed or not."""
        return self._db.column(
            "SELECT cell FROM checks JOIN anchors ON number = checks.anchor"
            " WHERE view = ?2 AND checks.path = ?1"
            " UNION SELECT cell FROM anchors WHERE anchor ->> 'path' = ?1"
            " AND NOT EXISTS (SELECT 1 FROM checks WHERE checks.anchor = number AND view = ?2)"
            " ORDER BY cell DESC LIMIT ?3",
            *(path, view, _MOST_CELLS),
        )

    def cells_that_changed(self, path: str) -> list[int]:
        """The reason of a commit, or Claude's finding, where this was one of few files edited."""
        passages = " UNION ALL ".join(
            f"SELECT * FROM (SELECT id, kind FROM passages WHERE files ->> {at} = ?1"
            f" AND {_FEW_FILES} ORDER BY number DESC LIMIT ?2)"
            for at in range(3)
        )
        return self._db.column(
            f"SELECT cell FROM ({passages}) AS edits CROSS JOIN evidence ON passage = edits.id"
            " WHERE kind = 'commit' OR (kind = 'conversation' AND said_by = 'assistant')"
            " ORDER BY said_at DESC LIMIT ?2",
            *(path, _MOST_CELLS),
        )

    def cells_naming(self, name: str) -> list[int]:
        sql = "SELECT rowid FROM cell_gists(?) ORDER BY rowid DESC LIMIT ?"
        return self._db.column(sql, quoted(name), _MOST_CELLS)
