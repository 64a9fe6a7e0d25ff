"""Cut a section into pieces that an edit elsewhere in it leaves alone.

Each cut is the best within reach of the one before. Among equally good places the text's own
hash chooses, not the distance, so cuts fall back into step soon after an insertion.
"""

import re
import zlib
from collections.abc import Iterator
from dataclasses import dataclass

from hook_plugin.sources.notes.blocks import COLONS
from hook_plugin.sources.notes.markdown import Outline, lines_of

MAX_CHUNK_CHARS = 800
_MIN_CHUNK_CHARS = 300
_HASHED_CHARS = 64

# How bad a cut before a line is. Before a block, it is the depth at which that block lies.
_AFTER_LEAD_IN = 1.5
_AFTER_BLANK = 100
_ANYWHERE = 101

_SENTENCE_GAP = re.compile(r"[.!?][\"')”]?\s|[。！？]")
_WORD_GAP = re.compile(r"\S\s|[，、；]")


@dataclass(frozen=True, slots=True)
class Piece:
    text: str
    first: int  # counted from 0
    last: int


class Cutter:
    def __init__(self, lines: list[str], outline: Outline) -> None:
        self._lines = lines
        self._depths: dict[int, int] = {}
        for token in outline.tokens:
            if token.map:
                self._depths.setdefault(lines_of(token).start, token.level)

    def pieces(self, span: range) -> Iterator[Piece]:
        filled = [line for line in span if self._lines[line].strip()]
        start = 0
        while start < len(filled):
            first = filled[start]
            if len(self._lines[first]) > MAX_CHUNK_CHARS:
                yield from (Piece(text, first, first) for text in _split_line(self._lines[first]))
                start += 1
            else:
                start = self._next_start(filled, start)
                last = filled[start - 1]
                yield Piece("\n".join(self._lines[first : last + 1]), first, last)

    def _next_start(self, filled: list[int], start: int) -> int:
        best, size = _ANYWHERE + 1.0, len(self._lines[filled[start]])
        places: dict[int, int] = {}
        for at in range(start + 1, len(filled)):
            before, line = filled[at - 1], filled[at]
            harm = self._harm(before, line)
            if harm < best:
                best, places = harm, {}
            if harm == best:
                places[size] = at
            size += sum(map(len, self._lines[before + 1 : line + 1])) + line - before
            if size > MAX_CHUNK_CHARS:
                text = "\n".join(self._lines[filled[start] : before + 1])
                return places[_choose(text, list(places))]
        return len(filled)

    def _harm(self, before: int, line: int) -> float:
        if line not in self._depths:
            return _AFTER_BLANK if line - before > 1 else _ANYWHERE
        leads_in = self._lines[before].rstrip("*_ ").endswith(COLONS)
        return self._depths[line] + leads_in * _AFTER_LEAD_IN


def _split_line(line: str) -> Iterator[str]:
    start = 0
    while start < len(line):
        text = line[start : start + MAX_CHUNK_CHARS]
        if start + len(text) < len(line):
            gaps = _gaps(_SENTENCE_GAP, text) or _gaps(_WORD_GAP, text) or [len(text)]
            text = text[: _choose(text, gaps)]
        start += len(text)
        if text.strip():
            yield text.strip()


def _gaps(gap: re.Pattern[str], text: str) -> list[int]:
    return [match.end() for match in gap.finditer(text)]


def _choose(text: str, ends: list[int]) -> int:
    def hash_before(end: int) -> int:
        return zlib.crc32(text[end - _HASHED_CHARS : end].encode(errors="replace"))

    long_enough = [end for end in reversed(ends) if end >= _MIN_CHUNK_CHARS]
    return min(long_enough, key=hash_before, default=ends[-1])
