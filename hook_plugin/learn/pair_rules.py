"""What the form of two statements says about them, beyond what the models have learned."""

import re
from itertools import dropwhile, takewhile

from hook_plugin.learn.alignment import Token
from hook_plugin.learn.cues import (
    CUES,
    announces_a_change,
    has_cue,
    is_negated,
    names_a_change,
    without_asides,
)
from hook_plugin.learn.grammar import ARTICLES
from hook_plugin.words import wordset

_PLAIN = 4.0
_NAMED = 0.8
_ONE_CASE = -1.0
_ONLY_THE_SUBJECT = -2.0
# An implied change looks much like a further detail.
_IMPLIED = -0.5
# Two long statements differ in many words, whether or not they agree.
_PER_FURTHER_WORD = -0.4
_SHORT_WORDS = 8

_LEAVES_IT_STANDING = re.compile(
    r"\b(?:also|too(?= \W|$)|as well|alongside|besides|in addition|additional(?:ly)?|extra|another"
    r"|a (?:second|third)|on top of|except|exception|exempt|unlike|unless)\b"
)
_ENDS = wordset("longer instead")
_NOT_YET = wordset("yet will ill next todo")
# A statement's outline, in which S is a run of shared words and N one of its own.
_LEFT_BEHIND = re.compile(
    r"(?:we |weve |i |have |now |always |from now on (?:, )?)*(?:"
    r"(?:switched|moved|migrated) (?:S )?(?:from|off) S (?:over )?to N"
    r"|(?:dropped|ditched|removed|stop(?:ped)? using|no longer use|dont use) S(?: anymore)?"
    r"|(?:replaced|swapped) S (?:with|by|for) N"
    r"|(?:use|using|S (?:with|in|on|to|as)) N (?:now |from now on )?(?:, )?(?:instead of|not) S"
    r")(?: now)?(?: (?:for|in|as) S)?"
)


def leanings(earlier: list[Token], later: list[Token]) -> dict[str, float]:
    """What to add to each label's score."""
    return {"replaces": _towards_replacing(earlier, later), "finishes": -_PLAIN * _denies(later)}


def _towards_replacing(earlier: list[Token], later: list[Token]) -> float:
    if _plainly_stands(earlier, later):
        return -_PLAIN
    if _plainly_replaces(earlier, later):
        return _PLAIN
    if _singles_out_a_case(earlier, later) and not _shares_only_a_subject(earlier):
        return _ONE_CASE
    if names_a_change(earlier, later):
        return 0 if _has_own_subject(later) else _NAMED
    if _shares_only_a_subject(earlier):
        return _ONLY_THE_SUBJECT
    if announces_a_change(earlier, later):
        return 0
    longest = max(sum(token.kind != "glue" for token in side) for side in (earlier, later))
    return _IMPLIED + _PER_FURTHER_WORD * max(longest - _SHORT_WORDS, 0)


def _plainly_replaces(earlier: list[Token], later: list[Token]) -> bool:
    """It names what is left behind, or reverses the very words, or changes only a number."""
    old, new = without_asides(earlier), without_asides(later)
    own = [t for t in new if not (t.is_shared or t.kind == "glue" or t.word in CUES["changes"])]
    says_all_again = all(token.is_shared or token.kind == "glue" for token in old)
    if not own and says_all_again and is_negated(old) != is_negated(new):
        return True
    if is_negated(old):
        return False
    outline = _outline(new)
    if _LEFT_BEHIND.fullmatch(outline):
        return outline.count("S") == 1 or not _has_own_subject(old)
    only_a_number = [token.kind for token in own] == ["number"] and not is_negated(new)
    return bool(only_a_number and _units(old) & _units(new) and not _has_own_subject(old))


def _outline(tokens: list[Token]) -> str:
    marks = (
        t.word if t.kind == "glue" or t.word in CUES["changes"] else "S" if t.is_shared else "N"
        for t in tokens
        if t.word not in (*ARTICLES, ".")
    )
    return re.sub(r"\b([SN])(?: \1\b)+", r"\1", " ".join(marks))


def _units(tokens: list[Token]) -> set[tuple[str, int]]:
    """The shared words beside each number that differs, with their side."""
    return {
        (tokens[at + side].word, side)
        for at, token in enumerate(tokens)
        for side in (-1, 1)
        if token.kind == "number" and not token.is_shared and 0 <= at + side < len(tokens)
        if tokens[at + side].is_shared
    }


def _plainly_stands(earlier: list[Token], later: list[Token]) -> bool:
    """It is about something else, says nothing new, or says that it adds or excepts."""
    announced = has_cue(earlier, later) or _plainly_replaces(earlier, later)
    shared = [token for token in earlier if token.is_shared]
    phrases = {token.phrase for token in shared} - {t.phrase for t in earlier if not t.is_shared}
    names_it = phrases or any(token.kind == "name" for token in shared)
    barely_related = len(shared) < 2 and not (announced and names_it)
    says_nothing_new = all(token.is_shared or token.kind == "glue" for token in later)
    is_flipped = is_negated(earlier) != is_negated(later)
    return (
        barely_related
        or (says_nothing_new and not is_flipped and not has_cue(earlier, later, _ENDS))
        or (_has_own_subject(earlier) and _has_own_subject(later) and not has_cue(earlier, later))
        or (
            _has_a_numbered_scope(earlier)
            and _has_a_numbered_scope(later)
            and not has_cue(earlier, later)
        )
        or _adds_or_excepts(earlier, later)
    )


def _shares_only_a_subject(earlier: list[Token]) -> bool:
    """Then the later statement most often says another thing about it."""
    old = without_asides(earlier)
    shared = [at for at, token in enumerate(old) if token.is_shared]
    is_one_phrase = shared[-1] - shared[0] == len(shared) - 1
    return is_one_phrase and all(old[at].phrase is not None for at in shared)


def _singles_out_a_case(earlier: list[Token], later: list[Token]) -> bool:
    """Whether its subject is one of the earlier's kind, or one thing under a general rule."""
    first = [token for token in later if token.phrase == 0]
    is_narrower = bool(first) and first[-1].is_shared
    is_a_rule = earlier[0].phrase is None and earlier[0].word not in (*ARTICLES, "we", "i")
    return _has_own_subject(later) and (is_narrower or (is_a_rule and later[0].word == "the"))


def _denies(later: list[Token]) -> bool:
    """Whether it negates what it has in common with the other, or puts it off."""
    return is_negated(later) or any(token.word in _NOT_YET for token in later)


def _has_own_subject(tokens: list[Token]) -> bool:
    """Whether its opening noun phrase has a word or number that the other statement lacks."""
    words = dropwhile(lambda token: token.word in ARTICLES, tokens)
    subject = takewhile(lambda token: token.phrase is not None or token.kind == "number", words)
    return any(not token.is_shared and token.kind != "glue" for token in subject)


def _has_a_numbered_scope(tokens: list[Token]) -> bool:
    """As in "for worker 3", where the other statement is for another."""
    return any(
        lead.word in ("for", "in", "of") and noun.phrase is not None and not number.is_shared
        for lead, noun, number in zip(tokens, tokens[1:], tokens[2:], strict=False)
        if number.kind == "number" and number.word.isdecimal()
    )


def _adds_or_excepts(earlier: list[Token], later: list[Token]) -> bool:
    old, new = (
        set(_LEAVES_IT_STANDING.findall(" ".join(token.word for token in side)))
        for side in (earlier, later)
    )
    return bool(new - old)
