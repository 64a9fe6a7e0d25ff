"""Which words two statements have in common.

Whether one replaces the other shows less in their subject matter than in where they differ: in
the subject, in a qualifier, or in the value alone.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

from hook_plugin.learn.grammar import noun_runs, pieces_of, plain
from hook_plugin.words import STOP_WORDS, stem, wordset

_MAX_TOKENS = 70
# Endings that make one word of another, and the doubled letter of "logging".
_DERIVED = re.compile(r"(?<=\w{3})(?:at(?:ion|or)?|ion|ment|er|ity|al|ly|y|i)$|(?<=(\w))\1$")
_NUMBERS = wordset("""
    zero two three four five six seven eight nine ten eleven twelve fifteen twenty thirty forty
    fifty sixty ninety hundred thousand twice half hourly daily nightly weekly monthly yearly
    monday tuesday wednesday thursday friday saturday sunday
""")
_CONNECTIVES = STOP_WORDS | wordset("""
    always never now not no must use uses used using via through over under per with without
    instead longer dont doesnt cant isnt its were weve theyre thats
""")


@dataclass(frozen=True, slots=True)
class Token:
    text: str
    word: str
    kind: str  # glue, number, name or word
    is_shared: bool
    phrase: int | None = None  # which of the statement's noun phrases it is in

    @property
    def role(self) -> str:
        return "<same>" if self.is_shared else f"<{self.kind}>"


def aligned(earlier: str, later: str) -> tuple[list[Token], list[Token]]:
    first, second = _unaligned(earlier), _unaligned(later)
    return _against(first, second), _against(second, first)


def marked(tokens: list[Token]) -> str:
    """With a star before each word that the other statement lacks."""
    words = (f"* {t.text}" if t.kind != "glue" and not t.is_shared else t.text for t in tokens)
    return " ".join(words).rstrip(" .")


def shares_a_subject(earlier: list[Token]) -> bool:
    return any(token.is_shared for token in earlier)


def _against(ours: Sequence[Token], others: Sequence[Token]) -> list[Token]:
    theirs = {root_of(part) for token in others for part in (token.text, *token.text.split("-"))}

    def is_shared(text: str) -> bool:
        return root_of(text) in theirs or theirs.issuperset(map(root_of, text.split("-")))

    return [
        Token(token.text, token.word, token.kind, True, token.phrase)
        if token.kind != "glue" and is_shared(token.text)
        else token
        for token in ours
    ]


# Each new statement is held against many others, and mostly the same ones.
@lru_cache(maxsize=256)
def _unaligned(statement: str) -> tuple[Token, ...]:
    texts = pieces_of(statement.replace("any more", "anymore"))[:_MAX_TOKENS]
    phrases = {at: number for number, run in enumerate(noun_runs(texts)) for at in run}
    tokens = []
    for at, text in enumerate(texts):
        word = plain(text)
        if word in _CONNECTIVES or not re.search(r"\w", text):
            tokens.append(Token(text, word, "glue", False))
            continue
        is_name = bool(re.search(r"[@#./_\d]|.[A-Z]", text)) or (at > 0 and text[0].isupper())
        is_number = word in _NUMBERS or word.lstrip("$v~")[:1].isdigit()
        kind = "number" if is_number else "name" if is_name else "word"
        tokens.append(Token(text, word, kind, False, phrases.get(at)))
    return tuple(tokens)


@lru_cache(maxsize=4096)
def root_of(text: str) -> str:
    """The same for "validated" and "validation". A name or a number must match in full."""
    word = re.sub("['’]s$", "", text.lower())
    return _DERIVED.sub("", stem(word)) if word.isalpha() else word
