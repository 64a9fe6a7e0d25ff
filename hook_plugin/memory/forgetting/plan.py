"""What forgetting something would erase. Making a plan changes nothing."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from hook_plugin.records import Cell, Item, Origin, Passage, Project, Said, Speaker, Step
from hook_plugin.sources.notes.text import read_text
from hook_plugin.store.erasure import Erasure
from hook_plugin.store.store import Store
from hook_plugin.store.tombstones import without, words_of
from hook_plugin.words import content_words, gist_of, index_text, sentence_pieces, stem

# A shorter statement's words come together by chance, so it must stand word for word.
_TELLING_WORDS = 4
_FENCE = re.compile(r"\s*(?:```|~~~)")


class Wording:
    """Knows a forgotten statement where it is quoted or restated."""

    def __init__(self) -> None:
        self.phrases: set[tuple[str, ...]] = set()
        self._gists: set[frozenset[str]] = set()
        self._all_of: set[str] = set()

    def add_statement(self, text: str) -> list[tuple[str, ...]]:
        sentences = [each for each in sentence_pieces(text) if len(content_words(each)) > 1]
        phrases = [tuple(words_of(each)) for each in sentences]
        self.phrases.update(phrases)
        gists = (frozenset(gist_of(each).words) for each in sentences)
        self._gists.update(gist for gist in gists if len(gist) >= _TELLING_WORDS)
        return phrases

    def add_words(self, words: str) -> None:
        self._all_of = {stem(word) for word in words_of(words)}

    def has_the_words(self, text: str, every: bool = True) -> bool:
        found = self._all_of & {stem(word) for word in words_of(index_text(text))}
        return bool(found) and (found == self._all_of or not every)

    def is_in_sentence(self, sentence: str) -> bool:
        spaced = f" {' '.join(words_of(sentence))} "
        if any(f" {' '.join(phrase)} " in spaced for phrase in self.phrases):
            return True
        return any(gist.issubset(gist_of(sentence).words) for gist in self._gists)

    def is_in(self, text: str) -> bool:
        return self.has_the_words(text) or any(map(self.is_in_sentence, sentence_pieces(text)))


@dataclass(slots=True)
class NoteCut:
    """Lines of a note, by number."""

    text: str
    lines: set[int] = field(default_factory=set)

    @property
    def by_number(self) -> dict[int, str]:
        every = self.text.split("\n")
        return {number: every[number - 1] for number in sorted(self.lines)}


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

    def cut(self, path: str, lines: Iterable[int]) -> None:
        """Fences stay, or the rest of the note would turn into code."""
        cut = self.notes.get(path) or NoteCut(read_text(Path(path)))
        every = dict(enumerate(cut.text.split("\n"), start=1))
        texts = {number: every.get(number, "") for number in lines}
        cut.lines |= {at for at, text in texts.items() if words_of(text) and not _FENCE.match(text)}
        if cut.lines:
            self.notes[path] = cut


class Plan:
    def __init__(self) -> None:
        self.wording = Wording()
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
    def note_lines(self) -> dict[str, dict[int, str]]:
        cuts = (entry for part in self.parts.values() for entry in part.notes.items())
        return {path: cut.by_number for path, cut in cuts}

    def to_json(self) -> dict[str, Any]:
        return {
            "results": [item.to_json() for item in (*self.cells, *self.passages)],
            "trimmed": self.trimmed,
            "notes": [
                *({"path": path, "lines": list(lines)} for path, lines in self.note_lines.items()),
                *({"path": str(path), "lines": None} for path in self.files),
            ],
        }

    def rest_of(self, passage: Passage, words: set[str]) -> tuple[Step, ...]:
        def goes(sentence: str) -> bool:
            return not words.isdisjoint(gist_of(sentence).words) or self.wording.is_in_sentence(
                sentence
            )

        return tuple(replace(step, text=without(step.text, goes)) for step in passage.steps)

    def add_cell(self, store: Store, cell_id: str, homes: Iterable[Store]) -> None:
        """`homes` are the stores that may hold its passages.

        Where it was said, each sentence that shares a word with it goes: a reply rewords it.
        """
        part = self.part(store)
        evidence = store.evidence.behind(cell_id)
        words = {word for said in evidence for word in gist_of(said.statement.text).words}
        for said in evidence:
            part.evidence[said.id] = said
            if said.source.path and said.source.lines:
                part.cut(said.source.path, range(said.source.lines[0], said.source.lines[1] + 1))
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

    def add_passage(self, store: Store, passage: Passage, shared: Store | None) -> None:
        """With all that was learned from it alone."""
        if passage.source.path and passage.source.lines:
            first, last = passage.source.lines
            self.part(store).cut(passage.source.path, range(first, last + 1))
        else:
            self.part(store).erased[passage.id] = passage
        for holder in filter(None, (store, shared)):
            for said in holder.evidence.in_passage(passage.id):
                self.part(holder).evidence[said.id] = said

    def add_echoes(self) -> None:
        """Call last: the other passages that quote or restate a cell that goes."""
        for part in self.parts.values():
            for cell in part.cells:
                for said in part.store.evidence.behind(cell.id):
                    part.phrases += self.wording.add_statement(said.statement.text)
        for part in self.parts.values() if self.wording.phrases else ():
            erasure = Erasure(part.store)
            for passage in erasure.passages():
                text = f"{passage.text}\n{erasure.what_was_made_of(passage.id)}"
                if passage.source.kind in (
                    Origin.CONVERSATION,
                    Origin.COMMIT,
                ) and self.wording.is_in(text):
                    part.trimmed.setdefault(passage.id, set())
