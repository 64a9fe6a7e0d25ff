"""Take text out of a store for good: from its rows, its indexes, its file and its backups."""

import json
from collections.abc import Callable, Collection, Iterator
from dataclasses import replace

from hook_plugin.records import Passage, Step
from hook_plugin.store.passages import FINAL, encode
from hook_plugin.store.store import Store

_PASSAGES_AT_ONCE = 500


class Erasure:
    def __init__(self, store: Store) -> None:
        self._store = store

    def passages(self) -> Iterator[Passage]:
        """All that still stand, without holding them all in memory."""
        sql = "SELECT number, id FROM passages WHERE number > ? AND NOT withdrawn ORDER BY number"
        last = 0
        while rows := self._store.run(f"{sql} LIMIT ?", last, _PASSAGES_AT_ONCE):
            last = rows[-1][0]
            yield from filter(None, (self._store.passages.get(row[1]) for row in rows))

    def sessions(self, prefix: str) -> list[str]:
        """Those whose id starts so, or whose transcript this is."""
        return self._store.column(
            "SELECT DISTINCT session FROM passages WHERE NOT withdrawn AND session NOT NULL"
            " AND (substr(session, 1, length(?1)) = ?1 OR path = ?1)",
            prefix,
        )

    def items_that(self, holds_it: Callable[[str], bool]) -> list[str]:
        """Cells and chunks of notes."""
        rows = self._store.run(
            "SELECT id, text FROM items WHERE kind = 'cell'"
            " OR id IN (SELECT id FROM passages WHERE kind = 'file')"
        )
        return [item_id for item_id, text in rows if holds_it(text)]

    def keys_of(self, passage_id: str) -> list[str]:
        """All that a copy of it is known by."""
        fingerprint = self._store.value("SELECT fingerprint FROM passages WHERE id = ?", passage_id)
        return [passage_id, *filter(None, [fingerprint])]

    def _learned_from(self, passage_id: str) -> str:
        """Words of the exchange before it may stand here too, and statements that made no cell."""
        atoms = self._store.column(
            "SELECT atom FROM passages, json_tree(json_array(json(findings), json(extraction)))"
            " WHERE passages.id = ? AND key = 'text'",
            passage_id,
        )
        return "\n".join(atoms)

    def all_words_of(self, passage: Passage) -> str:
        return f"{passage.text}\n{self._learned_from(passage.id)}"

    def is_sealed(self, passage_id: str) -> bool:
        return bool(self._store.value("SELECT sealed FROM passages WHERE id = ?", passage_id))

    def seal(self, passage: Passage, steps: tuple[Step, ...]) -> None:
        """Leave only these steps. What it says of earlier exchanges, in checksums, stays."""
        rest = replace(passage, steps=steps)
        self._store.run(
            "UPDATE passages SET sealed = 1, steps = ?, files = ?, subject = '', judged_by = ?,"
            " findings = json_set(findings, '$.statements', json('[]'), '$.fixes', json('[]'),"
            "  '$.near_misses', json('[]')),"
            " extraction = NULL, awaits_llm = 0, llm_problem = NULL, uncompared = 0 WHERE id = ?",
            *(encode(steps), json.dumps(rest.files), FINAL, passage.id),
        )
        if self._store.value("SELECT 1 FROM items WHERE id = ?", passage.id):
            self._store.keywords.put(passage.id, "passage", rest.text)

    def erase(self, passage_id: str) -> None:
        """Its evidence is left to the caller."""
        self._store.passages.withdraw(passage_id)
        self._store.run(
            "UPDATE passages SET withdrawn = 0, sealed = 1, judged_by = ?, uncompared = 0,"
            " candidates = NULL, branch = NULL WHERE id = ?",
            *(FINAL, passage_id),
        )

    def withdraw(self, evidence: Collection[str]) -> list[str]:
        """Gives the cells that these had retired. They stay so, since they are no truer now."""
        store, listed = self._store, json.dumps(list(evidence))
        retired = store.column("SELECT id FROM cells WHERE successor NOT NULL")
        topics = store.column(
            "SELECT DISTINCT topic FROM evidence JOIN cells ON number = cell"
            " WHERE evidence.id IN (SELECT value FROM json_each(?))",
            listed,
        )
        self.dissolve(topics)
        store.evidence.withdraw(evidence)
        store.run("DELETE FROM changes WHERE evidence IN (SELECT value FROM json_each(?))", listed)
        orphans = [each for each in map(store.cells.get, retired) if each and not each.successor]
        for cell in orphans:
            store.evidence.retire(cell.id)
        return [cell.id for cell in orphans]

    def sweep(self, holds_it: Callable[[str], bool]) -> None:
        """The other places where words are kept."""
        store = self._store
        for hint in store.column("SELECT DISTINCT topic_hint FROM evidence"):
            if holds_it(hint):
                store.run("UPDATE evidence SET topic_hint = '' WHERE topic_hint = ?", hint)
        topics = store.run("SELECT id, name || '. ' || summary FROM topics")
        self.dissolve([topic_id for topic_id, text in topics if holds_it(text)])
        # A plan that waits for approval is part of a reader's state.
        for number, state in store.run("SELECT number, cursor -> 'reader_state' FROM transcripts"):
            atoms = store.column("SELECT atom || '' FROM json_tree(?) WHERE atom NOT NULL", state)
            if holds_it(" ".join(atoms)):
                store.run(
                    "UPDATE transcripts SET cursor = json_remove(cursor, '$.reader_state.plan')"
                    " WHERE number = ?",
                    number,
                )
        store.run(
            "DELETE FROM conversations WHERE NOT EXISTS"
            " (SELECT 1 FROM passages WHERE session = conversations.session AND steps != '[]')"
        )

    def wipe(self) -> None:
        """After the commit. Freed pages are zeroed, but these still hold the words."""
        store = self._store
        if store.vectors.usable:
            store.vectors.purge_dropped()
        with store.transaction():
            store.run("DELETE FROM embeddings WHERE hash NOT IN (SELECT hash FROM chunks)")
            for index in ("item_words", "cell_gists"):
                store.run(f"INSERT INTO {index} ({index}) VALUES ('optimize')")
        store.replace_backups()
        store.empty_journal()

    def dissolve(self, topic_ids: Collection[str]) -> None:
        """Name, summary and centre are made of the cells' words. The cells are filed again."""
        sql = "SELECT number FROM cells WHERE topic IN (SELECT value FROM json_each(?))"
        for number in self._store.column(sql, json.dumps(list(topic_ids))):
            self._store.topics.remove(number)
