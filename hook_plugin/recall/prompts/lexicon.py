"""What is known of developers' talk in general. `training/train_lexicon.py` writes the file.

It is plain Python over small tables, since a hook with no daemon has no time to load a model.
"""

import json
import math
import re
from functools import cache, lru_cache
from itertools import pairwise
from pathlib import Path
from typing import Any

from hook_plugin.words import STOP_WORDS, sentence_pieces, split_words, stem

FILE = Path(__file__).with_name("lexicon.json")

_COMMON = 0.008
_SAMPLE_CHARS = 120
_LEAST_WORDS = 3
_KNOWN_SHARE = 0.35
_USUAL = 0.002
_PLAINLY_ENGLISH = re.compile(r"\b(?:[Tt]he|and|with|that|[Tt]his|from) [a-z`]")
_LOOSE_END = re.compile(r"(?<=\w{3})[yi]$|(?<=\w\w([b-df-hj-np-tv-z]))\1$")
_CODE = re.compile(r"`[^`]+`|\b\w+(?:[./_]\w+)+(?:\(\))?|\b[a-z]+[A-Z]\w*")
_NUMBER = re.compile(r"(?<![\w.])\d[\w.,%]*(?<![.,])")
_TOKEN = re.compile(r"[^\W_]+(?:'\w+)?|[?!:;,=>-]")


@lru_cache(maxsize=1 << 14)
def root_of(word: str) -> str:
    """What its inflections start with: "retr" for both "retry" and "retries"."""
    return _LOOSE_END.sub("", stem(word))


def commonness(root: str) -> float:
    """The share of sentences that have it."""
    return float(_tables()["counts"].get(root, 0) / _tables()["sentences"])


def telling_roots(text: str) -> set[str]:
    """Of its words that are not common in any talk."""
    return set(filter(None, map(_telling_root, set(split_words(text.lower())))))


def is_foreign(text: str) -> bool:
    """Whether too few of its words are known for the tables to say anything of it."""
    if _PLAINLY_ENGLISH.search(text, 0, _SAMPLE_CHARS):
        return False
    words = [word for word in split_words(text[:_SAMPLE_CHARS].lower()) if word.isalpha()]
    # A short word of any language is likely to be a rare one of English too.
    known = sum(commonness(root_of(word)) > (0 if word[3:] else _USUAL) for word in words)
    return len(words) >= _LEAST_WORDS and known < _KNOWN_SHARE * len(words)


def features_of(sentence: str) -> set[str]:
    shape = _CODE.sub(" CODE ", _NUMBER.sub(" NUMBER ", sentence.replace("’", "'")))
    words = ["^", *_TOKEN.findall(shape.lower()), "$"]
    return {*words, *map(" ".join, pairwise(words))}


def settles(sentence: str) -> float:
    """How likely it is to state a rule, a value or a cause, and not to ask, guess or narrate."""
    return _chance("settles", sentence)


def objects(opening: str) -> float:
    """How likely a message that opens so is to reject or correct the reply before it."""
    return _chance("objects", opening)


@lru_cache(maxsize=1 << 14)
def _telling_root(word: str) -> str:
    root = root_of(word)
    is_telling = word not in STOP_WORDS and commonness(root) < _COMMON
    return root if is_telling or word.isdigit() else ""


def accepts(opening: str) -> float:
    """How likely a message that opens so is to agree with the reply before it, or to confirm it."""
    return _chance("accepts", opening)


def announces_a_change(text: str) -> float:
    """How likely one of its sentences is to say that something is no longer as it was."""
    return max((_chance("changes", each) for each in sentence_pieces(text)), default=0)


def _chance(name: str, text: str) -> float:
    if is_foreign(text):
        return 0.5
    model, features = _tables()[name], features_of(text)
    weights = model["weights"]
    total = sum([weights.get(feature, 0) for feature in features]) / len(features) ** 0.5
    return 1 / (1 + math.exp(-total - model["bias"]))


@cache
def _tables() -> dict[str, Any]:
    tables: dict[str, Any] = json.loads(FILE.read_bytes())
    return tables
