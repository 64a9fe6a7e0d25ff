"""From a prompt to the lines that it is given."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace

from hook_plugin.recall.known import Known
from hook_plugin.recall.prompts import gate
from hook_plugin.recall.prompts.amending import amendments_to
from hook_plugin.recall.prompts.asking import is_a_command, persons_part
from hook_plugin.recall.prompts.lexicon import telling_roots
from hook_plugin.recall.prompts.matching import Match, Meaning, best_by_words, matches
from hook_plugin.recall.prompts.telling import Teller, Telling
from hook_plugin.recall.prompts.terms import terms_of, weight_of
from hook_plugin.recall.recalled import Candidate, Line, Recall, size_of
from hook_plugin.store.store import Store

HEADING = "Dated notes from earlier work (hookmem), newest first:"

_MOST_MEMORIES = 3
# Reading a conversation for what it settled is the slow part.
_MOST_TOLD = 5
_FURTHEST_FROM_BEST = 2.5
_AMENDED_CHARS = 450
# What may amend a chosen memory needs less to do with the prompt.
_BAR_FOR_AN_AMENDMENT = -4.5
_BAR_FOR_A_RIVAL = -1


@dataclass(frozen=True, slots=True)
class Choice:
    match: Match
    telling: Telling
    score: float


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
    if not telling_roots(text):
        return Recall(reason="it names no subject")
    with ThreadPoolExecutor(1) as beside:  # the model takes as long as the keyword index
        embedding = beside.submit(meaning_of, text)
        terms = terms_of(text, stores)
        by_words = {store: best_by_words(store, terms) for store in stores}
    meaning = embedding.result()
    found = matches(by_words, terms, meaning, known)
    chooser = _Chooser(Teller(stores, terms, known), found, meaning, room=max_chars - len(HEADING))
    lines = chooser.lines()
    candidates = sorted(chooser.verdicts.values(), key=lambda each: -(each.item.score or 0))
    reason = "the conversation has what bears on it" if chooser.met_known else "nothing bears on it"
    return Recall(HEADING, lines, candidates, "" if lines else reason)


class _Chooser:
    def __init__(
        self, teller: Teller, found: Sequence[Match], meaning: Meaning | None, room: int
    ) -> None:
        self.verdicts: dict[str, Candidate] = {}
        self.met_known = False
        self._teller = teller
        self._found = found
        self._meaning = meaning
        self._room = room
        self._asked = weight_of(teller.terms)
        weights = sorted((weight_of(match.words), match.matter) for match in found)
        by_matter = {matter: weight for weight, matter in weights}
        self._crowd = sorted(by_matter.items(), key=lambda each: each[1], reverse=True)[:4]
        self._hopes = {match.item.id: self._score(match, gate.OF_A_CELL) for match in found}
        near = {item_id for item_id, hope in self._hopes.items() if hope > _BAR_FOR_A_RIVAL}
        self._teller = replace(teller, near=near)

    def lines(self) -> list[Line]:
        """Newest first, so that nothing is read before what may have changed it."""
        passed = self._passing()
        amendment = self._amendment(passed[0]) if passed else None
        teller, room = self._teller, self._room
        # It goes first, but may be a false alarm, and so leaves room for the best.
        kept_free = min(size_of(passed[0].telling.lines), room * 2 // 5) if amendment else 0
        others = (each for each in passed if not amendment or each.match is not amendment.match)
        tellings: list[Telling] = []
        for choice in filter(None, (amendment, *others)):
            telling, own_room = choice.telling, room - kept_free
            if amendment and tellings and amendment.score > passed[0].score - _FURTHEST_FROM_BEST:
                own_room = min(own_room, _AMENDED_CHARS)
            if tellings or size_of(telling.lines) > own_room:
                telling = teller.tell(choice.match.store, choice.match.item, own_room)
            if telling.is_known:
                self._note(choice.match, choice.score, "another line says it")
            elif not 0 < size_of(telling.lines) <= own_room or len(tellings) == _MOST_MEMORIES:
                self._note(choice.match, choice.score, "there is no room for it")
            else:
                tellings.append(telling)
                room -= size_of(telling.lines)
                teller = replace(teller, known=teller.known.with_lines(telling.lines))
            kept_free = 0
        tellings.sort(key=lambda telling: telling.lines[-1].item.said_at, reverse=True)
        return list({line.item.id: line for each in tellings for line in each.lines}.values())

    def _passing(self) -> list[Choice]:
        passed: list[Choice] = []
        best, told = 0.0, 0
        for match in sorted(
            self._found, key=lambda match: self._hopes[match.item.id], reverse=True
        ):
            hope = self._hopes[match.item.id]
            if hope < 0:
                self._note(match, hope, "it is too far from the prompt")
            elif hope < best - _FURTHEST_FROM_BEST or told == _MOST_TOLD:
                self._note(match, hope, "others are much nearer")
            else:
                told += 1
                choice = self._choice(match)
                passed += self._if_it_passes(choice, 0, "it is near, and settles something")
                # What the conversation has is still the best, and sets the bar for the rest.
                best = (
                    max(best, choice.score)
                    if choice.telling.lines or choice.telling.is_known
                    else best
                )
        for choice in [each for each in passed if each.score < best - _FURTHEST_FROM_BEST]:
            self._note(choice.match, choice.score, "others are much nearer")
            passed.remove(choice)
        # An exchange goes before its cells, which it mostly states.
        lead = {
            each.match.matter: each.score for each in sorted(passed, key=lambda each: each.score)
        }
        return sorted(
            passed, key=lambda each: (-lead[each.match.matter], each.match.item.kind == "cell")
        )

    def _amendment(self, best: Choice) -> Choice | None:
        teller, memory = self._teller, best.telling.lines[-1].item
        for match in amendments_to(
            memory, best.match, self._found, teller.terms, self._meaning, teller.known
        ):
            if self._score(match, gate.OF_A_CELL) >= _BAR_FOR_AN_AMENDMENT:
                choice = self._choice(match)
                substance = choice.telling.substance
                why = f"it may have changed {memory.short_id}"
                is_firm = substance.has_cell or substance.laid_down >= 0.35 + substance.asking
                if is_firm and self._if_it_passes(choice, _BAR_FOR_AN_AMENDMENT, why):
                    return choice
        return None

    def _choice(self, match: Match) -> Choice:
        telling = self._teller.tell(match.store, match.item, self._room)
        return Choice(match, telling, self._score(match, telling.substance))

    def _if_it_passes(self, choice: Choice, bar: float, why: str) -> list[Choice]:
        match, telling = choice.match, choice.telling
        if telling.is_known:
            self.met_known = True
            self._note(match, choice.score, "the conversation has it already")
        elif not telling.lines:
            self._note(match, choice.score, "it settles nothing that still holds")
        elif choice.score < bar:
            self._note(match, choice.score, "it settles too little for how near it is")
        else:
            self._note(replace(match, item=telling.lines[-1].item), choice.score, why, True, match)
            return [choice]
        return []

    def _score(self, match: Match, substance: gate.Substance) -> float:
        others = [weight for matter, weight in self._crowd if matter != match.matter]
        crowd, asked = [*others, 0, 0, 0][2], self._asked
        shared = weight_of(match.words)
        return gate.score(
            gate.Evidence(match.cosine, shared, asked, crowd, match.item.elsewhere), substance
        )

    def _note(
        self, match: Match, score: float, why: str, passed: bool = False, key: Match | None = None
    ) -> None:
        words = [term.phrase for term in match.words]
        item = replace(match.item, score=score)
        self.verdicts[(key or match).item.id] = Candidate(item, passed, why, words, match.cosine)
