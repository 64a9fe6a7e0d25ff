"""markdown-it, with a limit on its work: some inputs would cost it minutes and gigabytes."""

from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token

# Ordinary notes of the largest size take about half of this.
_MAX_STEPS = 400_000
_MAX_DEPTH = 24
# These are all held at once, at some 200 bytes each.
_MAX_TOKENS = 120_000


class TooIntricate(Exception):
    """The parser has done all the work that one text is allowed."""


class Budget:
    """Counts steps and not seconds, so that a note always reads the same."""

    def __init__(self) -> None:
        self._left = _MAX_STEPS

    def spend(self, steps: int) -> None:
        self._left -= steps
        if self._left < 0:
            raise TooIntricate


@dataclass(frozen=True, slots=True)
class Outline:
    """A text's block tokens. Their inline content is not parsed."""

    tokens: list[Token]
    references: dict[str, Any]
    is_complete: bool


class Parser:
    def __init__(self, *extensions: str, html: bool) -> None:
        options = {"html": html, "maxNesting": _MAX_DEPTH * 2}
        self._blocks = MarkdownIt("commonmark", options).enable("table")
        interrupts = ["paragraph", "reference", "blockquote", "list"]
        self._blocks.block.ruler.before("table", "meter", _meter_line, {"alt": interrupts})
        self._inline = MarkdownIt("commonmark", {"html": html}).enable(extensions)
        self._inline.inline.ruler.before("text", "meter", _meter_mark)

    def outline_of(self, text: str) -> Outline:
        tokens = _MeteredTokens()
        env: dict[str, Any] = {"budget": tokens.budget, "references": {}}
        with suppress(TooIntricate):
            self._blocks.block.parse(text, self._blocks, env, tokens)
            return Outline(tokens, env["references"], is_complete=True)
        return Outline(tokens, env["references"], is_complete=False)

    def inline_tokens(self, source: str, references: dict[str, Any], budget: Budget) -> list[Token]:
        env = {"budget": budget, "references": references}
        return self._inline.inline.parse(source, self._inline, env, [])


def lines_of(token: Token) -> range:
    """Counted from 0."""
    return range(*token.map) if token.map else range(0)


class _MeteredTokens(list[Token]):
    """They share what nobody reads: their attributes, and all but the type of a closing one."""

    def __init__(self) -> None:
        self.budget = Budget()
        self._closing: dict[str, Token] = {}
        self._unread: dict[str, Any] = {}

    def append(self, token: Token) -> None:
        self.budget.spend(1 if len(self) < _MAX_TOKENS else _MAX_STEPS)
        token.attrs = token.meta = self._unread
        super().append(self._closing.setdefault(token.type, token) if token.nesting < 0 else token)


def _meter_line(state: StateBlock, line: int, _end: int, is_probe: bool) -> bool:
    state.env["budget"].spend(1 + (state.eMarks[line] - state.bMarks[line]) // 50)
    if is_probe or state.level < _MAX_DEPTH:
        return False
    # Pass over this line alone. At its own limit, markdown-it drops the rest of the text.
    state.line = line + 1
    return True


def _meter_mark(state: StateInline, _is_probe: bool) -> bool:
    # An opening mark can set off a search through all that follows it.
    searches = state.src[state.pos] in "<["
    state.env["budget"].spend(1 + searches * (state.posMax - state.pos) // 200)
    return False


NOTES = Parser("strikethrough", html=True)
