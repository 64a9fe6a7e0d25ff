"""The statements of a passage, each with how surely it settles something.

In a conversation those are what the person laid down, and what Claude said and was left standing.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise, takewhile

from hook_plugin.recall.prompts.lexicon import (
    announces_a_change,
    is_foreign,
    settles,
    telling_roots,
)
from hook_plugin.recall.prompts.subject import Exchange
from hook_plugin.records import Passage, Step, TurnKind
from hook_plugin.sources import wording
from hook_plugin.sources.markup import BULLET
from hook_plugin.sources.prose import sentences_of, typed_lines

USER, PLAN = "the user said", "the user approved the plan"
CLAUDE, CONCLUSION = "Claude said", "Claude concluded"

# A text, who said it, and how surely it settles something.
Said = tuple[str, str, float]

_MESSAGE_CHARS = 3000
_REPLY_CHARS = 2000
_SENTENCE_CHARS = 700
# A shorter sentence is given with its neighbour, and a shorter answer with its question.
_FRAGMENT_CHARS = 30
_TERSE_CHARS = 60
_JOINED_CHARS = 300
_LEAST_STANDING = 0.35
_LEAST_ROOTS = 3
_NOTED = 0.3

_CODE_OR_TABLE = re.compile(
    r"```.*?(?:```|\Z)|^[ \t]*(?:#{1,6} |\|)[^\n]*", re.DOTALL | re.MULTILINE
)
_MARKUP = re.compile(rf"^[ \t>]*{BULLET}\s+|(?<=\])\((?>(?!\]\()[^)\s])*+\)", re.MULTILINE)
_BOLD = re.compile(r"(?<![\w*)`])\*\*(\S[^*\n]{0,300}?)\*\*(?!\w)")
_FENCE = re.compile(r"^[ \t]*(?:```|~~~).*", re.MULTILINE)
_BLOCK_END = re.compile(rf"\n\s*\n|\n[ \t]*{BULLET} |\n(?=[#|])")
_VALUE = re.compile(r"\d|`|\w_\w|[a-z][A-Z]|\b[A-Z]{3}")


@dataclass(frozen=True, slots=True)
class Saying:
    text: str
    said_by: str
    passage: Passage
    value: float

    @property
    def is_claudes(self) -> bool:
        return self.said_by in (CLAUDE, CONCLUSION, PLAN)


def said_in(exchanges: Sequence[Exchange]) -> list[Saying]:
    """Of those on the subject, in order."""
    near = [each if each.nearness else None for each in exchanges]
    spoken = [
        list(_of_the_person(own, earlier)) if own else []
        for earlier, own in pairwise([None, *near])
    ]
    sayings: list[Saying] = []
    for at, (own, later) in enumerate(pairwise([*near, None])):
        if own:
            answer = spoken[at + 1] if later else []
            found = (*spoken[at], *_of_claude(own, *_standing(own, later, answer)))
            sayings += (
                Saying(text, by, own.passage, own.nearness * sure) for text, by, sure in found
            )
    return sayings


def written_in(passage: Passage) -> list[Saying]:
    """Of a commit's message or a note, whose lines may be wrapped, and whose code counts."""
    blocks = _BLOCK_END.split(_FENCE.sub("", "".join(step.text for step in passage.steps)))
    texts = (each for block in blocks for each in _joined(sentences_of(block.lstrip("#> \n"))))
    return [Saying(text, USER, passage, _sureness(text)) for text in texts]


def _of_the_person(own: Exchange, earlier: Exchange | None) -> Iterator[Said]:
    for step in own.steps:
        if step.kind is TurnKind.ANSWER:
            question, _, answer = step.text[:_SENTENCE_CHARS].partition("\n")
            if answer.strip():
                yield answer, _answering(question), 0.9
        elif step.kind is TurnKind.PLAN:
            yield from ((text, PLAN, _sureness(text)) for text in _statements_in(step))
        elif step.kind is TurnKind.REJECTION:
            yield from _reaction(step, 1)
        elif step.kind is TurnKind.PROMPT and not earlier:
            yield from _opening(step, own)
        elif step.kind is TurnKind.PROMPT and earlier:
            if earlier.question and len(step.text) <= _TERSE_CHARS and "?" not in step.text:
                yield step.text, _answering(earlier.question), 0.2 + 0.8 * _sureness(step.text)
            else:
                yield from _reaction(step, 1 if earlier.question else own.objection)


