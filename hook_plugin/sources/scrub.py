"""Remove what must never be stored, logged or sent."""

import re
from collections.abc import Callable
from functools import cache

from hook_plugin.plugins import hooks
from hook_plugin.sources.secrets import clues
from hook_plugin.sources.sieve import Sieve

REDACTED = "[redacted]"

_PRIVATE_TAG = re.compile(r"<(/?)private\s{0,10}>", re.IGNORECASE)
_TAG_OR_CODE = re.compile(rf"{_PRIVATE_TAG.pattern}|(?<!`)`++[^`\n]++`+", re.IGNORECASE)
# Terminal colours, control characters, and halves of characters that UTF-8 cannot hold.
_UNPRINTABLE = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]|[\x00-\x08\x0b-\x1f\x7f\ud800-\udfff]")


def scrub(text: str) -> str:
    return _redacted(_without_private(printable(text)), _redact)


def scrub_document(text: str) -> str:
    """As `scrub`, but every line keeps its number, and inline code may mention a private tag."""
    text = printable(text)
    kept, position = [], 0
    for start, end in _private_spans(text):
        kept.append(text[position:start] + "\n" * text.count("\n", start, end))
        position = end
    return _redacted("".join(kept) + text[position:], _redact_keeping_lines)


def printable(text: str) -> str:
    if text.replace("\n", "").isprintable():
        return text
    return _UNPRINTABLE.sub("", text.replace("\r\n", "\n").replace("\r", "\n"))


def _redacted(text: str, redact: Callable[[re.Match[str]], str]) -> str:
    """As if every rule were applied in turn. Those of plugins have no clues, and always are."""
    matching = _sieve().matching(text)
    if matching or len(_rules()) > len(clues()):
        for rule in _rules():
            if rule in matching or rule not in clues():
                before, text = text, rule.sub(redact, text)
                if text != before:
                    matching = _sieve().matching(text)
    return text


def _without_private(text: str) -> str:
    """Tags may nest. One that is never closed hides the rest of the text."""
    if "<" not in text:
        return text
    kept = []
    depth = position = 0
    for tag in _PRIVATE_TAG.finditer(text):
        if depth == 0:
            kept.append(text[position : tag.start()])
        depth = max(0, depth - 1) if tag[1] else depth + 1
        position = tag.end()
    if depth == 0:
        kept.append(text[position:])
    return "".join(kept)


def _private_spans(text: str) -> list[tuple[int, int]]:
    """A tag that is never closed hides the rest of the text, unless it is in inline code."""
    spans: list[tuple[int, int]] = []
    opened: list[tuple[int, bool]] = []

    def hide(start: int, end: int) -> None:
        while spans and spans[-1][0] >= start:
            spans.pop()
        spans.append((start, end))

    for found in _TAG_OR_CODE.finditer(text):
        in_code = found[0].startswith("`")
        if in_code and _PRIVATE_TAG.fullmatch(found[0].strip("` ")):
            continue
        for tag in _PRIVATE_TAG.finditer(text, *found.span()):
            if not tag[1]:
                opened.append((tag.start(), in_code))
            elif opened:
                hide(opened.pop()[0], tag.end())
    if unclosed := [start for start, in_code in opened if not in_code]:
        hide(unclosed[0], len(text))
    return spans


def _redact_keeping_lines(match: re.Match[str]) -> str:
    redacted = _redact(match)
    lost = "\n" * (match[0].count("\n") - redacted.count("\n"))
    before, _, after = redacted.rpartition(REDACTED)
    return before + REDACTED + lost + after


def _redact(match: re.Match[str]) -> str:
    if match.groupdict().get("secret") is None:
        return REDACTED
    start, end = match.span("secret")
    return match.string[match.start() : start] + REDACTED + match.string[end : match.end()]


@cache
def _sieve() -> Sieve:
    return Sieve(clues())


@cache
def _rules() -> list[re.Pattern[str]]:
    return [rule for rules in hooks().hookmem_scrub_rules() for rule in rules]
