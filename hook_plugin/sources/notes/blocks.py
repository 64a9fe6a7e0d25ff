"""A note's prose, as statements that each read alone and stay true."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from markdown_it.token import Token

from hook_plugin.sources.notes.markdown import Outline, TooIntricate, lines_of
from hook_plugin.sources.notes.plain import PlainText, as_code

_MAX_CHARS = 4000
# A lead-in and a column's name are repeated in every item and row.
_MAX_LEAD_IN = 500
_MAX_COLUMN_NAME = 120

_CHECKBOX = re.compile(r"\[([ xX])\](?:\s+|$)")
_WHOLE_SENTENCES = re.compile(r".*(?:(?<!\.\w)(?<!\bvs)[.!?](?=\s+[A-Z])|[。！？])(?=.)", re.DOTALL)
COLONS = (":", "：")


@dataclass(frozen=True, slots=True)
class Block:
    text: str
    lines: tuple[int, int]
    is_item: bool


@dataclass(frozen=True, slots=True)
class _Statement:
    """A block in parts, since its checkbox stays in front of whatever leads in to it."""

    words: str = ""
    lead_in: str = ""
    checkbox: str = ""
    lines: range = range(0)
    is_item: bool = False

    @property
    def text(self) -> str:
        return f"{self.lead_in} {self.words}".strip()


@dataclass(slots=True)
class _Reader:
    plain: PlainText
    statements: list[_Statement] = field(default_factory=list)
    lead_ins: list[_Statement] = field(default_factory=list)  # one for each open list
    columns: list[str] = field(default_factory=list)
    cells: list[str] = field(default_factory=list)
    row: range = range(0)
    introduces: bool = False  # the paragraph just read ends in a colon

    def read(self, tokens: list[Token]) -> None:
        for at, token in enumerate(tokens):
            if token.type == "paragraph_close":
                continue
            introduced, self.introduces = self.introduces, False
            if token.type == "inline" and tokens[at - 1].type == "paragraph_open":
                self._paragraph(token, at > 1 and tokens[at - 2].type == "list_item_open")
            elif token.type.endswith("_list_open"):
                inherited = self.lead_ins[-1] if self.lead_ins else _Statement()
                self.lead_ins.append(self._take_lead_in() if introduced else inherited)
            elif token.type.endswith("_list_close"):
                self.lead_ins.pop()
            elif token.type in ("fence", "code_block") and introduced:
                self._code(token)
            elif token.type == "inline" and tokens[at - 1].type in ("th_open", "td_open"):
                self.cells.append(self.plain.of(_bounded(token.content)))
            elif token.type == "tr_open":
                self.row, self.cells = lines_of(token), []
            elif token.type == "thead_close":
                self.columns = [name[:_MAX_COLUMN_NAME].rstrip(":") for name in self.cells]
            elif token.type == "tr_close" and tokens[at - 1].type == "td_close":
                self._row()

    def _paragraph(self, token: Token, opens_item: bool) -> None:
        source = token.content
        above = self.lead_ins[-1] if opens_item else _Statement()
        checkbox = above.checkbox
        if opens_item and (box := _CHECKBOX.match(source)):
            source, checkbox = source[box.end() :], f"[{box[1].lower()}] "
        if len(above.text) > _MAX_LEAD_IN:
            return  # without its lead-in, the item might say the opposite
        for part, lines in _parts(source, lines_of(token)):
            if words := self.plain.of(_bounded(part)):
                is_item = bool(self.lead_ins)
                self.statements.append(_Statement(words, above.text, checkbox, lines, is_item))
                self.introduces = words.endswith(COLONS)

    def _take_lead_in(self) -> _Statement:
        """The last sentence read. Those before it remain a block."""
        last = self.statements.pop()
        if earlier := _WHOLE_SENTENCES.match(last.words):
            self.statements.append(replace(last, words=earlier[0]))
            last = replace(last, words=last.words[earlier.end() :].strip())
        if len(last.text) > _MAX_LEAD_IN:
            self.statements.append(last)
        return last

    def _code(self, token: Token) -> None:
        code = token.content.strip()
        if not code or code.count("\n") > 1 or len(code) > _MAX_CHARS:
            return
        commands = code.replace("\\\n", " ").split("\n")
        quoted = "; ".join(as_code(" ".join(command.split())) for command in commands)
        last = self.statements.pop()
        lines = range(last.lines.start, lines_of(token).stop)
        self.statements.append(replace(last, words=f"{last.words} {quoted}", lines=lines))

    def _row(self) -> None:
        named = zip(self.columns, self.cells, strict=False)
        if cells := [f"{name}: {cell}" if name else cell for name, cell in named if cell]:
            self.statements.append(_Statement("; ".join(cells), lines=self.row))


def blocks_of(outline: Outline) -> tuple[list[Block], bool]:
    """The blocks in order, and whether they are all there."""
    reader = _Reader(PlainText(outline.references))
    is_complete = outline.is_complete
    try:
        reader.read(outline.tokens)
    except TooIntricate:
        is_complete = False
    blocks = [
        Block(each.checkbox + each.text, (each.lines.start + 1, each.lines.stop), each.is_item)
        for each in reader.statements
    ]
    return blocks, is_complete


def _parts(source: str, lines: range) -> Iterator[tuple[str, range]]:
    """A paragraph whole, or a very long one as runs of lines that end with a sentence."""
    texts = source.split("\n")
    first = size = stop = 0
    for at, text in enumerate(texts):
        while size + len(text) > _MAX_CHARS and first < at:
            stop = stop if stop > first else at
            yield "\n".join(texts[first:stop]), lines[first:stop]
            first, size = stop, sum(len(kept) + 1 for kept in texts[stop:at])
        size += len(text) + 1
        if text.rstrip().endswith((".", "!", "?", "。", "！", "？")):
            stop = at + 1
    yield "\n".join(texts[first:]), lines[first:]


def _bounded(source: str) -> str:
    """Cut after a sentence or not kept at all: half a statement can be a false one."""
    if len(source) <= _MAX_CHARS:
        return source
    sentences = _WHOLE_SENTENCES.match(source, 0, _MAX_CHARS)
    return sentences[0] if sentences else ""
