"""What was forgotten, as ids and checksums in a file of its own.

It lies outside the databases, so that neither reading a transcript again, nor an import, nor a
database put back from elsewhere brings the text back.
"""

import json
import os
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import asdict, dataclass, replace
from datetime import datetime, timedelta
from functools import lru_cache
from typing import Any

from hook_plugin.home import Home, make_private_folder
from hook_plugin.records import EVERYWHERE, Passage, Project, Step, TurnKind, content_id
from hook_plugin.words import sentence_pieces, split_words

GAP = "[…]."
_PHRASE = re.compile(r"[0-9]{1,5}:[0-9a-f]+")
_TELLING_WORDS = 5
# The assistant shows the text while it asks whether to forget it, and that is captured later.
_ECHO = timedelta(hours=1)


@dataclass(frozen=True, slots=True)
class Tombstone:
    at: str
    project: str
    # Of passages, their fingerprints, evidence, sessions and pieces of notes.
    ids: tuple[str, ...] = ()
    # Each as its number of words, a colon, and their checksum.
    phrases: tuple[str, ...] = ()
    # Whether all that was said in the project until then is meant.
    everything: bool = False

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> "Tombstone":
        ids, phrases = (tuple(map(str, stored[key])) for key in ("ids", "phrases"))
        if not datetime.fromisoformat(stored["at"]).tzinfo or not all(
            map(_PHRASE.fullmatch, phrases)
        ):
            raise ValueError("not a tombstone")
        return cls(stored["at"], stored["project"], ids, phrases, bool(stored["everything"]))

    @property
    def is_a_search(self) -> bool:
        """Its phrase is what was typed to find memories, and no statement of its own."""
        return not (self.ids or self.everything)

    def to_json(self) -> dict[str, Any]:
        return asdict(self)


def session_key(session: str) -> str:
    return content_id("session", session)


def piece_key(note_name: str, piece: str) -> str:
    """A short one may mean something else in another note. A long one is known in any."""
    words = words_of(piece)
    return content_id("piece", note_name if len(words) < _TELLING_WORDS else "", *words)


def phrase_key(words: Sequence[str]) -> str:
    return f"{len(words)}:{content_id(*words)}"


def words_of(text: str) -> list[str]:
    return split_words(text.casefold())


def without(text: str, is_unwanted: Callable[[str], bool]) -> str:
    """A gap stands for each run of sentences that are taken out."""
    kept: list[str] = []
    for piece in sentence_pieces(text):
        if is_unwanted(piece):
            if kept and kept[-1].rstrip() == GAP:
                kept.pop()
            piece = GAP + piece[len(piece.rstrip()) :]
        kept.append(piece)
    return "".join(kept)


class Tombstones:
    def __init__(self, entries: Iterable[Tombstone]) -> None:
        self.entries = list(entries)
        self.ids = {each for entry in self.entries for each in entry.ids}

    @classmethod
    def load(cls, home: Home) -> "Tombstones":
        try:
            status = home.forgotten.stat()
        except FileNotFoundError:
            return cls([])
        return _read(home, status.st_size, status.st_mtime_ns)

    def of(self, project: Project) -> "Tombstones":
        return Tombstones(entry for entry in self.entries if entry.project == project.id)

    def cover(self, project: Project, passage: Passage, fingerprint: str | None = None) -> bool:
        keys = (passage.id, fingerprint, session_key(passage.source.session or ""))
        return not self.ids.isdisjoint(keys) or any(
            entry.everything and entry.project == project.id and _by_then(passage.said_at, entry.at)
            for entry in self.entries
        )

    def cleansed(self, project: Project, said_at: str, steps: Iterable[Step]) -> tuple[Step, ...]:
        """Without the sentences that hold a forgotten phrase. A person may say one again later."""
        entries = [each for each in self.entries if each.project in (project.id, EVERYWHERE.id)]
        if not entries:
            return tuple(steps)
        cleansed = []
        for step in steps:
            grace = _ECHO if step.kind is TurnKind.REPLY else timedelta()
            phrases = Phrases(each for each in entries if _by_then(said_at, each.at, grace))
            cleansed.append(
                replace(step, text=without(step.text, phrases.occur_in)) if phrases else step
            )
        return tuple(cleansed)


def bury(home: Home, entries: Iterable[Tombstone]) -> None:
    """Each line starts with a line break too, in case the last write was cut short."""
    lines = "".join(f"\n{json.dumps(entry.to_json())}\n" for entry in entries)
    if lines:
        make_private_folder(home.path)
        flags = os.O_WRONLY | os.O_CREAT | os.O_APPEND
        with open(os.open(home.forgotten, flags, 0o600), "w", encoding="ascii") as stream:
            stream.write(lines)
            stream.flush()
            os.fsync(stream.fileno())


class Phrases:
    def __init__(self, entries: Iterable[Tombstone]) -> None:
        self._by_length: dict[int, set[str]] = defaultdict(set)
        for key in (key for entry in entries for key in entry.phrases):
            self._by_length[int(key.partition(":")[0])].add(key)

    def __bool__(self) -> bool:
        return bool(self._by_length)

    def occur_in(self, sentence: str) -> bool:
        words = words_of(sentence)
        return any(
            phrase_key(words[at : at + length]) in keys
            for length, keys in self._by_length.items()
            for at in range(len(words) - length + 1)
        )


def _by_then(said_at: str, at: str, grace: timedelta = timedelta()) -> bool:
    return datetime.fromisoformat(said_at) <= datetime.fromisoformat(at) + grace


@lru_cache(maxsize=1)
def _read(home: Home, *_version: int) -> Tombstones:
    entries = []
    for line in home.forgotten.read_bytes().splitlines():
        try:
            entries.append(Tombstone.from_json(json.loads(line)))
        except (ValueError, KeyError, TypeError):
            continue  # blank, or cut short by a crash before anything was erased
    return Tombstones(entries)
