"""Cut stored text into parts that a template can style. No part is ever taken for markup."""

import re
from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import NamedTuple

from hook_plugin.records import SHORT_ID_LENGTH, Item, Origin
from hook_plugin.words import STOP_WORDS, stem

_CODE = re.compile(r"(?<!`)`[^`\n]+`(?!`)")
_LABEL = re.compile(
    r"(?:\A|\n\n)(User|Assistant|User, answering|User, rejecting a step"
    r"|Plan that the user approved|Files edited): "
)
_LINE = re.compile(rf"(#+ |- )?(.*?)(?: \[([0-9a-f]{{{SHORT_ID_LENGTH}}})\])?")
_MOST_MARKED = 30


class Span(NamedTuple):
    text: str
    kind: str
    is_marked: bool


class Turn(NamedTuple):
    speaker: str
    text: str


class Line(NamedTuple):
    """Of a brief or an injection."""

    kind: str
    text: str
    item_id: str | None


def spans(text: str, marked: re.Pattern[str] | None = None) -> Iterator[Span]:
    """Together they are the text, to the letter."""
    kinds = ["plain"] * len(text)
    for start, end in (match.span() for match in _CODE.finditer(text)):
        kinds[start:end] = ["tick", *["code"] * (end - start - 2), "tick"]
    marks = [False] * len(text)
    for start, end in (match.span() for match in marked.finditer(text)) if marked else ():
        marks[start:end] = [True] * (end - start)
    start = 0
    for (kind, is_marked), run in groupby(zip(kinds, marks, strict=True)):
        end = start + len(list(run))
        yield Span(text[start:end], kind, is_marked)
        start = end


def pattern_for_query(query: str) -> re.Pattern[str] | None:
    words = [word for word in re.findall(r"[^\W_]+", query.lower()) if word not in STOP_WORDS]
    starts = {re.escape(each) for word in words[:_MOST_MARKED] for each in (word, stem(word))}
    return re.compile(rf"(?<![^\W_])(?:{'|'.join(starts)})[^\W_]*", re.I) if starts else None


def pattern_for_statements(texts: Iterable[str]) -> re.Pattern[str] | None:
    """Finds them where they were said, whatever the case, markup and punctuation there."""
    sentences = {each for text in texts for each in re.split(r"(?<=[.:;?!]) ", text)}
    worded = [words for each in sorted(sentences) if len(words := re.findall(r"\w+", each)) > 2]
    choices = [r"\W+".join(words) for words in sorted(worded, key=len, reverse=True)]
    return re.compile("|".join(choices[:_MOST_MARKED]), re.I) if choices else None


def turns(item: Item) -> list[Turn]:
    if item.kind != "passage" or item.source.kind != Origin.CONVERSATION:
        return [Turn("", item.text)]
    parts = ["", *_LABEL.split(item.text)]
    return [Turn(*pair) for pair in zip(parts[::2], parts[1::2], strict=True) if pair[1]]


def without_rules(text: str) -> str:
    """The long rules in a pasted log would fill a preview."""
    return re.sub(r"([-_=*─━])\1{7,}", r"\1\1\1", text)


def lines(text: str) -> Iterator[Line]:
    for match in filter(None, map(_LINE.fullmatch, filter(str.strip, text.splitlines()))):
        kind = "entry" if match[1] == "- " else "heading" if match[1] else "remark"
        yield Line(kind, match[2], match[3])
