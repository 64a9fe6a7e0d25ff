"""Read an LLM's reply. Its form is taken loosely, and none of its content on trust."""

import json
import math
import re
from collections.abc import Container, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any

from hook_plugin.calls import Reply
from hook_plugin.records import CellType, Speaker, Statement
from hook_plugin.sources import wording
from hook_plugin.sources.prose import sentences_of
from hook_plugin.sources.scrub import scrub
from hook_plugin.words import content_words

CUT_OFF = "the reply was cut off"
REFUSED = "the model refused it"
UNREADABLE = "the reply was not the JSON that was asked for"

_CELLS_PER_PASSAGE = 8
_DEFAULT_SALIENCE = 0.6
_TOPIC_CHARS = 40
_MAX_STARTS = 200


class BadReply(Exception):
    """Its message is one of the three reasons above."""


@dataclass(frozen=True, slots=True)
class Proposed:
    """A cell as the LLM gave it. The ids are the short ones that it was offered."""

    statement: Statement
    passage: str
    replaces: tuple[str, ...]
    rewords: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class Answer:
    cells: list[Proposed]
    finished: list[tuple[str, str]]  # a task and its passage
    # False if a cell was dropped for naming no passage of ours. It may have stood for a draft.
    is_whole: bool


def proposed_cells(reply: Reply, passages: Sequence[str], offered: Container[str]) -> Answer:
    answer = _answer(reply, "cells", list)
    cells, is_whole = [], True
    for given in _objects(answer["cells"]):
        text = _fitted(_line(given.get("text")))
        passage = _passage(given, passages)
        is_whole = is_whole and (passage in passages or not text)
        if len(content_words(text)) > 1 and passage in passages:
            replaces, rewords = (
                _labels(given.get(key), offered) for key in ("replaces", "rewords")
            )
            cells.append(Proposed(_statement(text, given), passage, replaces, rewords))
    finished = [
        (task, passage)
        for given in _objects(answer.get("finished"))
        if (passage := _passage(given, passages)) in passages
        for task in _labels(given.get("task"), offered)
    ]
    return Answer(cells[: _CELLS_PER_PASSAGE * len(passages)], finished, is_whole)


def proposed_summary(reply: Reply) -> str:
    return _line(_answer(reply, "summary", str)["summary"])


def _answer(reply: Reply, key: str, kind: type) -> dict[str, Any]:
    """The last JSON value that has the key, since prose before it may quote the example."""
    if reply.refused:
        raise BadReply(REFUSED)
    if reply.cut_off:
        raise BadReply(CUT_OFF)
    text = reply.text if isinstance(reply.text, str) else ""
    if "<think>" in text.partition("{")[0] or "</think>" in text.partition("{")[0]:
        text = text.partition("</think>")[2]
    values = list(_json_values(text))
    for value in reversed(values):
        if isinstance(value, dict) and isinstance(value.get(key), kind):
            return value
    # A bare list, unless it is a piece of an object that was cut off.
    if values and isinstance(values[0], kind) and "{" not in text.partition("[")[0]:
        cells = values[0]
        if text.partition("[")[2].lstrip()[:1] == ("{" if cells else "]"):
            return {key: cells}
    raise BadReply(UNREADABLE)


def _json_values(text: str) -> Iterator[Any]:
    decoder = json.JSONDecoder(strict=False)
    end = 0
    for start in islice(re.finditer(r'\{\s*"|\[\s*[{\]]', text), _MAX_STARTS):
        if start.start() >= end:
            try:
                value, end = decoder.raw_decode(text, start.start())
            except (ValueError, RecursionError):
                continue
            yield value


def _objects(value: Any) -> list[dict[str, Any]]:
    return [each for each in value if isinstance(each, dict)] if isinstance(value, list) else []


def _statement(text: str, given: dict[str, Any]) -> Statement:
    kind, speaker = _label(given.get("type")), _label(given.get("said_by"))
    return Statement(
        text,
        CellType(kind) if kind in list(CellType) else CellType.FACT,
        # This is only a claim, which the passage must bear out.
        Speaker(speaker) if speaker in list(Speaker) else Speaker.USER,
        _salience(given.get("salience")),
        by_llm=True,
        topic_hint=wording.shortened(_line(given.get("topic")), _TOPIC_CHARS),
    )


def _salience(value: Any) -> float:
    try:
        number = float(value)
    except (TypeError, ValueError, OverflowError):
        return _DEFAULT_SALIENCE
    return _DEFAULT_SALIENCE if math.isnan(number) else min(max(number, 0.0), 1.0)


def _fitted(text: str) -> str:
    """Whole sentences only, since half a fact can be a false one."""
    if len(text) > wording.MAX_CELL_CHARS:
        text = wording.joined(*sentences_of(text)[:2])
    return text if len(text) <= wording.MAX_CELL_CHARS else ""


def _line(value: Any) -> str:
    return " ".join(scrub(value).split()) if isinstance(value, str) else ""


def _label(value: Any) -> str:
    return "" if value is None else str(value).strip(" []").lower()


def _labels(value: Any, offered: Container[str]) -> tuple[str, ...]:
    labels = map(_label, value if isinstance(value, list) else [value])
    return tuple(label for label in labels if label in offered)


def _passage(given: dict[str, Any], passages: Sequence[str]) -> str:
    """With one passage there is no need to name it."""
    label = _label(given.get("passage")) or (passages[0] if len(passages) == 1 else "")
    return f"p{label}" if label.isdecimal() else label
