"""Whether a match is worth a conversation's attention.

The score is the log-odds of its being welcome, less what precision asks for, so 0 is the bar. No
part of it is relative to the best match or to the size of the store. The weights are rounded from
a logistic regression on the projects in `benchmarks/projects/`.
"""

from dataclasses import dataclass
from math import sqrt

# The weight of words below which a prompt is too general to need anything, as "run the tests" is.
SPECIFIC = 12
_PER_WEIGHT_SHORT = 0.4
_ELSEWHERE = 1.0


@dataclass(frozen=True, slots=True)
class Evidence:
    """How near a match is to the prompt. Words are counted by their weight."""

    cosine: float | None
    shared: float
    asked: float
    # What the third best of the other matches shares: in a project, some words are everywhere.
    crowd: float
    elsewhere: bool = False


@dataclass(frozen=True, slots=True)
class Substance:
    """The signs that a match settled something."""

    # How surely the person, a commit or a note states a rule, a value or a reason.
    laid_down: float = 0
    has_cell: bool = False
    # The share of its exchanges in which the person only asked.
    asking: float = 0


OF_A_CELL = Substance(0.9, has_cell=True)


def score(evidence: Evidence, substance: Substance) -> float:
    shared, crowd = sqrt(evidence.shared), sqrt(evidence.crowd)
    share = evidence.shared / max(evidence.asked, 1)
    if evidence.cosine is None:
        nearness = 1.45 * shared - 0.8 * crowd + 2 * share - 6.9
    else:
        nearness = 13 * evidence.cosine + 0.4 * shared - 0.45 * crowd + share - 8.9
    settled = 1.3 * substance.laid_down + 1.2 * substance.has_cell - 4 * substance.asking
    vague = _PER_WEIGHT_SHORT * max(SPECIFIC - evidence.asked, 0)
    return nearness + settled - vague - _ELSEWHERE * evidence.elsewhere
