"""Says what a sentence does: states a rule, asks for a one-off, reports a symptom, and so on.

A linear model over words and sentence shapes always has a say. Where the default embedding model
is at hand, its adapted copy has the greater one.

Plain embeddings tell what a sentence is about, not what it does, hence the adapter. Passages that
were judged while there was no model are judged again once there is one.
"""

import zlib
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING

import numpy as np

from hook_plugin.learn.adapter import WEIGHTS, adapted
from hook_plugin.learn.features import features_of
from hook_plugin.sources.wording import undecorated

if TYPE_CHECKING:
    from hook_plugin.providers.local import LocalEmbedder

_WORDS_SHARE = 0.3
# The words model is the less sure of itself, and must meet the same thresholds when it is alone.
_ALONE = 1.2
# Most of the assistant's sentences are plainly of these kinds, and not worth the model's time.
_PLAIN = ("narration", "routine", "status", "offer")
_PLAINLY = 0.95
_MAX_SENTENCE_CHARS = 600


class Verdict(dict[str, float]):
    """The probability of each label."""

    @classmethod
    def from_scores(cls, labels: Iterable[str], scores: np.ndarray) -> "Verdict":
        odds = np.exp(scores - scores.max())
        return cls(zip(labels, (odds / odds.sum()).tolist(), strict=True))

    def of(self, *labels: str) -> float:
        return sum(self.get(label, 0.0) for label in labels)

    def likeliest(self, labels: Iterable[str]) -> str:
        return max(labels, key=self.__getitem__)


def feature_key(feature: str) -> int:
    return zlib.crc32(feature.encode())


class WordModel:
    def __init__(self, name: str) -> None:
        with np.load(WEIGHTS / f"{name}.npz") as stored:
            self._labels = stored["labels"].tolist()
            self.common_words = set(stored["common_words"].tolist())
            self._rows = {key: row for row, key in enumerate(stored["keys"].tolist())}
            self._weights, self._step, self._bias = (
                stored["weights"],
                stored["step"],
                stored["bias"],
            )

    def scores(self, features: set[str]) -> np.ndarray:
        keys = map(zlib.crc32, map(str.encode, features))  # `feature_key`, without its calls
        rows = [row for row in map(self._rows.get, keys) if row is not None]
        total = self._weights.take(rows, axis=0).sum(axis=0) * self._step
        return np.asarray(total / len(features) ** 0.5 + self._bias)

    def verdict(self, scores: np.ndarray) -> Verdict:
        return Verdict.from_scores(self._labels, scores)


word_model = cache(WordModel)


@dataclass(frozen=True, slots=True)
class Judge:
    embedder: "LocalEmbedder | None" = None

    def person(self, sentence: str) -> Verdict:
        return self._classify("person", sentence)

    def assistant(self, sentence: str) -> Verdict:
        return self._classify("assistant", sentence)

    def _classify(self, speaker: str, sentence: str) -> Verdict:
        sentence = undecorated(sentence[:_MAX_SENTENCE_CHARS])
        words = word_model(speaker)
        scores = words.scores(features_of(sentence, words.common_words))
        if (model := adapted(self.embedder, speaker)) is None:
            return words.verdict(scores * _ALONE)
        verdict = words.verdict(scores)
        if verdict.of(*_PLAIN) > _PLAINLY:
            return verdict
        meaning = model.scores(sentence)
        return words.verdict(_WORDS_SHARE * scores + (1 - _WORDS_SHARE) * meaning)
