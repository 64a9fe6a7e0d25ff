"""Whether a match is worth a conversation's attention.

The score is the log-odds of its being welcome, less what precision asks for, so 0 is the bar. No
part of it is relative to the best match or to the size of the store. The weights began as a
logistic regression on `benchmarks/projects/`. Run the benchmarks of recall after any change.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from math import sqrt

# The weight of words below which a prompt is too general to need anything, as "run the tests" is.
_SPECIFIC = 12
_PER_WEIGHT_SHORT = 0.4
_COMMON_WEIGHT = 2


@dataclass(frozen=True, slots=True)
class Nearness:
    """How near a match is to the prompt. Words are counted by their weight."""

    cosine: float | None
    shared: Sequence[float]
    asked: float
    # What the third best of the other matches shares: in a project, some words are everywhere.
    crowd: float
    is_a_question: bool = False
    is_a_cell: bool = False
    # It was said on another branch.
    is_elsewhere: bool = False
    # The conversation's own exchanges are as near, so the prompt goes on with work in hand.
    is_outdone: bool = False


@dataclass(frozen=True, slots=True)
class Substance:
    """The signs that a match settled something."""

    # How surely the person, a commit or a note states a rule, a value or a reason.
    laid_down: float = 0
    has_cell: bool = False
    # The share of its exchanges in which the person only asked.
    asking: float = 0


OF_A_CELL = Substance(0.9, has_cell=True)


def score(near: Nearness, substance: Substance) -> float:
    shared, crowd = sum(near.shared), sqrt(near.crowd)
    share = shared / max(near.asked, 1)
    rare = sum(max(weight - _COMMON_WEIGHT, 0) for weight in near.shared)
    if near.cosine is None:
        odds = 1.45 * sqrt(shared) + 0.03 * rare - 0.8 * crowd + 2 * share - 7.7
    else:
        # The cosine already tells what the commoner words would.
        words = 0.6 * sqrt(rare) + 0.07 * rare - 0.3 * crowd + 0.5 * share
        odds = 13 * near.cosine + words - 9.6
    settled = 1.8 * substance.laid_down + 1.1 * substance.has_cell - 4 * substance.asking
    vague = _PER_WEIGHT_SHORT * max(_SPECIFIC - near.asked, 0)
    # A cell is as short as such a prompt, and may be the very answer to it.
    vague *= 1 if not near.is_a_cell else 0 if near.is_a_question else 0.5
    return odds + settled - vague - near.is_elsewhere - near.is_outdone
