"""Train the sentence classifiers on `examples/`, and write them into the package.

python training/train.py            write hook_plugin/learn/weights/*.npz
python training/train.py --check    cross-validate, a file at a time, and write nothing
"""

import argparse
from collections import Counter
from pathlib import Path
from typing import Any

import numpy as np
from scipy.sparse import csr_matrix, hstack
from sklearn.feature_extraction import DictVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GroupKFold, cross_val_predict

from hook_plugin.config import Config
from hook_plugin.home import Home
from hook_plugin.learn.classifier import WEIGHTS, Embed, feature_key
from hook_plugin.learn.features import features_of, tokens_of
from hook_plugin.providers.embedder import Model

EXAMPLES = Path(__file__).with_name("examples")
WORTH_KEEPING = {
    "person": ["preference", "decision", "fact", "risk", "task"],
    "assistant": ["cause"],
}
COMMON_WORDS = 150
# An embedding mostly tells the subject, which must not outweigh the sentence's form.
EMBEDDING_WEIGHT = 0.4


class Examples:
    def __init__(self, speaker: str, embed: Embed) -> None:
        rows = [
            (*line.split("\t"), file.name)
            for file in sorted(EXAMPLES.glob(f"{speaker}-*.tsv"))
            for line in file.read_text(encoding="utf-8").splitlines()
        ]
        labels, sentences, self.files = zip(*rows, strict=True)
        self.labels = np.array(labels)
        words = Counter(word for sentence in sentences for word, _ in tokens_of(sentence))
        self.common_words = [word for word, _ in words.most_common(COMMON_WORDS)]

        common = set(self.common_words)
        features = [features_of(sentence, common) for sentence in sentences]
        uses = Counter(feature for found in features for feature in found)
        vectoriser = DictVectorizer()
        self.words = vectoriser.fit_transform(
            {feature: len(found) ** -0.5 for feature in found if uses[feature] > 1}
            for found in features
        )
        self.keys = [feature_key(feature) for feature in vectoriser.feature_names_]
        vectors = np.array([np.frombuffer(embed(sentence), "<f4") for sentence in sentences])
        self.both = hstack([self.words, csr_matrix(vectors * EMBEDDING_WEIGHT)]).tocsr()


def new_model() -> Any:
    return LogisticRegression(C=30, max_iter=500)


def check(speaker: str, examples: Examples) -> None:
    wanted = np.isin(examples.labels, WORTH_KEEPING[speaker])
    columns = np.isin(np.unique(examples.labels), WORTH_KEEPING[speaker])
    for head, inputs in (("words", examples.words), ("both", examples.both)):
        odds = cross_val_predict(
            new_model(),
            inputs,
            examples.labels,
            groups=examples.files,
            cv=GroupKFold(4),
            method="predict_proba",
        )
        kept = odds[:, columns].sum(axis=1) > 0.6
        precision, recall = wanted[kept].mean(), kept[wanted].mean()
        print(f"{speaker}, {head}: precision {precision:.2f}, recall {recall:.2f}")


def train(speaker: str, examples: Examples) -> None:
    words = new_model().fit(examples.words, examples.labels)
    both = new_model().fit(examples.both, examples.labels)
    count = len(examples.keys)
    heads = {"words": words.coef_.T, "both": both.coef_.T[:count]}
    step = max(abs(weights).max() for weights in heads.values()) / 127
    WEIGHTS.mkdir(exist_ok=True)
    np.savez_compressed(
        WEIGHTS / f"{speaker}.npz",
        labels=words.classes_,
        common_words=examples.common_words,
        keys=np.array(examples.keys, dtype=np.uint32),
        step=step,
        words_bias=words.intercept_,
        both_bias=both.intercept_,
        embedding=(both.coef_.T[count:] * EMBEDDING_WEIGHT).astype(np.float32),
        **{head: np.round(weights / step).astype(np.int8) for head, weights in heads.items()},
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--check", action="store_true")
    action = check if parser.parse_args().check else train
    model = Model.configured(Home.locate(), Config({}))
    assert model is not None
    model.fetch()
    for speaker in WORTH_KEEPING:
        action(speaker, Examples(speaker, model.load().embed))


if __name__ == "__main__":
    main()
