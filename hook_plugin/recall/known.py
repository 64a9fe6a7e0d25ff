"""What a conversation already has, and need not be told again.

That is what the brief or an earlier hook gave it, what the instruction files say, and what it said
itself. A commit counts as its own if it was running commands at that time. A cell that was
corrected or became doubtful is told again. A compaction resets all this. A subagent counts as a
conversation of its own, and a fork does not know what hooks gave its original.
"""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace

from hook_plugin.recall.instructions import is_in_instructions
from hook_plugin.records import SHORT_ID_LENGTH, Cell, Item, Origin, moment_after
from hook_plugin.store.store import Store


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

    def has(self, store: Store, item: Item) -> bool:
        """A cell that turned doubtful is news, whoever said it."""
        if self.was_given(item):
            return True
        is_instructed = isinstance(item, Cell) and self.is_instructed(item.text)
        return not item.doubt and (is_instructed or self._is_its_own(store, item))

    def was_given(self, item: Item) -> bool:
        """In its present wording."""
        corrected_at = item.corrected_at if isinstance(item, Cell) else None
        return self.given.get(mark_of(item), "") > (corrected_at or "")

    def is_instructed(self, statement: str) -> bool:
        return is_in_instructions(statement, self.instructions())

    def said_itself(self, session: str | None, said_at: str) -> bool:
        return bool(session) and session == self.session and said_at > self.compacted_at

    def with_marks(self, marks: Iterable[str]) -> "Known":
        return replace(self, given={**self.given, **dict.fromkeys(marks, moment_after())})

    def _is_its_own(self, store: Store, item: Item) -> bool:
        if not self.session or item.said_at <= self.compacted_at:
            return False
        if item.source.kind == Origin.COMMIT:
            return store.lookups.was_running_commands(self.session, item.said_at)
        passages = store.lookups.passages_of(item.id) if isinstance(item, Cell) else [item.id]
        is_copied = store.lookups.transcript_holds(self.transcript, passages[:1])
        return item.source.session == self.session or is_copied


def mark_of(item: Item) -> str:
    if isinstance(item, Cell):
        return f"{item.short_id}?" if item.doubt else item.short_id
    return passage_mark(item.id)


def passage_mark(passage_id: str) -> str:
    """Not its bare id, with which the brief also ends lines that tell little of it."""
    return f"{passage_id[:SHORT_ID_LENGTH]}+"
