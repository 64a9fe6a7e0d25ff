"""Store notes that changed. Only the chunks and cells that differ are touched.

A chunk's id covers its text but not its place, and a statement's id its note and words but not its
chunk. So a statement keeps its date, pin and status through other edits and through a rename, and
goes when its sentence does.
"""

import time
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path

from hook_plugin.errors import NoteError
from hook_plugin.home import Home
from hook_plugin.learn.notes import dating
from hook_plugin.learn.notes.candidates import candidates_in, evidence_for, statement_of
from hook_plugin.learn.notes.reading import servable_text
from hook_plugin.learn.notes.shelf import NoteFile, Shelf, stamp_of
from hook_plugin.records import Origin, Passage, Source, Step, TurnKind, content_id
from hook_plugin.sources.notes.parsing import Parsed, parse
from hook_plugin.store.notes import Candidate, Entry
from hook_plugin.store.registry import Registry
from hook_plugin.store.store import Store
from hook_plugin.store.tombstones import Tombstones

# A second write within the file system's clock tick would leave the same stamp.
_SETTLED_SECONDS = 2


@dataclass(frozen=True, slots=True)
class Reading:
    note: NoteFile
    entry: Entry
    is_changed: bool
    parsed: Parsed | None = None


class Past:
    """What notes said before, by text: a sentence keeps its date and cell through edits."""

    def __init__(self, store: Store, paths: Sequence[str]) -> None:
        self.chunks = [chunk for path in paths for chunk in store.notes.chunks(path)]
        candidates = (each for chunk in self.chunks for each in store.notes.candidates(chunk))
        self.dates = {each.text: each.said_at for each in candidates}
        evidence = (said for chunk in self.chunks for said in store.evidence.in_passage(chunk))
        self.evidence = {said.statement.text: said for said in evidence}


