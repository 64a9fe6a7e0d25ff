"""Remove what must never be stored, logged or sent."""

import re
from functools import cache

from hook_plugin.plugins import hooks

REDACTED = "[redacted]"

_PRIVATE_TAG = re.compile(r"<(/?)private\s{0,10}>", re.IGNORECASE)
# Terminal colours, control characters, and halves of characters that UTF-8 cannot hold.
_UNPRINTABLE = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]|[\x00-\x08\x0b-\x1f\x7f\ud800-\udfff]")


def scrub(text: str) -> str:
    text = _without_private(printable(text))
    for rule in _rules():
        text = rule.sub(_redact, text)
    return text


def printable(text: str) -> str:
    return _UNPRINTABLE.sub("", text.replace("\r\n", "\n").replace("\r", "\n"))


def _without_private(text: str) -> str:
    """Tags may nest. One that is never closed hides the rest of the text."""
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


def _redact(match: re.Match[str]) -> str:
    if match.groupdict().get("secret") is None:
        return REDACTED
    start, end = match.span("secret")
    return match.string[match.start() : start] + REDACTED + match.string[end : match.end()]


@cache
def _rules() -> list[re.Pattern[str]]:
    return [rule for rules in hooks().hookmem_scrub_rules() for rule in rules]
