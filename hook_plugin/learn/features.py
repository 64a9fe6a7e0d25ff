"""What the sentence classifier sees: words, and the sentence's shape without its subject matter."""

import re
from collections.abc import Container
from functools import lru_cache
from itertools import pairwise

from hook_plugin.words import CJK

_TOKEN = re.compile(
    r"(?P<code>`[^`\n]+`|https?://\S+)"
    rf"|(?P<cjk>[{CJK}])"
    rf"|(?P<word>[@#]?[^\W{CJK}]+(?:[./_'’-][^\W{CJK}]+)*(?:\(\))?)"
    r"|(?P<mark>[?？!:,;(\"]|\s[-—–]\s|—)"
)
_IDENTIFIER = re.compile(r"[@#./_(]|[a-z][A-Z]")
_ENDINGS = ("ing", "ed", "ly", "tion", "ss", "s")


def tokens_of(sentence: str) -> list[tuple[str, str]]:
    """Each token with the class that stands for it when the word itself is rare."""
    return [_token(*groups) for groups in _TOKEN.findall(sentence)]


@lru_cache(maxsize=8192)
def _token(code: str, cjk: str, word: str, mark: str) -> tuple[str, str]:
    text = (code or cjk or word or mark).strip()
    if code or (word and _IDENTIFIER.search(text)):
        return "<code>", "<code>"
    if text[0].isdigit():
        return "<number>", "<number>"
    if word:
        word = re.sub("['’]", "", text.lower())
        ending = next((ending for ending in _ENDINGS if word.endswith(ending)), "")
        return word, f"<{ending}>"
    mark = "-" if text in "—–" else text
    return mark, mark


def features_of(sentence: str, common_words: Container[str]) -> set[str]:
    tokens = tokens_of(sentence)
    words = ["^", *(word for word, _ in tokens), "$"]
    shape = ["^", *(word if word in common_words else kind for word, kind in tokens), "$"]
    features = {*words, f"length {min(len(tokens) // 3, 8)}"}
    features |= {" ".join(pair) for pair in pairwise(words)}
    features |= {"~" + " ".join(pair) for pair in pairwise(shape)}
    features |= {"~" + " ".join(shape[at : at + 3]) for at in range(len(shape) - 2)}
    features |= {f"early {word}" for word in words[1:4]}
    features |= {f"stem {word[:5]}" for word in words if len(word) > 4 and word[0] != "<"}
    return features