class Indexer:
    def __init__(
        self, home: Home, registry: Registry, store: Store, renamed_from: Sequence[str]
    ) -> None:
        self._forgotten = Tombstones.load(home).of(store.project)
        self._registry = registry
        self._store = store
        self._elsewhere = Past(store, renamed_from)

    def read(self, notes: Sequence[NoteFile]) -> list[str]:
        """Gives those whose content changed."""
        readings = []
        for note in notes:
            with suppress(FileNotFoundError):
                readings.append(self._reading(note))
        changed = [each for each in readings if each.is_changed]
        times = dating.changed_at([each.note for each in changed])
        with self._transaction(bool(changed)):
            # Another process may have stored a later version while this one parsed.
            for reading in (each for each in readings if _is_as_it_was(each.note)):
                if reading.is_changed:
                    self._replace(reading, times[reading.note.path])
                self._store.notes.record(reading.entry)
        return [each.entry.path for each in changed]

    def drop(self, paths: Sequence[str], shelf: Shelf) -> list[str]:
        with self._transaction(True):
            for path in paths:
                if path not in shelf.walk(Path(path)):
                    self._drop_chunks(self._store.notes.chunks(path))
                    self._store.notes.drop(path)
        return list(paths)

    @contextmanager
    def _transaction(self, leaves_work: bool) -> Iterator[None]:
        if leaves_work:
            self._registry.mark_unsettled(self._store.project)
        with self._store.transaction():
            yield
        if leaves_work:
            self._registry.mark_unsettled(self._store.project)

    def _reading(self, note: NoteFile) -> Reading:
        is_settled = abs(time.time() - note.modified) > _SETTLED_SECONDS
        entry = Entry(str(note.path), note.name, note.stamp if is_settled else "")
        known = self._store.notes.under(note.path).get(entry.path)
        try:
            text = servable_text(note, self._forgotten)
        except NoteError as error:
            entry = replace(entry, problem=f"skipped: {error}")
            return Reading(note, entry, is_changed=not known or bool(known.digest))
        entry = replace(entry, digest=content_id(note.name, text))
        if known and known.digest == entry.digest:
            return Reading(note, replace(entry, problem=known.problem), is_changed=False)
        parsed = parse(text)
        return Reading(note, replace(entry, problem=parsed.warning), True, parsed)

    def _replace(self, reading: Reading, changed_at: float) -> None:
        past = Past(self._store, [reading.entry.path])
        kept = set()
        if parsed := reading.parsed:
            note = reading.note
            said_at = dating.said_at(changed_at, note.name, parsed.front.date, not past.chunks)
            also = " ".join([note.path.stem, parsed.front.topic, *parsed.front.tags])
            statements: list[Candidate] = []
            for chunk, candidates in _chunks_of(note, parsed, said_at, also):
                kept.add(chunk.id)
                dates = self._elsewhere.dates
                candidates = [
                    replace(each, said_at=past.dates.get(each.text, dates.get(each.text, said_at)))
                    for each in candidates
                ]
                if self._store.notes.put_chunk(chunk, candidates, also):
                    for candidate in candidates:
                        self._carry_over(chunk, candidate, past)
                statements += candidates
            if parsed.front.shared:
                self._replace_the_original(past, statements)
        self._drop_chunks([chunk for chunk in past.chunks if chunk not in kept])

    def _carry_over(self, chunk: Passage, candidate: Candidate, past: Past) -> None:
        """Cells that need no judge, so that none is missing until the chunk has been judged."""
        before = past.evidence.get(candidate.text) or self._elsewhere.evidence.get(candidate.text)
        if before or candidate.is_certain:
            judged = before.statement if before else statement_of(candidate)
            said = evidence_for(chunk, candidate, judged)
            if before and before.id != said.id:
                self._store.evidence.hand_over(before.id, said.id)
            self._store.evidence.put(said, beside=before.id if before else "")

    def _replace_the_original(self, past: Past, statements: Sequence[Candidate]) -> None:
        """Whoever shared a statement still has it as they said it, when a teammate rewrites it."""
        new = [each for each in statements if each.text not in past.dates]
        gone = past.evidence.keys() - {each.text for each in statements}
        if len(new) == len(gone) == 1:
            old = past.evidence[gone.pop()]
            for said in self._store.evidence.behind(old.id):
                if said.source.kind != Origin.FILE:
                    self._store.supersession.add_conflict(new[0].id, said.id, sure=True)

    def _drop_chunks(self, chunks: Sequence[str]) -> None:
        for chunk in chunks:
            for said in self._store.evidence.in_passage(chunk):
                # A correction of a sentence goes when the sentence does.
                others = [each for each in self._store.evidence.behind(said.id) if each != said]
                orphans = others if all(each.corrects for each in others) else []
                self._store.evidence.withdraw(each.id for each in (*orphans, said))
            self._store.notes.drop_chunk(chunk)
            self._store.supersession.reconsider_completions(chunk)


def _chunks_of(
    note: NoteFile, parsed: Parsed, said_at: str, also: str
) -> Iterator[tuple[Passage, list[Candidate]]]:
    """A chunk's id covers all that is stored of it but its place, so moving it costs nothing."""
    seen: Counter[str] = Counter()
    for chunk, candidates in zip(parsed.chunks, candidates_in(note, parsed, said_at), strict=True):
        text = f"{' > '.join(chunk.trail)}\n\n{chunk.body}".strip("\n")
        made_of = [repr(replace(each, lines=(0, 0), said_at="")) for each in candidates]
        digest = content_id("note", str(note.is_ours), note.name, also, text, *made_of)
        seen[digest] += 1
        source = Source(Origin.FILE, str(note.path), lines=chunk.lines)
        steps = (Step(TurnKind.PROMPT, text),)
        yield Passage(content_id(digest, str(seen[digest])), said_at, source, steps), candidates


def _is_as_it_was(note: NoteFile) -> bool:
    try:
        return stamp_of(note.path.stat()) == note.stamp
    except OSError:
        return False
