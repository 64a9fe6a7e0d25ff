"""The values that pass between layers."""

import hashlib
from dataclasses import asdict, dataclass, field, replace
from datetime import UTC, datetime, timedelta
from enum import StrEnum
from typing import Any

SHORT_ID_LENGTH = 7
# What Claude Code records as the branch where there is none.
DETACHED = "HEAD"

# A text as a model has it: the key of that model, and the vector.
Meaning = tuple[str, bytes]


class TurnKind(StrEnum):
    PROMPT = "prompt"  # typed by the person; starts an exchange
    REPLY = "reply"  # the assistant's words
    ANSWER = "answer"  # the assistant's question, a line break, and the person's answer
    REJECTION = "rejection"  # the person's reason for refusing an action
    PLAN = "plan"  # the assistant's plan, approved by the person
    EDIT = "edit"  # a file was changed
    COMMAND = "command"  # a shell command was run
    FAILURE = "failure"  # the edit or command with this id did not happen after all


class CellType(StrEnum):
    FACT = "fact"
    DECISION = "decision"
    PREFERENCE = "preference"
    TASK = "task"
    RISK = "risk"
    CODE_REF = "code_ref"


class Speaker(StrEnum):
    USER = "user"
    AGREED = "agreed"  # the assistant's words with the person's consent
    ASSISTANT = "assistant"


class Status(StrEnum):
    CURRENT = "current"
    SUPERSEDED = "superseded"
    DOUBTFUL = "doubtful"
    DONE = "done"


class Origin(StrEnum):
    CONVERSATION = "conversation"
    FILE = "file"
    COMMIT = "commit"
    REMEMBERED = "remembered"  # given as it stands, to `remember` or `edit`


@dataclass(frozen=True, slots=True, kw_only=True)
class Turn:
    """One thing said or done in a conversation, as a transcript reader reports it."""

    kind: TurnKind
    id: str
    text: str = ""
    at: str | None = None
    cwd: str | None = None
    session: str | None = None
    branch: str | None = None
    follows: tuple[str, ...] = ()
    path: str | None = None
    replaced: str = ""


@dataclass(frozen=True, slots=True)
class Step:
    """A turn as a passage keeps it: scrubbed, and an edit reduced to checksums of its lines."""

    kind: TurnKind
    text: str = ""
    action: str = ""
    path: str = ""
    added: tuple[int, ...] = ()
    removed: tuple[int, ...] = ()


@dataclass(frozen=True, slots=True)
class Source:
    kind: str = "conversation"
    path: str | None = None
    session: str | None = None
    branch: str | None = None
    commit: str | None = None
    # The first and last line of a note, counted from 1.
    lines: tuple[int, int] | None = None

    def to_json(self) -> dict[str, Any]:
        values = {name: getattr(self, name) for name in self.__slots__}
        values["lines"] = self.lines and list(self.lines)
        return {name: value for name, value in values.items() if value}


def source_from_json(stored: dict[str, Any]) -> Source:
    source = Source(**stored)
    return replace(source, lines=source.lines and (source.lines[0], source.lines[1]))


_SPOKEN = {
    TurnKind.PROMPT: "User",
    TurnKind.REPLY: "Assistant",
    TurnKind.ANSWER: "User, answering",
    TurnKind.REJECTION: "User, rejecting a step",
    TurnKind.PLAN: "Plan that the user approved",
}


