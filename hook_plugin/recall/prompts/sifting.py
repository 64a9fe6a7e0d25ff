"""Take out of a passage's statements what no longer holds, and what was told already."""

from collections.abc import Container, Mapping, Sequence
from dataclasses import replace
from datetime import datetime, timedelta

from hook_plugin.recall.echoes import Outdated
from hook_plugin.recall.prompts.sayings import Saying
from hook_plugin.records import Cell
from hook_plugin.sources.steps import utc_time
from hook_plugin.store.store import Store
from hook_plugin.words import gist_of, states

# The share of a statement's words that a text must hold to be saying it.
SAYS_IT = 0.7

_NEWS = 0.45
_LAST_TIME = "9999"


def still_to_tell(
    sayings: Sequence[Saying], cells: Mapping[Cell, Store], told: Sequence[str]
) -> list[Saying]:
    """Without what was retired or told. What made a cell is surely worth telling."""
    if not cells and not told:
        return list(sayings)
    outdated = [each for cell, store in cells.items() for each in _outdated(store, cell)]
    current = [gist_of(cell.text) for cell in cells if not cell.is_retired]
    kept = []
    for saying in sayings:
        text, said_at = saying.text, saying.passage.said_at
        if any(said_at <= until and _overlap(text, old) for old, until in outdated):
            continue
        if not any(states(gist_of(each), text, SAYS_IT) for each in told):
            made_a_cell = any(states(each, text, SAYS_IT) for each in current)
            kept.append(replace(saying, value=(1 + saying.value) / 2) if made_a_cell else saying)
    # Without the person's statement, Claude's is only an echo of it.
    has_news = any(each.value >= _NEWS and not each.is_claudes for each in kept)
    return kept if has_news or len(kept) == len(sayings) else []


def without_echoes(
    sayings: Sequence[Saying], outdated: Sequence[Outdated], own_cells: Container[str]
) -> tuple[list[Saying], list[Outdated]]:
    """Those that repeat no outdated statement of another conversation, and what the rest repeat."""
    words = {word for each in sayings for word in gist_of(each.text).words} if outdated else set()
    others = [each for each in outdated if each.cell_id not in own_cells and each.shares(words)]
    kept: list[Saying] = []
    echoed: dict[str, Outdated] = {}
    for saying in sayings:
        said = (saying.text, saying.passage.said_at, saying.is_claudes)
        repeated = {each.cell_id: each for each in others if each.is_echoed_by(*said)}
        kept += [] if repeated else [saying]
        echoed |= repeated
    return kept, list(echoed.values())


def _outdated(store: Store, cell: Cell) -> list[tuple[str, str]]:
    """Its wordings that no longer hold, each with the last time at which it was meant."""
    if not cell.is_retired and not cell.corrected_at:
        return []
    successor = store.item(cell.successor) if cell.successor else None
    until = _LAST_TIME
    if successor:
        just_before = datetime.fromisoformat(successor.said_at) - timedelta(seconds=1)
        until = max(cell.said_at, utc_time(just_before.isoformat()) or "")
    wordings = {cell.text, *(said.text for said in store.cells.evidence(cell.id))}
    return [(text, until) for text in wordings if cell.is_retired or text != cell.text]


def _overlap(saying: str, statement: str) -> bool:
    """A cell may be a part of a sentence, or several sentences."""
    return states(gist_of(saying), statement) or states(gist_of(statement), saying, SAYS_IT)
