"""Writing cells. Each is derived from its evidence: the times that the same thing was said."""

import json
from collections.abc import Container, Iterable, Sequence
from typing import NamedTuple

from hook_plugin.records import (
    CellType,
    Origin,
    Said,
    Source,
    Speaker,
    Statement,
    content_id,
    moment_after,
    source_from_json,
)
from hook_plugin.store.database import Database
from hook_plugin.store.keywords import Keywords, quoted
from hook_plugin.store.supersession import Supersession
from hook_plugin.store.topics import Topics
from hook_plugin.words import gist_of, is_same_wording

_REPEAT_CANDIDATES = 10
_ROWS = (
    "SELECT id, passage, said_at, salience, text, said_by, type, pinned, corrects,"
    " (SELECT unmerged FROM passages WHERE passages.id = passage)"
    " FROM evidence WHERE cell = ? ORDER BY said_at, by_llm, id"
)


class _Row(NamedTuple):
    id: str
    passage: str
    said_at: str
    salience: float
    text: str
    said_by: str
    type: str
    pinned: bool
    corrects: bool
    unmerged: str | None


def evidence_id(passage_id: str, text: str) -> str:
    return content_id(passage_id, text)


class Evidence:
    """Its methods are called inside a transaction."""

    def __init__(
        self, database: Database, keywords: Keywords, topics: Topics, supersession: Supersession
    ) -> None:
        self._db = database
        self._keywords = keywords
        self._topics = topics
        self._supersession = supersession

    def of(self, cell_id: str) -> list[str]:
        sql = "SELECT id FROM evidence WHERE cell = (SELECT cell FROM evidence WHERE id = ?)"
        return self._db.column(sql, cell_id)

    def get(self, evidence: str) -> Said | None:
        return next(iter(self._select("id = ?", evidence)), None)

    def behind(self, cell_id: str) -> list[Said]:
        return self._select("cell = (SELECT cell FROM evidence WHERE id = ?)", cell_id)

    def in_passage(self, passage_id: str) -> list[Said]:
        return self._select("passage = ?", passage_id)

    def touched(self, passage_id: str) -> set[str]:
        """The passage's statements that a person has pinned, restored, retired or corrected."""
        sql = (
            "SELECT text FROM evidence WHERE passage = ? AND (id IN (SELECT evidence FROM changes)"
            " OR (SELECT corrected_at NOT NULL FROM cells WHERE number = cell))"
        )
        return set(self._db.column(sql, passage_id))

    def pin(self, cell_id: str, pinned: bool) -> None:
        self._change(cell_id, "pinned", pinned)

    def restore(self, cell_id: str) -> None:
        """Overrule all that has retired it so far. What is said after that can retire it again."""
        self._change(cell_id, "restored", self._supersession.last_challenged_at(cell_id))
        self._topics.refresh(self._supersession.cell_of(cell_id))

    def confirm(self, cell_id: str, commit: str) -> None:
        """It holds although the code has changed, so it is anchored afresh at this commit."""
        self._change(cell_id, "confirmed", commit)
        self.drop_anchors(self._supersession.cell_of(cell_id))

    def reconsider(self, passage_id: str) -> None:
        """After a change to the passage's branch, or to what it reverts or finishes."""
        for number in self._db.column("SELECT cell FROM evidence WHERE passage = ?", passage_id):
            self._derive(number)
        self._supersession.reconsider_completions(passage_id)
        reverted = self._db.column(
            "WITH RECURSIVE chain (id) AS (VALUES (?) UNION"
            " SELECT reverted FROM reverts JOIN chain ON passage = id)"
            " SELECT cell FROM chain CROSS JOIN evidence ON passage = chain.id",
            passage_id,
        )
        self._supersession.settle(reverted)

    def retire(self, cell_id: str, successor: str = "") -> None:
        """Until it is restored, or the person says it again."""
        self._change(cell_id, "retired", successor)

    def set(
        self, passage_id: str, said_at: str, source: Source, statements: Sequence[Statement]
    ) -> None:
        """Make these all that the passage stands for."""
        wanted = {evidence_id(passage_id, each.text): each for each in statements}
        held = self._db.column("SELECT id FROM evidence WHERE passage = ?", passage_id)
        gone, new = set(held) - wanted.keys(), wanted.keys() - set(held)
        if source.kind == Origin.COMMIT and len(gone) == len(new) == 1:
            # A reworded message is the same memory, with its pin or its retirement.
            (old,), (heir,) = gone, new
            self.hand_over(old, heir)
            self.put(Said(heir, passage_id, said_at, source, wanted[heir]), beside=old)
        self.withdraw(sorted(gone))
        reworded = {text for statement in statements for text in statement.rewords}
        for own_id, statement in sorted(wanted.items(), key=lambda entry: entry[1].by_llm):
            is_reworded = statement.text in reworded and not statement.by_llm
            self.put(Said(own_id, passage_id, said_at, source, statement), is_reworded)

    def put(
        self, said: Said, reworded: bool = False, beside: str = "", may_repeat: bool = True
    ) -> None:
        """It joins the cell of the evidence `beside`, else one that it repeats, else a new one."""
        statement = said.statement
        what = (statement.text, statement.type, statement.said_by, statement.salience)
        where = (said.said_at, json.dumps(said.source.to_json()))
        number = self._cell_for(said, beside, may_repeat) or self._db.value(
            "INSERT INTO cells (id, text, type, said_by, salience, said_at, source, repeats)"
            " VALUES (?, ?, ?, ?, ?, ?, ?, 1) RETURNING number",
            *(said.id, *what, *where),
        )
        hint = self._db.value("SELECT topic_hint FROM evidence WHERE id = ?", said.id) or ""
        if statement.topic_hint not in (hint, self._topics.name_for_cell(number)):
            self._topics.remove(number)
        self._db.run(
            "INSERT OR REPLACE INTO evidence VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
            *(said.id, number, said.passage, *what, *where),
            *(len(gist_of(statement.text).words), statement.by_llm, reworded),
            *(statement.topic_hint, said.pinned, said.corrects),
        )
        self._derive(number)

    def withdraw(self, evidence: Iterable[str]) -> None:
        for gone in evidence:
            if number := self._supersession.cell_of(gone):
                rivals = self._supersession.rivals(number)
                self._db.run("DELETE FROM evidence WHERE id = ?", gone)
                self._db.run("INSERT OR IGNORE INTO withdrawn_evidence VALUES (?)", gone)
                self._derive(number)
                self._supersession.settle(rivals)

    def hand_over(self, evidence: str, heir: str) -> None:
        """What people did to a statement follows it to its new id."""
        self._db.run("UPDATE changes SET evidence = ? WHERE evidence = ?", heir, evidence)

    def merge(self, numbers: Iterable[int]) -> int:
        """Make one cell of these. Gives its number, or 0 if there is none."""
        kept, *merged = sorted(set(filter(None, numbers))) or [0]
        for number in merged:
            self._db.run("UPDATE evidence SET cell = ? WHERE cell = ?", kept, number)
            self._derive(number)
        if merged:
            self._derive(kept)
        return kept

    def join_repeat(self, said: Said, among: Container[int]) -> None:
        """For evidence that was stored before these cells were known."""
        if repeated := self._repeated_by(said, among):
            self.merge([repeated, self._supersession.cell_of(said.id)])

    def rederive(self, numbers: Iterable[int]) -> None:
        """After a change to what people did to these cells."""
        for number in numbers:
            self._derive(number)

    def drop_anchors(self, number: int) -> None:
        self._db.run("DELETE FROM anchors WHERE cell = ?", number)
        self._db.run("UPDATE cells SET anchored = 0 WHERE number = ?", number)

    def _change(self, cell_id: str, field: str, value: object) -> None:
        number = self._supersession.cell_of(cell_id)
        last = self._db.value(
            "SELECT max(made_at) FROM changes JOIN evidence ON id = evidence WHERE cell = ?", number
        )
        made_at = moment_after(self._supersession.safe_until(number), last or "")
        self._db.run(
            "INSERT INTO changes (evidence, made_at, field, value)"
            " SELECT id, ?, ?, ? FROM evidence WHERE cell = ?",
            *(made_at, field, value, number),
        )
        if number:
            self._derive(number)

    def _cell_for(self, said: Said, beside: str, may_repeat: bool) -> int | None:
        """A rewording joins the cells that it stands for, so their ids, pins and past carry on."""
        cell_of = self._supersession.cell_of
        found = [cell_of(beside), cell_of(said.id)]
        found += [self._repeated_by(said)] if may_repeat and not any(found) else []
        found += [cell_of(evidence_id(said.passage, text)) for text in said.statement.rewords]
        return self.merge(found) or None

    def _repeated_by(self, said: Said, among: Container[int] | None = None) -> int:
        """What was written on purpose is kept in its own words, so only those repeat a cell."""
        text, is_loose = said.statement.text, said.source.kind == Origin.CONVERSATION
        gist = gist_of(text)
        if not gist.words:
            return 0
        # A person who goes back to a wording after correcting it makes a new statement.
        insists_at = "" if said.statement.said_by is Speaker.ASSISTANT else said.said_at
        # On a branch, a retired cell is not brought back for all, nor another branch's taken over.
        branch = self._db.value("SELECT unmerged FROM passages WHERE id = ?", said.passage)
        rows = self._db.run(
            "SELECT cell, (SELECT json_group_array(DISTINCT text) FROM evidence"
            "  WHERE cell = near.cell AND (text = near.text OR (reworded OR id = near.id)"
            "   AND (corrected_at IS NULL OR corrected_at > ?1)))"
            " FROM (SELECT number AS cell, id, text, corrected_at FROM cell_gists(?2)"
            "  JOIN cells ON number = cell_gists.rowid WHERE ?4 IS NULL OR unmerged = ?4"
            "  OR (unmerged IS NULL AND status = 'current'"
            "   AND number NOT IN (SELECT cell FROM branch_outcomes WHERE branch = ?4))"
            "  ORDER BY rank LIMIT ?3) AS near",
            insists_at,
            (" OR " if is_loose else " AND ").join(map(quoted, gist.words)),
            _REPEAT_CANDIDATES,
            None if said.statement.type is CellType.PREFERENCE else branch,
        )
        contradicted = self._supersession.contradicted_by(said.id)
        for number, wordings in (row for row in rows if among is None or row[0] in among):
            if number not in contradicted and any(
                gist.repeats(gist_of(each)) if is_loose else is_same_wording(text, each)
                for each in json.loads(wordings)
            ):
                return int(number)
        return 0

    def _derive(self, number: int) -> None:
        """Bring a cell in line with its evidence, or remove it if none is left."""
        state = (
            "SELECT id, text, unmerged, said_at, source ->> 'commit' FROM cells WHERE number = ?"
        )
        before = self._db.run(state, number)[0]
        old_id, old_text, old_branch, *_ = before
        rows = [_Row(*row) for row in self._db.run(_ROWS, number)]
        counted = _counted(rows)
        self._db.run("DELETE FROM cell_gists WHERE rowid = ?", number)
        if not counted or counted[0].id != old_id:
            self._keywords.drop(old_id)
        if not counted:
            self._topics.remove(number)
            self._db.run("DELETE FROM cells WHERE number = ?", number)
            return
        first, corrected_at = counted[0], None
        standing, branch = _scoped(counted)
        if correction := next((row for row in reversed(rows) if row.corrects), None):
            standing = [correction, *(row for row in standing if row.said_at > correction.said_at)]
            corrected_at = correction.said_at if correction.text != first.text else None
        text, *wording = self._db.run(
            "SELECT text, type, said_by, source FROM evidence"
            " WHERE id IN (SELECT value FROM json_each(?))"
            " ORDER BY text IN (SELECT text FROM evidence WHERE cell = ? AND reworded),"
            " said_by = 'user' DESC, fullness DESC, by_llm DESC, said_at DESC, id LIMIT 1",
            *(json.dumps([row.id for row in standing]), number),
        )[0]
        pinned = self._db.value(
            "SELECT value FROM changes JOIN evidence ON evidence.id = changes.evidence"
            " WHERE cell = ? AND field = 'pinned'"
            " ORDER BY made_at DESC, value DESC LIMIT 1",
            number,
        )
        if (text, branch) != (old_text, old_branch):
            self._topics.outdate(number)
        self._db.run(
            "UPDATE cells SET (id, text, type, said_by, source, said_at, corrected_at, salience,"
            " repeats, pinned, unmerged) = (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?) WHERE number = ?",
            *(first.id, text, *wording, standing[-1].said_at, corrected_at),
            max(row.salience for row in (*counted, *standing)),
            len({row.passage for row in counted}),
            any(row.pinned for row in rows) if pinned is None else bool(pinned),
            *(branch, number),
        )
        after = self._db.run(state, number)[0]
        if (after[1], after[3:]) != (old_text, before[3:]):
            self.drop_anchors(number)
        if old_branch and not branch:
            self._topics.refresh(number)
        words = " ".join(dict.fromkeys(gist_of(text).words + gist_of(first.text).words))
        self._db.run("INSERT INTO cell_gists (rowid, words) VALUES (?, ?)", number, words)
        self._keywords.put(first.id, "cell", text)
        self._supersession.settle([number, *self._supersession.rivals(number)])

    def _select(self, condition: str, value: str) -> list[Said]:
        rows = self._db.run(
            "SELECT id, passage, said_at, source, pinned, corrects, text, type, said_by, salience,"
            f" by_llm, topic_hint FROM evidence WHERE {condition} ORDER BY said_at, by_llm, id",
            value,
        )
        found = []
        for own_id, passage, said_at, source, pinned, corrects, text, kind, speaker, *rest in rows:
            salience, by_llm, hint = rest
            statement = Statement(
                text, CellType(kind), Speaker(speaker), salience, False, bool(by_llm), hint
            )
            where = (passage, said_at, source_from_json(json.loads(source)))
            found.append(Said(own_id, *where, statement, bool(pinned), bool(corrects)))
        return found


def _scoped(rows: list[_Row]) -> tuple[list[_Row], str | None]:
    """Those that set its date and words, and its unmerged branch. Preferences have none."""
    if any(row.type == CellType.PREFERENCE for row in rows):
        return rows, None
    merged = [row for row in rows if not row.unmerged]
    return merged or rows, None if merged else rows[-1].unmerged


def _counted(rows: Sequence[_Row]) -> list[_Row]:
    """The times that it was said. A correction is none, unless nothing else is left.

    The assistant may be echoing what we told it, so its words count only where the person
    said nothing, and then only the first time.
    """
    said = [row for row in rows if not row.corrects] or list(rows[:1])
    by_people = [row for row in said if row.said_by != Speaker.ASSISTANT]
    return by_people or [row for row in said if row.passage == said[0].passage]
