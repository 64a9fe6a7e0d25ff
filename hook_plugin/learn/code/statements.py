"""The reason, rule or warning in a commit message. What was merely done, git itself remembers.

A stated reason makes a cell of the subject and those sentences. One that is only implied makes a
cell that is left to search. A wip, a version bump, a typo fix and a revert make none.
"""

import re
from collections.abc import Iterator
from itertools import islice

from hook_plugin.learn.classifier import Judge
from hook_plugin.learn.findings import Findings
from hook_plugin.records import CellType, Passage, Speaker, Statement
from hook_plugin.sources import wording
from hook_plugin.sources.history.messages import Part, parts_of
from hook_plugin.sources.prose import sentences_of
from hook_plugin.store.tombstones import GAP
from hook_plugin.words import content_words

_MAX_STATEMENTS = 8
_MAX_SENTENCES = 20
_LIKELY = 0.45
_LEAST_WORDS = 4
# Below what a person says in a conversation: a history has hundreds of these.
_WARNING, _RULE, _REASON, _IMPLIED_REASON = 0.65, 0.6, 0.5, 0.35

_WARNS = re.compile(
    r"\b(?:beware|careful|caution|warning:|important:|gotcha|watch out"
    r"|breaking[ -]change)",
    re.IGNORECASE,
)
_RULES = re.compile(
    r"\b(?:must|mustn['’]t|should(?: not|n['’]t| never| always| only)|from now on|ha(?:s|ve) to)\b"
    r"|(?:^|[;:] |\b(?:we|please|so) )(?:never|always|do not|don['’]t)\b",
    re.IGNORECASE,
)
_REASONS = re.compile(
    r"\b(?:because|otherwise|due to|so that|caus(?:e[sd]|ing)|the reason|or else"
    r"|(?:in order to|to (?:avoid|prevent|match|stay|work around))"
    r"|since (?!v?\d|then|last|commit))\b"
    r"|, (?:so|as) (?!well)|\bwhy:",
    re.IGNORECASE,
)
# How a sentence opens that only says what the commit does.
_REPORTS = re.compile(
    r"(?:also |(?:this|the) (?:commit|change|patch|pr) |this |we |i )?"
    r"(?:add|updat|remov|fix|renam|mov|implement|introduc|refactor|clean|includ|cover|improv|creat"
    r"|chang|replac|delet|document|test|r[au]n|bump|tidi|simplifi|allow|enabl)(?:e|es|s|ed)?\b"
    r"|.*\b(?:now|tests? pass\w*|functional changes?)\b",
    re.IGNORECASE,
)
_ITEM = re.compile(r"\n(?=\s{0,80}+(?:[-*•]|\d+[.)]) )|\n\n")
_LEAD = re.compile(r"^\s*(?:[-*•]|\d+[.)]) ")


def examine_commit(passage: Passage, judge: Judge) -> Findings:
    parts = parts_of(passage.steps[0].text.replace(GAP, "").strip())
    statements = (_statement(part, judge) for part in parts if not part.is_routine)
    distinct = {each.text: each for each in statements if each}
    return Findings(list(distinct.values())[:_MAX_STATEMENTS], [], False, [], [])


def _statement(part: Part, judge: Judge) -> Statement | None:
    """The subject, and as many of the sentences that say most as fit."""
    is_listed = dict(islice(_sentences(part.body), _MAX_SENTENCES))
    sentences = list(is_listed)
    # A list is mostly one of changes.
    worth = [
        _worded(each) or (0 if is_listed[each] else _implied(each, judge)) for each in sentences
    ]
    # A subject gives orders to the code, so "Don't crash" there is no rule for people.
    of_subject = _worded(re.sub(r"(?i)^do(?: not|n['’]t)", "", part.subject))
    if not (salience := max([of_subject, *worth])):
        return None
    chosen: set[int] = set()
    room = wording.MAX_CELL_CHARS - len(part.subject)
    for at in sorted((at for at, each in enumerate(worth) if each), key=lambda at: -worth[at]):
        leans = at > 0 and wording.points_back(sentences[at])
        needed = {at - leans, at} - chosen
        size = sum(len(sentences[each]) + 2 for each in needed)
        if size <= room or not (chosen or of_subject):
            chosen |= needed
            room -= size
    text = " ".join(map(wording.joined, (part.subject, *(sentences[at] for at in sorted(chosen)))))
    if len(content_words(text)) < _LEAST_WORDS or len(text) > wording.MAX_GIVEN_CHARS:
        return None
    kind = CellType.RISK if salience == _WARNING else CellType.DECISION
    return Statement(text, kind, Speaker.USER, salience)


def _sentences(body: str) -> Iterator[tuple[str, bool]]:
    """Each, and whether it is in a list. Code and pasted output are indented or fenced."""
    prose = re.sub(r"```.*?(?:```|\Z)", "", body, flags=re.DOTALL)
    for paragraph in _ITEM.split(prose):
        if not re.match(r"\n*(?: {4}|\t|[$>] )", paragraph):
            sentences = sentences_of(_LEAD.sub("", paragraph))
            is_listed = bool(_LEAD.match(paragraph))
            yield from ((each, is_listed) for each in sentences if each[-1] not in "?:")


def _worded(sentence: str) -> float:
    cues = ((_WARNS, _WARNING), (_RULES, _RULE), (_REASONS, _REASON))
    return next((salience for cue, salience in cues if cue.search(sentence)), 0)


def _implied(sentence: str, judge: Judge) -> float:
    """A body often gives its reason as a bare fact: "The API rejects bodies over 1 MB"."""
    if len(content_words(sentence)) < _LEAST_WORDS or _REPORTS.match(sentence):
        return 0
    said, reported = judge.person(sentence), judge.assistant(sentence)
    odds = max(said.of("fact", "risk", "symptom", "decision"), reported.of("cause", "slip"))
    return _IMPLIED_REASON if odds >= _LIKELY and reported["routine"] < _LIKELY else 0
