"""Says what a later statement does to an earlier one: `keeps`, `replaces` or `finishes` it.

As with single sentences, a linear model always has a say, and the adapted model the greater one.
"""

from dataclasses import dataclass

from hook_plugin.learn.adapter import AdaptedModel
from hook_plugin.learn.alignment import aligned, marked, shares_a_subject
from hook_plugin.learn.classifier import Verdict, word_model
from hook_plugin.learn.pair_features import features_of

HEAD = "pairs"

WORDS_SHARE = 0.35
# Most pairs only share a word by chance, and are not worth the model's time.
_PLAINLY_KEEPS = 0.99


@dataclass(frozen=True, slots=True)
class PairJudge:
    model: AdaptedModel | None = None

    def verdict(self, earlier: str, later: str) -> Verdict:
        old, new = aligned(earlier, later)
        if not shares_a_subject(old):
            return Verdict(keeps=1.0, replaces=0.0, finishes=0.0)
        words = word_model(HEAD)
        scores = words.scores(features_of(old, new, words.common_words))
        verdict = words.verdict(scores)
        if self.model is None or verdict["keeps"] > _PLAINLY_KEEPS:
            return verdict
        meaning = self.model.scores(HEAD, marked(old), marked(new))
        return words.verdict(WORDS_SHARE * scores + (1 - WORDS_SHARE) * meaning)
