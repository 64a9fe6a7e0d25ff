"""Rules, decisions and facts in the person's own words, often in the middle of a request.

A missed cell is better than a junk one, since its passage stays searchable. So a sentence that
cannot be read alone, such as one that names a line number, gives no cell. In a message that is
mostly thinking aloud, only a very clear statement is kept. A message of one sentence that led to no
edit gets the benefit of the doubt.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import chain

from hook_plugin.learn.classifier import Judge, Verdict
from hook_plugin.records import CellType, Speaker, Statement
from hook_plugin.sources import wording
from hook_plugin.sources.prose import sentences_of
from hook_plugin.words import content_words

LASTING = ("preference", "decision", "fact", "risk", "task")

_KEEP_SENTENCE = 0.8
# A message of one sentence that led to no edit was no request or bug report: it was news.
_KEEP_ALONE = 0.55
# A sentence has many runs of clauses, so one of them scores well by chance more easily.
_KEEP_CLAUSES = 0.85
# Amid thinking aloud, much sounds like a rule and little is one.
_KEEP_IN_MUSING = 0.95
_KEEP_AS_REASON = 0.35
_NEAR_MISS = 0.05
_LIKELY = 0.25
_SHORT_MESSAGE_SENTENCES = 3
_REACTS = 0.5
_MUSING_CHARS = 60
_MAX_SENTENCES = 40
_MAX_CLAUSES = 6
_MAX_STATEMENTS = 8
_SALIENCE = {"preference": 0.9, "decision": 0.85, "risk": 0.85, "fact": 0.75, "task": 0.6}

_CLAUSE_BREAK = re.compile(
    r"`[^`]*`|\([^()]*\)|(?P<gap>[,;:]\s+|\s[-—–]+\s|[，；]|\s(?=(?:btw|and remember)\b))"
)
_QUALIFIES = re.compile(r"\W+(?:but|unless|except|only|as long as|i think|i guess)\b", re.I)
_EXCEPTS = re.compile(r"(?:except|unless|the (?:only |one )?exception)\b", re.IGNORECASE)
_TAKES_IT_BACK = re.compile(r"\b(?:scratch|forget|ignore) that\b|^(?:actually|wait),? no\b", re.I)
# What follows one of these is someone else's rule, a former one, or the thing that is banned.
_FRAMES = re.compile(
    r"\b(?:says?|used to|had|old|avoid|never|don['’]?t|do not)\b[^,;:]{0,400}+:\s*$", re.I
)
_NAMES_CODE = re.compile(r"\w/\w|\w\.\w{1,4}\b|\w\(\)")
_LOCATES = re.compile(r"\b(?:lives?|defined|located|kept|found|sits?|is|are) (?:in|under|at)\b")
_EVERYWHERE = re.compile(
    r"\b(?:in|for|across|on|to) (?:all|every|any)(?: of)?(?: my)? "
    r"(?:projects?|repos?|repositor(?:y|ies)|codebases?)\b(?! (?:in|under|of|here)\b)",
    re.IGNORECASE,
)


@dataclass(frozen=True, slots=True)
class Sentence:
    text: str
    verdict: Verdict

    @property
    def lasting(self) -> float:
        return self.verdict.of(*LASTING)


@dataclass(frozen=True, slots=True)
class NearMiss:
    """A sentence of a short message that gave no cell. A conflict with one makes it a cell too."""

    statement: Statement
    is_likely: bool


def judged_lines(lines: list[str], judge: Judge) -> list[list[Sentence]]:
    """The sentences of each line, up to what a person plausibly types in one message."""
    judged = []
    room = _MAX_SENTENCES
    for line in lines[:_MAX_SENTENCES]:
        texts = sentences_of(line)[:room]
        room -= len(texts)
        judged.append([Sentence(text, judge.person(text)) for text in texts])
    return judged


def reacts_with(label: str, sentences: list[Sentence], judge: Judge) -> bool:
    """Whether a message opens with this reaction, whatever it goes on to say."""
    openings = (re.split(r"[,;:]| - ", sentence.text)[0] for sentence in sentences)
    judged = {sentence.text: sentence.verdict for sentence in sentences}
    unjudged = (text for text in openings if text not in judged)
    verdicts = chain(judged.values(), map(judge.person, unjudged))
    return any(verdict[label] > _REACTS for verdict in verdicts)


def stated_in(lines: list[list[Sentence]], judge: Judge, led_to_edits: bool) -> list[Statement]:
    is_alone = sum(map(len, lines)) == 1 and not led_to_edits
    if _is_mostly_pasted(lines):
        lines = lines[:1]
    least = _KEEP_IN_MUSING if _is_musing(lines) else 0
    threshold = _KEEP_ALONE if is_alone else _KEEP_SENTENCE
    found = [said for line in lines for said in _in_line(line, threshold, least, judge)]
    return sorted(found, key=lambda statement: -statement.salience)[:_MAX_STATEMENTS]


def near_misses(lines: list[list[Sentence]], kept: list[Statement]) -> list[NearMiss]:
    sentences = [sentence for line in lines for sentence in line]
    if kept or len(sentences) > _SHORT_MESSAGE_SENTENCES:
        return []
    return [
        NearMiss(replace(_statement(text, sentence), everywhere=False), sentence.lasting >= _LIKELY)
        for sentence in sentences
        if _is_worth_keeping(sentence, _NEAR_MISS)
        and wording.reads_alone(text := wording.joined(wording.persons_words(sentence.text)))
    ]


def _is_mostly_pasted(lines: list[list[Sentence]]) -> bool:
    """A pasted document is full of rules that are not the person's."""
    later = [sentence.verdict["pasted"] for line in lines[1:] for sentence in line]
    return len(later) >= 3 and sum(later) / len(later) > 0.25


