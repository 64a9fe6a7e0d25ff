"""The keyword index over all items. Text is only ever searched for as a quoted phrase."""

import json
from collections.abc import Iterable, Sequence

from hook_plugin.store.database import Database
from hook_plugin.words import index_text


def quoted(phrase: str) -> str:
    return '"' + phrase.replace('"', '""') + '"'


def any_of(phrases: Iterable[str]) -> str:
    """Empty if there is none, which FTS5 would refuse."""
    return " OR ".join(map(quoted, phrases))


class Keywords:
    def __init__(self, database: Database) -> None:
        self._db = database

    def put(self, item_id: str, kind: str, text: str, also: str = "") -> None:
        """`also` holds more words to find it by, which are neither shown nor embedded."""
        known = self._db.value("SELECT text FROM items WHERE id = ?", item_id)
        if known == text:
            return
        if known is not None:
            self.drop(item_id)
        if text:
            sql = "INSERT INTO items (id, kind, text) VALUES (?, ?, ?)"
            number = self._db.insert(sql, item_id, kind, text)
            words = index_text(f"{text} {also}")
            self._db.run("INSERT INTO item_words (rowid, words) VALUES (?, ?)", number, words)

    def drop(self, item_id: str) -> None:
        for number in self._db.column("DELETE FROM items WHERE id = ? RETURNING number", item_id):
            self._db.run("DELETE FROM item_words WHERE rowid = ?", number)

    def size(self) -> int:
        return int(self._db.value("SELECT count(*) FROM items"))

    def best(
        self,
        phrases: Iterable[str],
        limit: int,
        favoured: Sequence[int] = (),
        weight_of_others: float = 1,
    ) -> dict[int, float]:
        """BM25 scores of the items that hold any of the phrases. Higher is better.

        Being favoured helps an item in, but leaves its score.
        """
        if not (query := any_of(phrases)):
            return {}
        scores = "SELECT rowid, -bm25(item_words) FROM item_words(?) ORDER BY"
        if not favoured:
            return dict(self._db.run(f"{scores} 2 DESC LIMIT ?", query, limit))
        weighted = "bm25(item_words) * iif(+rowid IN (SELECT value FROM json_each(?)), 1, ?)"
        weights = (json.dumps(favoured), weight_of_others)
        return dict(self._db.run(f"{scores} {weighted} LIMIT ?", query, *weights, limit))

    def best_passages(self, phrases: Iterable[str], limit: int, after: str = "") -> list[str]:
        """Of conversations and commits, which thousands of notes must not crowd out."""
        query = any_of(phrases)
        sql = (
            "SELECT passages.id FROM item_words(?) JOIN items ON items.number = item_words.rowid"
            " JOIN passages ON passages.id = items.id"
            " WHERE said_at > ? AND passages.kind != 'file' ORDER BY rank LIMIT ?"
        )
        any_at_all = "SELECT EXISTS (SELECT 1 FROM conversations) OR EXISTS (SELECT 1 FROM commits)"
        return (
            self._db.column(sql, query, after, limit)
            if query and self._db.value(any_at_all)
            else []
        )

    def rows(self, numbers: Iterable[int]) -> list[tuple[int, str, str, str]]:
        return self._db.run(
            "SELECT number, id, kind, text FROM items"
            " WHERE number IN (SELECT value FROM json_each(?))",
            json.dumps(list(numbers)),
        )
