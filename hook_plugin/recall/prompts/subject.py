"""Follow a subject through a conversation.

A prompt resembles the question that opened a matter, and the answer may be several exchanges on.
"""

import re
from collections.abc import Sequence
from functools import cached_property

from hook_plugin.recall.prompts.lexicon import accepts, objects, telling_roots
from hook_plugin.recall.prompts.terms import Term, held_by, weight_of
from hook_plugin.records import Passage, TurnKind
from hook_plugin.sources.prose import sentences_of

_MESSAGE_CHARS = 1200
_OPENING_CHARS = 160
# A question further from the end of a reply is not what the person answers.
_QUESTION_CHARS = 320
_ON_THE_SUBJECT = 0.5
# An exchange that holds this much of the prompt is on its subject, whatever came between.
_LEAST_WEIGHT = 10


class Exchange:
    def __init__(self, passage: Passage) -> None:
        self.passage = passage
        self.steps = steps = [step for step in passage.steps if step.text]
        has_prompt = steps and steps[0].kind is not TurnKind.REPLY
        self.prompt = steps[0].text[:_MESSAGE_CHARS] if has_prompt else ""
        has_reply = steps and steps[-1].kind is TurnKind.REPLY
        self.last_reply = steps[-1].text[-_MESSAGE_CHARS:] if has_reply else ""
        # How surely it is about the subject, from 0 to 1.
        self.nearness = 0.0

    @cached_property
    def roots(self) -> set[str]:
        return telling_roots(f"{self.prompt} {self.last_reply}")

    @cached_property
    def objection(self) -> float:
        """How likely its prompt is to reject the reply before it."""
        return objects(" ".join(self._opening[:2])) if self._opening else 0

    @cached_property
    def consent(self) -> float:
        """How likely its prompt is to accept the reply before it."""
        clause = re.split(r"[,:;]| [-—–] ", self._opening[0])[0] if self._opening else ""
        return accepts(clause) * (1 - self.objection) if clause else 0

    @cached_property
    def question(self) -> str:
        """The one that Claude ended on, if any."""
        lines = [each for each in self.last_reply[-_QUESTION_CHARS:].split("\n") if "?" in each]
        sentences = (each for line in lines[::-1] for each in sentences_of(line)[::-1])
        return next((each for each in sentences if each.endswith("?")), "")

    @cached_property
    def _opening(self) -> list[str]:
        return sentences_of(self.prompt[:_OPENING_CHARS])

    def weight(self, terms: Sequence[Term]) -> float:
        return weight_of(held_by(f"{self.prompt}\n{self.last_reply}", terms))


def follow_subject(exchanges: Sequence[Exchange], found: int, terms: Sequence[Term]) -> None:
    """Set the nearness of those that are on the subject of the one `found`."""
    exchanges[found].nearness = 1
    subject = set(exchanges[found].roots)
    whole = max(exchanges[found].weight(terms), _LEAST_WEIGHT)
    for way in (1, -1):
        near = 1.0
        for at in range(found + way, len(exchanges) if way > 0 else -1, way):
            earlier, later = exchanges[min(at, at - way)], exchanges[max(at, at - way)]
            carried = near * _link(earlier, later, subject if way > 0 else earlier.roots)
            near = min(1.0, max(carried, exchanges[at].weight(terms) / whole))
            if near >= _ON_THE_SUBJECT:
                exchanges[at].nearness = near
                subject |= exchanges[at].roots


def _link(earlier: Exchange, later: Exchange, subject: set[str]) -> float:
    """How surely the later one goes on from the earlier."""
    if not later.prompt or earlier.question:
        return 0.97
    shared = len(later.roots & subject) / (min(len(later.roots), 30) + 2)
    return min(0.97, 0.3 + 2.5 * shared + 0.9 * later.objection + 0.3 * later.consent)
