"""Train the adapter that says what one speaker's sentences do, and write it into the package.

It learns from both speakers' examples. The other's adapter is left as it is, because borderline
sentences change sides with every training.
"""

import argparse
import random

import torch

from training import dataset
from training.lora import Adapted, export, fit

RANK = 8
EPOCHS = 4


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("speaker", choices=dataset.SPEAKERS)
    parser.add_argument(
        "--check", action="store_true", help="test on held-out files; write nothing"
    )
    parser.add_argument("--bfloat16", action="store_true", help="faster, if the processor has it")
    options = parser.parse_args()
    check = options.check
    random.seed(0)
    torch.manual_seed(0)
    sets = {speaker: dataset.load(speaker, check) for speaker in dataset.SPEAKERS}
    examples = {speaker: training for speaker, (training, _) in sets.items()}
    labels = {speaker: sorted({each.label for each in own}) for speaker, own in examples.items()}
    model = Adapted(labels, RANK)
    fit(model, examples, labels, EPOCHS, options.bfloat16)
    if not check:
        export(model, labels, options.speaker)
        return
    for speaker, (_, held_out) in sets.items():
        odds = [model(speaker, [each]).softmax(1)[0].tolist() for each in held_out]
        verdicts = [dict(zip(labels[speaker], row, strict=True)) for row in odds]
        dataset.report(speaker, held_out, verdicts)


if __name__ == "__main__":
    main()
