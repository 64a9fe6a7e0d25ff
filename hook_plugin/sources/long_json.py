"""Make one JSON document safe to parse. Parsed whole, 32 MiB of it could take a gigabyte."""

import re
from itertools import islice

MAX_BYTES = 32 << 20
MAX_VALUES = 100_000
# Several times what is kept of a message, in any script.
_STRING_BYTES = 1 << 20
_KEPT_BYTES = 2 << 20

_STRING_OR_MARK = re.compile(rb'"[^"\\]*+(?>\\.[^"\\]*+)*+"?|[,\[{]', re.DOTALL)
_WHOLE_ESCAPES = re.compile(rb"(?>[^\\]++|\\u....|\\[^u])*+", re.DOTALL)


def bounded(document: bytes | bytearray) -> bytes | None:
    """None if it is past a limit. In a long one, the shortest strings are kept and none is long."""
    size = len(document)
    if size <= MAX_VALUES or (size <= _KEPT_BYTES and _marks(document) <= MAX_VALUES):
        return bytes(document)
    if size > MAX_BYTES or (strings := _strings(document)) is None:
        return None
    room = _KEPT_BYTES - size + sum(map(len, strings))
    if room < 0:
        return None
    dropped = []
    for string in sorted(strings, key=len):
        kept = min(len(string), _STRING_BYTES)
        kept = kept if kept <= room else 0
        room -= kept
        if kept < len(string):
            dropped.append((_cut_before(document, string.start, kept), string.stop))
    pieces, position = [], 0
    for start, stop in sorted(dropped):
        pieces.append(document[position:start])
        position = stop
    return b"".join([*pieces, document[position:]])


def _marks(document: bytes | bytearray) -> int:
    """At least as many as it has values, since those inside strings count too."""
    return sum(map(document.count, b",[{"))


def _strings(document: bytes | bytearray) -> list[range] | None:
    """What lies between each pair of quotes. None if there are too many values."""
    strings, marks = [], 0
    # A value comes with at most a mark, a key and a string of its own.
    tokens = _STRING_OR_MARK.finditer(document)
    for token in islice(tokens, MAX_VALUES * 3):
        if document[token.start()] == ord('"'):
            strings.append(range(token.start() + 1, token.end() - 1))
        else:
            marks += 1
    return None if marks > MAX_VALUES or next(tokens, None) else strings


def _cut_before(document: bytes | bytearray, start: int, length: int) -> int:
    """Where that much of a string ends, short of an escape that it would split."""
    whole = _WHOLE_ESCAPES.match(document, start, start + length)
    return whole.end() if whole else start
