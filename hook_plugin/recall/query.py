"""Turn what someone typed into phrases for the keyword index."""

import re

from hook_plugin.words import STOP_WORDS, camel_parts, is_cjk, split_words

MAX_QUERY_CHARS = 4000
_MAX_PHRASES = 48


def phrases_of(query: str) -> list[str]:
    """Each telling word, and each compound such as `a/b.py` or `can't` as a phrase too."""
    phrases: list[str] = []
    filler: list[str] = []
    for piece in query[:MAX_QUERY_CHARS].split():
        words = split_words(piece)
        is_contraction = re.fullmatch(r"\W*\w+['’]\w{1,2}\W*", piece)
        if is_contraction and words[-1] == "t":
            filler.append(" ".join(words))
            continue
        if len(words) > 1 and not is_contraction and not any(is_cjk(word[0]) for word in words):
            phrases.append(" ".join(words))
        for word in words:
            for part in dict.fromkeys([word, *camel_parts(word)]):
                (filler if part.lower() in STOP_WORDS else phrases).append(part)
    return list(dict.fromkeys(phrase.lower() for phrase in phrases or filler))[:_MAX_PHRASES]
