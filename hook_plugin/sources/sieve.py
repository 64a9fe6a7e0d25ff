"""Tell in one pass over a text which of many patterns can match it."""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass

# All that a pattern which ignores case takes for an ASCII letter, and that is not one.
_LOOK_ALIKES = {"\u0130": "i", "\u0131": "i", "\u017f": "s", "\u212a": "k"}
# A search halts at each character that can begin a match, so it looks for words by their rarest.
_RAREST_FIRST = b"=zqjxk_:-.ywbgpcvfumhdlsrnioate"

_Words = dict[bytes, list[tuple[bytes, set[int]]]]


@dataclass(frozen=True, slots=True)
class Clue:
    """Every match holds one of these ASCII `words`, in any case, at most `lead` characters in."""

    words: tuple[str, ...]
    lead: int = 0


class Sieve:
    def __init__(self, clues: Mapping[re.Pattern[str], Clue]) -> None:
        users: dict[bytes, set[int]] = {}
        for number, clue in enumerate(clues.values()):
            for word in map(str.encode, clue.words):
                users.setdefault(word.lower(), set()).add(number)
        self._rules = [(pattern, clue.lead) for pattern, clue in clues.items()]
        # By its rarest character, then by the rest from there on: each word and its rules.
        self._words: dict[int, _Words] = {}
        for word, numbers in users.items():
            rest = word[next((word.index(each) for each in _RAREST_FIRST if each in word), 0) :]
            rests = self._words.setdefault(rest[0], {})
            rests.setdefault(rest, []).append((word, numbers))
        self._any_word = re.compile(b"|".join(map(_pattern_of, self._words.values())))

    def matching(self, text: str) -> set[re.Pattern[str]]:
        folded = _folded(text)
        matching: set[int] = set()
        rare = -1
        while found := self._any_word.search(folded, rare + 1):
            rare = found.start()
            for rest, words in self._words[folded[rare]].items():
                if folded.startswith(rest, rare):
                    for word, numbers in words:
                        if folded.startswith(word, at := rare + len(rest) - len(word)):
                            matching.update(self._near(text, at, numbers - matching))
        return {self._rules[number][0] for number in matching}

    def _near(self, text: str, at: int, numbers: Iterable[int]) -> Iterator[int]:
        for number in numbers:
            pattern, lead = self._rules[number]
            for start in range(max(0, at - lead), at + 1):
                if pattern.match(text, start):
                    yield number
                    break


def _pattern_of(words: _Words) -> bytes:
    """It matches from their rare character on, and then looks back for the whole word."""
    branches = (
        b"%b(?:%b)"
        % (re.escape(rest[1:]), b"|".join(b"(?<=%b)" % re.escape(word) for word, _ in own))
        for rest, own in words.items()
    )
    return b"%b(?:%b)" % (re.escape(next(iter(words))[:1]), b"|".join(branches))


def _folded(text: str) -> bytes:
    """In lower case, with one byte for each character."""
    if not text.isascii():
        for other, letter in _LOOK_ALIKES.items():
            text = text.replace(other, letter)
    return text.encode("ascii", errors="replace").lower()
