"""What a conversation already has, and need not be told again."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

from hook_plugin.recall.instructions import is_in_instructions
from hook_plugin.records import SHORT_ID_LENGTH, Cell, Item, moment_after

if TYPE_CHECKING:
    from hook_plugin.recall.recalled import Line


@dataclass(frozen=True, slots=True)
class Known:
    # When it was given each mark.
    given: Mapping[str, str] = field(default_factory=dict)
    # What it said itself counts too, but only since its last compaction.
    session: str = ""
    transcript: str = ""
    compacted_at: str = ""
    # Gives the user's own instruction files, which are read only if there is anything to tell.
    instructions: Callable[[], str] = str

    def was_given(self, item: Item) -> bool:
        """A cell that was corrected since, or turned doubtful, is news again."""
        corrected_at = item.corrected_at if isinstance(item, Cell) else None
        return self.given.get(mark_of(item), "") > (corrected_at or "")

    def said_itself(self, session: str | None, said_at: str) -> bool:
        return bool(session) and session == self.session and said_at > self.compacted_at

    def with_lines(self, lines: Iterable["Line"]) -> "Known":
        marks = (mark for line in lines for mark in line.marks)
        return replace(self, given={**self.given, **dict.fromkeys(marks, moment_after())})

    def has(self, item: Item) -> bool:
        is_own = self.said_itself(item.source.session, item.said_at) and not item.doubt
        return is_own or self.was_given(item) or self._is_instructed(item)

    def _is_instructed(self, item: Item) -> bool:
        return not item.doubt and is_in_instructions(item.text, self.instructions())


def mark_of(item: Item) -> str:
    return (
        item.short_id + "?" * bool(item.doubt) if isinstance(item, Cell) else passage_mark(item.id)
    )


def passage_mark(passage_id: str) -> str:
    """Not its bare id, with which the brief also ends lines that tell little of it."""
    return f"{passage_id[:SHORT_ID_LENGTH]}+"
