"""Lessons in the assistant's own words: a diagnosis that it acted on, and how."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from hook_plugin.learn.classifier import Judge, Verdict
from hook_plugin.learn.markdown import reply_sentences
from hook_plugin.records import CellType, Speaker, Statement, Step, TurnKind
from hook_plugin.sources import wording
from hook_plugin.words import gist_of, overlap

_IS_CAUSE = 0.7
# A closing summary lists much that sounds like a cause, and no edit follows to vouch for it.
_IS_CAUSE_IN_SUMMARY = 0.9
_IS_REMEDY = 0.45
_IS_CHOICE = 0.7
_IS_RETRACTION = 0.8
_SAME_PROBLEM = 0.5
# A terser diagnosis with no fix tells a later reader too little.
_WORDS_WITHOUT_A_FIX = 6
_MAX_FIXES = 3
_LAST_SENTENCES = 1000
# Each is held against all that follows it, and a later one replaces an earlier.
_LAST_CANDIDATES = 20

_FIX_LABEL = "Fix: "
_NAMES_A_CAUSE = re.compile(
    r"\b(?:caus|issue|problem|bug|fail|(?:because|since|so|due to|which|was|were|not)\b)|n['’]t",
    re.I,
)
_GIVES_A_REASON = re.compile(
    r"(?:\b(?:instead of|rather than|no longer|since|because|which (?:is|will))|, not)\b", re.I
)


@dataclass(frozen=True, slots=True)
class Fix:
    """A statement that holds only while the edit behind it (`lines`, as checksums) stays."""

    statement: Statement
    lines: tuple[int, ...]

    def is_undone_by(self, removed: Iterable[int]) -> bool:
        return len(set(self.lines).intersection(removed)) * 2 > len(self.lines)

    def is_replaced_by(self, later: "Fix") -> bool:
        return _overlap(self._problem, later._problem) >= _SAME_PROBLEM

    @property
    def _problem(self) -> str:
        return self.statement.text.partition(_FIX_LABEL)[0]


@dataclass(frozen=True, slots=True)
class Remark:
    """A sentence, and the index of the step that it stands in."""

    step: int
    text: str
    verdict: Verdict

    @property
    def words(self) -> str:
        return wording.assistants_words(self.text)

    def is_a(self, label: str, threshold: float) -> bool:
        words = self.words
        return (
            self.verdict[label] >= threshold
            and wording.reads_alone(words)
            and not wording.is_of_the_moment(words)
            and not words.endswith("?")
        )


def fixes_in(steps: Sequence[Step], judge: Judge) -> list[Fix]:
    if not any(step.kind in (TurnKind.EDIT, TurnKind.COMMAND) for step in steps):
        return []
    said = [
        (at, sentence)
        for at, step in enumerate(steps)
        if step.kind is TurnKind.REPLY
        for sentence in reply_sentences(step.text)
    ]
    remarks = [Remark(at, text, judge.assistant(text)) for at, text in said[-_LAST_SENTENCES:]]
    causes = [at for at, remark in enumerate(remarks) if remark.is_a("cause", _IS_CAUSE)]
    fixes: list[Fix] = []
    for at in causes[-_LAST_CANDIDATES:]:
        # Causes given in one message share the remedy that follows.
        end = next((later for later in causes if remarks[later].step > remarks[at].step), None)
        if fix := _diagnosis(remarks[at], remarks[at + 1 : end], steps):
            others = [kept for kept in fixes if not kept.is_replaced_by(fix)]
            # A summary that names no fix only restates the diagnosis, and more briefly.
            restates = _sums_up(remarks[at], steps) and _FIX_LABEL not in fix.statement.text
            if len(others) == len(fixes) or not restates:
                fixes = [*others, fix]
    fixes = sorted(fixes, key=lambda fix: -fix.statement.salience)[:_MAX_FIXES]
    return fixes or _choice_made(remarks, steps)


def _diagnosis(cause: Remark, following: list[Remark], steps: Sequence[Step]) -> Fix | None:
    if any(remark.verdict["retract"] >= _IS_RETRACTION for remark in following):
        return None
    remedies = [remark for remark in following if remark.is_a("remedy", _IS_REMEDY)]
    remedy = max(
        (remark for remark in remedies if _answers(remark, cause)),
        key=lambda remark: remark.verdict["remedy"] + _overlap(remark.text, cause.text),
        default=None,
    )
    later = [step.kind for step in steps[cause.step :]]
    acted = TurnKind.EDIT in later or (remedy is not None and TurnKind.COMMAND in later)
    is_plain = cause.is_a("cause", _IS_CAUSE_IN_SUMMARY) and _NAMES_A_CAUSE.search(cause.text)
    if not acted and not (is_plain and _sums_up(cause, steps)):
        return None
    if remedy is None and len(gist_of(cause.words).words) < _WORDS_WITHOUT_A_FIX:
        return None
    text = wording.joined(cause.words, _FIX_LABEL + _lowered(remedy.words) if remedy else "")
    salience = (0.8 if remedy else 0.7) * (0.6 + 0.4 * cause.verdict["cause"])
    statement = Statement(text, CellType.RISK, Speaker.ASSISTANT, round(salience, 2))
    return _if_it_stayed(statement, cause.step, steps)


def _choice_made(remarks: list[Remark], steps: Sequence[Step]) -> list[Fix]:
    """An approach that was taken over another, or for a reason, with no fault to explain."""
    edited = any(step.kind is TurnKind.EDIT for step in steps)
    choices: list[Remark] = []
    for remark in remarks:
        if remark.verdict["retract"] >= _IS_RETRACTION:
            choices.clear()
        elif (
            remark.is_a("remedy", _IS_CHOICE)
            and _GIVES_A_REASON.search(remark.text)
            and (edited or _announces_a_command(remark, steps))
        ):
            choices.append(remark)
    for choice in sorted(choices[-_LAST_CANDIDATES:], key=lambda remark: -remark.verdict["remedy"]):
        text = wording.joined(choice.words)
        salience = round(0.6 * (0.6 + 0.4 * choice.verdict["remedy"]), 2)
        statement = Statement(text, CellType.DECISION, Speaker.ASSISTANT, salience)
        if fix := _if_it_stayed(statement, choice.step, steps):
            return [fix]
    return []


def _if_it_stayed(statement: Statement, said_in_step: int, steps: Sequence[Step]) -> Fix | None:
    """Ties the statement to the next run of edits, or in a summary to all that still stand."""
    edits = [at for at, step in enumerate(steps) if step.kind is TurnKind.EDIT]
    first = next((at for at in edits if at > said_in_step), None)
    if first is None:
        standing: set[int] = set()
        for at in edits:
            standing.difference_update(steps[at].removed)
            standing.update(steps[at].added)
        return Fix(statement, tuple(sorted(standing)))
    end = next((at for at in range(first, len(steps)) if steps[at].text), len(steps))
    fix = Fix(statement, tuple(sorted({line for step in steps[first:end] for line in step.added})))
    removed = (line for step in steps[end:] for line in step.removed)
    return None if fix.is_undone_by(removed) else fix


def _announces_a_command(remark: Remark, steps: Sequence[Step]) -> bool:
    """Whether it names a command that was then run. Commands that failed are not among steps."""
    runs_next = any(step.kind is TurnKind.COMMAND for step in steps[remark.step + 1 :][:1])
    return runs_next and re.search(r"`\w[^` ]*+ [^`]++`", remark.text) is not None


def _sums_up(remark: Remark, steps: Sequence[Step]) -> bool:
    edits = [at for at, step in enumerate(steps) if step.kind is TurnKind.EDIT]
    return bool(edits) and edits[-1] < remark.step


def _answers(remedy: Remark, cause: Remark) -> bool:
    return remedy.step == cause.step or _overlap(remedy.text, cause.text) >= 0.25


def _overlap(one: str, other: str) -> float:
    return overlap(set(gist_of(one).words), set(gist_of(other).words))


def _lowered(sentence: str) -> str:
    first_word = sentence.partition(" ")[0]
    return sentence[0].lower() + sentence[1:] if first_word.istitle() else sentence
