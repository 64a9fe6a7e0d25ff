"""Train both models that say whether a later statement replaces an earlier one."""

import argparse
import random
from collections import Counter

import numpy as np
import torch

from hook_plugin.learn.alignment import aligned, marked
from hook_plugin.learn.classifier import Verdict
from hook_plugin.learn.conflicts import SURE, UNSURE
from hook_plugin.learn.pair_features import features_of
from hook_plugin.learn.pairs import HEAD, LABELS, weighed
from training.linear import Linear
from training.lora import Adapted, export, fit
from training.pair_dataset import FOLDER, Pair, load

HELD_OUT = ("d3", "d8", "e2", "e6")
COMMON_WORDS = 130
FREEDOM = 5
RANK = 16
EPOCHS = 3


def report(name: str, pairs: list[Pair], verdicts: list[Verdict]) -> None:
    retires = np.array([verdict.of("replaces", "finishes") for verdict in verdicts])
    keeps = np.array([pair.label == "keeps" for pair in pairs])
    for threshold in (UNSURE, SURE):
        right, wrong = ((retires[side] >= threshold).mean() for side in (~keeps, keeps))
        print(f"{name} at {threshold}: {right:.1%} of changes, {wrong:.1%} of what still holds")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--check", action="store_true", help="test on held-out files; write nothing"
    )
    parser.add_argument("--bfloat16", action="store_true", help="faster, if the processor has it")
    options = parser.parse_args()
    random.seed(0)
    torch.manual_seed(0)
    pairs: list[Pair] = []
    held_out: list[Pair] = []
    for file in sorted(FOLDER.glob("*.tsv")):
        is_held_out = options.check and file.stem in HELD_OUT
        (held_out if is_held_out else pairs).extend(load(file, augment=not is_held_out))

    sides = [aligned(pair.earlier, pair.later) for pair in pairs + held_out]
    words = Counter(
        token.word for _, later in sides[: len(pairs)] for token in later if not token.is_shared
    )
    common = [word for word, _ in words.most_common(COMMON_WORDS)]
    features = [features_of(*each, set(common)) for each in sides]
    linear = Linear(features[: len(pairs)], [pair.label for pair in pairs], FREEDOM)

    examples = [
        (pair.label, *map(marked, each)) for pair, each in zip(pairs + held_out, sides, strict=True)
    ]
    model = Adapted({HEAD: LABELS}, RANK)
    fit(model, {HEAD: examples[: len(pairs)]}, {HEAD: LABELS}, EPOCHS, options.bfloat16)
    if not options.check:
        linear.export(HEAD, common)
        export(model, {HEAD: LABELS}, HEAD)
        return
    alone = linear.scores(features[len(pairs) :])
    meaning = np.array([model(HEAD, [each])[0].numpy() for each in examples[len(pairs) :]])
    for name, own in (("words alone", [None] * len(alone)), ("with the model", meaning)):
        rows = zip(sides[len(pairs) :], alone, own, strict=True)
        report(name, held_out, [weighed(*pair, *scores) for pair, *scores in rows])


if __name__ == "__main__":
    main()
