"""What a conversation has settled and left open, for when a compaction has dropped it.

Claude Code loads the section again, but drops what hooks have sent. A second budget of the brief's
size is filled with what still holds and the section lacks, in this order:

1. The conversation's pinned cells.
2. The person's decisions and preferences, and open tasks, taking turns.
3. Its other cells.
4. Times that the person stepped in and no cell came of it: the last approved plan, answers, reasons
   for refusing a step, and short corrections.

A resumed or forked conversation includes what it copied. `remember` does not know its conversation,
so a cell remembered within an hour after one of the exchanges counts too.
"""

import re
from collections import Counter
from collections.abc import Container, Sequence
from datetime import datetime

from hook_plugin.recall.brief import Budget, cell_line, defused
from hook_plugin.recall.quoting import (
    cells_of,
    clipped,
    is_outdated,
    repeats_the_outdated,
    restates,
    sentences_in,
    telling_words,
)
from hook_plugin.recall.weights import rank
from hook_plugin.records import SHORT_ID_LENGTH, Cell, CellType, Speaker, Step, TurnKind
from hook_plugin.sources.prose import typed_lines
from hook_plugin.store.store import Store

_LABEL = "From this conversation, before it was compacted. Of two that disagree, the newer holds:"
_MORE = "hookmem's memory_search tool finds more."
_SETTLED = (CellType.DECISION, CellType.PREFERENCE)
_INTERVENED = {
    TurnKind.PLAN: "the user approved a plan",
    TurnKind.ANSWER: "the user answered",
    TurnKind.REJECTION: "the user stopped a step, saying",
    TurnKind.PROMPT: "the user corrected Claude",
}
# It opens by contradicting, and goes on to name another way.
_CORRECTS = re.compile(
    r"(?=(?:no|nope|wait|actually|wrong|that['’]?s (?:not|wrong)|not|don['’]?t|do not|stop)\b)"
    r".*\b(?:instead|rather|use|keep|leave|meant|should|must|only)\b|no[,.!:] .*, not \w",
    re.IGNORECASE,
)
_PASSAGES_READ = 100
_MOST_QUOTES = 6
_QUOTE_CHARS = 400
_TELLING = 3


def restored(
    store: Store,
    stores: Sequence[Store],
    session: str,
    known: Container[str],
    budget: Budget,
    now: datetime,
) -> str:
    """`stores` may hold cells of `store`'s passages. `known` has the short ids to leave out."""
    passages = store.conversations.passages_of(session)
    said = [*passages, *store.conversations.remembered_during(session)]
    cells = [cell for each in stores for cell in each.cells.said_in(said)]
    wanted = [_line(cell) for cell in _by_importance(cells, now) if cell.short_id not in known]
    if len(wanted) < budget.max_items:
        wanted += _quotes(store, stores, passages)

    lines: list[str] = []
    room = budget.max_chars - len(f"{_LABEL}\n\n{_MORE}")
    for line in wanted:
        if len(line) < room and len(lines) < budget.max_items:
            lines.append(line)
            room -= len(line) + 1
    more = ["", _MORE] if len(lines) < len(wanted) else []
    return "\n".join([_LABEL, *lines, *more]) if lines else ""


def _by_importance(cells: Sequence[Cell], now: datetime) -> list[Cell]:
    """In each tier the types take turns, so that many decisions leave room for the open tasks."""
    turns: Counter[tuple[int, CellType]] = Counter()
    places = {}
    for at, cell in enumerate(sorted(cells, key=lambda cell: rank(cell, now), reverse=True)):
        is_settled = cell.type in _SETTLED and cell.said_by is not Speaker.ASSISTANT
        tier = 0 if cell.pinned else 1 if is_settled or cell.type is CellType.TASK else 2
        turns[tier, cell.type] += 1
        places[cell.id] = (tier, turns[tier, cell.type], at)
    return sorted(cells, key=lambda cell: places[cell.id])


def _line(cell: Cell) -> str:
    return cell_line(cell, "still to do" if cell.type is CellType.TASK else "")


def _quotes(store: Store, stores: Sequence[Store], passages: Sequence[str]) -> list[str]:
    """Where the person stepped in, newest first. Too passing for a cell, it still holds here."""
    lines: list[str] = []
    has_a_plan = False
    latest = store.conversations.last_of(passages, _PASSAGES_READ)
    for passage in filter(None, map(store.passages.get, latest)):
        cells = cells_of(stores, passage.id)
        may_be_quoted = not any(is_outdated(cell, passage.said_at) for cell in cells)
        for step in reversed(passage.steps):
            # A later plan takes the place of an earlier one.
            if step.kind not in _INTERVENED or (step.kind is TurnKind.PLAN and has_a_plan):
                continue
            has_a_plan |= step.kind is TurnKind.PLAN
            words = _words_of(step)
            if (
                may_be_quoted
                and telling_words(words) >= _TELLING
                and not any(restates(words, cell) for cell in cells)
                and not repeats_the_outdated(stores, words, passage.said_at)
            ):
                quote = defused(f'{_INTERVENED[step.kind]}: "{words}"')
                lines.append(f"- {passage.said_at[:10]}, {quote} [{passage.id[:SHORT_ID_LENGTH]}]")
        if len(lines) >= _MOST_QUOTES:
            break
    return lines[:_MOST_QUOTES]


def _words_of(step: Step) -> str:
    if step.kind is TurnKind.ANSWER:
        question, _, answer = step.text.partition("\n")
        return f"{clipped(question, _QUOTE_CHARS // 2)} → {clipped(answer, _QUOTE_CHARS // 2)}"
    if step.kind is TurnKind.PROMPT:
        typed = " ".join(typed_lines(step.text)) if len(step.text) <= _QUOTE_CHARS else ""
        return typed if _CORRECTS.match(typed) and not typed.endswith("?") else ""
    return clipped(" ".join(sentences_in(step.text)), _QUOTE_CHARS)
