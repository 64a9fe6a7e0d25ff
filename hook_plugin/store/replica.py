"""A store's rows as the records that machines share. `receiving.py` puts them into another store.

Nothing derived is among them. A cell, its status and its successor follow from these alone.
"""

import json
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from enum import Enum
from pathlib import Path
from typing import Any

from hook_plugin.records import Origin, Said, Source
from hook_plugin.store.archive import PassageRecord, TopicRecord, passage_record
from hook_plugin.store.branches import Branch, State
from hook_plugin.store.journal import Journal
from hook_plugin.store.store import Store

# The tables whose rows are all key, with the columns in the order that the key has them.
LINKS = {
    "change": ("changes", "evidence, made_at, field, value"),
    "completion": ("completions", "evidence, passage"),
    "revert": ("reverts", "reverted, passage"),
}


class Absence(Enum):
    """In place of a record that is not to be sent, nor reported as deleted."""

    STAYS_HOME = 0


STAYS_HOME = Absence.STAYS_HOME


@dataclass(frozen=True, slots=True)
class EvidenceRecord:
    said: Said
    reworded: bool
    # Evidence with the same label is one cell.
    label: str


def link_values(kind: str, name: str) -> list[str | int]:
    values: list[str | int] = [*name.split(" ")]
    if kind == "change" and values[2] == "pinned":
        values[3] = int(values[3])
    return values


def link_condition(kind: str) -> str:
    table, columns = LINKS[kind]
    return f"{table} WHERE ({columns}) = ({', '.join('?' for _ in columns.split())})"


class Replica:
    def __init__(self, store: Store, notes: Path, is_withheld: Callable[[str], bool]) -> None:
        """`notes` is the folder whose notes travel. `is_withheld` is asked about passages."""
        self.store = store
        self.journal = Journal(store)
        self.notes = notes
        self._is_withheld = is_withheld

    def value(self, kind: str, name: str) -> Any:
        """None if there is no such record."""
        if kind in LINKS:
            sql = f"SELECT 1 FROM {link_condition(kind)}"
            return bool(self.store.value(sql, *link_values(kind, name))) or None
        readers: dict[str, Callable[[str], Any]] = {
            "passage": self.passage,
            "evidence": self.evidence,
            "conflict": self._conflict,
            "topic": self._topic,
            "branch": self._branch,
        }
        return readers[kind](name)

    def passage(self, passage_id: str) -> PassageRecord | Absence | None:
        """The text of a note's chunk is left to the note."""
        record = passage_record(self.store, passage_id)
        if record is None or record.source.kind != Origin.FILE:
            return record
        if not (source := self._note_source(record.source.path)):
            return STAYS_HOME
        return replace(record, source=source, steps=())

    def evidence(self, evidence_id: str) -> EvidenceRecord | Absence | None:
        if not (said := self.store.evidence.get(evidence_id)):
            return None
        if said.source.kind == Origin.FILE:
            chunk = self.store.passages.origin(said.passage)
            if not (source := chunk and self._note_source(chunk[1].path)):
                return STAYS_HOME
            said = replace(said, source=source)
        elif self._is_withheld(said.passage):
            return STAYS_HOME
        reworded = self.store.value("SELECT reworded FROM evidence WHERE id = ?", said.id)
        label = self.journal.version(f"evidence:{said.id}").label
        return EvidenceRecord(said, bool(reworded), label or said.id)

    def was_withdrawn(self, evidence_id: str) -> bool:
        return bool(self.store.value("SELECT 1 FROM withdrawn_evidence WHERE id = ?", evidence_id))

    def cells_labelled(self, label: str) -> list[int]:
        """A label is the id that the cell had when it was first shared."""
        return list(map(self.store.supersession.cell_of, [label, *self.journal.labelled(label)]))

    def label_cells(self, evidence_ids: Iterable[str]) -> None:
        """Give all the evidence of these cells one label, by choice one that others know."""
        store, journal = self.store, self.journal
        done: set[str] = set()
        for evidence_id in (each for each in evidence_ids if each not in done):
            members: list[str] = []
            while (found := store.evidence.of(evidence_id)) != members:
                members = found
                versions = [journal.version(f"evidence:{each}") for each in members]
                known = sorted((not each.clock, each.label) for each in versions if each.label)
                label = known[0][1] if known else store.evidence.behind(evidence_id)[0].id
                # Every other machine will take them for one.
                store.evidence.merge(
                    [store.supersession.cell_of(evidence_id), *self.cells_labelled(label)]
                )
            for key in (f"evidence:{each}" for each in members):
                if (version := journal.version(key)).label != label:
                    journal.record(key, version._replace(label=label))
                    journal.mark([key])
            done.update(members)

    def settle_predecessors(self, evidence_ids: Iterable[str]) -> None:
        """A cell that was retired in favour of these names its successor by a cell's id."""
        store, listed = self.store, list(evidence_ids)
        listed += [other for each in listed for other in store.evidence.of(each)]
        sql = (
            "SELECT DISTINCT cell FROM changes CROSS JOIN evidence ON evidence.id = evidence"
            " WHERE field = 'retired' AND changes.value IN (SELECT value FROM json_each(?))"
        )
        store.supersession.settle(store.column(sql, json.dumps(listed)) if listed else ())

    def stays_home(self, cell_id: str) -> bool:
        """Whether any of its words come from what is not shared."""
        rows = self.store.run(
            "SELECT id, passage, source ->> 'kind' FROM evidence"
            " WHERE cell = (SELECT number FROM cells WHERE id = ?)",
            cell_id,
        )
        return any(
            self.evidence(own) is STAYS_HOME if kind == Origin.FILE else self._is_withheld(passage)
            for own, passage, kind in rows
        )

    def _note_source(self, path: str | None) -> Source | None:
        name = (path or "").removeprefix(f"{self.notes}/")
        return Source(Origin.FILE, name) if name and name != path else None

    def _conflict(self, name: str) -> bool | None:
        sql = "SELECT sure FROM conflicts WHERE one = ? AND other = ?"
        sure = self.store.value(sql, *name.split(" "))
        return None if sure is None else bool(sure)

    def _topic(self, topic_id: str) -> TopicRecord | Absence | None:
        sql = "SELECT name, key, named_by_llm, summary, awaits_llm FROM topics WHERE id = ?"
        for name, key, by_llm, summary, awaits_llm in self.store.run(sql, topic_id):
            sql = "SELECT id, summarised FROM cells WHERE topic = ? ORDER BY id"
            cells = dict(self.store.run(sql, topic_id))
            if any(map(self.stays_home, cells)):
                return STAYS_HOME
            members = (tuple(cells), tuple(filter(cells.get, cells)))
            return TopicRecord(
                name, key, bool(by_llm), summary, bool(awaits_llm), topic_id, *members
            )
        return None

    def _branch(self, name: str) -> Branch | Absence:
        """What another machine needs to see it merged, though it never had the branch."""
        rows = self.store.run(
            "SELECT tip, patches, files FROM branches"
            " WHERE name = ? AND state = 'ahead' AND NOT is_gone AND clone != ''",
            name,
        )
        for tip, patches, files in rows:
            return Branch("", name, tip, State.AHEAD, patches=patches, files=files)
        return STAYS_HOME
