"""Says what a later statement does to an earlier one: `keeps`, `replaces` or `finishes` it.

As with single sentences, a linear model always has a say, and the adapted model if it is here.
"""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from hook_plugin.learn.adapter import adapted
from hook_plugin.learn.alignment import Token, aligned, marked, shares_a_subject
from hook_plugin.learn.classifier import Verdict, word_model
from hook_plugin.learn.pair_features import features_of
from hook_plugin.learn.pair_rules import leanings

if TYPE_CHECKING:
    from hook_plugin.providers.local import LocalEmbedder

HEAD = "pairs"
LABELS = ("finishes", "keeps", "replaces")

_WORDS_SHARE = 0.55
# Most pairs only share a word by chance, and are not worth the model's time.
_PLAINLY_KEEPS = 0.99
# Where the rules overrule the models, this much of the models' belief is left as a doubt.
_DOUBT_LEFT = 0.3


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
        return weighed(old, new, scores, meaning)


def weighed(
    old: list[Token], new: list[Token], words: np.ndarray, meaning: np.ndarray | None
) -> Verdict:
    """The two models' scores as one, with what the rules have to say."""
    scores = words if meaning is None else _WORDS_SHARE * words + (1 - _WORDS_SHARE) * meaning
    leaning = leanings(old, new)
    verdict = Verdict.from_scores(LABELS, scores + [leaning.get(label, 0) for label in LABELS])
    doubt = _DOUBT_LEFT * Verdict.from_scores(LABELS, scores)["replaces"]
    return Verdict(verdict, replaces=max(verdict["replaces"], doubt))
