"""Where a model's cosines lie for related and for unrelated sentences.

One model gives unrelated sentences 0.1, another 0.75. Thresholds are set for the default model,
and any other is measured once on these sentences and mapped onto it.
"""

from collections.abc import Sequence

import numpy as np

from hook_plugin.store.vectors import Scale

# The mean cosine with a topic's cells at which a new cell joins it, on the default model's scale.
JOINS_TOPIC = 0.4

GROUPS = (
    (
        "Database migrations run automatically when the server starts.",
        "Never edit a migration that has been released; add a new one.",
        "Each schema change needs a script that rolls it back.",
    ),
    (
        "Login sessions expire after twelve hours.",
        "Users sign in with a one-time code sent by email.",
        "An account is locked after five failed login attempts.",
    ),
    (
        "Unit tests must not touch the network.",
        "Run the test suite in parallel with four workers.",
        "Shared test fixtures live in the support folder.",
    ),
    (
        "Invoices are sent on the first day of the month.",
        "A failed card payment is retried three times.",
        "Refunds go back to the original payment method.",
    ),
    (
        "Buttons use the primary colour of the theme.",
        "The dark theme follows the system setting.",
        "Text must keep a contrast of 4.5 against its background colour.",
    ),
    (
        "Logs are written as JSON, one event per line.",
        "Debug logging is switched off in production.",
        "Log files rotate daily and are kept for a month.",
    ),
)
SENTENCES = [sentence for group in GROUPS for sentence in group]

# What the default model gives on them.
_UNRELATED, _RELATED = 0.083, 0.38
# The threshold for a model that cannot tell these groups apart.
_UNCALIBRATED_JOIN = 0.7


def mean_cosines(vectors: Sequence[bytes]) -> tuple[float, float, float]:
    """Between groups, within groups, and the spread of the first."""
    matrix = np.array([np.frombuffer(vector, "<f4") for vector in vectors])
    cosines = matrix @ matrix.T
    groups = np.array([at for at, group in enumerate(GROUPS) for _ in group])
    together = groups[:, None] == groups
    related = cosines[together & ~np.eye(len(groups), dtype=bool)]
    return float(cosines[~together].mean()), float(related.mean()), float(cosines[~together].std())


def scale_of(vectors: Sequence[bytes]) -> Scale:
    """From a model's vectors for `SENTENCES`."""
    if all(vectors):
        unrelated, related, spread = mean_cosines(vectors)
        if related - unrelated > max(1.5 * spread, 0.01):
            factor = (_RELATED - _UNRELATED) / (related - unrelated)
            return Scale(factor, _UNRELATED - factor * unrelated)
    return Scale(JOINS_TOPIC / _UNCALIBRATED_JOIN)
