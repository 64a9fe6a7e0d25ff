"""Train the linear sentence classifiers, which need no model, and write them into the package."""

import argparse
from collections import Counter

import numpy as np

from hook_plugin.learn.features import features_of, tokens_of
from training import dataset
from training.linear import Linear

COMMON_WORDS = 150


def train(speaker: str, check: bool) -> None:
    examples, held_out = dataset.load(speaker, check)
    words = Counter(word for example in examples for word, _ in tokens_of(example.sentence))
    common = [word for word, _ in words.most_common(COMMON_WORDS)]
    labels = [example.label for example in examples]
    model = Linear([features_of(each.sentence, set(common)) for each in examples], labels, 30)
    if not check:
        model.export(speaker, common)
        return
    scores = model.scores(features_of(each.sentence, set(common)) for each in held_out)
    verdicts = [dict(zip(sorted(set(labels)), row, strict=True)) for row in np.exp(scores)]
    dataset.report(speaker, held_out, verdicts)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--check", action="store_true", help="test on held-out files; write nothing"
    )
    for name in dataset.SPEAKERS:
        train(name, parser.parse_args().check)
