"""Count how common each word is, fit recall's sentence scorers, and write them into the package."""

import json
from collections import Counter
from pathlib import Path

from sklearn.feature_extraction import DictVectorizer
from sklearn.linear_model import LogisticRegression

from hook_plugin.recall.prompts import lexicon
from hook_plugin.words import split_words
from training import dataset
from training.dataset import Example

FOLDER = Path(__file__).with_name("recall")
# For each scorer: its own file, and the labels of general examples that count for it and against.
SIDES = {
    "settles": (
        "statements",
        "preference decision fact risk cause remedy",
        "request question symptom pasted chat accept working failing"
        " guess narration offer routine status",
    ),
    "objects": ("reactions", "decline failing", "accept working question request task"),
    "accepts": ("reactions", "accept working", "decline failing question symptom fact"),
}
# The examples made for these scorers are few, and count for more.
OWN_WEIGHT = 5
LEAST_COUNT = 3
LEAST_WEIGHT = 0.35

# A text, whether it counts for the scorer, and for how much.
Row = tuple[str, bool, int]


def own_examples(name: str) -> list[Example]:
    lines = (FOLDER / f"{SIDES[name][0]}.tsv").read_text(encoding="utf-8").splitlines()
    return [Example(*line.split("\t")) for line in lines]


def rows_for(name: str, general: list[Example]) -> list[Row]:
    yes, no = (side.split() for side in SIDES[name][1:])
    rows = [(text, label in yes, 1) for label, text in general if label in yes + no]
    return rows + [(text, label == name, OWN_WEIGHT) for label, text in own_examples(name)]


def rows_for_changes(general: list[Example]) -> list[Row]:
    """The statements that replace another, against all else that is said."""
    files = sorted(FOLDER.with_name("pairs").glob("*.tsv"))
    lines = (line.split("\t") for file in files for line in file.read_text("utf-8").splitlines())
    rows = [(line[-1], line[0] == "replaces", 1) for line in lines if line[-1]]
    return rows + [(text, False, 1) for label, text in general if label not in ("decision", "fact")]


def fit(rows: list[Row]) -> dict[str, object]:
    texts, labels, weights = zip(*rows, strict=True)
    features = list(map(lexicon.features_of, texts))
    uses = Counter(feature for found in features for feature in found)
    vectoriser = DictVectorizer()
    inputs = vectoriser.fit_transform(
        {each: len(found) ** -0.5 for each in found if uses[each] >= LEAST_COUNT}
        for found in features
    )
    model = LogisticRegression(C=3, max_iter=500).fit(inputs, labels, weights)
    fitted = zip(vectoriser.feature_names_, model.coef_[0].tolist(), strict=True)
    return {
        "bias": round(model.intercept_[0].item(), 2),
        "weights": {key: round(each, 1) for key, each in fitted if abs(each) >= LEAST_WEIGHT},
    }


def main() -> None:
    general = [each for name in dataset.SPEAKERS for each in dataset.load(name, False)[0]]
    own = [each for name in SIDES for each in own_examples(name)]
    sentences = {each.sentence for each in general + own}
    counts = Counter(
        root for each in sentences for root in set(map(lexicon.root_of, split_words(each)))
    )
    tables = {
        "sentences": len(sentences),
        "counts": {root: count for root, count in counts.items() if count >= LEAST_COUNT},
        **{name: fit(rows_for(name, general)) for name in SIDES},
        "changes": fit(rows_for_changes(general)),
    }
    lexicon.FILE.write_text(json.dumps(tables, sort_keys=True, separators=(",", ":")) + "\n")


if __name__ == "__main__":
    main()
