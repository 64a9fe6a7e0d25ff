"""The part of a passage that an LLM is sent. Lessons are in the talk, so code goes first."""

from dataclasses import dataclass, replace

from hook_plugin.records import Passage, Step, TurnKind
from hook_plugin.sources.markup import FENCED

MAX_EXCERPT_BYTES = 6000
# Of all the excerpts in one request.
MAX_REQUEST_BYTES = 14_000

_CODE_CHARS = 240
_LEAST_CHARS = 200
_MAX_FILES = 10
_GAP = " […] "


@dataclass(frozen=True, slots=True)
class Excerpt:
    passage: Passage
    text: str  # empty if nothing was said in the steps that are new

    @classmethod
    def of(cls, passage: Passage, steps_read: int) -> "Excerpt":
        """Of the steps that no LLM has read."""
        unread = replace(passage, steps=passage.steps[steps_read:])
        spoken = [
            replace(step, text=FENCED.sub(lambda code: _ends(code[0], _CODE_CHARS), step.text))
            for step in unread.steps
            if step.text
        ]
        edits = [Step(TurnKind.EDIT, path=path) for path in unread.files[:_MAX_FILES]]
        limit = MAX_EXCERPT_BYTES // 2
        while True:
            text = replace(passage, steps=(*_cut(spoken, limit), *edits)).text
            if len(text.encode()) <= MAX_EXCERPT_BYTES or limit < _LEAST_CHARS:
                return cls(passage, _ends_in_bytes(text))
            limit = limit * 3 // 4


def _cut(steps: list[Step], limit: int) -> list[Step]:
    """What the assistant says along the way gets less room than the person and its last word."""
    cut = []
    for at, step in enumerate(steps, start=1):
        along_the_way = step.kind is TurnKind.REPLY and at < len(steps)
        cut.append(replace(step, text=_ends(step.text, limit // 4 if along_the_way else limit)))
    return cut


def _ends(text: str, limit: int) -> str:
    if len(text) <= limit:
        return text
    return f"{text[: limit * 2 // 3]}{_GAP}{text[-(limit // 3) :]}"


def _ends_in_bytes(text: str) -> str:
    while len(text.encode()) > MAX_EXCERPT_BYTES:
        text = _ends(text, len(text) * 9 // 10)
    return text
