"""What a hook adds to a conversation: a few dated lines within a budget."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

from hook_plugin.recall.brief import cell_line, defused
from hook_plugin.recall.known import mark_of
from hook_plugin.records import Cell, Item


@dataclass(frozen=True, slots=True)
class Line:
    """The item's text is the part of it that the line gives."""

    item: Item
    text: str
    # All that a conversation has once it is given this.
    marks: tuple[str, ...]

    @classmethod
    def of_cell(cls, cell: Cell) -> "Line":
        return cls(cell, cell_line(cell, remark_on(cell)), (mark_of(cell),))


@dataclass(frozen=True, slots=True)
class Candidate:
    """A memory that was weighed, and why it passed or failed."""

    item: Item
    passed: bool
    reason: str
    words: Sequence[str] = ()
    cosine: float | None = None

    def to_json(self) -> dict[str, Any]:
        cosine = None if self.cosine is None else round(self.cosine, 3)
        verdict = {"passed": self.passed, "reason": self.reason}
        return self.item.to_json() | verdict | {"words": list(self.words), "cosine": cosine}


@dataclass(frozen=True, slots=True)
class Recall:
    heading: str = ""
    lines: Sequence[Line] = ()
    candidates: Sequence[Candidate] = field(default=(), repr=False)
    # Why there is nothing.
    reason: str = ""

    @property
    def text(self) -> str:
        return "\n".join([self.heading, *(line.text for line in self.lines)]) if self.lines else ""

    @property
    def results(self) -> list[Item]:
        return [line.item for line in self.lines]

    def to_json(self, explain: bool = False) -> dict[str, Any]:
        shown = {"text": self.text, "results": [item.to_json() for item in self.results]}
        candidates = [each.to_json() for each in self.candidates]
        return shown | {"reason": self.reason} | ({"candidates": candidates} if explain else {})


def remark_on(item: Item) -> str:
    return f"doubtful ({defused(item.doubt.reason)})" if item.doubt else ""


def size_of(lines: Iterable[Line]) -> int:
    return sum(len(line.text) + 1 for line in lines)
