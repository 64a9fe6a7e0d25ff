"""What one exchange teaches, and what later exchanges take back.

`examine` reads an exchange once. `standing` is cheap and is asked again as the conversation goes
on, so the result does not depend on how the transcript was cut into reads.

A diagnosis or choice is withdrawn if the person's next message says that it did not work or pastes
the same error again, if more than half of its edit's lines are soon removed, or if a later
diagnosis names the same cause.
"""

import re
import zlib
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, replace
from typing import Any

from hook_plugin.learn import agreed, proposals
from hook_plugin.learn.classifier import Judge
from hook_plugin.learn.fixes import Fix, fixes_in
from hook_plugin.learn.stated import (
    NearMiss,
    Sentence,
    judged_lines,
    near_misses,
    reacts_with,
    stated_in,
)
from hook_plugin.records import CellType, Passage, Statement, Step, TurnKind
from hook_plugin.sources import wording
from hook_plugin.sources.prose import sentences_of, typed_lines
from hook_plugin.words import content_words

# How many exchanges later a fix can still be seen to have failed.
REACH = 8

_MAX_SYMPTOMS = 50
_SUBJECT_CHARS = 200
_ERROR_WORD = re.compile(
    r"error|fail|fatal|exception|denied|refused|blocked|cannot|not found", re.I
)


@dataclass(frozen=True, slots=True)
class Findings:
    statements: list[Statement]
    fixes: list[Fix]
    says_it_failed: bool
    symptoms: list[int]  # checksums of the pasted error lines that this exchange set out to cure
    removed: list[int]  # checksums of the lines that its edits took out
    near_misses: list[NearMiss] = field(default_factory=list)

    @property
    def candidates(self) -> list[Statement]:
        return self.statements + [fix.statement for fix in self.fixes]

    def to_json(self) -> dict[str, Any]:
        return asdict(self)

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> "Findings":
        statement = Statement.from_json
        statements = [statement(said) for said in stored["statements"]]
        fixes = [Fix(statement(fix["statement"]), tuple(fix["lines"])) for fix in stored["fixes"]]
        misses = [
            NearMiss(statement(miss["statement"]), miss["is_likely"])
            for miss in stored.get("near_misses", ())
        ]
        return replace(cls(**stored), statements=statements, fixes=fixes, near_misses=misses)


def examine(passage: Passage, previous: Passage | None, judge: Judge) -> tuple[str, Findings]:
    """The exchange's subject, and its findings."""
    steps = passage.events
    earlier = previous.events if previous else []
    statements: list[Statement] = []
    misses: list[NearMiss] = []
    prompt: list[Sentence] = []
    for step in steps:
        if step.kind in (TurnKind.PROMPT, TurnKind.REJECTION):
            lines = judged_lines(typed_lines(step.text), judge)
            statements += (stated := stated_in(lines, judge, led_to_edits=bool(passage.files)))
            misses += near_misses(lines, stated)
            if step.kind is TurnKind.PROMPT:
                prompt = [sentence for line in lines for sentence in line]
        elif step.kind is TurnKind.ANSWER:
            statements += agreed.chosen_option(step.text, judge)
        elif step.kind is TurnKind.PLAN:
            statements += agreed.approved_plan(step.text, judge)

    last_word = [step for step in earlier[-1:] if step.kind is TurnKind.REPLY]
    agrees = bool(last_word) and proposals.accepts(prompt, judge)
    for reply in last_word:
        statements += proposals.settled(_question_in(earlier), reply.text, prompt, agrees, judge)

    says_it_failed = reacts_with("failing", prompt[:2], judge)
    # A diagnosis may be given first, and acted on only after a go-ahead.
    only_talked = not any(step.kind is TurnKind.EDIT for step in earlier)
    fixes = fixes_in([*last_word, *steps] if only_talked and agrees else steps, judge)
    if statements:
        # The person's account of a choice is better than the assistant's report of it.
        fixes = [fix for fix in fixes if fix.statement.type is not CellType.DECISION]

    symptoms = _symptoms(steps) | (_symptoms(earlier) if says_it_failed else set())
    removed = {line for step in steps for line in step.removed}
    findings = Findings(
        statements, fixes, says_it_failed, sorted(symptoms), sorted(removed), misses
    )
    return _subject(prompt), findings


def standing(findings: Findings, later: Sequence[tuple[int, Findings]]) -> list[Statement]:
    """The statements that hold, given the exchanges that followed and their distances."""
    failed = any(
        distance == 1 and (after.says_it_failed or set(after.symptoms) & set(findings.symptoms))
        for distance, after in later
    )
    removed = {line for _, after in later for line in after.removed}
    newer = [fix for _, after in later for fix in after.fixes]
    return findings.statements + [
        fix.statement
        for fix in findings.fixes
        if not (failed or fix.is_undone_by(removed) or any(map(fix.is_replaced_by, newer)))
    ]


def _question_in(steps: Sequence[Step]) -> str:
    lines = (
        line for step in steps if step.kind is TurnKind.PROMPT for line in typed_lines(step.text)
    )
    return next((text for line in lines for text in sentences_of(line) if text.endswith("?")), "")


def _symptoms(steps: Sequence[Step]) -> set[int]:
    prompts = (step.text for step in steps if step.kind is TurnKind.PROMPT)
    errors = [line for text in prompts for line in text.split("\n") if _ERROR_WORD.search(line)]
    # Without digits, since times and line numbers differ from one run to the next.
    bare = (re.sub(r"[\d\W]+", " ", line).strip() for line in errors[:_MAX_SYMPTOMS])
    return {zlib.crc32(line.encode()) for line in bare if len(line) > 30}


def _subject(prompt: list[Sentence]) -> str:
    """The first sentence that asks for something, else the first that has a subject at all."""
    telling = [sentence for sentence in prompt if len(content_words(sentence.text)) >= 2]
    asking = (sentence for sentence in telling if sentence.verdict.of("request", "question") > 0.5)
    chosen = next(asking, telling[0] if telling else None)
    if chosen is None:
        return ""
    subject = wording.what_was_asked(chosen.text)
    if chosen is not telling[0] and wording.trails_off(subject):
        subject = f"{wording.persons_words(telling[0].text)} {chosen.text}"
    return wording.shortened(subject, _SUBJECT_CHARS)
