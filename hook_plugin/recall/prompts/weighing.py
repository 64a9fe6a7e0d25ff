"""Take each match through the gate, and note why it passed or failed."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from hook_plugin.recall.prompts import gate
from hook_plugin.recall.prompts.matching import Match
from hook_plugin.recall.prompts.telling import Teller, Telling
from hook_plugin.recall.prompts.terms import weight_of
from hook_plugin.recall.recalled import Candidate

FURTHEST_FROM_BEST = 2.5

# Reading a conversation for what it settled is the slow part.
_MOST_TOLD = 5
_BAR_FOR_A_RIVAL = -1
_CROWD = 3


@dataclass(frozen=True, slots=True)
class Choice:
    match: Match
    telling: Telling
    score: float


class Scales:
    def __init__(
        self, teller: Teller, found: Sequence[Match], room: int, is_a_question: bool
    ) -> None:
        self.met_known = False
        self._verdicts: dict[str, Candidate] = {}
        self._room = room
        self._is_a_question = is_a_question
        self._asked = weight_of(teller.terms)
        weights = sorted((weight_of(match.words), match.matter) for match in found)
        by_matter = {matter: weight for weight, matter in weights}
        self._crowd = sorted(by_matter.items(), key=lambda each: each[1], reverse=True)
        self._hopes = sorted(((self.hope(each), each) for each in found), key=lambda each: -each[0])
        near = {match.item.id for hope, match in self._hopes if hope > _BAR_FOR_A_RIVAL}
        self.teller = replace(teller, near=near)

    @property
    def candidates(self) -> list[Candidate]:
        return sorted(self._verdicts.values(), key=lambda each: -(each.item.score or 0))

    def passing(self) -> list[Choice]:
        """The best first, and an exchange before its cells, which it mostly states."""
        passed: list[Choice] = []
        best = 0.0
        for place, (hope, match) in enumerate(self._hopes):
            if hope < 0:
                self._note(match, hope, "it is too far from the prompt")
            elif hope < best - FURTHEST_FROM_BEST or place >= _MOST_TOLD:
                self._note(match, hope, "others are much nearer")
            elif self.passes(choice := self.weigh(match), 0, "it is near, and settles something"):
                passed.append(choice)
                best = max(best, choice.score)
            elif choice.telling.is_known:
                # It is still the best answer, and the second best is no substitute.
                best = max(best, choice.score)
        passed.sort(key=lambda choice: choice.score)
        while passed and passed[0].score < best - FURTHEST_FROM_BEST:
            self.turn_down(passed.pop(0), "others are much nearer")
        lead = {choice.match.matter: choice.score for choice in passed}
        passed.reverse()
        return sorted(
            passed, key=lambda each: (-lead[each.match.matter], each.match.item.kind == "cell")
        )

    def hope(self, match: Match) -> float:
        """Its score if it turns out to settle something."""
        return self._score(match, gate.OF_A_CELL)

    def weigh(self, match: Match) -> Choice:
        telling = self.teller.tell(match.store, match.item, self._room)
        return Choice(match, telling, self._score(match, telling.substance))

    def passes(self, choice: Choice, bar: float, why: str) -> bool:
        if choice.telling.is_known:
            self.met_known = True
            self.turn_down(choice, "the conversation has it already")
        elif not choice.telling.lines:
            self.turn_down(choice, "it settles nothing that still holds")
        elif choice.score < bar:
            self.turn_down(choice, "it settles too little for how near it is")
        else:
            self._note(choice.match, choice.score, why, passed=True)
            return True
        return False

    def turn_down(self, choice: Choice, why: str) -> None:
        self._note(choice.match, choice.score, why)

    def _score(self, match: Match, substance: gate.Substance) -> float:
        others = [weight for matter, weight in self._crowd[: _CROWD + 1] if matter != match.matter]
        near = gate.Nearness(
            cosine=match.cosine,
            shared=[term.weight for term in match.words],
            asked=self._asked,
            crowd=others[_CROWD - 1] if len(others) >= _CROWD else 0,
            is_a_question=self._is_a_question,
            is_a_cell=match.item.kind == "cell",
            is_elsewhere=match.item.elsewhere,
            is_outdone=match.is_outdone,
        )
        return gate.score(near, substance)

    def _note(self, match: Match, score: float, why: str, passed: bool = False) -> None:
        item, words = replace(match.item, score=score), [term.phrase for term in match.words]
        self._verdicts[item.id] = Candidate(item, passed, why, words, match.cosine)
