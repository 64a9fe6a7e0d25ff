"""Put a match into lines: what it settled, after whatever has replaced any of that."""

from collections.abc import Container, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from itertools import groupby

from hook_plugin.recall.brief import dated_line, defused
from hook_plugin.recall.currency import newer_than
from hook_plugin.recall.known import Known, mark_of, passage_mark
from hook_plugin.recall.prompts import excerpt
from hook_plugin.recall.prompts.gate import OF_A_CELL, Substance
from hook_plugin.recall.prompts.sayings import Saying, said_in, written_in
from hook_plugin.recall.prompts.subject import Exchange, follow_subject
from hook_plugin.recall.prompts.terms import Term
from hook_plugin.recall.recalled import Line, remark_on, size_of
from hook_plugin.recall.search import states
from hook_plugin.records import Cell, Item, Origin, Passage, Status, TurnKind
from hook_plugin.sources.steps import utc_time
from hook_plugin.store.store import Store
from hook_plugin.words import gist_of

_BEFORE, _AFTER = 4, 10
# What a line takes beside its words.
_FRAME_CHARS = 70
_SUCCESSOR_CHARS = 550
_PROMPT_CHARS = 600
# The share of a statement's words that a text must hold to be saying it.
_SAYS_IT = 0.7
_LAST_TIME = "9999"


@dataclass(frozen=True, slots=True)
class Telling:
    lines: Sequence[Line] = ()
    substance: Substance = field(default_factory=Substance)
    # Whether there would be more to tell to a conversation that had nothing.
    is_known: bool = False


