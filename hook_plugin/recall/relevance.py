"""Which items of a store bear on a query, and how much: by words, meaning, context and time.

The score is a weighted mean of an item's own match, its better neighbour's, and the best cosine in
its conversation. A cell or summary has no such context, and counts its own match instead. Context
can raise a score, but never lets an item in. Keywords weigh more than the cosine, since keywords
alone beat the small default model alone.
"""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from hook_plugin.recall.periods import Period
from hook_plugin.recall.query import phrases_of
from hook_plugin.records import Item, Meaning
from hook_plugin.store.searching import Position
from hook_plugin.store.store import Store
from hook_plugin.words import STOP_WORDS, stem, wordset

_KEYWORD_SHARE = 0.55
# Of the keywords' share. The rest is BM25, which favours short texts and repeated words.
_COVERAGE_SHARE = 0.9
# An item must hold this much of the query's words, or be this close to it in meaning.
_MIN_COVERAGE = 0.18
_MIN_COSINE = 0.28
# In a long query, this many of its rarest words count as all of it.
_FULL_MATCH_WORDS = 5
# Word counts in a store of a few items say little, so every store counts as this much larger.
_PRIOR_ITEMS = 20
# Beside an item's own match: that of its better neighbour, and its conversation's best cosine.
_NEIGHBOUR_WEIGHT = 0.3
_CONVERSATION_WEIGHT = 0.4
# A passage with a poorer neighbour, or with none, counts as having one this good beside itself.
_LEAST_NEIGHBOUR = 0.5
# What is left of the match of something said far from the time that the query names.
_WEIGHT_AT_ANOTHER_TIME = 0.4
# A time that holds more items than this is well represented among the best matches anyway.
_MAX_FAVOURED = 5000
# "What did we work on yesterday" names no subject.
_VAGUE = STOP_WORDS | set(
    map(stem, wordset("work happen discuss talk say said done decide change anything everything"))
)


class Match(NamedTuple):
    item: Item
    relevance: float
    closest_at: int | None  # where the chunk nearest in meaning starts


@dataclass(frozen=True, slots=True)
class _Word:
    rarity: float
    holders: set[int]


def matches(
    store: Store,
    phrases: Sequence[str],
    meaning: Meaning | None,
    period: Period | None,
    reach: int,
) -> Iterator[Match]:
    """`reach` is how many candidates each way of searching may give."""
    subject = _subject(period, phrases)
    relevant: set[int] = set()
    favoured: list[int] = []
    if period and subject:
        favoured = store.searching.said_within(period.moments(told_later=True), _MAX_FAVOURED)
    elif period:
        relevant.update(store.searching.said_within(period.moments(told_later=False), reach))
    bm25 = store.keywords.best(phrases, reach, favoured, _WEIGHT_AT_ANOTHER_TIME)
    candidates = relevant.union(bm25)
    closeness: dict[int, tuple[float, int]] = {}
    if meaning:
        candidates.update(store.vectors.nearest(*meaning, reach))
        closeness = store.vectors.closeness(*meaning, candidates)

    words = _words(store, phrases, candidates)
    coverage = _coverage(list(words.values()), candidates)
    # What was said on a day seldom spells that day out.
    enough = _coverage([words[each] for each in subject], candidates) if period else coverage
    best = max(bm25.values(), default=1.0)
    own, cosines = {}, {}
    for number in candidates:
        keywords = _mixed(coverage[number], bm25.get(number, 0.0) / best, _COVERAGE_SHARE)
        # An item whose vectors are still to come is judged on its words.
        cosines[number] = max(closeness[number][0], 0.0) if number in closeness else keywords / 2
        own[number] = _mixed(keywords, cosines[number], _KEYWORD_SHARE)
        if not subject and number in relevant:
            own[number] = _mixed(1, cosines[number], _KEYWORD_SHARE)
        is_close = number in closeness and cosines[number] >= _MIN_COSINE
        if is_close or max(coverage[number], enough[number]) >= _MIN_COVERAGE:
            relevant.add(number)

    neighbours, conversations = _context(store.searching.positions(candidates), own, cosines)
    for number, item in store.items(relevant).items():
        # A cell or a summary is written to be understood alone.
        least = own[number] * (_LEAST_NEIGHBOUR if item.kind == "passage" else 1)
        relevance = (
            own[number]
            + _NEIGHBOUR_WEIGHT * max(neighbours.get(number, 0.0), least)
            + _CONVERSATION_WEIGHT * conversations.get(number, cosines[number])
        ) / (1 + _NEIGHBOUR_WEIGHT + _CONVERSATION_WEIGHT)
        if period:
            relevance *= _mixed(1, _WEIGHT_AT_ANOTHER_TIME, period.nearness(item.said_at))
        yield Match(item, relevance, closeness[number][1] if number in closeness else None)


def _subject(period: Period | None, phrases: Sequence[str]) -> Sequence[str]:
    """The phrases that say what is sought, rather than when."""
    if period is None:
        return phrases
    rest = phrases_of(period.rest)
    return [each for each in phrases if each in rest and _VAGUE.isdisjoint({each, stem(each)})]


def _words(store: Store, phrases: Sequence[str], candidates: set[int]) -> dict[str, _Word]:
    size = store.keywords.size() + _PRIOR_ITEMS
    words = {}
    for phrase in phrases:
        count, holders = store.searching.holders(phrase, candidates)
        words[phrase] = _Word(math.log(1 + size / (count + 1)), holders)
    return words


def _coverage(words: Sequence[_Word], candidates: set[int]) -> dict[int, float]:
    """The share of the query that each item holds, with rare words counting for more."""
    whole = sum(sorted(word.rarity for word in words)[-_FULL_MATCH_WORDS:])
    held = dict.fromkeys(candidates, 0.0)
    for word in words:
        for number in word.holders:
            held[number] = min(1.0, held[number] + word.rarity / whole)
    return held


def _context(
    positions: Mapping[int, Position], own: Mapping[int, float], cosines: Mapping[int, float]
) -> tuple[dict[int, float], dict[int, float]]:
    """For each passage: the match of its better neighbour, and its conversation's best cosine.

    A subject is often named in one exchange and settled in the next.
    """
    neighbours = dict.fromkeys(positions, 0.0)
    closest: dict[str, float] = {}
    for number, at in positions.items():
        closest[at.session] = max(closest.get(at.session, 0.0), cosines[number])
        if at.previous is not None and at.previous in positions:
            neighbours[number] = max(neighbours[number], own[at.previous])
            neighbours[at.previous] = max(neighbours[at.previous], own[number])
    return neighbours, {number: closest[at.session] for number, at in positions.items()}


def _mixed(one: float, other: float, share_of_one: float) -> float:
    return share_of_one * one + (1 - share_of_one) * other
