"""Find what lies near a prompt, by its rare words and by its meaning."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate

from hook_plugin.recall.known import Known
from hook_plugin.recall.prompts.terms import Term, held_by, weight_of
from hook_plugin.records import Cell, Item, Meaning, Origin
from hook_plugin.store.store import Store

_BY_WORDS = 20
_BY_MEANING = 32
_READ = 12
_LENT_BY_A_CELL = 0.06
_ABOUT_AS_NEAR = 0.1
# The keyword index is asked only for as many of the rarest words as this many entries hold.
_MOST_ENTRIES = 1200


@dataclass(frozen=True, slots=True)
class Match:
    """The nearest part of one conversation, commit or chunk of a note. Or one cell."""

    store: Store
    item: Item
    # None while it has no vector, or the prompt has none.
    cosine: float | None
    words: Sequence[Term]
    # Whether one of the conversation's own exchanges is about as near in meaning.
    is_outdone: bool = False

    @property
    def matter(self) -> str:
        """The same for a conversation, a commit or a note, and for its cells."""
        source = self.item.source
        named = source.commit if source.kind == Origin.COMMIT else source.session or source.path
        return named or self.item.id


def matches(
    by_words: Mapping[Store, Mapping[int, float]],
    terms: Sequence[Term],
    meaning: Meaning | None,
    known: Known,
) -> list[Match]:
    found: list[Match] = []
    for store, ranked in by_words.items():
        cosines, own = _near(store, ranked, meaning, known)
        found += (
            replace(match, is_outdone=own > max((match.cosine or 0) - _ABOUT_AS_NEAR, 0))
            for match in grouped(store, cosines, terms)
        )
    return [_with_its_cells(match, found) for match in found]


def grouped(
    store: Store, cosines: Mapping[int, float | None], terms: Sequence[Term]
) -> list[Match]:
    """From the numbers of items."""
    groups: dict[object, list[Match]] = {}
    for number, item in store.items(cosines).items():
        match = Match(store, item, cosines[number], held_by(item.text, terms))
        groups.setdefault(_group_of(item), []).append(match)
    return list(map(_merged, groups.values()))


def best_by_words(store: Store, terms: Sequence[Term]) -> dict[int, float]:
    held = sorted((term for term in terms if term.holders), key=lambda term: term.holders)
    totals = accumulate(term.holders for term in held)
    rare = (term.phrase for term, total in zip(held, totals, strict=True) if total <= _MOST_ENTRIES)
    return store.keywords.best(rare, _BY_WORDS)


def _near(
    store: Store, by_words: Mapping[int, float], meaning: Meaning | None, known: Known
) -> tuple[dict[int, float | None], float]:
    """The items that are worth reading with their cosines, and the conversation's own best."""
    by_meaning = store.vectors.roughly_nearest(*meaning, _BY_MEANING) if meaning else []
    origins = store.lookups.origins({*by_words, *by_meaning})
    numbers = [number for number, origin in origins.items() if not known.said_itself(*origin)]
    closeness = store.vectors.closeness(*meaning, origins) if meaning else {}
    own = max((closeness[each][0] for each in closeness.keys() - set(numbers)), default=0)
    best = max(by_words.values(), default=1.0)

    def promise(number: int) -> float:
        words = by_words.get(number, 0) / best
        # A cell, a commit or a note is likelier to settle something than an exchange is.
        is_written = origins[number][0] is None
        return 0.4 * words + closeness.get(number, (0.5 * words,))[0] + 0.2 * is_written

    kept = sorted(numbers, key=promise, reverse=True)[:_READ]
    return {number: closeness[number][0] if number in closeness else None for number in kept}, own


def _group_of(item: Item) -> object:
    source = item.source
    if source.kind == Origin.COMMIT:
        return source.commit
    return item.id if isinstance(item, Cell) else source.session or item.id


def _with_its_cells(match: Match, found: Sequence[Match]) -> Match:
    """A cell is short, and so nearer to a prompt than the exchange that has the rest."""
    if isinstance(match.item, Cell) or match.cosine is None:
        return match
    cells = (each.cosine or 0 for each in found if each.matter == match.matter)
    return replace(match, cosine=min(max(cells), match.cosine + _LENT_BY_A_CELL))


def _merged(group: Sequence[Match]) -> Match:
    """A subject is spread over its exchanges, so their evidence adds up."""
    best = max(group, key=lambda match: (match.cosine or 0) + weight_of(match.words) / 60)
    cosines = [match.cosine for match in group if match.cosine is not None]
    words = {term: None for match in (best, *group) for term in match.words}
    return Match(best.store, best.item, max(cosines, default=None), list(words))
