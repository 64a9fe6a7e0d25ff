"""The brief: the few cells worth knowing at the start, as text that is safe to put in CLAUDE.md."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import lru_cache
from pathlib import PurePath
from typing import Any

from hook_plugin.recall.weights import recency
from hook_plugin.records import SHORT_ID_LENGTH, Cell, CellType, Conversation, Origin, Speaker
from hook_plugin.words import Gist, gist_of

HEADING = "## Dated notes from earlier conversations (hookmem)"
RECENT_CONVERSATIONS = 3

_PREAMBLE = "Each was true when it was said. Where two disagree, the newer one holds."
_RECENT = "Recent conversations:"
_TOOLS = "hookmem's memory_search tool finds more, and memory_remember keeps or corrects a note."
FIXED_LINES = (_PREAMBLE, _RECENT, _TOOLS)
SAID_BY = {
    Speaker.USER: "the user said",
    Speaker.AGREED: "the user agreed to",
    Speaker.ASSISTANT: "Claude found",
}
_TYPE_WEIGHT = {CellType.PREFERENCE: 1.0, CellType.DECISION: 1.0, CellType.RISK: 1.0}
_OTHER_TYPE_WEIGHT = 0.9
# There may be thousands of these, and most matter less than what was said.
_MOST_OF_THE_LINES: dict[str, float] = {Origin.FILE: 1 / 2, Origin.COMMIT: 1 / 3}
# A reason that its message only implies is left to search.
_LEAST_FROM_A_COMMIT = 0.4
_FILES_SHOWN = 3
_CELL_LINE = re.compile(rf"- \d{{4}}-\d\d-\d\d, .*\[([0-9a-f]{{{SHORT_ID_LENGTH}}})\]")
_CODE_OR_IMPORT = re.compile(r"`[^`]+`|(?<![\w`])(?P<import>@[^\s`]*[^\s`.,;:!?)])|(?P<tick>`)")


@dataclass(frozen=True, slots=True)
class Budget:
    max_items: int
    max_chars: int


@dataclass(frozen=True, slots=True)
class Brief:
    cells: Sequence[Cell] = ()
    conversations: Sequence[Conversation] = ()

    @property
    def text(self) -> str:
        parts = []
        if self.cells:
            parts += [_PREAMBLE, "\n".join(map(cell_line, self.cells))]
        if self.conversations:
            parts += [_RECENT, "\n".join(map(_conversation_line, self.conversations))]
        return "\n\n".join([HEADING, *parts, _TOOLS]) if parts else ""

    def to_json(self) -> dict[str, Any]:
        return {"text": self.text, "results": [cell.to_json() for cell in self.cells]}


def compose(
    cells: Iterable[Cell],
    conversations: Iterable[Conversation],
    instructions: str,
    budget: Budget,
    now: datetime,
) -> Brief:
    """Whole cells only, since half a fact can be a false one."""
    known = _gists(instructions)
    room = budget.max_chars - len(f"{HEADING}\n\n{_PREAMBLE}\n\n\n{_TOOLS}")
    chosen: list[Cell] = []
    for cell in sorted(cells, key=lambda cell: _rank(cell, now), reverse=True):
        if len(chosen) == budget.max_items:
            break
        size = len(cell_line(cell)) + 1
        if size <= room and (cell.pinned or _adds_to(chosen, cell, known, budget)):
            chosen.append(cell)
            room -= size
    # Weight chooses them. Dates order them, so that of two that disagree the newer comes first.
    chosen.sort(key=lambda cell: (cell.pinned, cell.said_at, _earliness(cell)), reverse=True)

    recent: list[Conversation] = []
    room -= len(f"\n\n{_RECENT}\n")
    for conversation in conversations:
        room -= len(_conversation_line(conversation)) + 1
        if room >= 0 and len(chosen) + len(recent) < budget.max_items:
            recent.append(conversation)
    return Brief(chosen, recent)


def cell_line(cell: Cell) -> str:
    said = SAID_BY[cell.said_by]
    if cell.source.kind == Origin.FILE:
        said = f"noted in {defused(PurePath(cell.source.path or '').name.replace(':', ' '))}"
    elif cell.source.kind == Origin.COMMIT:
        said = f"commit {(cell.source.commit or '')[:SHORT_ID_LENGTH]} says"
    said += f", on the branch {defused(cell.unmerged)}" if cell.unmerged else ""
    said += ", pinned" if cell.pinned else ""
    return f"- {cell.said_at[:10]}, {said}: {defused(cell.text)} [{cell.short_id}]"


def cell_lines(text: str) -> dict[str, str]:
    """The cell lines in a brief's text, by short id."""
    matches = (_CELL_LINE.fullmatch(line.strip()) for line in text.splitlines())
    return {match[1]: match[0] for match in matches if match}


