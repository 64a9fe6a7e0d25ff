"""Hybrid search: keywords and meaning, weighed by salience and age before anything is cut."""

import math
import re
import sys
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from itertools import islice

from hook_plugin.recall.currency import disowned, labelled, newer_than
from hook_plugin.recall.periods import period_in
from hook_plugin.recall.query import phrases_of
from hook_plugin.recall.relevance import matches
from hook_plugin.recall.weights import freshness
from hook_plugin.records import Cell, Item, Meaning, Topic
from hook_plugin.store.store import Store
from hook_plugin.words import Gist, gist_of, states, stem

EXCERPT_CHARS = 1200
MIN_EXCERPT_CHARS = 100
MAX_SUMMARIES = 3

_WORD_CHARS = 30
_CANDIDATES = 200
_MIN_SHARE_OF_BEST = 0.3
# A summary goes first whatever its score, so it must be nearer to the best.
_MIN_SHARE_FOR_A_SUMMARY = 0.55
_NEAR_DUPLICATE = 0.9
# Of what was learned on an unmerged branch, seen from another.
_WEIGHT_ELSEWHERE = 0.6


@dataclass(frozen=True, slots=True)
class Query:
    text: str
    limit: int
    source: str = "all"
    summary_only: bool = False
    history: bool = False
    meaning: Meaning | None = None
    max_chars: int = EXCERPT_CHARS

    def admits(self, item: Item) -> bool:
        if isinstance(item, Cell):
            return self.history or not item.is_retired
        return bool(item.text) if isinstance(item, Topic) else not self.summary_only


@dataclass(frozen=True, slots=True)
class Hit:
    item: Item
    score: float
    closest_at: int | None  # where the chunk nearest in meaning starts
    newer: Sequence[Item] = ()
    disowned: Sequence[Cell] = ()


def search(
    stores: Iterable[Store], query: Query, now: datetime, everywhere: Store | None = None
) -> list[Item]:
    """Topic summaries, then cells and passages. `everywhere` is the global store."""
    phrases = phrases_of(query.text)
    if not phrases:
        return []
    hits = [hit for store in stores for hit in _hits(store, everywhere, query, phrases, now)]
    hits.sort(key=lambda hit: (hit.score, hit.item.said_at, hit.item.id), reverse=True)
    best = hits[0].score if hits else 0
    limit = query.limit if query.limit > 0 else sys.maxsize
    summaries = [
        replace(hit.item, score=hit.score, text=excerpt(hit.item.text, phrases, 0, query.max_chars))
        for hit in hits
        if isinstance(hit.item, Topic) and hit.score >= best * _MIN_SHARE_FOR_A_SUMMARY
    ][: min(MAX_SUMMARIES, limit if query.summary_only else (limit + 1) // 2)]
    if summaries and query.summary_only:
        return [*summaries]
    details = (
        hit
        for hit in hits
        if not isinstance(hit.item, Topic) and hit.score >= best * _MIN_SHARE_OF_BEST
    )
    return [*summaries, *islice(_served(details, query, phrases), limit - len(summaries))]


def _served(hits: Iterable[Hit], query: Query, phrases: Sequence[str]) -> Iterator[Item]:
    """A hit that is not admitted, such as a retired cell, still brings what replaced it."""
    shown: dict[str, Gist] = {}
    for hit in hits:
        for item in filter(query.admits, (*hit.newer, hit.item)):
            closest_at = hit.closest_at if item is hit.item else None
            text = excerpt(item.text, phrases, closest_at, query.max_chars)
            gist = gist_of(text)
            if (
                item is hit.item
                and not query.history
                and any(states(gist, each.text) for each in hit.disowned)
            ):
                continue
            # The two sides of a change are often alike, and neither stands for the other.
            is_needed = item is not hit.item or (isinstance(item, Cell) and hit.newer)
            if item.id not in shown and (
                is_needed or not any(_is_near_duplicate(gist, each) for each in shown.values())
            ):
                shown[item.id] = gist
                yield replace(item, text=text, score=hit.score)


def excerpt(text: str, phrases: Sequence[str], closest_at: int | None, max_chars: int) -> str:
    """The part of a long passage that holds the most of the query."""
    if len(text) <= max_chars:
        return text
    width = max_chars - _WORD_CHARS - len("……")
    lowered = text.lower()
    wanted = [re.compile(r"[\W_]*".join(map(stem, phrase.split()))) for phrase in phrases]
    rarity = {pattern: 1 / (1 + math.log(1 + len(pattern.findall(lowered)))) for pattern in wanted}
    last = len(text) - width

    def worth(start: int) -> float:
        end = start + width
        held = sum(rarity[pattern] for pattern in wanted if pattern.search(lowered, start, end))
        return held + 0.5 * (start == min(closest_at, last) if closest_at is not None else 0)

    starts = {*range(0, last, width // 3), last, min(closest_at or 0, last)}
    start = max(sorted(starts), key=worth)
    # Begin with a whole word.
    earliest = max(0, start - _WORD_CHARS)
    start = max(text.rfind(" ", earliest, start) + 1, earliest)
    end = len(text) if start + _WORD_CHARS >= last else start + width
    return ("…" if start else "") + text[start:end].strip() + ("…" if end < len(text) else "")


def _hits(
    store: Store, everywhere: Store | None, query: Query, phrases: list[str], now: datetime
) -> Iterator[Hit]:
    reach = max(_CANDIDATES * (5 if query.summary_only else 1), query.limit * 4)
    period = period_in(query.text, now.astimezone().date())
    hits = [
        Hit(item, relevance * _importance(item) * freshness(item, now), closest_at)
        for item, relevance, closest_at in matches(store, phrases, query.meaning, period, reach)
    ]
    own = [store, everywhere] if everywhere and everywhere.project != store.project else [store]
    for hit in _with_what_is_newer(own, hits):
        if query.source in ("all", hit.item.source.kind) and (hit.newer or query.admits(hit.item)):
            yield hit


def _with_what_is_newer(stores: Sequence[Store], hits: Sequence[Hit]) -> Iterator[Hit]:
    ids = {hit.item.id for hit in hits}
    challenged = {item_id for store in stores for item_id in store.supersession.challenged(ids)}
    for hit in hits:
        if hit.item.id in challenged:
            newer = newer_than(stores, hit.item, relevant=ids)
            retired = disowned(stores, hit.item) if hit.item.kind == "passage" else []
            yield replace(hit, item=labelled(stores, hit.item), newer=newer, disowned=retired)
        else:
            yield hit


def _importance(item: Item) -> float:
    weight = 0.85 + 0.15 * item.salience if isinstance(item, Cell) else 0.85
    return weight * (_WEIGHT_ELSEWHERE if item.elsewhere else 1)


def _is_near_duplicate(gist: Gist, shown: Gist) -> bool:
    """Texts that differ in a value are two statements, however alike the rest is."""
    ours, theirs = set(gist.words), set(shown.words)
    ours -= {"user", "assistant"}  # a passage's own labels
    theirs -= {"user", "assistant"}
    if any(character.isdigit() for word in ours ^ theirs for character in word):
        return False
    alike = len(ours & theirs) >= _NEAR_DUPLICATE * max(1, len(ours | theirs))
    same_order = len(ours) > 12 or gist.repeats(shown)
    return alike and same_order and gist.negated & theirs == shown.negated & ours
