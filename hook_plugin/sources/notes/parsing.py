"""A note as front matter, and chunks to search that carry the prose to learn from."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace

from hook_plugin.sources.notes.blocks import Block, blocks_of
from hook_plugin.sources.notes.chunking import Cutter
from hook_plugin.sources.notes.front_matter import FrontMatter, head_of
from hook_plugin.sources.notes.markdown import NOTES, Outline, TooIntricate, lines_of
from hook_plugin.sources.notes.plain import PlainText

__all__ = ["Block", "Chunk", "FrontMatter", "Parsed", "parse"]

_MAX_TITLE_CHARS = 120
_MAX_HEADING_CHARS = 1000
_TOO_INTRICATE = (
    "has too much markup to parse in full, so its end is searched as plain text and gives no "
    "memories; split it into smaller notes"
)


@dataclass(frozen=True, slots=True)
class Chunk:
    trail: tuple[str, ...]
    body: str
    lines: tuple[int, int]  # counted from 1, both included
    blocks: tuple[Block, ...] = ()


@dataclass(frozen=True, slots=True)
class Parsed:
    front: FrontMatter
    chunks: tuple[Chunk, ...]
    warning: str | None


@dataclass(frozen=True, slots=True)
class _Heading:
    level: int
    title: str
    lines: range  # empty if the title does not say it all, so that the body keeps them


def parse(text: str) -> Parsed:
    """`text` has been through `visible`."""
    lines = text.split("\n")
    head = head_of(lines)
    outline = NOTES.outline_of("\n" * head.end + "\n".join(lines[head.end :]))
    cutter = Cutter(lines, outline)
    start = 0 if head.warning else head.end
    headings = [_Heading(0, head.title, range(start, start)), *_headings(outline)]
    body = list(_chunks(headings, cutter, len(lines)))
    # A note that is all front matter must be found too.
    described = cutter.pieces(head.description if body else range(head.end))
    chunks = [
        Chunk(_trail(headings[:1]), piece.text, (piece.first + 1, piece.last + 1))
        for piece in described
    ]
    blocks, is_complete = blocks_of(outline)
    warning = head.warning or (None if is_complete else _TOO_INTRICATE)
    return Parsed(head.front, (*chunks, *_with_blocks(body, blocks)), warning)


def _headings(outline: Outline) -> Iterator[_Heading]:
    """One inside a quotation or a list opens no section."""
    plain = PlainText(outline.references)
    for opening, inline in zip(outline.tokens, outline.tokens[1:], strict=False):
        if opening.type == "heading_open" and opening.level == 0:
            title = " ".join(inline.content[:_MAX_HEADING_CHARS].split())
            with suppress(TooIntricate):
                title = plain.of(title)
            lines = lines_of(opening)
            if not 0 < len(title) <= _MAX_TITLE_CHARS or len(inline.content) > _MAX_HEADING_CHARS:
                title, lines = title[:_MAX_TITLE_CHARS].rstrip(), lines[:0]
            yield _Heading(int(opening.tag[1]), title, lines)


def _chunks(headings: list[_Heading], cutter: Cutter, line_count: int) -> Iterator[Chunk]:
    above: list[_Heading] = []
    closing = _Heading(0, "", range(line_count, line_count))
    for heading, following in zip(headings, [*headings[1:], closing], strict=True):
        above = [*(each for each in above if each.level < heading.level), heading]
        trail = _trail(above)
        pieces = list(cutter.pieces(range(heading.lines.stop, following.lines.start)))
        for at, piece in enumerate(pieces):
            first = heading.lines.start if heading.lines and at == 0 else piece.first
            yield Chunk(trail, piece.text, (first + 1, piece.last + 1))
        if heading.lines and not pieces and following.level <= heading.level:
            yield Chunk(trail, "", (heading.lines.start + 1, heading.lines.stop))


def _trail(headings: list[_Heading]) -> tuple[str, ...]:
    """A first heading often repeats the front matter's title."""
    titles = [heading.title for heading in headings]
    return tuple(filter(None, titles[1:] if titles[:1] == titles[1:2] else titles))


def _with_blocks(chunks: list[Chunk], blocks: list[Block]) -> Iterator[Chunk]:
    ends = [chunk.lines[1] for chunk in chunks]
    held = defaultdict(list)
    for block in blocks:
        held[bisect_left(ends, block.lines[0])].append(block)
    for at, chunk in enumerate(chunks):
        yield replace(chunk, blocks=tuple(held[at])) if at in held else chunk
