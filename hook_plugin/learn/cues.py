"""The words by which a later statement says how it stands to an earlier one."""

from hook_plugin.learn.alignment import Token
from hook_plugin.words import wordset

CUES = {
    "changes": wordset("""
        now longer anymore instead changed switched moved migrated replaced renamed rebranded
        bumped raised lowered increased reduced upgraded dropped removed stopped stop gone went
        ditched swapped cut extended shortened doubled halved scrapped retired disabled lifted
        become became converted ported
    """),
    "adds": wordset("also too well alongside another second additional extra addition both plus"),
    "excepts": wordset("only except exception unlike unless exempt stays stay still but"),
}
_NEGATIONS = wordset("""
    no not never dont doesnt cant cannot didnt havent hasnt isnt arent wont mustnt shouldnt stop
    stopped without
""")
_ASIDE_STARTS = wordset(", ; . ( — because since so")
PREPOSITIONS = wordset("for in on at to from with under during when if of")


def announces_a_change(earlier: list[Token], later: list[Token]) -> bool:
    """By a word of change, a negation, or another number."""
    old, new = without_asides(earlier), without_asides(later)
    other_number = False in values(old, "number") and False in values(new, "number")
    return has_cue(earlier, later) or other_number or is_negated(old) != is_negated(new)


def names_a_change(earlier: list[Token], later: list[Token]) -> bool:
    """A mere "now" may as well bring in something further."""
    return has_cue(earlier, later, CUES["changes"] - {"now"})


def has_cue(
    earlier: list[Token], later: list[Token], cues: frozenset[str] = CUES["changes"]
) -> bool:
    return bool(cues & ({token.word for token in later} - {token.word for token in earlier}))


def without_asides(tokens: list[Token]) -> list[Token]:
    """Without the last clauses, if they have nothing to do with the other statement."""
    last = max((at for at, token in enumerate(tokens) if token.is_shared), default=0)
    words = [*(token.word for token in tokens), ""]
    ends = (
        at
        for at in range(last, len(tokens))
        if words[at] in _ASIDE_STARTS and words[at + 1] not in PREPOSITIONS
    )
    return tokens[: next(ends, None)]


def is_negated(tokens: list[Token]) -> bool:
    last = max((at for at, token in enumerate(tokens) if token.is_shared), default=0)
    return any(token.word in _NEGATIONS for token in tokens[:last])


def values(tokens: list[Token], kind: str) -> list[bool]:
    return sorted({token.is_shared for token in tokens if token.kind == kind})
