"""Passages: stored once each, however many transcripts carry a copy."""

import json
from dataclasses import replace
from typing import Any

from hook_plugin.records import Passage, Source, Step, TurnKind, content_id
from hook_plugin.store.database import Database
from hook_plugin.store.keywords import Keywords
from hook_plugin.store.viewpoint import Viewpoint

_SOURCE = "kind, path, session, branch, commit_id"
# As the judge of a passage: it is never judged again.
FINAL = "final"
# As the judge of a passage: judging it raised an error, so it is only searchable.
_FAILED = "failed"


class Passages:
    def __init__(self, database: Database, keywords: Keywords, view: Viewpoint) -> None:
        self._db = database
        self._view = view
        self._keywords = keywords

    def get(self, passage_id: str | None) -> Passage | None:
        sql = f"SELECT said_at, steps, parent, {_SOURCE}, lines FROM passages WHERE id = ?"
        for said_at, steps, parent, *source in self._db.run(sql, passage_id):
            return Passage(str(passage_id), said_at, _source(*source), decode(steps), parent)
        return None

    def origin(self, passage_id: str) -> tuple[str, Source] | None:
        sql = f"SELECT said_at, {_SOURCE}, lines FROM passages WHERE id = ?"
        for said_at, *source in self._db.run(sql, passage_id):
            return said_at, _source(*source)
        return None

    def scope(self, passage_id: str) -> tuple[str | None, bool]:
        """The unmerged branch that it was said on, and whether this working tree lacks that."""
        sql = f"SELECT unmerged, {self._view.elsewhere('passages')} FROM passages WHERE id = ?"
        unmerged, elsewhere = next(iter(self._db.run(sql, passage_id)), (None, False))
        return unmerged, bool(elsewhere)

    def follows_findings(self, passage_id: str) -> bool:
        """False where the evidence has another source, or must stay as it is."""
        sql = (
            "SELECT kind IN ('conversation', 'commit') AND (withdrawn OR NOT sealed)"
            " FROM passages WHERE id = ?"
        )
        return bool(self._db.value(sql, passage_id))

    def identify(self, passage: Passage, fingerprint: str | None) -> str:
        """The id to store it under: that of its copy, if there is one."""
        known = self.get(passage.id)
        if known is None:
            # A fork may give its copies new record ids. Their time and words stay.
            sql = "SELECT id FROM passages WHERE fingerprint = ?"
            return str(self._db.value(sql, fingerprint) or passage.id)
        if _opens_differently(known, passage) and known.source.session != passage.source.session:
            return content_id(passage.id, passage.source.session or "")
        return passage.id

    def save(self, passage: Passage, fingerprint: str | None) -> bool:
        """Store an exchange, or what this copy adds to it. True if it is new."""
        known = self.get(passage.id)
        if known is not None:
            rewritten = _opens_differently(known, passage)
            self._update(replace(known, steps=()) if rewritten else known, passage.steps)
            if known.parent is None and passage.parent not in (None, passage.id):
                self._db.run(
                    "UPDATE passages SET parent = ?, judged_by = '' WHERE id = ? AND NOT sealed",
                    *(passage.parent, passage.id),
                )
            return False
        source = passage.source
        passage = replace(passage, steps=tuple(dict.fromkeys(passage.steps)))
        self._db.run(
            f"INSERT INTO passages (id, parent, said_at, fingerprint, steps, files, {_SOURCE})"
            " VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
            *(passage.id, passage.parent, passage.said_at, fingerprint),
            *(encode(passage.steps), json.dumps(passage.files)),
            *(source.kind, source.path, source.session, source.branch, source.commit),
        )
        self.note_conversation(passage)
        self._keywords.put(passage.id, "passage", passage.text)
        return True

    def note_conversation(self, passage: Passage) -> None:
        self._db.run(
            "INSERT INTO conversations VALUES (?1, ?2)"
            " ON CONFLICT DO UPDATE SET last_at = max(last_at, ?2)",
            *(passage.source.session, passage.said_at),
        )

    def add_remembered(self, passage: Passage, uncommitted: list[str]) -> None:
        """Only its cell is searched for, and that has still to be checked for conflicts."""
        source = passage.source
        self._db.run(
            "INSERT OR IGNORE INTO passages"
            " (id, said_at, kind, branch, commit_id, steps, files, judged_by, awaits_llm,"
            " uncompared)"
            " VALUES (?, ?, ?, ?, ?, ?, ?, ?, 0, 1)",
            *(passage.id, passage.said_at, source.kind, source.branch, source.commit),
            *(encode(passage.steps), json.dumps(uncommitted), FINAL),
        )

    def extend(self, passage_id: str, steps: tuple[Step, ...]) -> None:
        if known := self.get(passage_id):
            self._update(known, steps)

    def withdraw(self, passage_id: str) -> None:
        """The row stays, without its words, so that a copy elsewhere cannot bring it back."""
        self._db.run(
            "UPDATE passages SET withdrawn = 1, steps = '[]', files = '[]', subject = '',"
            " findings = NULL, judged_by = '', extraction = NULL, awaits_llm = 0,"
            " llm_problem = NULL WHERE id = ?",
            passage_id,
        )
        self._keywords.drop(passage_id)

    def unjudged(self, judges: tuple[str, ...], limit: int, only: str | None) -> list[Passage]:
        """Passages last judged by one of these, in the order read. `only` is a path or a kind."""
        found: list[str] = []
        for judge in judges:
            found += self._db.column(
                "SELECT id FROM passages WHERE judged_by = ?1"
                " AND (?2 IS NULL OR ?2 IN (path, kind))"
                " ORDER BY number LIMIT ?3",
                *(judge, only, limit),
            )
        return [passage for passage in map(self.get, found[:limit]) if passage]

    def count_unjudged(self, judges: tuple[str, ...]) -> int:
        sql = "SELECT count(*) FROM passages WHERE judged_by = ?"
        return sum(self._db.value(sql, judge) for judge in judges)

    def uncompared(self, limit: int) -> list[Passage]:
        found = self._db.column(
            "SELECT id FROM passages WHERE uncompared ORDER BY number DESC LIMIT ?", limit
        )
        return [passage for passage in map(self.get, found) if passage]

    def set_aside(self, passage_id: str) -> None:
        self._db.run("UPDATE passages SET judged_by = ? WHERE id = ?", _FAILED, passage_id)

    def paths_set_aside(self) -> list[str]:
        sql = "SELECT DISTINCT coalesce(path, commit_id, id) FROM passages WHERE judged_by = ?"
        return self._db.column(sql, _FAILED)

    def retry(self) -> None:
        self._db.run("UPDATE passages SET judged_by = '' WHERE judged_by = ?", _FAILED)

    def compare_again(self) -> list[str]:
        """Gives the passages that will be."""
        return self._db.column(
            "UPDATE passages SET uncompared = 1"
            " WHERE kind != 'file' AND NOT (sealed OR withdrawn) RETURNING id"
        )

    def record_compared(self, passage_id: str) -> None:
        self._db.run("UPDATE passages SET uncompared = 0 WHERE id = ?", passage_id)

    def record_findings(self, passage_id: str, judge: str, subject: str, findings: Any) -> None:
        self._db.run(
            "UPDATE passages SET judged_by = ?, subject = ?, findings = ? WHERE id = ?",
            *(judge, subject, json.dumps(findings, ensure_ascii=False), passage_id),
        )

    def findings(self, passage_id: str) -> Any:
        stored = self._db.value("SELECT findings FROM passages WHERE id = ?", passage_id)
        return stored and json.loads(stored)

    def before(self, passage_id: str, reach: int) -> list[str]:
        return self._db.column(
            "WITH RECURSIVE chain (id, distance) AS (VALUES (?, 0) UNION ALL"
            " SELECT parent, distance + 1 FROM chain JOIN passages USING (id) WHERE distance < ?)"
            " SELECT id FROM chain WHERE distance > 0 AND id IS NOT NULL",
            *(passage_id, reach),
        )

    def findings_after(self, passage_id: str, reach: int) -> list[tuple[int, Any]]:
        """The findings of the exchanges that followed, each with its distance."""
        rows = self._db.run(
            "WITH RECURSIVE chain (id, distance, findings) AS (VALUES (?, 0, NULL) UNION ALL"
            " SELECT passages.id, distance + 1, passages.findings"
            " FROM chain JOIN passages ON parent = chain.id WHERE distance < ? AND NOT withdrawn)"
            " SELECT distance, findings FROM chain WHERE findings IS NOT NULL",
            *(passage_id, reach),
        )
        return [(distance, json.loads(findings)) for distance, findings in rows]

    def _update(self, known: Passage, steps: tuple[Step, ...]) -> None:
        grown = replace(known, steps=tuple(dict.fromkeys(known.steps + steps)))
        if grown.steps == known.steps:
            return
        if self._db.run(
            "UPDATE passages SET steps = ?, files = ?, judged_by = '', awaits_llm = 1,"
            " extraction = iif(?, extraction, NULL) WHERE id = ? AND NOT (withdrawn OR sealed)"
            " RETURNING 1",
            *(encode(grown.steps), json.dumps(grown.files), bool(known.steps), known.id),
        ):
            self._keywords.put(known.id, "passage", grown.text)


def _opens_differently(known: Passage, copy: Passage) -> bool:
    return bool(known.steps) and known.steps[0] != copy.steps[0]


def _source(*columns: Any) -> Source:
    *rest, lines = columns
    return replace(Source(*rest), lines=lines and tuple(json.loads(lines)))


def encode(steps: tuple[Step, ...]) -> str:
    import msgspec  # here, since hooks only read and would pay for the import

    compact = [
        {name: value for name in step.__slots__ if (value := getattr(step, name))} for step in steps
    ]
    return msgspec.json.encode(compact).decode()


def decode(stored: str) -> tuple[Step, ...]:
    return tuple(
        Step(
            TurnKind(step["kind"]),
            step.get("text", ""),
            step.get("action", ""),
            step.get("path", ""),
            tuple(step.get("added", ())),
            tuple(step.get("removed", ())),
        )
        for step in json.loads(stored)
    )
