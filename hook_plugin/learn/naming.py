"""A topic's name without an LLM: the noun phrase that its cells have most in common."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence

from hook_plugin.learn.grammar import noun_runs, pieces_of
from hook_plugin.words import STOP_WORDS, content_words, split_words, stem

_NAME_WORDS = 3
_NAME_CHARS = 40
CELLS_READ = 30
_LEAVING = re.compile(r"(?:ed (?:away )?(?:from|off)|instead of|, (?:not|never))$")
_UNITS = content_words("seconds minutes hours days weeks months years times mb gb kb ms")


def key_of(name: str) -> str:
    """The same for "Deployment", "deployments" and "the_deployment"."""
    words = split_words(name.casefold())
    telling = [word for word in words if word not in STOP_WORDS] or words
    return " ".join(sorted({stem(re.sub("ies$", "y", word)) for word in telling}))


def name_for(texts: Sequence[str]) -> str:
    texts = texts[:CELLS_READ]
    holders = Counter(word for text in texts for word in content_words(text))
    scores: dict[str, float] = {}
    for text in texts:
        pieces = pieces_of(text)
        for place, places in enumerate(noun_runs(pieces)):
            run = [pieces[at] for at in places]
            is_left_behind = bool(_LEAVING.search(" ".join(pieces[: places[0]])))
            for name in _parts_of(run):
                words = content_words(name)
                shared = min((holders[word] for word in words), default=0)
                score = shared * (1 + 0.35 * (len(name.split()) - 1)) * (1 + 0.5 / (1 + place))
                # A phrase is about its last word.
                score *= 1 if name.endswith(run[-1]) else 0.9
                score *= 0.3 if words <= _UNITS or is_left_behind else 1
                scores[name] = max(score, scores.get(name, 0))
    name = max(scores, key=scores.__getitem__, default=" ".join(texts[0].split()[:_NAME_WORDS]))
    first = name.partition(" ")[0]
    if first.isalpha() and first.islower():
        name = name[0].upper() + name[1:]
    return name[:_NAME_CHARS]


def _parts_of(run: Sequence[str]) -> Iterator[str]:
    for start in range(len(run)):
        for end in range(start + 1, min(start + _NAME_WORDS, len(run)) + 1):
            yield " ".join(run[start:end])
