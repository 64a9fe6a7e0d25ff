"""The files in the remote. All that is read is checked.

All is on the branch `hookmem`, as `MACHINE/PROJECT/CHECKSUM.jsonl`. `MACHINE` is random, `PROJECT`
is that machine's id for the project or `global`, and `CHECKSUM` is the start of the file's SHA-256.
Other paths are ignored. A machine never changes a file, and adds and removes files only in its own
folder, except to clear the history.

The first line begins with `format`. It also has the project's `root`, its `repository` (`remote`,
`root_commit` and `head`), and other machines' ids for it in `same_as`. Each further line is a
version of a record:

    {"key":"change:04591a6… 2026-03-02T09:00:00.000Z pinned 1","clock":7,"value":true}

A machine writes a `clock` one above the highest that it has seen in the project. The version with
the highest clock holds, and a `value` of null deletes the record. These are the keys and values:

- `passage:ID`, `topic:ID`, `branch:NAME`, `forgotten:ID`: as in an export. A note's chunk has no
  `steps`.
- `evidence:ID`: `said`, as in an export's cell; `reworded`; and `label`, which all the evidence of
  one cell shares.
- `note:NAME`: its text.
- `conflict:ID ID`: whether it is sure.
- `change:EVIDENCE TIME FIELD VALUE`, `completion:EVIDENCE PASSAGE`, `revert:PASSAGE PASSAGE`: true.
"""

import hashlib
import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any, NamedTuple

import msgspec

from hook_plugin.errors import SyncError
from hook_plugin.memory.transfer.lines import check_nested, checked
from hook_plugin.project import Identity
from hook_plugin.records import Origin, content_id
from hook_plugin.store.archive import PassageRecord, TopicRecord
from hook_plugin.store.branches import Branch
from hook_plugin.store.replica import EvidenceRecord
from hook_plugin.store.tombstones import Tombstone
from hook_plugin.sync.merging import shareable

FORMAT = 1
PATH = re.compile(r"(?P<machine>[0-9a-f]{12})/(?P<project>[0-9a-f]{16}|global)/[0-9a-f]{20}\.jsonl")

_ID = "[0-9a-f]{20}"
_CHANGE = rf"{_ID} \S+ (?:pinned [01]|retired (?:{_ID})?|confirmed [0-9a-f]*|restored \S*)"
# For each kind of record: how it is named, and the type of its value.
KINDS: dict[str, tuple[str, Any]] = {
    "forgotten": (_ID, Tombstone),
    "note": (".+", str | None),
    "passage": (_ID, PassageRecord | None),
    "evidence": (_ID, EvidenceRecord | None),
    "change": (_CHANGE, bool | None),
    "conflict": (f"{_ID} {_ID}", bool | None),
    "completion": (f"{_ID} {_ID}", bool | None),
    "revert": (f"{_ID} {_ID}", bool | None),
    "branch": (".+", Branch),
    "topic": (_ID, TopicRecord | None),
}
_MOST_CLOCK = 2**53


@dataclass(frozen=True, slots=True)
class Header:
    format: int
    root: str | None  # None for what holds in all projects
    repository: Identity
    # The other ids that its writer knows this project by.
    same_as: tuple[str, ...]


class Line(NamedTuple):
    key: str
    clock: int
    value: Any


class Damaged(Exception):
    """Its message says how, and quotes nothing of the file."""


def digest_of(value: Any) -> str:
    """Two machines may have one transcript at different paths."""
    if isinstance(value, PassageRecord):
        value = replace(value, source=replace(value.source, path=None))
    return _checksum(msgspec.json.encode(value, order="sorted"))


def encode(line: Line) -> bytes:
    return msgspec.json.encode(line._asdict()) + b"\n"


def file_of(header: Header, lines: Iterable[bytes]) -> tuple[str, bytes]:
    """Its name and its content."""
    content = b"".join([msgspec.json.encode(header), b"\n", *lines])
    return f"{_checksum(content)}.jsonl", content


def require_known_format(content: bytes) -> None:
    found = re.match(rb'\{\s*"format"\s*:\s*(\d{1,9})', content)
    if found and int(found[1]) > FORMAT:
        raise SyncError(
            f"The remote was written by a newer hookmem (format {int(found[1])}; this one reads up "
            f"to {FORMAT}). Nothing was changed, here or there. Upgrade hookmem on this machine."
        )


def header_of(path: str, content: bytes) -> Header:
    if not path.endswith(f"/{_checksum(content)}.jsonl"):
        raise Damaged("its content does not match its checksum")
    try:
        header = msgspec.json.decode(content.partition(b"\n")[0], type=Header)
    except (ValueError, msgspec.MsgspecError):
        raise Damaged("its first line is no header") from None
    root, repository = header.root or "/", header.repository
    is_a_folder = re.match(r"~?/|~$", root) and ".." not in root.split("/")
    # The commits are given to git.
    if not (is_a_folder and re.fullmatch(r"[0-9a-f]*", repository.root_commit + repository.head)):
        raise Damaged("its header names no project")
    return replace(header, root=header.root and "".join(filter(str.isprintable, root)))


def lines_of(content: bytes) -> list[Line]:
    lines = []
    for number, text in enumerate(content.split(b"\n")[1:-1], start=2):
        try:
            lines.append(_line(**msgspec.json.decode(text)))
        except (ValueError, KeyError, TypeError, RecursionError, msgspec.MsgspecError):
            raise Damaged(f"line {number} is no record") from None
    return lines


def _line(key: Any, clock: Any, value: Any) -> Line:
    kind, _, name = str(key).partition(":")
    pattern, of_type = KINDS[kind]
    _require(re.fullmatch(pattern, name), type(clock) is int and 0 < clock < _MOST_CLOCK)
    if kind == "note":
        return Line(key, clock, shareable(msgspec.convert(value, of_type) or "") or None)
    record = msgspec.convert(checked(value), of_type)
    check_nested(record)
    _check_names(kind, name, record)
    return Line(key, clock, record)


def _check_names(kind: str, name: str, record: Any) -> None:
    if kind == "change":
        _, made_at, field, value = name.split(" ")
        times = [made_at, *([value] if field == "restored" and value else [])]
        _require(*(datetime.fromisoformat(each).tzinfo for each in times))
    elif kind == "conflict":
        _require(name.split(" ") == sorted(name.split(" ")))
    elif isinstance(record, Tombstone):
        _require(name_of(record) == name)
    elif isinstance(record, Branch):
        _require(record.name == name, not record.clone, record.is_ahead)
    elif isinstance(record, TopicRecord):
        _require(record.id == name, record.name.isprintable())
    elif isinstance(record, PassageRecord | EvidenceRecord):
        own = record.said if isinstance(record, EvidenceRecord) else record
        Origin(own.source.kind)
        _require(own.id == name, re.fullmatch(r"[0-9a-f]*", own.source.commit or ""))
        # Forgetting cuts these lines out of the file at that path.
        _require(own.source.lines is None)


def name_of(tombstone: Tombstone) -> str:
    return content_id(tombstone.at, *tombstone.ids, *tombstone.phrases, str(tombstone.everything))


def _require(*conditions: object) -> None:
    if not all(conditions):
        raise ValueError("not a record")


def _checksum(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:20]
