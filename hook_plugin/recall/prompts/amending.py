"""Find what may have changed a memory since, though it retired no cell.

An amendment seldom restates the symptom, so it lies nearer to the memory than to the prompt.
"""

from collections.abc import Sequence

from hook_plugin.recall.known import Known
from hook_plugin.recall.prompts.lexicon import announces_a_change, telling_roots
from hook_plugin.recall.prompts.matching import Match, grouped
from hook_plugin.recall.prompts.terms import Term
from hook_plugin.records import Item, Meaning

_NEIGHBOURS = 16
_MOST = 3
_OPENING_CHARS = 600
_TEXT_CHARS = 2000
# On the scale of a cosine. A change that is announced as one needs less.
_ALIKE = 0.62
_FOR_A_CHANGE = 0.17
_PER_SHARE_OF_WORDS = 0.3
# With no vectors, words must tell it all.
_PER_SHARE_ALONE = 2.5


def amendments_to(
    memory: Item,
    match: Match,
    found: Sequence[Match],
    terms: Sequence[Term],
    meaning: Meaning | None,
    known: Known,
) -> list[Match]:
    """The likeliest first. `memory` is what is told of `match`."""
    store = match.store
    own = store.vectors.of(meaning[0], {memory.id, match.item.id}) if meaning else {}
    numbers = set(store.lookups.numbers(each.item.id for each in found))
    if meaning and memory.id in own:
        numbers.update(store.vectors.roughly_nearest(meaning[0], own[memory.id], _NEIGHBOURS))
    later = [
        number
        for number, (session, said_at) in store.lookups.origins(numbers).items()
        if said_at > memory.said_at
        and not (session and session == memory.source.session)
        and not known.said_itself(session, said_at)
    ]
    cosines = [store.vectors.closeness(meaning[0], each, later) for each in own.values() if meaning]
    roots = telling_roots(f"{memory.text} {match.item.text[:_TEXT_CHARS]}")
    likeness = {}
    for number, _, _, text in store.keywords.rows(later):
        cosine = max((each[number][0] for each in cosines if number in each), default=None)
        if cosine is None or cosine >= _ALIKE - _FOR_A_CHANGE - _PER_SHARE_OF_WORDS / 3:
            likeness[number] = _likeness(text, roots, cosine)
    alike = sorted(
        (each for each in likeness if likeness[each] >= _ALIKE), key=likeness.__getitem__
    )
    closeness = store.vectors.closeness(*meaning, alike) if meaning and alike else {}
    return [
        next(
            (each for each in found if each.matter == new.matter and each.item.kind == "passage"),
            new,
        )
        for number in alike[::-1][:_MOST]
        for new in grouped(store, {number: closeness.get(number, (None,))[0]}, terms)
    ]


def _likeness(text: str, roots: set[str], cosine: float | None) -> float:
    theirs = telling_roots(text[:_TEXT_CHARS])
    share = len(theirs & roots) / (min(len(theirs), len(roots)) + 5)
    nearness = _PER_SHARE_ALONE * share if cosine is None else cosine + _PER_SHARE_OF_WORDS * share
    return nearness + _FOR_A_CHANGE * announces_a_change(text[:_OPENING_CHARS])
