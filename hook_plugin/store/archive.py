"""A store's contents as plain records, and putting such records into a store that may have some."""

import json
from collections.abc import Iterable, Iterator
from dataclasses import astuple, dataclass, fields, replace
from typing import Any, Literal

from hook_plugin.records import Origin, Passage, Project, Said, Source, Step
from hook_plugin.store.branches import Branch, State
from hook_plugin.store.passages import encode
from hook_plugin.store.store import Store
from hook_plugin.store.tombstones import Tombstones


@dataclass(frozen=True, slots=True)
class Progress:
    """How far learning has come with a passage. These are columns of its row."""

    fingerprint: str | None
    withdrawn: bool
    sealed: bool
    judged_by: str
    subject: str
    awaits_llm: bool
    uncompared: bool
    unmerged: str | None
    placed: bool


@dataclass(frozen=True, slots=True)
class PassageRecord:
    id: str
    said_at: str
    source: Source
    parent: str | None
    steps: tuple[Step, ...]
    findings: dict[str, Any] | None
    extraction: dict[str, Any] | None
    progress: Progress


@dataclass(frozen=True, slots=True)
class ChangeRecord:
    evidence: str
    made_at: str
    field: Literal["pinned", "restored", "retired", "confirmed"]
    value: int | str


@dataclass(frozen=True, slots=True)
class ConflictRecord:
    one: str
    other: str
    sure: bool


@dataclass(frozen=True, slots=True)
class CompletionRecord:
    evidence: str
    passage: str


@dataclass(frozen=True, slots=True)
class RevertRecord:
    reverted: str
    passage: str


@dataclass(frozen=True, slots=True)
class CellRecord:
    """A cell is derived from its evidence."""

    evidence: tuple[Said, ...]
    reworded: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class TopicRecord:
    name: str
    key: str
    named_by_llm: bool
    summary: str
    awaits_llm: bool
    id: str
    cells: tuple[str, ...]
    summarised: tuple[str, ...]


Record = (
    PassageRecord
    | ChangeRecord
    | ConflictRecord
    | CompletionRecord
    | RevertRecord
    | Branch
    | CellRecord
    | TopicRecord
)

_PROGRESS = ", ".join(field.name for field in fields(Progress))


def passage_record(store: Store, passage_id: str) -> PassageRecord | None:
    if not (passage := store.passages.get(passage_id)):
        return None
    sql = f"SELECT findings, extraction, {_PROGRESS} FROM passages WHERE id = ?"
    findings, extraction, *progress = store.run(sql, passage_id)[0]
    return PassageRecord(
        *(passage.id, passage.said_at, passage.source, passage.parent, passage.steps),
        *(findings and json.loads(findings), extraction and json.loads(extraction)),
        Progress(*(bool(each) if isinstance(each, int) else each for each in progress)),  # type: ignore[arg-type]
    )


def write_passage(store: Store, record: PassageRecord) -> None:
    """In place of the one with its id, if there is one."""
    source = record.source
    passage = Passage(record.id, record.said_at, source, record.steps, record.parent)
    learned = (
        each and json.dumps(each, ensure_ascii=False)
        for each in (record.findings, record.extraction)
    )
    columns = (
        "id, parent, said_at, steps, files, kind, path, session, branch, commit_id, findings,"
        f" extraction, {_PROGRESS}"
    )
    values = (
        *(passage.id, passage.parent, passage.said_at, encode(passage.steps)),
        *(json.dumps(passage.files), source.kind, source.path, source.session, source.branch),
        *(source.commit, *learned, *astuple(record.progress)),
    )
    places = ", ".join(f"?{number}" for number in range(1, len(values) + 1))
    store.run(
        f"INSERT INTO passages ({columns}) VALUES ({places})"
        f" ON CONFLICT DO UPDATE SET ({columns}) = ({places})",
        *values,
    )
    if source.kind != Origin.REMEMBERED:
        if source.session and passage.steps:
            store.passages.note_conversation(passage)
        store.keywords.put(passage.id, "passage", passage.text)


def records_of(store: Store) -> Iterator[Record]:
    """In the order to put them back in. Chunks of notes are left to the notes."""
    for passage_id in store.column("SELECT id FROM passages WHERE kind != 'file' ORDER BY number"):
        if record := passage_record(store, passage_id):
            yield record
    for row in store.run("SELECT evidence, made_at, field, value FROM changes ORDER BY number"):
        yield ChangeRecord(*row)
    yield from (
        ConflictRecord(*row) for row in store.run("SELECT * FROM conflicts WHERE one < other")
    )
    yield from (CompletionRecord(*row) for row in store.run("SELECT * FROM completions"))
    for clone in store.branches.clones():
        yield from (
            replace(each, clone="") for each in store.branches.of(clone).values() if each.is_ahead
        )
    yield from (RevertRecord(*row) for row in store.run("SELECT * FROM reverts"))
    for number, one in store.run("SELECT cell, min(id) FROM evidence GROUP BY cell ORDER BY cell"):
        reworded = store.column("SELECT id FROM evidence WHERE cell = ? AND reworded", number)
        yield CellRecord(tuple(store.evidence.behind(one)), tuple(reworded))
    for row in store.run("SELECT name, key, named_by_llm, summary, awaits_llm, id FROM topics"):
        cells = dict(store.run("SELECT id, summarised FROM cells WHERE topic = ?", row[-1]))
        row += (tuple(cells), tuple(filter(cells.get, cells)))
        yield TopicRecord(*row)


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
