"""Inline markdown as the words that a reader sees."""

import re
from collections.abc import Iterator
from itertools import groupby
from typing import Any

from markdown_it.common.html_blocks import block_names
from markdown_it.token import Token

from hook_plugin.sources.notes.markdown import NOTES, Budget

_MARKUP = re.compile(r"[\\`*_~\[<&]|==|%%")
_TAG_NAME = re.compile(r"</?([\w-]+)")
# Any other name in angle brackets is a placeholder or a type, as in `<branch>` or `List<User>`.
_INLINE_TAGS = re.compile(r"a|abbr|b|code|em|font|i|img|ins|kbd|mark|small|span|strong|su[bp]|u")
_STRUCK_TAGS = ("s", "del", "strike")
_DUNDER = re.compile(r"[a-z][a-z_]*")
# What Obsidian and GitHub add: embeds, comments, callouts, footnotes, wiki links and highlights.
_UNSEEN = re.compile(r"!\[\[[^\[\]]*\]\]|%%[^%]*%%|^\[![\w-]+\][+-]?|(?<=\S)\[\^\w+\]")
_WIKI_LINK = re.compile(r"\[\[(?! )(?:[^\[\]|]*\|)?([^\[\]|]+)\]\]")
_HIGHLIGHT = re.compile(r"(?<![\w=])==(?=\S)([^=]+)(?<=\S)==(?![\w=])")


class PlainText:
    """For one note. Raises `TooIntricate` once that note has had its share of work."""

    def __init__(self, references: dict[str, Any]) -> None:
        self._references = references
        self._budget = Budget()

    def of(self, source: str) -> str:
        if _MARKUP.search(source):
            pieces = _pieces(NOTES.inline_tokens(source, self._references, self._budget))
            source = "".join(
                (str if is_code else _without_extensions)("".join(text for _, text in run))
                for is_code, run in groupby(pieces, key=lambda piece: piece[0])
            )
        return " ".join(source.split())


def as_code(code: str) -> str:
    return f"`` {code} ``" if "`" in code else f"`{code}`"


def _pieces(tokens: list[Token]) -> Iterator[tuple[bool, str]]:
    """Whether each is code, and its text. What is struck out no longer holds, so it goes."""
    struck = 0
    for at, token in enumerate(tokens):
        tag = _TAG_NAME.match(token.content) if token.type == "html_inline" else None
        if tag and tag[1] in _STRUCK_TAGS:
            struck = max(0, struck + (-1 if tag[0].startswith("</") else 1))
        elif token.tag == "s":
            struck = max(0, struck + token.nesting)
        elif struck:
            continue
        elif tag:
            yield False, _tag_text(tag[1], token.content)
        elif token.type == "code_inline":
            yield True, as_code(token.content)
        elif token.type.endswith("break"):
            yield False, " "
        elif token.markup == "__":
            yield False, "__" if _marks_a_dunder(tokens, at) else ""
        elif token.type.startswith("text"):
            yield False, token.content


def _tag_text(name: str, tag: str) -> str:
    if name.lower() == "br" or name in block_names:
        return " "
    return "" if _INLINE_TAGS.fullmatch(name) or "=" in tag or "/" in tag else tag


def _marks_a_dunder(tokens: list[Token], at: int) -> bool:
    """`__init__` is a name, though markdown takes it for bold text."""
    near = tokens[at + 1 : at + 5] if tokens[at].nesting > 0 else tokens[max(0, at - 4) : at][::-1]
    inner = [token for token in near if token.content or token.nesting]
    return len(inner) > 1 and inner[1].markup == "__" and bool(_DUNDER.fullmatch(inner[0].content))


def _without_extensions(text: str) -> str:
    text = _WIKI_LINK.sub(lambda link: link[1].replace("#", " "), _UNSEEN.sub("", text))
    return _HIGHLIGHT.sub(r"\1", text)
