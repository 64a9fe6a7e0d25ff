"""Put other machines' records into a store, inside one transaction.

Theirs is taken, unless that would undo a rewind, a forgetting or a change that is still unsent.
What then differs from theirs is sent, and so every machine ends with the same.
"""

from collections.abc import Container, Mapping
from dataclasses import replace
from typing import Any

from hook_plugin.records import Origin, Said, Step
from hook_plugin.store.archive import PassageRecord, TopicRecord, write_passage
from hook_plugin.store.branches import Branch
from hook_plugin.store.erasure import Erasure
from hook_plugin.store.journal import Version
from hook_plugin.store.passages import FINAL
from hook_plugin.store.replica import (
    LINKS,
    STAYS_HOME,
    EvidenceRecord,
    Replica,
    link_condition,
    link_values,
)
from hook_plugin.store.tombstones import without
from hook_plugin.words import sentence_pieces


class Receiving:
    def __init__(self, replica: Replica, unsent: Container[str]) -> None:
        """`unsent` are the keys that this machine has changed."""
        self._replica = replica
        self._store = replica.store
        self._unsent = unsent

    def put(
        self, records: Mapping[str, Mapping[str, Any]], versions: Mapping[str, Version]
    ) -> None:
        """The records are by kind and name. None stands for one that was deleted."""
        store = self._store
        for key, version in versions.items():
            self._replica.journal.record(key, version)
        # Their names may be made of forgotten words, and a topic that stays home gets no record.
        forgotten = (each for entry in records["forgotten"].values() for each in entry.ids)
        numbers = filter(None, map(store.supersession.cell_of, forgotten))
        Erasure(store).dissolve(set(filter(None, map(store.topics.of_cell, numbers))))
        for name, passage in records["passage"].items():
            self._passage(name, passage)
        for name, branch in records["branch"].items():
            self._branch(name, branch)
        # Deletions last, so that a cell whose evidence is exchanged keeps its place in a topic.
        for name, evidence in sorted(records["evidence"].items(), key=lambda each: not each[1]):
            self._evidence(name, evidence)
        for name, sure in records["conflict"].items():
            self._conflict(*name.split(" "), sure=sure)
        for kind in LINKS:
            for name, exists in records[kind].items():
                self._link(kind, name, bool(exists))
        self._replica.settle_predecessors(records["evidence"])
        Erasure(store).dissolve([name for name, topic in records["topic"].items() if not topic])
        for topic in filter(None, records["topic"].values()):
            self._topic(topic)

    def _passage(self, passage_id: str, theirs: PassageRecord | None) -> None:
        store, ours = self._store, self._replica.passage(passage_id)
        if ours is STAYS_HOME:
            return
        if theirs is None:
            # Only a commit that was reset away. A chunk goes with its note.
            if ours and ours.source.kind == Origin.COMMIT and not ours.progress.sealed:
                store.run("DELETE FROM commits WHERE passage = ?", passage_id)
                store.commits.settle([passage_id])
        elif Origin.FILE in (theirs.source.kind, ours and ours.source.kind):
            store.run(
                "UPDATE passages SET said_at = ?, judged_by = ? WHERE id = ? AND kind = 'file'",
                *(theirs.said_at, theirs.progress.judged_by, passage_id),
            )
        elif ours is None:
            write_passage(store, theirs)
            store.evidence.reconsider(passage_id)
        else:
            joint = _joint(ours, theirs, is_changed=f"passage:{passage_id}" in self._unsent)
            if store.value("SELECT 1 FROM commits WHERE passage = ? AND merged", passage_id):
                joint = replace(joint, progress=replace(joint.progress, unmerged=None))
            # The transcript that it is waited on under is this machine's.
            write_passage(
                store, replace(joint, source=replace(joint.source, path=ours.source.path))
            )
            if not set(joint.steps) <= set(ours.steps) and not joint.progress.sealed:
                store.outbox.clear(0, passage_id)  # consent was for the words that it had
            store.evidence.reconsider(passage_id)

    def _evidence(self, evidence_id: str, theirs: EvidenceRecord | None) -> None:
        store, ours = self._store, self._replica.evidence(evidence_id)
        is_changed = f"evidence:{evidence_id}" in self._unsent
        if ours is STAYS_HOME:
            return
        if theirs is None:
            if not (ours and is_changed and ours.said.source.kind == Origin.FILE):
                store.evidence.withdraw([evidence_id])
                store.run("INSERT OR IGNORE INTO withdrawn_evidence VALUES (?)", evidence_id)
            return
        said: Said | None = theirs.said
        if theirs.said.source.kind == Origin.FILE:
            said = self._in_our_note(theirs.said)
        elif is_changed and not ours:
            said = None
        if said:
            cell = store.evidence.merge(self._replica.cells_labelled(theirs.label))
            beside = store.value("SELECT id FROM cells WHERE number = ?", cell) or ""
            store.evidence.put(said, theirs.reworded, beside, may_repeat=False)
        else:
            store.run("INSERT OR IGNORE INTO withdrawn_evidence VALUES (?)", evidence_id)

    def _in_our_note(self, said: Said) -> Said | None:
        """If the note was merged, the sentence stands in another chunk, or in none."""
        notes = self._store.notes
        for chunk_id in (said.passage, *notes.chunks(f"{self._replica.notes}/{said.source.path}")):
            for own in (each for each in notes.candidates(chunk_id) if each.id == said.id):
                if origin := self._store.passages.origin(chunk_id):
                    notes.redate(chunk_id, said.id, said.said_at)
                    source = replace(origin[1], lines=own.lines)
                    return replace(said, passage=chunk_id, source=source)
        return None

    def _conflict(self, *pair: str, sure: bool | None) -> None:
        store = self._store
        if sure is None:
            sql = "DELETE FROM conflicts WHERE one = ?1 AND other = ?2 OR one = ?2 AND other = ?1"
            store.run(sql, *pair)
            store.supersession.settle(map(store.supersession.cell_of, pair))
        else:
            store.supersession.add_conflict(pair[0], pair[1], sure)

    def _link(self, kind: str, name: str, exists: bool) -> None:
        store, values = self._store, link_values(kind, name)
        store.run(f"DELETE FROM {link_condition(kind)}", *values)
        if exists:
            table, columns = LINKS[kind]
            places = ", ".join("?" * len(values))
            store.run(f"INSERT INTO {table} ({columns}) VALUES ({places})", *values)
        if kind == "revert":
            store.evidence.reconsider(str(values[0]))
        elif number := store.supersession.cell_of(str(values[0])):
            store.evidence.rederive([number])
            if values[2:3] == ["confirmed"]:
                store.evidence.drop_anchors(number)

    def _branch(self, name: str, branch: Branch | None) -> None:
        """Of no clone, so the first one here takes it over. One that a clone has is left to it."""
        store = self._store
        if branch:
            store.run("DELETE FROM branches WHERE name = ? AND is_gone AND state = 'ahead'", name)
            if not store.value("SELECT 1 FROM branches WHERE name = ? AND clone != ''", name):
                store.branches.put(branch)
                store.anchors.look_again()

    def _topic(self, record: TopicRecord) -> None:
        """Cells that it lacks are filed again, on top of it."""
        store, topics = self._store, self._store.topics
        numbers = set(filter(None, map(store.supersession.cell_of, record.cells)))
        if (namesake := topics.keyed(record.key)) not in (None, record.id):
            Erasure(store).dissolve([str(namesake)])
        for number, cell_id in store.run("SELECT number, id FROM cells WHERE topic = ?", record.id):
            if number not in numbers and not self._replica.stays_home(cell_id):
                topics.remove(number)
        # Its name may be made of the words of a cell that is gone here.
        if len(numbers) < len(record.cells) or not numbers:
            Erasure(store).dissolve([record.id])
            return
        store.run(
            "INSERT INTO topics (id, name, key, named_by_llm) VALUES (?1, ?2, ?3, ?4)"
            " ON CONFLICT (id) DO UPDATE SET (name, key, named_by_llm) = (?2, ?3, ?4)",
            *(record.id, record.name, record.key, record.named_by_llm),
        )
        for number in (each for each in numbers if topics.of_cell(each) != record.id):
            topics.remove(number)
            topics.add(number, record.id)
        current = {cell.id for cell in store.cells.to_summarise(record.id)}
        evidence = (each for cell in record.summarised for each in store.evidence.of(cell))
        if current.issuperset(record.summarised) and not any(
            f"evidence:{each}" in self._unsent for each in evidence
        ):
            topics.set_summary(record.id, record.summary, record.summarised, record.awaits_llm)
        else:
            topics.set_summary(record.id, "", (), awaits_llm=False)
            store.run("UPDATE topics SET due = 1 WHERE id = ?", record.id)


