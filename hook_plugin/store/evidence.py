"""Writing cells. Each is derived from its evidence: the times that the same thing was said."""

import json
from collections.abc import Sequence

from hook_plugin.records import Source, Statement, content_id
from hook_plugin.store.database import Database
from hook_plugin.store.keywords import Keywords, quoted
from hook_plugin.store.supersession import Supersession
from hook_plugin.store.topics import Topics
from hook_plugin.words import gist_of

_REPEAT_CANDIDATES = 10


def evidence_id(passage_id: str, text: str) -> str:
    return content_id(passage_id, text)


class Evidence:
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

    def touched(self, passage_id: str) -> set[str]:
        """The passage's statements that a person has pinned or restored."""
        sql = "SELECT text FROM evidence JOIN changes ON evidence = id WHERE passage = ?"
        return set(self._db.column(sql, passage_id))

    def pin(self, cell_id: str, pinned: bool) -> None:
        with self._db.transaction():
            self._change(cell_id, "pinned", pinned)

    def restore(self, cell_id: str) -> None:
        """Overrule all that has retired it so far. What is said after that can retire it again."""
        with self._db.transaction():
            self._change(cell_id, "restored", self._supersession.last_challenged_at(cell_id))
            self._topics.refresh(self._supersession.cell_of(cell_id))

    def set(
        self, passage_id: str, said_at: str, source: Source, statements: Sequence[Statement]
    ) -> None:
        """Make these all that the passage stands for."""
        wanted = {evidence_id(passage_id, each.text): each for each in statements}
        held = dict(self._db.run("SELECT id, cell FROM evidence WHERE passage = ?", passage_id))
        reworded = {text for statement in statements for text in statement.rewords}
        for gone in held.keys() - wanted.keys():
            rivals = self._supersession.rivals(held[gone])
            self._db.run("DELETE FROM evidence WHERE id = ?", gone)
            self._db.run("INSERT OR IGNORE INTO withdrawn_evidence VALUES (?)", gone)
            self._derive(held[gone])
            self._supersession.settle(rivals)
        for own_id, statement in sorted(wanted.items(), key=lambda entry: entry[1].by_llm):
            said = (statement.text, statement.type, statement.said_by, statement.salience)
            said_where = (said_at, json.dumps(source.to_json()))
            number = self._cell_for(own_id, passage_id, statement) or self._db.value(
                "INSERT INTO cells (id, text, type, said_by, salience, said_at, source, repeats)"
                " VALUES (?, ?, ?, ?, ?, ?, ?, 1) RETURNING number",
                *(own_id, *said, *said_where),
            )
            if statement.topic_hint and own_id not in held:
                self._topics.remove(number)
            self._db.run(
                "INSERT OR REPLACE INTO evidence VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
                *(own_id, number, passage_id, *said, *said_where),
                *(len(gist_of(statement.text).words), statement.by_llm),
                *(statement.text in reworded and not statement.by_llm, statement.topic_hint),
            )
            self._derive(number)

    def _change(self, cell_id: str, field: str, value: object) -> None:
        number = self._supersession.cell_of(cell_id)
        self._db.run(
            "INSERT INTO changes (evidence, made_at, field, value)"
            " SELECT id, strftime('%Y-%m-%dT%H:%M:%fZ'), ?, ? FROM evidence WHERE cell = ?",
            *(field, value, number),
        )
        if number:
            self._derive(number)

    def _cell_for(self, own_id: str, passage_id: str, statement: Statement) -> int | None:
        """A rewording joins the cells that it stands for, so their ids, pins and past carry on."""
        cell_of = self._supersession.cell_of
        found = [cell_of(own_id) or self._repeated_by(own_id, statement.text)]
        found += [cell_of(evidence_id(passage_id, text)) for text in statement.rewords]
        kept, *merged = sorted({number for number in found if number}) or [0]
        for number in merged:
            self._db.run("UPDATE evidence SET cell = ? WHERE cell = ?", kept, number)
            self._derive(number)
        return kept or None

    def _repeated_by(self, own_id: str, text: str) -> int | None:
        gist = gist_of(text)
        if not gist.words:
            return None
        rows = self._db.run(
            "SELECT cell, (SELECT json_group_array(DISTINCT text) FROM evidence"
            "  WHERE cell = near.cell AND (reworded OR text = near.text OR id = near.id))"
            " FROM (SELECT number AS cell, id, text FROM cell_gists(?)"
            "  JOIN cells ON number = cell_gists.rowid ORDER BY rank LIMIT ?) AS near",
            *(" OR ".join(map(quoted, gist.words)), _REPEAT_CANDIDATES),
        )
        contradicted = self._supersession.contradicted_by(own_id)
        for number, wordings in rows:
            repeated = any(gist.repeats(gist_of(each)) for each in json.loads(wordings))
            if repeated and number not in contradicted:
                return int(number)
        return None

    def _derive(self, number: int) -> None:
        """Bring a cell in line with its evidence, or remove it if none is left.

        The assistant may be echoing what we told it, so its words count only where the person
        said nothing, and then only the first time.
        """
        old_id, old_text = self._db.run("SELECT id, text FROM cells WHERE number = ?", number)[0]
        rows = self._db.run(
            "SELECT id, passage, said_at, salience, text, said_by FROM evidence WHERE cell = ?"
            " ORDER BY said_at, by_llm, id",
            number,
        )
        counted = [row for row in rows if row[-1] != "assistant"]
        counted = counted or [row for row in rows if row[1] == rows[0][1]]
        self._db.run("DELETE FROM cell_gists WHERE rowid = ?", number)
        if not counted or counted[0][0] != old_id:
            self._keywords.drop(old_id)
        if not counted:
            self._topics.remove(number)
            self._db.run("DELETE FROM cells WHERE number = ?", number)
            return
        ids, passages, times, saliences, texts, _ = zip(*counted, strict=True)
        text, *wording = self._db.run(
            "SELECT text, type, said_by, source FROM evidence"
            " WHERE id IN (SELECT value FROM json_each(?))"
            " ORDER BY text IN (SELECT text FROM evidence WHERE cell = ? AND reworded),"
            " said_by = 'user' DESC, fullness DESC, by_llm DESC, said_at DESC, id LIMIT 1",
            *(json.dumps(ids), number),
        )[0]
        pinned = self._db.value(
            "SELECT value FROM changes JOIN evidence ON evidence.id = changes.evidence"
            " WHERE cell = ? AND field = 'pinned' ORDER BY changes.number DESC LIMIT 1",
            number,
        )
        if text != old_text:
            self._topics.outdate(number)
        self._db.run(
            "UPDATE cells SET (id, text, type, said_by, source, said_at, salience, repeats, pinned)"
            " = (?, ?, ?, ?, ?, ?, ?, ?, ?) WHERE number = ?",
            *(ids[0], text, *wording, times[-1], max(saliences), len(set(passages))),
            *(bool(pinned), number),
        )
        words = " ".join(dict.fromkeys(gist_of(text).words + gist_of(texts[0]).words))
        self._db.run("INSERT INTO cell_gists (rowid, words) VALUES (?, ?)", number, words)
        self._keywords.put(ids[0], "cell", text)
        self._supersession.settle([number, *self._supersession.rivals(number)])