def _opening(step: Step, own: Exchange) -> Iterator[Said]:
    """The first message mostly says what is wrong, unless all that it asked for was a nod."""
    replies = "".join(each.text for each in own.steps if each.kind is TurnKind.REPLY)
    is_only_noted = not own.passage.has_deeds and len(replies) < _TERSE_CHARS and not own.question
    for text in _typed_in(step):
        if is_only_noted or is_foreign(text):
            yield text, USER, max(_sureness(text), _NOTED * _has_matter(text))
        else:
            is_a_new_value = announces_a_change(text) if _VALUE.search(text) else 0
            yield text, USER, max(settles(text), is_a_new_value) ** 3


def _has_matter(text: str) -> bool:
    """A bare "undo that" means nothing in another conversation."""
    return bool(_VALUE.search(text)) or len(telling_roots(text)) >= _LEAST_ROOTS


def _reaction(step: Step, firmness: float) -> Iterator[Said]:
    """A correction or an answer is often a bare order, which elsewhere would be a one-off."""
    for at, text in enumerate(_typed_in(step)):
        floor = (0.2 + 0.25 * firmness) * (1 if at < 2 else 0.7)
        yield text, USER, (floor + (1 - floor) * _sureness(text)) * (0.3 + 0.7 * _has_matter(text))


def _standing(own: Exchange, later: Exchange | None, answer: Sequence[Said]) -> tuple[float, str]:
    """How surely the person let Claude's reply stand, and what that makes it."""
    if own.passage.ends_in_a_refusal:
        return 0, CLAUDE
    if not later or not later.prompt:
        return 1, CONCLUSION
    # To state something in return, without a word of consent, is mostly to correct.
    stated = max((sureness for *_, sureness in answer), default=0)
    standing = max(later.consent, 1 - max(2 * later.objection, 1.5 * stated), 0)
    if len(later.last_reply) < _TERSE_CHARS and standing > 0.5:
        return standing**0.3, CONCLUSION if later.consent > 0.5 else CLAUDE
    return standing * (0.6 if own.question else 0.85), CLAUDE


def _of_claude(own: Exchange, standing: float, said_by: str) -> Iterator[Said]:
    """What Claude says on the way to a result may be a false start."""
    if standing < _LEAST_STANDING:
        return
    found: list[Said] = []
    room = _REPLY_CHARS
    for step in takewhile(lambda step: step.kind is TurnKind.REPLY, own.steps[::-1]):
        texts = _statements_in(step)
        scored = [(text, said_by, standing * _sureness(text)) for text in texts]
        found[:0] = scored
        standing *= 0.75 if any(each[2] > standing / 2 for each in scored) else 0.95
        if (room := room - sum(map(len, texts)) - 50) <= 0:
            break
    yield from found


def _sureness(text: str) -> float:
    return float(settles(text) ** (0.65 if _VALUE.search(text) else 1))


def _answering(question: str) -> str:
    question = _BOLD.sub(r"\1", question)
    return f'asked "{wording.assistants_words(question)}", {USER}'


def _typed_in(step: Step) -> list[str]:
    lines = typed_lines(step.text[:_MESSAGE_CHARS])
    return [text for line in lines for text in _joined(sentences_of(line)) if _is_a_statement(text)]


def _statements_in(step: Step) -> list[str]:
    prose = _BOLD.sub(r"\1", _MARKUP.sub("", _CODE_OR_TABLE.sub("", step.text)))
    if len(prose) > _REPLY_CHARS:
        head, tail = prose[: _REPLY_CHARS // 2], prose[-_REPLY_CHARS // 2 :]
        prose = "\n".join([head.rpartition("\n")[0], tail.partition("\n")[2]])
    lines = (_joined(sentences_of(wording.undecorated(line))) for line in prose.split("\n") if line)
    return [text for line in lines for text in line if _is_a_statement(text)]


def _joined(sentences: Sequence[str]) -> list[str]:
    """A sentence that leans on the one before it is given with that."""
    texts: list[str] = []
    for text in sentences:
        last = texts[-1] if texts else "?"
        leans = (
            wording.points_back(text)
            or last[-1] == ")"
            or min(len(text), len(last)) < _FRAGMENT_CHARS
        )
        if leans and "?" not in last[-1] + text[-1] and len(last + text) < _JOINED_CHARS:
            texts[-1] += f" {text}"
        else:
            texts.append(text)
    return texts


def _is_a_statement(text: str) -> bool:
    return 0 < len(text) <= _SENTENCE_CHARS and text[-1] not in "?？:"
