"""Reduce a reader's turn to what may be stored."""

import re
import zlib
from collections.abc import Callable
from datetime import UTC, datetime

from hook_plugin.records import Step, Turn, TurnKind, content_id, iso_time
from hook_plugin.sources.scrub import printable, scrub

MAX_MESSAGE_CHARS = 100_000
_LINES_PER_EDIT = 40
# Shorter lines, such as a closing brace, say nothing about which edit they came from.
_TELLING_LINE = 12

_OUR_SECTION = re.compile(
    r"<!-- hookmem:start -->(?:(?!<!-- hookmem:start -->).)*?<!-- hookmem:end -->", re.DOTALL
)
OUR_LINE = re.compile(r"^[ \t>]*- \d{4}-\d\d-\d\d, .*\[[0-9a-f]{7}\][ \t]*$", re.MULTILINE)
_SHORT_ID = re.compile(r"\[[0-9a-f]{7}\]")


def step_of(turn: Turn, root: str, kept_path: Callable[[str, str], str]) -> Step | None:
    """None if nothing is left to keep. `kept_path` scrubs a path, and relates it to `root`."""
    kind = TurnKind(turn.kind)
    if kind in (TurnKind.COMMAND, TurnKind.FAILURE):
        return Step(kind, action=content_id(turn.id)[:8])
    if kind is TurnKind.EDIT:
        new, old = _checksums(turn.text), _checksums(turn.replaced)
        return Step(
            kind,
            action=content_id(turn.id)[:8],
            path=kept_path(printable(turn.path or ""), root),
            added=tuple(sorted(new - old)[:_LINES_PER_EDIT]),
            removed=tuple(sorted(old - new)[: _LINES_PER_EDIT * 5]),
        )
    text = _OUR_SECTION.sub("", kept_text(turn.text))
    text = (OUR_LINE.sub("", text) if _SHORT_ID.search(text) else text).strip()
    return Step(kind, text) if text else None


def kept_text(message: str) -> str:
    """Cut twice: first to bound the work, then again so that no secret is left cut in half."""
    return scrub(message[: MAX_MESSAGE_CHARS * 2])[:MAX_MESSAGE_CHARS]


def utc_time(stamp: str | None) -> str | None:
    """Any ISO 8601 time in our spelling, or None if it is not a time."""
    try:
        moment = datetime.fromisoformat(stamp or "")
        moment = moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)
    except (ValueError, OverflowError):
        return None
    return iso_time(moment)


def _checksums(code: str) -> set[int]:
    """24 bits a line: enough to see an edit undone, too few to give its text away."""
    return {
        zlib.crc32(line.encode("utf-8", "replace")) & 0xFFFFFF
        for line in map(str.strip, code.split("\n"))
        if len(line) >= _TELLING_LINE
    }
