"""From a prompt to the lines that it is given.

Candidates come from the prompt's rarest words and from the vector of its first 64 tokens. A cell is
given whole, a conversation as the words in which it settled the matter, and a long commit message
or note as the sentences that state something. Questions, pastes, code blocks and rejected attempts
are left out.

A retired statement is taken out, and its successor goes first. So does a later conversation or
commit that is much like the best memory, since an amendment often retires no cell. That guess
misses a change in quite other words, and sometimes brings a mere neighbour.
"""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

from hook_plugin.recall.known import Known
from hook_plugin.recall.prompts.amending import amendments_to
from hook_plugin.recall.prompts.asking import is_a_command, persons_part
from hook_plugin.recall.prompts.matching import Match, best_by_words, matches
from hook_plugin.recall.prompts.telling import Teller, Telling
from hook_plugin.recall.prompts.terms import terms_of
from hook_plugin.recall.prompts.weighing import FURTHEST_FROM_BEST, Choice, Scales
from hook_plugin.recall.recalled import Line, Recall, size_of
from hook_plugin.records import Meaning
from hook_plugin.store.store import Store
from hook_plugin.words import content_words

HEADING = "Dated notes from earlier work (hookmem), newest first:"

_MOST_MEMORIES = 3
# What may amend the best memory needs less to do with the prompt, but must lay something down.
_BAR_FOR_AN_AMENDMENT = -4.5
_FIRM = 0.35
# An amendment may be a false alarm, so it leaves this share of the room to what it amends.
_LEFT_BY_AN_AMENDMENT = 0.4
# If it is about as near to the prompt, what it amends is told in short.
_AMENDED_CHARS = 450


def recall_for(
    prompt: str,
    stores: Sequence[Store],
    meaning_of: Callable[[str], Meaning | None],
    known: Known,
    max_chars: int,
) -> Recall:
    if is_a_command(prompt):
        return Recall(reason="it is a slash command")
    text = persons_part(prompt)
    if not content_words(text):
        return Recall(reason="it names no subject")
    with ThreadPoolExecutor(1) as beside:  # the model takes as long as the keyword index
        embedding = beside.submit(meaning_of, text)
        terms = terms_of(text, stores)
        by_words = {store: best_by_words(store, terms) for store in stores}
    meaning = embedding.result()
    found = matches(by_words, terms, meaning, known)

    room = max_chars - len(HEADING)
    scales = Scales(Teller(stores, terms, known), found, room, is_a_question="?" in text)
    passed = scales.passing()
    amendment = _amendment(scales, passed[0], found, meaning) if passed else None
    if lines := _lines(scales, passed, amendment, room):
        return Recall(HEADING, lines, scales.candidates)
    reason = "the conversation has what bears on it" if scales.met_known else "nothing bears on it"
    return Recall(candidates=scales.candidates, reason="there is no room" if passed else reason)


def _amendment(
    scales: Scales, best: Choice, found: Sequence[Match], meaning: Meaning | None
) -> Choice | None:
    teller, memory = scales.teller, best.telling.lines[-1].item
    for match in amendments_to(memory, best.match, found, teller.terms, meaning, teller.known):
        if scales.hope(match) >= _BAR_FOR_AN_AMENDMENT:
            choice = scales.weigh(match)
            substance, why = choice.telling.substance, f"it may have changed {memory.short_id}"
            is_firm = substance.has_cell or substance.laid_down >= _FIRM + substance.asking
            if is_firm and scales.passes(choice, _BAR_FOR_AN_AMENDMENT, why):
                return choice
    return None


def _lines(
    scales: Scales, passed: Sequence[Choice], amendment: Choice | None, room: int
) -> list[Line]:
    """Newest first, so that nothing is read before what may have changed it."""
    wanted = [(choice, room) for choice in passed]
    if amendment:
        left = min(size_of(passed[0].telling.lines), int(room * _LEFT_BY_AN_AMENDMENT))
        most = _AMENDED_CHARS if amendment.score > passed[0].score - FURTHEST_FROM_BEST else room
        others = ((each, most) for each in passed if each.match is not amendment.match)
        wanted = [(amendment, room - left), *others]

    teller = scales.teller
    tellings: list[Telling] = []
    for choice, most in wanted:
        telling = choice.telling
        if tellings or size_of(telling.lines) > most:
            telling = teller.tell(choice.match.store, choice.match.item, min(most, room))
        if telling.is_known:
            scales.turn_down(choice, "another line stands for it")
        elif not 0 < size_of(telling.lines) <= room or len(tellings) == _MOST_MEMORIES:
            scales.turn_down(choice, "there is no room for it")
            if not tellings:
                return []  # rather than the second best, which this may have replaced
        else:
            tellings.append(telling)
            room -= size_of(telling.lines)
            marks = (mark for line in telling.lines for mark in line.marks)
            teller = replace(teller, known=teller.known.with_marks(marks))
    tellings.sort(key=lambda telling: telling.lines[-1].item.said_at, reverse=True)
    return list({line.item.id: line for each in tellings for line in each.lines}.values())
