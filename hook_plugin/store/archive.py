"""A store's contents as plain records. `restoring.py` puts them back."""

import json
from collections.abc import Iterator
from dataclasses import astuple, dataclass, fields, replace
from typing import Any, Literal

from hook_plugin.records import Origin, Passage, Said, Source, Step
from hook_plugin.store.branches import Branch
from hook_plugin.store.passages import encode
from hook_plugin.store.store import Store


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