def _conversation_line(conversation: Conversation) -> str:
    files = conversation.files
    more = f" and {len(files) - _FILES_SHOWN} more" if len(files) > _FILES_SHOWN else ""
    edited = f" (edited {', '.join(files[:_FILES_SHOWN])}{more})" if files else ""
    return defused(f'- {conversation.last_at[:10]}: "{conversation.subject}"{edited}')


@lru_cache(maxsize=256)
def defused(text: str) -> str:
    """One line that can neither open or close a comment, nor import a file."""

    def quote(match: re.Match[str]) -> str:
        if match["import"]:
            return f"`{match['import']}`"
        return "'" if match["tick"] else match[0]  # a stray one would pair up with ours

    line = re.sub(r"`{2,}", "`", " ".join(text.split()))
    line = re.sub(r"<!-{2,}", "<!-", re.sub(r"-{2,}!?>", "->", line))
    return _CODE_OR_IMPORT.sub(quote, line).replace("``", "` `")


def _adds_to(
    chosen: Sequence[Cell], cell: Cell, known: dict[str, list[Gist]], budget: Budget
) -> bool:
    if cell.source.kind == Origin.COMMIT and cell.salience < _LEAST_FROM_A_COMMIT:
        return False
    gist = gist_of(cell.text)
    alike = sum(each.source.kind == cell.source.kind and not each.pinned for each in chosen)
    if alike >= _MOST_OF_THE_LINES.get(cell.source.kind, 1) * budget.max_items:
        return False
    elsewhere = (each for each in chosen if each.source.kind != cell.source.kind)
    return not _is_known(gist, known) and not any(
        gist_of(each.text).covers(gist) and gist_of(each.text).repeats(gist) for each in elsewhere
    )


def _rank(cell: Cell, now: datetime) -> tuple[float, int, str, str]:
    """What was pinned one by one comes before pinned notes, which are read from the top."""
    is_a_pinned_note = cell.pinned and cell.source.kind == Origin.FILE
    return (10 if is_a_pinned_note else _weight(cell, now)), _earliness(cell), cell.said_at, cell.id


def _earliness(cell: Cell) -> int:
    return -cell.source.lines[0] if cell.source.lines else 0


def _weight(cell: Cell, now: datetime) -> float:
    repetition = 1 + 0.25 * min(cell.repeats - 1, 4)
    floor = 0.4 if cell.type is CellType.TASK else 0.85
    age = floor + (1 - floor) * recency(cell, now)
    weight = cell.salience * _TYPE_WEIGHT.get(cell.type, _OTHER_TYPE_WEIGHT) * repetition * age
    return weight + 10 * cell.pinned


@lru_cache(maxsize=8)
def _gists(instructions: str) -> dict[str, list[Gist]]:
    """The lines, sentences and paragraphs of the instructions, under each of their words."""
    paragraphs = re.split(r"\n\s*\n|\n(?=\s*(?:[-*#]|\d+\.))", instructions)
    pieces = {*paragraphs, *instructions.splitlines()}
    pieces |= {sentence for text in paragraphs for sentence in re.split(r"(?<=[.!?])\s+", text)}
    by_word: dict[str, list[Gist]] = {}
    for gist in map(gist_of, pieces):
        for word in gist.words:
            by_word.setdefault(word, []).append(gist)
    return by_word


def _is_known(gist: Gist, known: dict[str, list[Gist]]) -> bool:
    neighbours = (line for word in gist.words[:3] for line in known.get(word, ()))
    return any(
        line.repeats(gist) or (len(line.words) > len(gist.words) + 2 and line.covers(gist))
        for line in neighbours
    )