@dataclass(frozen=True, slots=True)
class Teller:
    stores: Sequence[Store]
    terms: Sequence[Term]
    known: Known
    # An unsure successor is told only if it is among these.
    near: Container[str] = ()

    def tell(self, store: Store, item: Item, room: int) -> Telling:
        if isinstance(item, Cell) and item.source.kind == Origin.COMMIT:
            # Its message has the values that the cell had no room for.
            messages = map(store.item, store.lookups.passages_of(item.id))
            item = next((each for each in messages if each and each.source == item.source), item)
        if isinstance(item, Cell):
            return self._cell(store, item)
        return self._passage(store, item, room, with_successors=True)

    def _cell(self, store: Store, cell: Cell) -> Telling:
        if cell.status is Status.DONE:
            return Telling()
        ahead = list(self._successors(store, [cell], _SUCCESSOR_CHARS))
        own = [] if cell.is_retired or self.known.has(cell) else [Line.of_cell(cell)]
        lines = ahead + own if own else [line for line in ahead if not self.known.has(line.item)]
        is_known = not lines and bool(ahead or not cell.is_retired)
        return Telling(lines, OF_A_CELL, is_known)

    def _passage(self, store: Store, item: Item, room: int, with_successors: bool) -> Telling:
        if self.known.was_given(item) or self._is_in_the_transcript(store, item):
            return Telling(substance=OF_A_CELL, is_known=True)
        if item.source.kind == Origin.COMMIT and store.lookups.was_reverted(item.id):
            return Telling()
        passages, sayings = self._sayings(store, item)
        ids = [passage.id for passage in passages]
        cells = {cell: each for each in self.stores for cell in each.cells.in_passage(*ids)}
        ahead = []
        if with_successors:
            challenged = {each for one in self.stores for each in one.supersession.challenged(ids)}
            ahead = [
                *self._successors(store, [*filter(None, map(store.item, challenged))], room // 3)
            ]
        if not any(cell.is_retired or cell.corrected_at for cell in cells):
            ahead = [line for line in ahead if line.item.id not in {*ids, *(c.id for c in cells)}]
        had = [cell.text for cell in cells if self.known.was_given(cell)]
        sayings = _still_to_tell(sayings, cells, [*had, *(line.item.text for line in ahead)])

        room -= size_of(ahead) + _FRAME_CHARS
        if item.source.kind == Origin.CONVERSATION:
            kept = excerpt.of_a_conversation(sayings, room)
        else:
            asked = {root for term in self.terms for root in term.roots}
            kept = excerpt.of_a_message(sayings, room, asked)
        if not kept:
            news = [line for line in ahead if not self.known.has(line.item)]
            return Telling(news, OF_A_CELL, is_known=not news and bool(had or ahead))
        doubt = next((cell.doubt for cell in cells if cell.doubt), None)
        line = _line(replace(item, doubt=doubt), kept)
        stated = (cell for cell in cells if states(gist_of(line.item.text), cell.text, _SAYS_IT))
        line = replace(line, marks=(*map(passage_mark, ids), *map(mark_of, stated)))
        has_cell = any(not (cell.is_retired or cell.text in had) for cell in cells)
        return Telling([*ahead, line], _substance(passages, kept, has_cell))

    def _is_in_the_transcript(self, store: Store, item: Item) -> bool:
        known = self.known
        is_recent = known.transcript and item.said_at > known.compacted_at
        return bool(is_recent and store.lookups.is_in_transcript(known.transcript, item.id))

    def _sayings(self, store: Store, item: Item) -> tuple[list[Passage], list[Saying]]:
        ids = store.lookups.around(item.id, _BEFORE, _AFTER)
        passages = [*filter(None, map(store.passages.get, ids))]
        if item.source.kind != Origin.CONVERSATION:
            return passages, [each for passage in passages for each in written_in(passage)]
        exchanges = list(map(Exchange, passages))
        follow_subject(exchanges, [each.id for each in passages].index(item.id), self.terms)
        return [each.passage for each in exchanges if each.nearness], said_in(exchanges)

    def _successors(self, store: Store, items: Sequence[Item], room: int) -> Iterator[Line]:
        stores = [store, *(each for each in self.stores if each is not store)]
        newer = {each.id: each for item in items for each in newer_than(stores, item, self.near)}
        for item in sorted(newer.values(), key=lambda each: each.said_at, reverse=True):
            if not isinstance(item, Cell):
                yield from self._passage(store, item, room, with_successors=False).lines
            elif not item.is_retired:
                yield Line.of_cell(item)


def _still_to_tell(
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
        if any(said_at <= until and states(gist_of(text), old) for old, until in outdated):
            continue
        if not any(states(gist_of(each), text, _SAYS_IT) for each in told):
            made_a_cell = any(states(each, text, _SAYS_IT) for each in current)
            kept.append(replace(saying, value=(1 + saying.value) / 2) if made_a_cell else saying)
    return kept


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


def _substance(passages: Sequence[Passage], kept: Sequence[Saying], has_cell: bool) -> Substance:
    later = (step for passage in passages[1:] for step in passage.steps[:1])
    questions = sum(
        step.kind is TurnKind.PROMPT and "?" in step.text[:_PROMPT_CHARS] for step in later
    )
    return Substance(
        laid_down=max((each.value for each in kept if not each.is_claudes), default=0),
        # Someone took the trouble to write a note.
        has_cell=has_cell or passages[0].source.kind == Origin.FILE,
        asking=questions / len(passages),
    )


def _line(item: Item, sayings: Sequence[Saying]) -> Line:
    runs = groupby(sayings, lambda each: each.said_by)
    turns = [(said_by, " ".join(_ended(each.text) for each in run)) for said_by, run in runs]
    (first, words), *rest = turns
    text = " ".join([words, *(f"{by[0].upper()}{by[1:]}: {words}" for by, words in rest)])
    main = max(sayings, key=lambda each: each.value).passage
    told = replace(item, id=main.id, said_at=sayings[-1].passage.said_at, text=text)
    return Line(told, dated_line(told, defused(first), remark_on(told)), ())


def _ended(sentence: str) -> str:
    return sentence if sentence[-1] in ".!?:。！？" else f"{sentence}."
