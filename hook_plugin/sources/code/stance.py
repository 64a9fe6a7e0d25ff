"""Whether a statement counts on a name or value being there, or wants it gone."""

import re

# Stands for each name, so that `remove_user` is not read as a verb.
NAME = "\ue000"

_SENTENCE_END = re.compile(r"[.!?](?:\s|$)|\n")
_CLAUSE_END = re.compile(
    rf"[;:—–()]|\s-\s|,(?!\s*(?:and |or )?{NAME}+\s*(?:,|and\b|or\b|$))"
    r"|\b(?:but|because|since|so|which|when|while|whereas|now that|then)\b"
)
_NOT = r"(?:\b(?:never|not|cannot|dont|no longer|nobody|no one|no new|no more|nothing)|n['’]t)\b"
_USING = (
    r"(?:us(?:e[sd]?|ing)|call\w*|import\w*|add\w*|rel(?:y|ies|ying)|depend\w*|need\w*|want\w*"
    r"|ha(?:ve|s)|referenc\w+|reintroduc\w+|bring|reach|invok\w+|includ\w+|requir\w+|commit\w*"
    r"|exist\w*|allowed|support\w*|extend|keep|read\w*|put|go|there|around)"
)
_REMOVING = (
    r"(?:(?:remov|delet|renam|replac|deprecat|retir|inlin|eliminat|supersed|purg|nuk|phas|ax)"
    r"(?:e|ed|ing|al|ion)|drop(?:ped|ping)?|(?:kill|ditch|abandon|sunset|fold)(?:ed|ing)?"
    r"|(?:scrap|rip|swap|ban)(?:[pn]ed|[pn]ing)?|rid|forbid(?:den)?|(?:take|took|taken) out)"
)
_GONE = (
    rf"(?:{_REMOVING}(?:(?<=ed|ng|al|on|en)(?! {NAME}))|gone|dead"
    r"|obsolete|legacy|unused|outdated|discouraged|prohibited|disallowed"
    r"|off.limits|temporary|go(?:ing|es)? away|went away|(?:must|should|can|to) go(?! \w)|became"
    r"|becomes|now (?:called|named)|way out|(?:split|merged|turned) (?:up )?into|avoided"
    r"|taken out)"
)
_BANS = re.compile(
    rf"(?:{_NOT}(?: (?!forget|fail)\w+){{0,2}}|\b(?:stop|quit)\w*) {_USING}\b(?: from| for| to)?"
    rf"|(?:\b(?:not|never|no|no more|than|over|old|former|legacy)(?: the)? (?={NAME}))"
    r"|\b(?:avoid\w*|instead of|rather than|in place of|(?:away|clear) (?:from|of)"
    r"|formerly|previously|used to|was (?:called|named)|replaces|supersedes|no longer)\b"
    r"|\b(?:mov|migrat|switch|chang|renam|port|went|transition|upgrad|convert)\w*"
    rf"(?: [\w{NAME}]+){{0,4}}? (?:from|off|out of)\b"
)
_REMOVES = re.compile(rf"\b{_REMOVING}\b|\b(?:split|merged?|turn(?:ed)?)\b(?=.* into\b)")
# What follows one of these is the successor, or the place where something happens.
_OTHER_PARTY = re.compile(r"\b(?:to|with|into|in|inside|for|by|from|as|favou?r|use|using|prefer)\b")
_CONDITION = re.compile(r"\s*(?:without|before|after|unless|outside|until|twice|more than)\b")
_SUBJECT_REST = (
    rf"(?:\s*(?:,|and|or|in|from|of|the)\s|\s*{NAME}+|\s*\([^()]{{0,60}}\)|['’]s){{0,12}}"
    r"(?: \w+)??,?(?: which| that)?"
)
_HELPING = (
    r"(?: (?:is|are|was|were|has|have|had|been|being|be|will|would|should|must|can|could|needs?"
    r"|to|gets?|got|going|about|now|soon|also|all|both|just|already|\w+ly|due|slated|scheduled"
    r"|marked|considered|for|as|on|its|the|a|an|getting|does|do|did|may|ought))"
)
_IS_GONE = re.compile(
    rf"{_SUBJECT_REST}(?:{_HELPING}{{0,6}} \(?{_GONE}\b"
    rf"|{_HELPING}{{0,3}} ?{_NOT}{_HELPING}{{0,3}} {_USING}"
    r"(?: any\w* ?\w*| in .*| here)?\s*(?:[,;:—]|$)"
    rf"|\s*(?:->|→|=>) ?{NAME}| no longer exists)"
)
_IT_GOES = re.compile(
    rf"(?:\b{_REMOVING}(?: of)?|\bavoid|(?:{_NOT}|\bstop) {_USING}) (?:it|them|that|this)\b"
    rf"|\b(?:it|they)(?:['’](?:s|re|ll))?{_HELPING}{{0,5}} {_GONE}\b"
)
_NEGATED = re.compile(rf"{_NOT}(?: \w+){{0,2}} ?$")
_NOT_THE_VALUE = re.compile(
    rf"(?:{_NOT}|\b(?:(?:was|were)(?! set)|from|than|least|most"
    r"|above|below|under|over|exceeds?|up to|between"
    r"|of the|instead of|used to be|previously|formerly|originally|had been|line|by)|[<>]=?|!=)"
    r"(?: (?:be|set|to|at|equal|just|only))* ?$"
)
_SUPPOSING = re.compile(rf"{_NOT}|\b(?:if|when|whenever|unless|once|until|avoid)\b")
_KEEPS = re.compile(rf"{_NOT} (?:change|touch|raise|lower|increase|decrease|reduce|bump) ")
_WILL_CHANGE = re.compile(
    r"\btoo \w+|\b(?:is|was) (?:wrong|a mistake|a bug)\b"
    r"|\b(?:but|and) (?:it )?(?:should|must|needs|will)\b"
    r"|\b(?:raise|lower|bump|increase|decrease|reduce|change|flip|revert) (?:it|that|this)\b"
    r"|\b(?:should|must|to|will) be (?:raised|lowered|bumped|increased|decreased|reduced|changed)\b"
)


