"""A prompt's telling words, and how much of them a text holds."""

import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from hook_plugin.recall.prompts.lexicon import commonness, is_foreign, root_of
from hook_plugin.recall.query import phrases_of
from hook_plugin.store.store import Store
from hook_plugin.words import STOP_WORDS, is_cjk

_MAX_TERMS = 32
# A word is weighed by how unlikely an exchange of this many sentences is to hold it by chance.
_SENTENCES = 12
# No word is taken for rarer than this, so that weights mean the same in a store of any size.
_RAREST = 1 / 400
# Word counts in a store of a few items say little, so every store counts as this much larger.
_PRIOR_ITEMS = 30
# What is looked for may itself stand in a passage, a cell and a summary.
_OWN_ITEMS = 3
# Words that lie further apart are not about one thing.
_WINDOW_CHARS = 2000
_MAX_PLACES = 8
_LONG_ROOT = 5
_SHORT_WORD = 3
_CJK_WEIGHT = 3
_HIRAGANA = re.compile("[\u3041-\u309f]")


@dataclass(frozen=True, slots=True, eq=False)
class Term:
    phrase: str  # as the keyword index is asked for it
    roots: tuple[str, ...]
    weight: float
    holders: float  # how many items have it

    def places_in(self, lowered: str) -> Iterator[int]:
        """`str.find` and a look at the neighbours, since compiling a pattern takes longer."""
        first, *rest = self.roots
        at = lowered.find(first)
        while at >= 0:
            end = at + len(first)
            has_the_rest = all(each in lowered[end : end + len(self.phrase)] for each in rest)
            if has_the_rest and _stands_alone(lowered, at, end):
                yield at
            at = lowered.find(first, end)


def terms_of(prompt: str, stores: Sequence[Store]) -> list[Term]:
    """The rarest first."""
    general: dict[tuple[str, ...], tuple[float, str]] = {}
    is_of_unknown_words = is_foreign(prompt)
    for phrase in phrases_of(prompt):
        roots = tuple(map(root_of, phrase.split()))
        if phrase not in STOP_WORDS and (len(phrase) > 2 or not phrase.isascii()):
            chance = min(1.0, _SENTENCES * min(map(commonness, roots)))
            chance = max(chance, _by_its_length(phrase)) if is_of_unknown_words else chance
            general.setdefault(roots, (chance, phrase))
    chosen = sorted(general.items(), key=lambda each: each[1][0])[:_MAX_TERMS]
    # A phrase counts as its rarest word, since the index is slow to find one of common words.
    holders = dict.fromkeys((word for _, (_, phrase) in chosen for word in phrase.split()), 0.0)
    size = _PRIOR_ITEMS
    for store in stores:
        size += (span := store.lookups.span())
        for word, count in zip(list(holders), store.lookups.holders(holders, span), strict=True):
            holders[word] += count
    terms = []
    for roots, (chance, phrase) in chosen:
        count = min(holders[word] for word in phrase.split())
        weight = -math.log(min(1.0, max(chance, (count - _OWN_ITEMS) / size, _RAREST)))
        terms.append(Term(phrase, roots, weight, count))
    return sorted(terms, key=lambda term: term.weight, reverse=True)


def held_by(text: str, terms: Sequence[Term]) -> list[Term]:
    """Those in the stretch of the text that holds the most."""
    lowered = text.lower()
    if len(lowered) <= _WINDOW_CHARS:
        present = (term for term in terms if term.roots[0] in lowered)
        return [term for term in present if next(term.places_in(lowered), None) is not None]
    windows: dict[int, dict[Term, None]] = {}
    step = _WINDOW_CHARS // 2
    for term in terms:
        for _, at in zip(range(_MAX_PLACES), term.places_in(lowered), strict=False):
            for window in (at // step, at // step - 1):
                windows.setdefault(window, {})[term] = None
    return max(map(list, windows.values()), key=weight_of, default=[])


def weight_of(terms: Sequence[Term]) -> float:
    return sum(term.weight for term in terms)


def _by_its_length(phrase: str) -> float:
    """In any language the common words are the short ones. CJK comes in pairs of characters."""
    if _HIRAGANA.search(phrase):  # mostly endings and particles
        return 0.5
    return math.exp(-_CJK_WEIGHT if is_cjk(phrase[0]) else min(_SHORT_WORD - len(phrase), 0))


def _stands_alone(lowered: str, start: int, end: int) -> bool:
    """A long root may be a part of a name. A short one must be a word, but for its ending."""
    if end - start >= _LONG_ROOT or is_cjk(lowered[start]):
        return True
    if start and lowered[start - 1].isalnum():
        return False
    ending = re.match(r"[^\W_]*", lowered[end : end + 8])
    return ending is not None and root_of(lowered[start:end] + ending[0]) == lowered[start:end]
