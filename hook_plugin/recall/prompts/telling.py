"""Put a match into lines: what it settled, after whatever has replaced any of that."""

from collections.abc import Collection, Container, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

from hook_plugin.recall.currency import newer_than
from hook_plugin.recall.echoes import Outdated, outdated_in
from hook_plugin.recall.known import Known, mark_of, passage_mark
from hook_plugin.recall.prompts import excerpt
from hook_plugin.recall.prompts.gate import OF_A_CELL, Substance
from hook_plugin.recall.prompts.quotation import line_of
from hook_plugin.recall.prompts.sayings import Saying, said_in, written_in
from hook_plugin.recall.prompts.sifting import SAYS_IT, still_to_tell, without_echoes
from hook_plugin.recall.prompts.subject import Exchange, follow_subject
from hook_plugin.recall.prompts.terms import Term, held_by
from hook_plugin.recall.recalled import Line, size_of
from hook_plugin.records import Cell, Item, Origin, Passage, Status, TurnKind
from hook_plugin.store.store import Store
from hook_plugin.words import gist_of, states

_BEFORE, _AFTER = 4, 10
# What a line takes beside its words.
_FRAME_CHARS = 70
_SUCCESSOR_CHARS = 550
_PROMPT_CHARS = 600


@dataclass(frozen=True, slots=True)
class Telling:
    lines: Sequence[Line] = ()
    substance: Substance = field(default_factory=Substance)
    # Whether there would be more to tell to a conversation that had nothing.
    is_known: bool = False


@dataclass(frozen=True)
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

    @cached_property
    def _outdated(self) -> list[Outdated]:
        return list(outdated_in(self.stores))

    def _in_place_of(self, echoed: Iterable[Outdated]) -> list[Line]:
        lines: list[Line] = []
        for each in echoed:
            if cell := each.store.cells.get(each.cell_id):
                lines += self._cell(each.store, cell).lines
        return lines

    def _cell(self, store: Store, cell: Cell) -> Telling:
        if cell.status is Status.DONE:
            return Telling()
        ahead = list(self._successors(store, [cell], _SUCCESSOR_CHARS))
        is_told = self.known.has(store, cell) or self._had_its_chance(store, cell)
        own = [] if cell.is_retired or is_told else [Line.of_cell(cell)]
        lines = (
            ahead + own if own else [line for line in ahead if not self.known.has(store, line.item)]
        )
        is_known = not lines and bool(ahead or not cell.is_retired)
        return Telling(lines, OF_A_CELL, is_known)

    def _passage(self, store: Store, item: Item, room: int, with_successors: bool) -> Telling:
        if self.known.has(store, item):
            return Telling(substance=OF_A_CELL, is_known=True)
        passages, sayings = self._sayings(store, item)
        ids = [passage.id for passage in passages]
        cells = {cell: each for each in self.stores for cell in each.cells.in_passage(*ids)}
        ahead = self._ahead_of(store, ids, cells, room // 3) if with_successors else []
        had = [cell.text for cell in cells if self._was_given(cell)]
        sayings = still_to_tell(sayings, cells, [*had, *(line.item.text for line in ahead)])
        sayings, echoed = without_echoes(sayings, self._outdated, {cell.id for cell in cells})
        ahead += self._in_place_of(echoed) if with_successors else []
        # A commit's cell stands for its whole message.
        if item.source.kind == Origin.COMMIT and cells and all(cell.is_retired for cell in cells):
            sayings = []

        item = replace(item, doubt=next((cell.doubt for cell in cells if cell.doubt), None))
        if not (kept := self._fitting(item, sayings, room - size_of(ahead))):
            news = [line for line in ahead if not self.known.has(store, line.item)]
            return Telling(news, OF_A_CELL, is_known=not news and bool(had or ahead))
        line = self._line(item, kept)
        stated = (cell for cell in cells if states(gist_of(line.item.text), cell.text, SAYS_IT))
        line = replace(line, marks=(*map(passage_mark, ids), *map(mark_of, stated)))
        has_cell = any(not (cell.is_retired or cell.text in had) for cell in cells)
        return Telling([*ahead, line], _substance(passages, kept, has_cell))

    def _fitting(self, item: Item, sayings: Sequence[Saying], room: int) -> list[Saying]:
        """Labels take room too, so it may take a second try."""
        asked = {root for term in self.terms for root in term.roots}
        for_words = room - _FRAME_CHARS
        while True:
            if item.source.kind == Origin.CONVERSATION:
                kept = excerpt.of_a_conversation(sayings, for_words)
            else:
                kept = excerpt.of_a_message(sayings, for_words, asked)
            if not kept or (excess := size_of([self._line(item, kept)]) - room) <= 0:
                return kept
            for_words -= max(excess, _FRAME_CHARS)

    def _line(self, item: Item, sayings: Sequence[Saying]) -> Line:
        return line_of(item, sayings, held_by(item.text, self.terms))

    def _ahead_of(
        self, store: Store, passage_ids: Sequence[str], cells: Collection[Cell], room: int
    ) -> list[Line]:
        challenged = {
            at for each in self.stores for at in each.supersession.challenged(passage_ids)
        }
        lines = list(self._successors(store, [*filter(None, map(store.item, challenged))], room))
        if any(cell.is_retired or cell.corrected_at for cell in cells):
            return lines
        # Where one statement only may have replaced another, their order in the excerpt tells.
        own = {*passage_ids, *(cell.id for cell in cells)}
        return [line for line in lines if line.item.id not in own]

    def _had_its_chance(self, store: Store, cell: Cell) -> bool:
        """An excerpt of its passage was given, with or without it."""
        marks = map(passage_mark, store.lookups.passages_of(cell.id))
        is_as_said = not (cell.doubt or cell.corrected_at)
        return is_as_said and any(mark in self.known.given for mark in marks)

    def _was_given(self, cell: Cell) -> bool:
        is_instructed = not cell.doubt and self.known.is_instructed(cell.text)
        return is_instructed or self.known.was_given(cell)

    def _sayings(self, store: Store, item: Item) -> tuple[list[Passage], list[Saying]]:
        ids = store.lookups.around(item.id, _BEFORE, _AFTER)
        passages = [*filter(None, map(store.passages.get, ids))]
        if item.id not in (each.id for each in passages) or store.lookups.was_reverted(item.id):
            return passages, []
        if item.source.kind != Origin.CONVERSATION:
            written = written_in(passages[0])
            return passages, [each for each in written if not self.known.is_instructed(each.text)]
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


def _substance(passages: Sequence[Passage], kept: Sequence[Saying], has_cell: bool) -> Substance:
    later = (step for passage in passages[1:] for step in passage.steps[:1])
    questions = sum(
        step.kind is TurnKind.PROMPT and "?" in step.text[:_PROMPT_CHARS] for step in later
    )
    laid_down = max((each.value for each in kept if not each.is_claudes), default=0)
    if passages[0].source.kind == Origin.FILE:  # someone took the trouble to write it down
        return OF_A_CELL if has_cell else Substance(laid_down, has_cell=True)
    return Substance(laid_down, has_cell, questions / len(passages))