def is_unwanted(plain: str, start: int, end: int) -> bool:
    """`plain` is the statement in lower case, with each name spelled in `NAME`s."""
    before, after = _sentence_around(plain, start, end)
    if _IS_GONE.match(after):
        return True
    pronoun = _IT_GOES.search(after)
    if pronoun and NAME not in re.sub(rf"\b(?:in|from) {NAME}", "", after[: pronoun.start()]):
        return not _NEGATED.search(after[: pronoun.start()])
    clause = _clause_up_to(before, after) + NAME
    for ban in _BANS.finditer(clause):
        if not _OTHER_PARTY.search(clause, ban.end()) and not _CONDITION.match(after):
            return True
    return any(
        not _OTHER_PARTY.search(clause, verb.end()) and not _NEGATED.search(clause[: verb.start()])
        for verb in _REMOVES.finditer(clause)
    )


def is_asserted(plain: str, name_start: int, start: int, end: int) -> bool:
    """Whether the value at `start` is given as the present one, and as meant to stay."""
    before, after = _sentence_around(plain, start, end)
    lead = _clause_up_to(*_sentence_around(plain, name_start, name_start))
    if _KEEPS.search(lead):
        return before.endswith(("from ", "= ", "("))
    change = _WILL_CHANGE.search(after)
    return not (
        _NOT_THE_VALUE.search(before[-60:])
        or _SUPPOSING.search(lead)
        or (change and not _NEGATED.search(after[: change.start()]))
        or re.match(r"\s*(?:->|→|=>|or (?:more|less|higher|lower)\b|to \d)", after)
    )


def _clause_up_to(before: str, after: str) -> str:
    """What follows tells a comma in a list of names from one that ends a clause."""
    ends = (found.end() for found in _CLAUSE_END.finditer(before + NAME + after))
    return before[max((end for end in ends if end <= len(before)), default=0) :]


def _sentence_around(plain: str, start: int, end: int) -> tuple[str, str]:
    before = _SENTENCE_END.split(plain[max(0, start - 400) : start] + NAME)[-1][:-1]
    after = _SENTENCE_END.split(plain[end : end + 400])[0]
    return re.sub(f"{NAME}+", NAME, before)[-200:], re.sub(f"{NAME}+", NAME, after)[:200]