@dataclass(frozen=True, slots=True)
class Passage:
    """One exchange: a prompt and all that followed it. Or a commit, or a chunk of a note."""

    id: str
    said_at: str
    source: Source
    steps: tuple[Step, ...]
    parent: str | None = None

    @property
    def events(self) -> list[Step]:
        """The steps that really took place."""
        failed = {step.action for step in self.steps if step.kind is TurnKind.FAILURE}
        return [step for step in self.steps if step.action not in failed]

    @property
    def has_deeds(self) -> bool:
        """Whether the assistant did more than talk."""
        return any(step.kind in (TurnKind.EDIT, TurnKind.COMMAND) for step in self.events)

    @property
    def ends_in_a_refusal(self) -> bool:
        """Its last edit did not happen, and nothing was said after that."""
        last = self.steps[-1] if self.steps else None
        edits = {step.action for step in self.steps if step.kind is TurnKind.EDIT}
        return bool(last and last.kind is TurnKind.FAILURE and last.action in edits)

    @property
    def files(self) -> list[str]:
        return list(dict.fromkeys(step.path for step in self.events if step.path))

    @property
    def text(self) -> str:
        if self.source.kind != Origin.CONVERSATION:
            changed = "\n\nFiles: " + ", ".join(self.files) if self.files else ""
            return "".join(step.text for step in self.steps) + changed
        parts: list[str] = []
        last_kind = None
        for step in self.steps:
            if step.text:
                goes_on = step.kind is last_kind is TurnKind.REPLY
                parts.append(step.text if goes_on else f"{_SPOKEN[step.kind]}: {step.text}")
                last_kind = step.kind
        if parts and (files := self.files):
            parts.append("Files edited: " + ", ".join(files))
        return "\n\n".join(parts)


@dataclass(frozen=True, slots=True)
class Statement:
    """What one passage says that is worth keeping. Repeats of it make one cell."""

    text: str
    type: CellType
    said_by: Speaker
    salience: float
    everywhere: bool = False
    by_llm: bool = False
    topic_hint: str = ""
    # For an LLM's: the texts of the same passage's other statements whose place it takes.
    rewords: tuple[str, ...] = ()

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> "Statement":
        said = cls(**stored)
        kind, speaker = CellType(said.type), Speaker(said.said_by)
        return replace(said, type=kind, said_by=speaker, rewords=tuple(said.rewords))


@dataclass(frozen=True, slots=True)
class Said:
    """A piece of evidence: one time that a statement was made."""

    id: str
    passage: str
    said_at: str
    source: Source
    statement: Statement
    pinned: bool = False  # by its note's front matter
    corrects: bool = False  # a person's edit of the cell


@dataclass(frozen=True, slots=True)
class Doubt:
    """How the code has come to differ from a cell, and since which commit."""

    reason: str
    commit: str


@dataclass(frozen=True, slots=True, kw_only=True)
class Item:
    """A cell, a passage or a topic, as searches and listings give it."""

    id: str
    kind: str
    text: str
    said_at: str
    source: Source
    project: str
    score: float | None = None
    # What retired this cell, or a statement in this passage.
    successor: str | None = None
    # Of this cell, or of a statement in this passage.
    doubt: Doubt | None = None
    # The branch that it was learned on, until that is merged, and whether this checkout lacks it.
    unmerged: str | None = None
    elsewhere: bool = False

    @property
    def short_id(self) -> str:
        return self.id[:SHORT_ID_LENGTH]

    def to_json(self) -> dict[str, Any]:
        shown = {
            "id": self.id,
            "kind": self.kind,
            "text": self.text,
            "said_at": self.said_at,
            "source": self.source.to_json(),
            "project": self.project,
            **({"successor": self.successor} if self.successor else {}),
            **({"doubt": asdict(self.doubt)} if self.doubt else {}),
            **({"unmerged": self.unmerged, "elsewhere": self.elsewhere} if self.unmerged else {}),
        }
        return shown if self.score is None else {**shown, "score": round(self.score, 4)}


@dataclass(frozen=True, slots=True, kw_only=True)
class Cell(Item):
    kind: str = "cell"
    type: CellType
    status: Status
    said_by: Speaker
    salience: float
    repeats: int
    pinned: bool
    topic: str | None = None
    corrected_at: str | None = None

    @property
    def is_retired(self) -> bool:
        return self.status in (Status.SUPERSEDED, Status.DONE)

    def to_json(self) -> dict[str, Any]:
        return {
            **Item.to_json(self),
            "type": self.type,
            "status": self.status,
            "topic": self.topic,
            "said_by": self.said_by,
            "salience": self.salience,
            "repeats": self.repeats,
            "pinned": self.pinned,
        }


