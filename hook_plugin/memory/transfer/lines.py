"""The export format: JSON Lines, each with the name of its `record`.

An `export` line comes first and an `end` line last. Each `project` line is followed by its records.
"""

import json
import re
from collections.abc import Iterable, Iterator
from dataclasses import asdict, dataclass, field
from datetime import datetime
from typing import Any

from pydantic import TypeAdapter, ValidationError

from hook_plugin.errors import HookmemError
from hook_plugin.learn.findings import Findings
from hook_plugin.learn.llm.merging import Extraction
from hook_plugin.project import Identity
from hook_plugin.sources.scrub import scrub
from hook_plugin.store import archive
from hook_plugin.store.branches import Branch
from hook_plugin.store.tombstones import Tombstone

FORMAT = 1


@dataclass(frozen=True, slots=True)
class Header:
    format: int
    exported_at: str


@dataclass(frozen=True, slots=True)
class ProjectRecord:
    root: str | None  # None for what holds in all projects
    repository: Identity


@dataclass(frozen=True, slots=True)
class NoteRecord:
    name: str
    text: str
    modified: float


@dataclass(frozen=True, slots=True)
class End:
    pass


@dataclass(slots=True)
class Contents:
    project: ProjectRecord
    notes: list[NoteRecord] = field(default_factory=list)
    tombstones: list[Tombstone] = field(default_factory=list)
    records: list[archive.Record] = field(default_factory=list)


_RECORDS: dict[str, type] = {
    "export": Header,
    "project": ProjectRecord,
    "note": NoteRecord,
    "forgotten": Tombstone,
    "passage": archive.PassageRecord,
    "change": archive.ChangeRecord,
    "conflict": archive.ConflictRecord,
    "completion": archive.CompletionRecord,
    "branch": Branch,
    "revert": archive.RevertRecord,
    "cell": archive.CellRecord,
    "topic": archive.TopicRecord,
    "end": End,
}
_NAMES = {kind: name for name, kind in _RECORDS.items()}
_TIMES = ("said_at", "made_at", "at")


def line_of(record: Any, **for_readers: Any) -> str:
    """`for_readers` is derived from the rest, and an import ignores it."""
    fields = {"record": _NAMES[type(record)], **for_readers, **asdict(record)}
    return json.dumps(fields, ensure_ascii=False) + "\n"


def contents_of(text: str, name: str) -> list[Contents]:
    """All is checked before anything is stored."""
    records = list(_records(text.split("\n"), name))
    if not records or not isinstance(records[-1], End):
        raise _refusal(name, "it is empty or cut short")
    projects: list[Contents] = []
    for record in records:
        if isinstance(record, ProjectRecord):
            projects.append(Contents(record))
        elif isinstance(record, Header | End):
            continue
        elif not projects:
            raise _refusal(name, "its first project line is missing")
        elif isinstance(record, NoteRecord):
            projects[-1].notes.append(record)
        elif isinstance(record, Tombstone):
            projects[-1].tombstones.append(record)
        else:
            projects[-1].records.append(record)
    return projects


def _records(lines: Iterable[str], name: str) -> Iterator[Any]:
    adapters: dict[str, TypeAdapter[Any]] = {
        key: TypeAdapter(kind) for key, kind in _RECORDS.items()
    }
    for number, line in enumerate(lines, start=1):
        if not line.strip():
            continue
        try:
            fields = json.loads(line)
            kind = fields["record"]
            if kind == "export" and fields["format"] > FORMAT:
                raise HookmemError(f"{name} was written by a newer hookmem. Upgrade to import it.")
            record = adapters[kind].validate_python(fields if kind == "note" else checked(fields))
            check_nested(record)
        except ValidationError as error:
            first = error.errors()[0]
            where = ".".join(map(str, first["loc"]))
            raise _refusal(f"{name}, line {number}", f"{where}: {first['msg'].lower()}") from None
        except (ValueError, KeyError, TypeError, RecursionError):
            raise _refusal(f"{name}, line {number}", "this is no line of an export") from None
        yield record


def checked(value: Any, key: str = "") -> Any:
    """An export may have been edited, so its text is scrubbed as all other input is."""
    if isinstance(value, dict):
        return {inner: checked(each, inner) for inner, each in value.items()}
    if isinstance(value, list):
        return [checked(each, key) for each in value]
    if key in _TIMES and datetime.fromisoformat(value).tzinfo is None:
        raise ValueError(value)
    if isinstance(value, str):
        value.encode()  # half a character cannot be stored
    return (
        scrub(value) if isinstance(value, str) and key in ("text", "summary", "subject") else value
    )


def check_nested(record: Any) -> None:
    if isinstance(record, archive.PassageRecord):
        Extraction.from_json(record.extraction)
        if record.findings is not None:
            Findings.from_json(record.findings)
    elif isinstance(record, Branch):
        if not re.fullmatch(r"[0-9a-f ]*", record.tip + record.merged_tip):  # they are given to git
            raise ValueError(record.tip)
    elif isinstance(record, Tombstone):
        Tombstone.from_json(record.to_json())


def _refusal(where: str, problem: str) -> HookmemError:
    return HookmemError(
        f"{where}: {problem}. Nothing was imported. "
        "Give it the JSON Lines that `hookmem export` writes."
    )
