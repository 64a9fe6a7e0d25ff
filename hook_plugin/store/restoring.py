"""Put the records of an export or a backup into a store, which may have some already."""

from collections.abc import Iterable, Iterator
from dataclasses import astuple, replace

from hook_plugin.records import Origin, Passage, Project, Said
from hook_plugin.store.archive import (
    CellRecord,
    ChangeRecord,
    CompletionRecord,
    ConflictRecord,
    PassageRecord,
    Record,
    RevertRecord,
    TopicRecord,
    write_passage,
)
from hook_plugin.store.branches import Branch, State
from hook_plugin.store.store import Store
from hook_plugin.store.tombstones import Tombstones


class Sieve:
    """Keeps what was forgotten out of records that come from elsewhere."""

    def __init__(self, project: Project, forgotten: Tombstones) -> None:
        self.passages_left_out = 0
        self._project = project
        self._forgotten = forgotten

    def sift(self, records: Iterable[Record]) -> Iterator[Record]:
        project, forgotten = self._project, self._forgotten
        left_out = set(forgotten.ids)
        for record in records:
            if isinstance(record, PassageRecord):
                passage = Passage(record.id, record.said_at, record.source, record.steps)
                steps = forgotten.cleansed(project, record.said_at, record.steps)
                # What was learned from a passage that quotes a forgotten phrase may quote it too.
                if steps != record.steps or forgotten.cover(
                    project, passage, record.progress.fingerprint
                ):
                    left_out.add(record.id)
                    self.passages_left_out += 1
                    continue
            elif isinstance(record, CellRecord):
                kept = (
                    said for said in record.evidence if left_out.isdisjoint((said.id, said.passage))
                )
                record = replace(record, evidence=tuple(kept))
            yield record


class Restoring:
    """Inside one transaction. What the store has already is kept, so doing it twice is harmless."""

    def __init__(self, store: Store) -> None:
        self.passages = 0
        self._store = store
        # Then its cells may repeat or contradict the new ones.
        self._is_merging = bool(store.value("SELECT 1 FROM passages WHERE kind != 'file' LIMIT 1"))

    def put(self, record: Record) -> None:
        store = self._store
        match record:
            case PassageRecord():
                self._passage(record)
            case ChangeRecord():
                store.run(
                    "INSERT INTO changes (evidence, made_at, field, value) SELECT ?1, ?2, ?3, ?4"
                    " WHERE NOT EXISTS (SELECT 1 FROM changes"
                    "  WHERE evidence = ?1 AND made_at = ?2 AND field = ?3 AND value IS ?4)",
                    *astuple(record),
                )
            case ConflictRecord():
                store.supersession.add_conflict(*astuple(record))
            case CompletionRecord():
                store.supersession.add_completion(*astuple(record))
            case Branch():
                # Of no clone, so the first one here takes it over.
                store.branches.put(replace(record, clone="", state=State.AHEAD))
                store.anchors.look_again()
            case RevertRecord():
                store.commits.add_revert(*astuple(record))
            case CellRecord():
                self._cell(record)
            case TopicRecord():
                self._topic(record)

    def finish(self) -> None:
        """A cell may have come before its successor."""
        store = self._store
        store.supersession.settle(
            store.column("SELECT number FROM cells WHERE status != 'current'")
        )

    def _passage(self, record: PassageRecord) -> None:
        store, progress, source = self._store, record.progress, record.source
        if store.passages.origin(record.id):
            if source.kind == Origin.CONVERSATION and not progress.sealed:
                store.passages.extend(record.id, record.steps)
            return
        if self._is_merging and not progress.sealed:
            progress = replace(progress, uncompared=True)
        write_passage(store, replace(record, progress=progress))
        self.passages += source.kind != Origin.REMEMBERED and bool(record.steps)

    def _cell(self, record: CellRecord) -> None:
        store = self._store
        held = [said.id for said in record.evidence if store.supersession.cell_of(said.id)]
        for said in filter(None, map(self._local, record.evidence)):
            beside = held[0] if held else ""
            store.evidence.put(said, said.id in record.reworded, beside, self._is_merging)
            held.append(said.id)

    def _local(self, said: Said) -> Said | None:
        """None if it was taken back here, or its note is not here or says it no more."""
        store = self._store
        if said.source.kind == Origin.FILE:
            chunk = store.passages.get(said.passage)
            candidates = store.notes.candidates(said.passage)
            own = next((each for each in candidates if each.id == said.id), None)
            if not chunk or not own:
                return None
            store.notes.redate(chunk.id, said.id, said.said_at)
            return replace(said, source=replace(chunk.source, lines=own.lines))
        is_withdrawn = store.value("SELECT 1 FROM withdrawn_evidence WHERE id = ?", said.id)
        return said if store.supersession.cell_of(said.id) or not is_withdrawn else None

    def _topic(self, record: TopicRecord) -> None:
        store = self._store
        numbers = [store.supersession.cell_of(each) for each in record.cells]
        unfiled = [number for number in numbers if number and not store.topics.of_cell(number)]
        # Its name and summary are made of its cells' words, so they need every one.
        if len(unfiled) < len(numbers) or not numbers or store.topics.keyed(record.key):
            return
        store.run(
            "INSERT INTO topics (id, name, key, named_by_llm) VALUES (?, ?, ?, ?)"
            " ON CONFLICT DO NOTHING",
            *(record.id, record.name, record.key, record.named_by_llm),
        )
        for number in unfiled:
            store.topics.add(number, record.id)
        current = {cell.id for cell in store.cells.to_summarise(record.id)}
        if record.summary and current.issuperset(record.summarised):
            store.topics.set_summary(
                record.id, record.summary, record.summarised, record.awaits_llm
            )
