"""Says what a sentence does: states a rule, asks for a one-off, reports a symptom, and so on.

A linear model, trained by `training/train.py`. One head reads words alone. The other also reads
the default model's embedding, and is used when that model is at hand.
"""

import zlib
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

from hook_plugin.learn.features import features_of

WEIGHTS = Path(__file__).with_name("weights")
# Where words alone leave less doubt than this, the embedding is not worth its time.
_CERTAIN = 0.95
_MAX_SENTENCE_CHARS = 600

Embed = Callable[[str], bytes]


class Verdict(dict[str, float]):
    """The probability of each label."""

    def of(self, *labels: str) -> float:
        return sum(self[label] for label in labels)

    def likeliest(self, labels: Iterable[str]) -> str:
        return max(labels, key=self.__getitem__)


def feature_key(feature: str) -> int:
    return zlib.crc32(feature.encode())


class Classifier:
    def __init__(self, speaker: str) -> None:
        with np.load(WEIGHTS / f"{speaker}.npz") as stored:
            self._arrays = dict(stored)
        self._labels = self._arrays["labels"].tolist()
        self._common_words = set(self._arrays["common_words"].tolist())
        self._rows = {key: row for row, key in enumerate(self._arrays["keys"].tolist())}

    def classify(self, sentence: str, embed: Embed | None) -> Verdict:
        sentence = sentence[:_MAX_SENTENCE_CHARS]
        features = features_of(sentence, self._common_words)
        rows = sorted(self._rows[key] for key in map(feature_key, features) if key in self._rows)

        def scores(head: str) -> np.ndarray:
            total = self._arrays[head][rows].sum(axis=0) * self._arrays["step"]
            return np.asarray(total / len(features) ** 0.5 + self._arrays[f"{head}_bias"])

        odds = _softmax(scores("words"))
        if embed and odds.max() < _CERTAIN:
            meaning = np.frombuffer(embed(sentence), dtype="<f4") @ self._arrays["embedding"]
            odds = _softmax(scores("both") + meaning)
        return Verdict(zip(self._labels, odds.tolist(), strict=True))


@dataclass(frozen=True, slots=True)
class Judge:
    """Both classifiers, with the default model's `embed` if there is one."""

    embed: Embed | None = None

    def person(self, sentence: str) -> Verdict:
        return _classifier("person").classify(sentence, self.embed)

    def assistant(self, sentence: str) -> Verdict:
        return _classifier("assistant").classify(sentence, self.embed)


@cache
def _classifier(speaker: str) -> Classifier:
    return Classifier(speaker)


def _softmax(scores: np.ndarray) -> np.ndarray:
    odds = np.exp(scores - scores.max())
    return np.asarray(odds / odds.sum())
