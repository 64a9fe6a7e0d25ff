"""Tell in one pass over a text which of many patterns can match it."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from itertools import groupby

# All that a pattern which ignores case takes for an ASCII letter, and that is not one.
_LOOK_ALIKES = {"\u0130": "i", "\u0131": "i", "\u017f": "s", "\u212a": "k"}


@dataclass(frozen=True, slots=True)
class Clue:
    """Every match holds one of these ASCII `words`, in any case, at most `lead` characters in."""

    words: tuple[str, ...]
    lead: int = 0


class Sieve:
    def __init__(self, clues: Mapping[re.Pattern[str], Clue]) -> None:
        words = {word.lower() for clue in clues.values() for word in clue.words}
        self._any_word = re.compile(_tree(words).encode())
        # Of the words that start at one place, only the longest is found.
        self._suspects = {
            word.encode(): [
                (pattern, clue.lead)
                for pattern, clue in clues.items()
                if word.startswith(tuple(map(str.lower, clue.words)))
            ]
            for word in words
        }

    def matching(self, text: str) -> set[re.Pattern[str]]:
        folded = _folded(text)
        matching: set[re.Pattern[str]] = set()
        at = -1
        while found := self._any_word.search(folded, at + 1):
            at = found.start()
            for pattern, lead in self._suspects[found[0]]:
                if pattern not in matching:
                    for start in range(max(0, at - lead), at + 1):
                        if pattern.match(text, start):
                            matching.add(pattern)
                            break
        return matching


def _folded(text: str) -> bytes:
    """In lower case, with one byte for each character."""
    if not text.isascii():
        for other, letter in _LOOK_ALIKES.items():
            text = text.replace(other, letter)
    return text.encode("ascii", errors="replace").lower()


def _tree(words: Iterable[str]) -> str:
    """A pattern for the longest of these words, which tries each of their letters once."""
    branches = [
        re.escape(first) + _tree(word[1:] for word in group) if first else ""
        for first, group in groupby(sorted(words, reverse=True), key=lambda word: word[:1])
    ]
    return branches[0] if len(branches) == 1 else f"(?:{'|'.join(branches)})"
