"""What forgetting something would erase. Making a plan changes nothing."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from hook_plugin.memory.forgetting.wording import Wording
from hook_plugin.records import (
    EVERYWHERE,
    Cell,
    Item,
    Origin,
    Passage,
    Project,
    Said,
    Speaker,
    Step,
)
from hook_plugin.sources.notes.cutting import pieces_of
from hook_plugin.sources.notes.text import read_text
from hook_plugin.sources.scrub import scrub
from hook_plugin.store.erasure import Erasure
from hook_plugin.store.store import Store
from hook_plugin.store.tombstones import without, words_of
from hook_plugin.words import content_words, gist_of, sentence_pieces

_LINK_TARGET = re.compile(r"\]\([^()]*\)")
# Less than this of a statement was found in its lines, so their markup hides it.
_FOUND = 0.7
_PRIVATE = "<private>…</private>"


@dataclass(slots=True)
class NoteCut:
    """Pieces of a note, each with the number of its line."""

    text: str
    pieces: set[tuple[int, str]] = field(default_factory=set)


@dataclass(slots=True)
class Part:
    """What goes from one store."""

    store: Store
    evidence: dict[str, Said] = field(default_factory=dict)
    erased: dict[str, Passage] = field(default_factory=dict)
    # The words whose sentences go from a passage, beside those that the wording knows.
    trimmed: dict[str, set[str]] = field(default_factory=dict)
    notes: dict[str, NoteCut] = field(default_factory=dict)
    phrases: list[tuple[str, ...]] = field(default_factory=list)
    # What was typed to find it. Empty where those words are not to be kept out of transcripts.
    search: tuple[str, ...] | None = None
    sessions: list[str] = field(default_factory=list)
    everything: bool = False

    @property
    def cells(self) -> list[Cell]:
        """Those that will have no evidence left."""
        found = {cell.id: cell for cell in map(self.store.cells.of_evidence, self.evidence) if cell}
        return [
            cell
            for cell in found.values()
            if self.evidence.keys() >= set(self.store.evidence.of(cell.id))
        ]

    def cut(self, path: str, pieces: Iterable[tuple[int, str]]) -> None:
        if chosen := set(pieces):
            self.notes.setdefault(path, NoteCut(read_text(Path(path)))).pieces |= chosen

    def cut_sentence(self, said: Said) -> None:
        """The rest of its paragraph stays."""
        path, candidates = said.source.path or "", self.store.notes.candidates(said.passage)
        words = next((words_of(each.words) for each in candidates if each.id == said.id), [])
        every = pieces_in(path, said.source.lines)
        spelled = {piece: words_of(_LINK_TARGET.sub("", piece)) for _, piece in every}
        own = [
            each for each in every if f" {' '.join(spelled[each[1]])} " in f" {' '.join(words)} "
        ]
        is_alone = sum(each.lines == said.source.lines for each in candidates) == 1
        is_found = sum(len(spelled[piece]) for _, piece in own) >= _FOUND * len(words)
        self.cut(path, own if own and (is_found or not is_alone) else every)


class Plan:
    def __init__(self, wording: Wording | None = None) -> None:
        self.wording = wording or Wording()
        self.parts: dict[Project, Part] = {}
        # Notes of ours that go whole.
        self.files: list[Path] = []

    def part(self, store: Store) -> Part:
        return self.parts.setdefault(store.project, Part(store))

    @property
    def is_empty(self) -> bool:
        parts = self.parts.values()
        return not self.files and not any(
            each.evidence or each.erased or each.notes for each in parts
        )

    @property
    def cells(self) -> list[Cell]:
        return [cell for part in self.parts.values() for cell in part.cells]

    @property
    def passages(self) -> list[Item]:
        """Those that go whole."""
        found = (part.store.item(each) for part in self.parts.values() for each in part.erased)
        return [item for item in found if item]

    @property
    def trimmed(self) -> list[str]:
        return [
            each for part in self.parts.values() for each in part.trimmed if each not in part.erased
        ]

    @property
    def note_pieces(self) -> dict[str, list[tuple[int, str]]]:
        """Fit to be shown."""
        cuts = (entry for part in self.parts.values() for entry in part.notes.items())
        return {
            path: [(at, scrub(piece).strip() or _PRIVATE) for at, piece in sorted(cut.pieces)]
            for path, cut in cuts
        }

    @property
    def lost_sentences(self) -> dict[str, list[str]]:
        """What goes from each passage that is trimmed and not erased."""
        lost = {}
        for part in self.parts.values():
            for passage_id, words in part.trimmed.items():
                if passage_id not in part.erased and (
                    passage := part.store.passages.get(passage_id)
                ):
                    steps = zip(passage.steps, self.rest_of(passage, words), strict=True)
                    lost[passage_id] = [
                        sentence
                        for step, rest in steps
                        for sentence in sentence_pieces(step.text)
                        if sentence.strip() not in rest.text
                    ]
        return lost

    def to_json(self) -> dict[str, Any]:
        return {
            "results": [item.to_json() for item in (*self.cells, *self.passages)],
            "trimmed": self.trimmed,
            "notes": [
                *(
                    {"path": path, "lines": sorted(dict(pieces))}
                    for path, pieces in self.note_pieces.items()
                ),
                *({"path": str(path), "lines": None} for path in self.files),
            ],
        }

    def rest_of(self, passage: Passage, words: set[str]) -> tuple[Step, ...]:
        def goes(sentence: str) -> bool:
            shares_a_word = not words.isdisjoint(gist_of(sentence).words)
            return shares_a_word or self.wording.is_in_sentence(sentence)

        def rest(step: Step) -> Step:
            names_it = not words.isdisjoint(content_words(Path(step.path).stem))
            return replace(step, text=without(step.text, goes), path="" if names_it else step.path)

        return tuple(map(rest, passage.steps))

    def add_evidence(self, store: Store, evidence: list[Said], homes: Iterable[Store]) -> None:
        """`homes` are the stores that may hold its passages.

        Where it was said, each sentence that shares a word with it goes: a reply rewords it.
        """
        part = self.part(store)
        words = {word for said in evidence for word in gist_of(said.statement.text).words}
        for said in evidence:
            part.evidence[said.id] = said
            if said.source.path and said.source.lines:
                part.cut_sentence(said)
                continue
            for home in homes:
                if not (passage := home.passages.get(said.passage)):
                    continue
                if passage.source.kind == Origin.REMEMBERED:
                    self.part(home).erased[passage.id] = passage
                    continue
                # What the person agreed to was proposed in the exchange before.
                proposal = passage.parent if said.statement.said_by is Speaker.AGREED else None
                for passage_id in filter(None, (passage.id, proposal)):
                    self.part(home).trimmed.setdefault(passage_id, set()).update(words)

    def add_passage(self, store: Store, passage: Passage, everywhere: Store | None) -> None:
        """With all that was learned from it alone."""
        if passage.source.path and passage.source.lines:
            self.part(store).cut(
                passage.source.path, pieces_in(passage.source.path, passage.source.lines)
            )
        else:
            self.part(store).erased[passage.id] = passage
        for holder in filter(None, (store, everywhere)):
            for said in holder.evidence.in_passage(passage.id):
                self.part(holder).evidence[said.id] = said

    def add_echoes(self) -> None:
        """Call last: cells in the very same words, and the passages that restate one that goes."""
        for part in self.parts.values():
            for cell in part.cells:
                for said in part.store.evidence.behind(cell.id):
                    part.phrases += self.wording.add_statement(_own_words(part.store, said))
        for part in list(self.parts.values()) if self.wording.phrases else ():
            store, erasure = part.store, Erasure(part.store)
            # A preference for all projects has its passages elsewhere, and is named instead.
            for cell in store.cells.newest(0, history=True) if store.project != EVERYWHERE else ():
                evidence = store.evidence.behind(cell.id) if self.wording.is_in(cell.text) else []
                if any(self.wording.is_all_of(_own_words(store, said)) for said in evidence):
                    self.add_evidence(store, evidence, [store])
            for passage in erasure.passages():
                was_said = passage.source.kind in (Origin.CONVERSATION, Origin.COMMIT)
                if was_said and self.wording.is_in(erasure.all_words_of(passage)):
                    part.trimmed.setdefault(passage.id, set())


def pieces_in(path: str, span: tuple[int, int] | None = None) -> list[tuple[int, str]]:
    """Of these lines of a note, or of all."""
    lines = list(enumerate(read_text(Path(path)).split("\n"), start=1))
    lines = lines[span[0] - 1 : span[1]] if span else lines
    return [(number, piece) for number, line in lines for piece in pieces_of(line)]


def _own_words(store: Store, said: Said) -> str:
    """Without the heading that a note's cell has in front."""
    candidates = store.notes.candidates(said.passage)
    return next((each.words for each in candidates if each.id == said.id), said.statement.text)
