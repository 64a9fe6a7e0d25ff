"""Choose what goes into the brief, within its budget.

The budget is filled in this order: pinned cells, where work stopped, other cells, and recent
conversations, which include the one where work stopped. A cell's weight falls by a quarter for each
line that its topic already has, so a busy topic fills the brief only if no other has anything to
say.

A summary replaces its cells' lines if it states more cells than they do in fewer characters, and if
all that it rests on holds in this working tree. The room saved goes to other topics.
"""

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import replace
from datetime import datetime

from hook_plugin.recall.brief import (
    FRAME_CHARS,
    RECENT_CHARS,
    Brief,
    Budget,
    cell_line,
    conversation_line,
    stop_line,
    summary_line,
)
from hook_plugin.recall.instructions import is_in_instructions
from hook_plugin.recall.weights import earliness, rank, spread
from hook_plugin.records import Cell, Conversation, Origin, Stop, Summary
from hook_plugin.words import gist_of

RECENT_CONVERSATIONS = 3

# There may be thousands of these, and most matter less than what was said.
_MOST_OF_THE_LINES: dict[str, float] = {Origin.FILE: 1 / 2, Origin.COMMIT: 1 / 3}
# A reason that its message only implies is left to search.
_LEAST_FROM_A_COMMIT = 0.4
# Where work stopped goes ahead of the cells only if it takes no more of the room than this.
_SHARE_FOR_THE_STOP = 1 / 2

# Gives the summary of a cell's topic, if it has one of at most so many characters.
SummaryFor = Callable[[Cell, int], Summary | None]


def compose(
    cells: Collection[Cell],
    conversations: Iterable[Conversation],
    stop: Stop | None,
    summary_for: SummaryFor,
    instructions: str,
    budget: Budget,
    now: datetime,
) -> Brief:
    """Whole cells only, since half a fact can be a false one."""
    draft = _Draft(budget, instructions, now)
    pinned = (cell for cell in cells if cell.pinned)
    for cell in sorted(pinned, key=lambda cell: rank(cell, now), reverse=True):
        draft.add(cell)
    stopped = draft.add_stop(stop, _SHARE_FOR_THE_STOP)
    others = [cell for cell in cells if not cell.pinned]
    draft.fill(others)
    if folded := draft.fold(summary_for):
        # The room that a summary saves is for other topics.
        draft.fill([cell for cell in others if _topic(cell) not in folded])
    stopped = stopped or draft.add_stop(stop, 1)
    if stopped and stopped.task in Brief(draft.cells, summaries=draft.summaries).served:
        stopped = replace(stopped, task=None)

    named: list[Conversation] = [stopped] if stopped else []
    draft.chars -= RECENT_CHARS
    for conversation in conversations:
        is_named = stopped and stopped.session == conversation.session
        if not is_named and len(named) < RECENT_CONVERSATIONS:
            if not draft.take(conversation_line(conversation)):
                break
            named.append(conversation)
    # Weight chooses them. Dates order them, so that of two that disagree the newer comes first.
    draft.cells.sort(key=lambda cell: (cell.pinned, cell.said_at, earliness(cell)), reverse=True)
    return Brief(draft.cells, named, draft.summaries)


class _Draft:
    """The lines chosen so far, and the room that is left."""

    def __init__(self, budget: Budget, instructions: str, now: datetime) -> None:
        self.cells: list[Cell] = []
        self.summaries: list[Summary] = []
        self.items = budget.max_items
        self.chars = budget.max_chars - FRAME_CHARS
        self._budget = budget
        self._instructions = instructions
        self._now = now
        self._shown: Counter[str] = Counter()

    def take(self, line: str) -> bool:
        fits = self.items > 0 and len(line) < self.chars
        if fits:
            self.items -= 1
            self.chars -= len(line) + 1
        return fits

    def add(self, cell: Cell) -> None:
        if self.take(cell_line(cell)):
            self.cells.append(cell)
            self._shown[_topic(cell)] += 1

    def add_stop(self, stop: Stop | None, share: float) -> Stop | None:
        """In full, or else with its subject alone."""
        if stop and self.items * share >= 1:
            for each in (stop, replace(stop, after="", ending="", task=None)):
                line = f"\n{stop_line(each)}"
                if len(line) <= self.chars * share and self.take(line):
                    return each
        return None

    def fill(self, cells: Sequence[Cell]) -> None:
        chosen = {cell.id for cell in self.cells}
        left = (cell for cell in cells if cell.id not in chosen)
        for cell in spread(left, _topic, self._shown, self._now):
            if not self.items:
                break
            if self._is_added_to_by(cell):
                self.add(cell)

    def fold(self, summary_for: SummaryFor) -> set[str]:
        """Put in each summary that says more than its cells' lines, in less room."""
        by_topic: dict[str, list[Cell]] = {}
        for cell in self.cells:
            if cell.topic and not cell.pinned:
                by_topic.setdefault(_topic(cell), []).append(cell)
        folded = set()
        for topic, cells in by_topic.items():
            if not (summary := summary_for(cells[0], _size(cells))):
                continue
            covered = {cell.id for cell in summary.cells if not cell.pinned}
            replaced = [cell for cell in cells if cell.id in covered]
            saved = _size(replaced) - len(summary_line(summary)) - 1 if replaced else 0
            if len(covered) > len(replaced) and saved > 0:
                self.cells = [cell for cell in self.cells if cell not in replaced]
                self.summaries.append(summary)
                self.items += len(replaced) - 1
                self.chars += saved
                folded.add(topic)
        return folded

    def _is_added_to_by(self, cell: Cell) -> bool:
        kind = cell.source.kind
        if is_faint(cell):
            return False
        alike = sum(each.source.kind == kind and not each.pinned for each in self.cells)
        if alike >= _MOST_OF_THE_LINES.get(kind, 1) * self._budget.max_items:
            return False
        gist = gist_of(cell.text)
        elsewhere = (gist_of(each.text) for each in self.cells if each.source.kind != kind)
        return not is_in_instructions(cell.text, self._instructions) and not any(
            each.covers(gist) and each.repeats(gist) for each in elsewhere
        )


def _size(cells: Iterable[Cell]) -> int:
    return sum(len(cell_line(cell)) + 1 for cell in cells)


def is_faint(cell: Cell) -> bool:
    return cell.source.kind == Origin.COMMIT and cell.salience < _LEAST_FROM_A_COMMIT


def _topic(cell: Cell) -> str:
    """A full topic goes on in numbered sequels. A cell that is not filed yet stands alone."""
    return f"{cell.project}\0{cell.topic.rstrip('0123456789 ')}" if cell.topic else cell.id