def _joint(ours: PassageRecord, theirs: PassageRecord, is_changed: bool) -> PassageRecord:
    if theirs.progress.withdrawn:
        return _to_judge(theirs) if is_changed else theirs
    if ours.progress.withdrawn:
        return _to_judge(ours)
    if ours.progress.sealed:
        return replace(theirs, steps=_in_both(ours, theirs)) if theirs.progress.sealed else ours
    if theirs.progress.sealed or not is_changed:
        return theirs
    joint = theirs
    if ours.source.kind == Origin.CONVERSATION and not set(ours.steps) <= set(theirs.steps):
        longer, other = sorted((theirs, ours), key=lambda each: -len(each.steps))
        joint = _to_judge(replace(longer, steps=tuple(dict.fromkeys(longer.steps + other.steps))))
    if ours.extraction and not joint.extraction:
        joint = _to_judge(replace(joint, extraction=ours.extraction))
    if ours.progress.placed and not ours.progress.unmerged:
        joint = replace(joint, progress=replace(joint.progress, placed=True, unmerged=None))
    return joint


def _to_judge(record: PassageRecord) -> PassageRecord:
    """Its evidence may be that of two versions."""
    is_final = record.progress.judged_by == FINAL
    return record if is_final else replace(record, progress=replace(record.progress, judged_by=""))


def _in_both(ours: PassageRecord, theirs: PassageRecord) -> tuple[Step, ...]:
    """Each machine may have forgotten other sentences of it."""
    kept = {piece.strip() for step in ours.steps for piece in sentence_pieces(step.text)}
    paths = {step.path for step in ours.steps}
    return tuple(
        replace(
            step,
            text=without(step.text, lambda piece: piece.strip() not in kept),
            path=step.path if step.path in paths else "",
        )
        for step in (theirs.steps if ours.steps else ())
    )
