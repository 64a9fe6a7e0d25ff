"""What the linear pair classifier sees: the shape of two statements, and little of their matter."""

import re
from collections.abc import Container
from itertools import combinations, groupby, pairwise

from hook_plugin.learn.alignment import Token, root_of
from hook_plugin.learn.cues import (
    CUES,
    PREPOSITIONS,
    announces_a_change,
    is_negated,
    values,
    without_asides,
)
from hook_plugin.learn.grammar import ARTICLES
from hook_plugin.words import stem, wordset

_COPULAS = wordset("is are")
_TIMES = wordset("ms second minut hour day week month year")
_LEAVES = wordset("from off of dropped ditched replaced replaces not stop stopped using use")


def features_of(earlier: list[Token], later: list[Token], common: Container[str]) -> set[str]:
    old, new = without_asides(earlier), without_asides(later)
    old_words, new_words = ({token.word for token in side} for side in (earlier, later))
    outline = [
        f"subjects {_subject(old)} {_subject(new)}",
        f"old shares {_share(old)}",
        f"new shares {_share(new)}",
        f"gaps {_gaps(old)} {_gaps(new)}",
        f"narrowed {_narrowing(new)}",
        f"widened {_narrowing(old)}",
        f"slots {sorted({kind for kind, _ in _slots(old) & _slots(new)})}",
        *(f"{kind}s {values(old, kind)} {values(new, kind)}" for kind in ("number", "name")),
        f"values {_sorts(old)} {_sorts(new)}",
        f"counterpart {_counterpart(old, new)}",
        f"verbs {_verbs(old)} {_verbs(new)}",
        f"leads {_leads_agree(old, new)}",
        f"ends {old[-1].role if old else ''}",
        f"announced {announces_a_change(earlier, later)}",
        f"negated {is_negated(old)} {is_negated(new)}",
        f"leaves {_leaves_a_value(new)}",
        f"cues {[name for name, words in CUES.items() if words & (new_words - old_words)]}",
    ]
    return {
        *outline,
        *(f"{one} {other}" for one, other in combinations(outline, 2)),
        *(f"+{word}" for word in new_words - old_words if word in common),
        *(f"-{word}" for word in old_words - new_words if word in common),
        *_grams("old", old, common),
        *_grams("new", later, common),
    }


def _subject(tokens: list[Token]) -> str:
    """How much of its first noun phrase the other statement has, and of its second."""
    phrases = ([t.is_shared for t in tokens if t.phrase == number] for number in (0, 1))
    return "/".join(
        "all" if all(shared) else "head" if shared[-1] else "some" if any(shared) else "none"
        for shared in phrases
        if shared
    )


def _share(tokens: list[Token]) -> int:
    telling = [token.is_shared for token in tokens if token.kind != "glue"]
    return 5 * sum(telling) // max(len(telling), 1)


def _gaps(tokens: list[Token]) -> int:
    """In how many places it has nouns or values that the other lacks."""
    differs = (not t.is_shared and (t.phrase is not None or t.kind == "number") for t in tokens)
    return min(sum(is_gap for is_gap, _ in groupby(differs)), 3)


def _narrowing(tokens: list[Token]) -> list[str]:
    """Where it has a qualifier that the other lacks."""
    found = set()
    telling = [token for token in tokens if token.kind != "glue"]
    if telling and tokens[0].word in PREPOSITIONS and not telling[0].is_shared:
        found.add("opening")
    for at, token in enumerate(tokens):
        if token.is_shared and token.phrase is not None:
            if at and tokens[at - 1].phrase == token.phrase and not tokens[at - 1].is_shared:
                found.add("before")
            rest = [each for each in tokens[at + 1 :] if each.kind != "glue"]
            is_followed = rest and tokens[at + 1].word in PREPOSITIONS and not rest[0].is_shared
            if is_followed and any(each.is_shared or each.kind == "number" for each in rest[1:]):
                found.add("after")
    return sorted(found)


def _sorts(tokens: list[Token]) -> list[str]:
    """The sorts of value that it has and the other lacks."""
    found = set()
    for token, after in zip(tokens, [*tokens[1:], None], strict=False):
        if token.is_shared or token.kind in ("glue", "word"):
            continue
        if token.kind == "name":
            found.add("code" if re.search(r"[@#./_]", token.text) else "name")
        else:
            unit = stem(after.word) if after else ""
            found.add("time" if unit in _TIMES or token.word.endswith(("day", "ly")) else "number")
    return sorted(found)


def _counterpart(old: list[Token], new: list[Token]) -> str:
    """A replacement gives a value of the sort that it replaces. A detail seldom does."""
    lost, given = set(_sorts(old)), set(_sorts(new))
    return "none lost" if not lost else "given" if lost & given else "other" if given else "missing"


def _verbs(tokens: list[Token]) -> list[str]:
    """Whether its words outside noun phrases are the other's too, words of change, or neither."""
    verbs = (token for token in tokens if token.kind == "word" and token.phrase is None)
    return sorted(
        {"same" if t.is_shared else "cue" if t.word in CUES["changes"] else "own" for t in verbs}
    )


def _leads_agree(old: list[Token], new: list[Token]) -> str:
    """Whether the word that brings in what differs, such as "in" or "with", is the same."""
    ours, theirs = (
        {
            before.word
            for before, token in pairwise(each for each in side if each.word not in ARTICLES)
            if token.kind != "glue" and not token.is_shared and before.kind == "glue"
        }
        for side in (old, new)
    )
    return "same" if ours & theirs - _COPULAS else "to" if "to" in theirs else "other"


def _slots(tokens: list[Token]) -> set[tuple[str, str]]:
    """The kind of each differing word beside the word next to it: both sides may fill one slot."""
    words = ["^", *(root_of(token.text) for token in tokens), "$"]
    return {
        slot
        for at, token in enumerate(tokens)
        if token.kind != "glue" and not token.is_shared
        for slot in ((f"{token.kind} after", words[at]), (f"{token.kind} before", words[at + 2]))
    }


def _leaves_a_value(tokens: list[Token]) -> bool:
    """Whether it names the other's name or number as what was left behind."""
    return any(a.word in _LEAVES and b.is_shared and b.kind != "word" for a, b in pairwise(tokens))


def _grams(side: str, tokens: list[Token], common: Container[str]) -> set[str]:
    shape = (t.word if t.word in common and not t.is_shared else t.role for t in tokens)
    runs = ["^", *(name for name, _ in groupby(shape)), "$"]
    grams = [
        *pairwise(runs),
        *(runs[at : at + 3] for at in range(len(runs) - 2)),
        *(["=", stem(t.word)] for t in tokens if side == "new" and not t.is_shared),
    ]
    return {f"{side} {' '.join(gram)}" for gram in grams}
