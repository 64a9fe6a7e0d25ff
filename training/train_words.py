"""Train the linear classifiers, which need no model, and write them into the package."""

import argparse
from collections import Counter

import numpy as np
from sklearn.feature_extraction import DictVectorizer
from sklearn.linear_model import LogisticRegression

from hook_plugin.learn.classifier import WEIGHTS, feature_key
from hook_plugin.learn.features import features_of, tokens_of
from training import dataset

COMMON_WORDS = 150


def train(speaker: str, check: bool) -> None:
    examples, held_out = dataset.load(speaker, check)
    words = Counter(word for example in examples for word, _ in tokens_of(example.sentence))
    common = [word for word, _ in words.most_common(COMMON_WORDS)]
    features = [features_of(example.sentence, set(common)) for example in examples + held_out]
    uses = Counter(feature for found in features[: len(examples)] for feature in found)
    vectoriser = DictVectorizer()
    inputs = vectoriser.fit_transform(
        {feature: len(found) ** -0.5 for feature in found if uses[feature] > 1}
        for found in features
    )
    model = LogisticRegression(C=30, max_iter=500)
    model.fit(inputs[: len(examples)], [example.label for example in examples])
    if check:
        odds = model.predict_proba(inputs[len(examples) :])
        verdicts = [dict(zip(model.classes_, row, strict=True)) for row in odds]
        dataset.report(speaker, held_out, verdicts)
        return
    step = abs(model.coef_).max() / 127
    np.savez_compressed(
        WEIGHTS / f"{speaker}.npz",
        labels=model.classes_,
        common_words=common,
        keys=np.array([feature_key(name) for name in vectoriser.feature_names_], dtype=np.uint32),
        weights=np.round(model.coef_.T / step).astype(np.int8),
        step=step,
        bias=model.intercept_,
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--check", action="store_true", help="test on held-out files; write nothing"
    )
    for name in dataset.SPEAKERS:
        train(name, parser.parse_args().check)
