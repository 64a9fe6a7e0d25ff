"""Says what a later statement does to an earlier one: `keeps`, `replaces` or `finishes` it.

As with single sentences, a linear model always has a say, and the adapted model if it is here.
"""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from hook_plugin.learn.adapter import adapted
from hook_plugin.learn.alignment import Token, aligned, marked, shares_a_subject
from hook_plugin.learn.classifier import Verdict, word_model
from hook_plugin.learn.cues import announces_a_change, names_a_change
from hook_plugin.learn.pair_features import features_of
from hook_plugin.learn.pair_rules import (
    denies,
    plainly_replaces,
    plainly_stands,
    shares_only_a_subject,
)

if TYPE_CHECKING:
    from hook_plugin.providers.local import LocalEmbedder

HEAD = "pairs"
LABELS = ("finishes", "keeps", "replaces")

_WORDS_SHARE = 0.55
# Most pairs only share a word by chance, and are not worth the model's time.
_PLAINLY_KEEPS = 0.99
# Added to a label's score. An implied change looks much like a further detail.
_IF_IMPLIED = -0.5
# And two long statements differ in many words whether or not they agree.
_PER_FURTHER_WORD = -0.4
_SHORT_WORDS = 8
_IF_ONLY_THE_SUBJECT = -2.0
_IF_NAMED = 1.0
_IF_PLAIN = 4.0


@dataclass(frozen=True, slots=True)
class PairJudge:
    embedder: "LocalEmbedder | None" = None

    def verdict(self, earlier: str, later: str) -> Verdict:
        old, new = aligned(earlier, later)
        if not shares_a_subject(old):
            return Verdict(keeps=1.0, replaces=0.0, finishes=0.0)
        words = word_model(HEAD)
        scores, meaning = words.scores(features_of(old, new, words.common_words)), None
        is_plain = words.verdict(scores)["keeps"] > _PLAINLY_KEEPS
        if not is_plain and (model := adapted(self.embedder, HEAD)):
            meaning = model.scores(marked(old), marked(new))
        return words.verdict(weighed(old, new, scores, meaning))


def weighed(
    old: list[Token], new: list[Token], words: np.ndarray, meaning: np.ndarray | None
) -> np.ndarray:
    """The two models' scores as one, with what the rules have to say."""
    scores = words if meaning is None else _WORDS_SHARE * words + (1 - _WORDS_SHARE) * meaning
    if plainly_stands(old, new):
        replaces = -_IF_PLAIN
    elif plainly_replaces(old, new):
        replaces = _IF_PLAIN
    elif names_a_change(old, new):
        replaces = _IF_NAMED
    elif shares_only_a_subject(old):
        replaces = _IF_ONLY_THE_SUBJECT
    elif announces_a_change(old, new):
        replaces = 0
    else:
        longest = max(sum(token.kind != "glue" for token in side) for side in (old, new))
        replaces = _IF_IMPLIED + _PER_FURTHER_WORD * max(longest - _SHORT_WORDS, 0)
    added = {"finishes": -_IF_PLAIN * denies(new), "keeps": 0, "replaces": replaces}
    return np.asarray(scores + np.array([added[label] for label in LABELS]))
