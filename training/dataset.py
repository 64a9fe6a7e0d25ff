"""The labelled sentences in `examples/`, and the fragments made from them.

A line is a label, a tab and a sentence. All are model-written and model-labelled.

- The person's `preference`, `decision`, `fact`, `risk` and `task` can give a cell. The others are
  `request`, `question`, `symptom`, `pasted` and `chat`, and the reactions `accept`, `decline`,
  `working` and `failing`.
- The assistant's `cause`, `remedy` and `proposal` can give a cell. The others are `explain`,
  `guess`, `narration`, `offer`, `retract`, `routine`, `slip` (its own passing mistake) and
  `status`.
"""

import random
from pathlib import Path
from typing import NamedTuple

from hook_plugin.learn.stated import LASTING, clause_runs

SPEAKERS = ("person", "assistant")
WORTH_KEEPING = {"person": LASTING, "assistant": ("cause",)}

_FOLDER = Path(__file__).with_name("examples")
_FRAGMENT_LABEL = {"person": "chat", "assistant": "narration"}
_FRAGMENT_SHARE = 0.04


class Example(NamedTuple):
    label: str
    sentence: str


def load(speaker: str, hold_out: bool) -> tuple[list[Example], list[Example]]:
    """Examples to train on, and if asked for, the last file of each set to test on."""
    training: list[Example] = []
    held_out: list[Example] = []
    for file in sorted(_FOLDER.glob(f"{speaker}-*.tsv")):
        lines = file.read_text(encoding="utf-8").splitlines()
        into = held_out if hold_out and file.stem.endswith("f") else training
        into += [Example(*line.split("\t")) for line in lines]
    return training + _fragments(speaker, training), held_out


def _fragments(speaker: str, examples: list[Example]) -> list[Example]:
    """The product also judges clauses and stray words, which whole sentences do not teach."""
    chance = random.Random(0)
    fragments = []
    for label, sentence in examples:
        words = sentence.split()
        if len(words) > 8 and chance.random() < _FRAGMENT_SHARE:
            start = chance.randrange(1, len(words) - 4)
            piece = " ".join(words[start : start + chance.randint(1, 4)])
            fragments.append(Example(_FRAGMENT_LABEL[speaker], piece))
        runs = clause_runs(sentence) if label in ("request", "symptom") else []
        if runs:
            fragments.append(Example(label, chance.choice(runs)))
    return fragments


def report(speaker: str, examples: list[Example], verdicts: list[dict[str, float]]) -> None:
    keep = WORTH_KEEPING[speaker]
    wanted = [example.label in keep for example in examples]
    kept = [sum(verdict[label] for label in keep) > 0.6 for verdict in verdicts]
    right = sum(map(min, wanted, kept))
    print(f"{speaker}: precision {right / sum(kept):.2f}, recall {right / sum(wanted):.2f}")