def _is_musing(lines: list[list[Sentence]]) -> bool:
    """Whether it holds much talk, beyond a greeting or thanks, and asks for nothing."""
    sentences = [sentence for line in lines for sentence in line]
    talk = sum(len(each.text) * each.verdict["chat"] for each in sentences)
    return talk > _MUSING_CHARS and not any(each.verdict["request"] > 0.8 for each in sentences)


def _in_line(
    line: list[Sentence], threshold: float, least: float, judge: Judge
) -> Iterator[Statement]:
    used = -1
    for at, whole in enumerate(line):
        kept = _lasting_part(whole, threshold, judge) if at > used else None
        if kept is None or kept.lasting < least:
            continue
        following = line[at + 1].text if at + 1 < len(line) else ""
        if _TAKES_IT_BACK.search(following):
            continue
        parts, last = [wording.persons_words(kept.text)], at
        if wording.points_back(parts[0]):
            if at == 0 or at - 1 == used or line[at - 1].text.endswith("?"):
                continue
            parts.insert(0, wording.persons_words(line[at - 1].text))
        elif following and (_EXCEPTS.match(following) or _explains(line[at + 1], kept)):
            last = at + 1
            parts.append(following)
        text = wording.joined(*parts)
        if wording.reads_alone(text) and parts[-1] in text:
            used = last
            yield _statement(text, kept)


def _lasting_part(sentence: Sentence, threshold: float, judge: Judge) -> Sentence | None:
    """The whole sentence if it is worth keeping, else its best run of clauses that is."""
    if _is_worth_keeping(sentence, _KEEP_SENTENCE):
        return sentence
    # A lead-in such as "Important:" can make a rule look like a line of a log.
    texts = {wording.persons_words(sentence.text)} - {sentence.text}
    if sentence.verdict.of("chat", "pasted", "question", "failing", "working", "symptom") <= 0.5:
        texts.update(clause_runs(sentence.text))
    parts = [
        Sentence(_with_its_exception(text, sentence.text), judge.person(text))
        for text in sorted(texts)
        if text and not _FRAMES.search(sentence.text.partition(text)[0])
    ]
    worthy = [
        part
        for part in parts
        if _is_worth_keeping(part, _KEEP_CLAUSES)
        and wording.reads_alone(wording.persons_words(part.text))
    ]
    # Between near equals the longer wins, since it is the one with the reason.
    best = max(worthy, key=lambda part: part.lasting + len(part.text) / 2000, default=None)
    return best or (sentence if _is_worth_keeping(sentence, threshold) else None)


def _with_its_exception(part: str, sentence: str) -> str:
    """A rule cut off before its exception would be a false one."""
    rest = sentence.partition(part)[2]
    return part + rest if _QUALIFIES.match(rest) else part


def _is_worth_keeping(sentence: Sentence, threshold: float) -> bool:
    text = sentence.text
    deferred = sentence.verdict.likeliest(LASTING) == "task"
    return (
        sentence.lasting >= threshold
        and len(text) <= wording.MAX_CELL_CHARS
        and not text.endswith(("?", "？", ":"))
        and (deferred or not wording.is_of_the_moment(text))
    )


def clause_runs(sentence: str) -> list[str]:
    gaps = [match for match in _CLAUSE_BREAK.finditer(sentence) if match["gap"]]
    gaps = gaps[: _MAX_CLAUSES - 1]
    starts = [0, *(gap.end() for gap in gaps)]
    ends = [*(gap.start() for gap in gaps), len(sentence)]
    runs = (sentence[start:end] for start in starts for end in ends if start < end)
    return [run for run in runs if run != sentence and len(content_words(run)) >= 3]


def _explains(following: Sentence, kept: Sentence) -> bool:
    """Whether the next sentence is this one's reason or detail, not a matter of its own."""
    if following.text.endswith(("?", ":")) or following.lasting < _KEEP_AS_REASON:
        return False
    if len(kept.text) + len(following.text) + 2 >= wording.MAX_CELL_CHARS:
        return False
    related = content_words(following.text) & content_words(kept.text)
    is_rule = following.verdict["preference"] > 0.5
    return wording.points_back(following.text) or bool(related) or not is_rule


def type_of(text: str, verdict: Verdict) -> CellType:
    label = verdict.likeliest(LASTING)
    is_code_ref = label == "fact" and _NAMES_CODE.search(text) and _LOCATES.search(text)
    return CellType.CODE_REF if is_code_ref else CellType(label)


def _statement(text: str, kept: Sentence) -> Statement:
    label = kept.verdict.likeliest(LASTING)
    return Statement(
        text,
        type_of(text, kept.verdict),
        Speaker.USER,
        salience=round(_SALIENCE[label] * (0.6 + 0.4 * kept.lasting), 2),
        everywhere=label == "preference" and _EVERYWHERE.search(text) is not None,
    )
