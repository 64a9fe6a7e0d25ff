"""Fit a linear classifier over sets of features, and write it into the package."""

from collections import Counter
from collections.abc import Iterable

import numpy as np
from sklearn.feature_extraction import DictVectorizer
from sklearn.linear_model import LogisticRegression

from hook_plugin.learn.adapter import WEIGHTS
from hook_plugin.learn.classifier import feature_key


class Linear:
    def __init__(self, features: list[set[str]], labels: list[str], freedom: float) -> None:
        self._uses = Counter(feature for found in features for feature in found)
        self._vectoriser = DictVectorizer()
        inputs = self._vectoriser.fit_transform(map(self._scaled, features))
        self._model = LogisticRegression(C=freedom, max_iter=500).fit(inputs, labels)

    def scores(self, features: Iterable[set[str]]) -> np.ndarray:
        """The logarithm of each label's probability, in alphabetical order."""
        inputs = self._vectoriser.transform(map(self._scaled, features))
        return self._model.predict_log_proba(inputs)

    def export(self, name: str, common_words: list[str]) -> None:
        step = abs(self._model.coef_).max() / 127
        np.savez_compressed(
            WEIGHTS / f"{name}.npz",
            labels=self._model.classes_,
            common_words=common_words,
            keys=np.array(list(map(feature_key, self._vectoriser.feature_names_)), dtype=np.uint32),
            weights=np.round(self._model.coef_.T / step).astype(np.int8),
            step=step,
            bias=self._model.intercept_,
        )

    def _scaled(self, found: set[str]) -> dict[str, float]:
        return {feature: len(found) ** -0.5 for feature in found if self._uses[feature] > 1}