@dataclass(frozen=True, slots=True, kw_only=True)
class Topic(Item):
    """Its text is its summary, which is empty until one is written."""

    kind: str = "topic"
    topic: str
    cells: int

    def to_json(self) -> dict[str, Any]:
        return {**Item.to_json(self), "topic": self.topic, "cells": self.cells}


@dataclass(frozen=True, slots=True)
class Summary:
    """A topic, with the cells that its summary really states."""

    topic: Topic
    cells: list[Cell]

    def to_json(self) -> dict[str, Any]:
        return {**self.topic.to_json(), "covers": [cell.id for cell in self.cells]}


@dataclass(frozen=True, slots=True)
class Conversation:
    last_at: str
    subject: str
    files: list[str]
    session: str = ""
    # The branch that its subject comes from, until that is merged.
    unmerged: str | None = None


@dataclass(frozen=True, slots=True, kw_only=True)
class Stop(Conversation):
    """A branch's latest conversation. Its subject is the last thing that was asked for."""

    passage: str
    branch: str | None  # None outside git
    after: str = ""  # the request before, where the last says too little
    ending: str = ""  # the assistant's last words
    task: Cell | None = None  # the latest that it left open

    def to_json(self) -> dict[str, Any]:
        names = ("last_at", "session", "branch", "passage", "subject", "ending", "files")
        return {name: getattr(self, name) for name in names}


@dataclass(frozen=True, slots=True)
class Project:
    id: str
    root: str


# The pseudo-project whose store holds the preferences that apply everywhere.
EVERYWHERE = Project("global", "(all projects)")


@dataclass(slots=True)
class Cursor:
    """How far a transcript has been read, and what it takes to go on from there."""

    start: int = 0
    offset: int = 0
    seal: str = ""
    reader_state: dict[str, Any] = field(default_factory=dict)
    exchange_size: int = 0


@dataclass(slots=True)
class IndexReport:
    transcripts: int = 0
    passages: int = 0
    cells: int = 0
    broken_lines: int = 0
    unknown_records: int = 0
    skipped: dict[str, str] = field(default_factory=dict)
    projects: list[str] = field(default_factory=list)
    llm_passages: int = 0
    notes: int = 0
    commits: int = 0
    # Why work was left for later, by service.
    waiting: dict[str, str] = field(default_factory=dict)


def may_retire(speaker: Speaker, kind: CellType, cell_speaker: Speaker, cell: CellType) -> bool:
    """The assistant cannot overrule the person, and a plan does not change how things are."""
    overrules = speaker is Speaker.ASSISTANT and cell_speaker is not Speaker.ASSISTANT
    return not overrules and (kind is not CellType.TASK or cell is CellType.TASK)


def iso_time(moment: datetime | float, timespec: str = "seconds") -> str:
    """One spelling for every time that is stored or reported, so that times sort as text."""
    if isinstance(moment, int | float):
        moment = datetime.fromtimestamp(moment, UTC)
    return moment.isoformat(timespec=timespec).replace("+00:00", "Z")


def moment_after(*times: str) -> str:
    """Now, or just after the latest of these if the clock is behind. It sorts after them."""
    latest = max(times, default="")
    if (now := iso_time(datetime.now(UTC), "milliseconds")) > latest:
        return now
    step = timedelta(milliseconds=1 if "." in latest else 1000)
    return iso_time(datetime.fromisoformat(latest) + step, "milliseconds")


def content_id(*parts: str) -> str:
    """An id that every machine derives alike from the same content."""
    return hashlib.sha256("\0".join(parts).encode(errors="surrogatepass")).hexdigest()[:20]
