"""The prose in one of Claude's replies."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import pairwise

from markdown_it.token import Token

from hook_plugin.sources.notes.markdown import Budget, Parser, TooIntricate
from hook_plugin.sources.prose import sentences_of

_REPLIES = Parser(html=False)


def markdown_blocks(markdown: str) -> Iterator[tuple[str, str]]:
    """Each `heading`, `paragraph` and list `item` as plain text. Code and tables are left out."""
    lists = 0
    outline, budget = _REPLIES.outline_of(markdown), Budget()

    def plain(inline: Token) -> str:
        return _plain(_REPLIES.inline_tokens(inline.content, outline.references, budget))

    with suppress(TooIntricate):
        for token, following in pairwise(outline.tokens):
            if token.type.startswith("list_item"):
                lists += token.nesting
            elif token.type == "heading_open":
                yield "heading", plain(following).strip()
            elif token.type == "paragraph_open":
                for line in plain(following).split("\n"):
                    yield ("item" if lists else "paragraph"), line.strip()


def reply_sentences(markdown: str) -> list[str]:
    blocks = (text for kind, text in markdown_blocks(markdown) if kind != "heading")
    return [sentence for text in blocks for sentence in sentences_of(text)]


def _plain(tokens: list[Token]) -> str:
    parts = []
    for child in tokens:
        if child.type == "code_inline":
            parts.append(f"`{child.content}`")
        elif child.type.endswith("break"):
            parts.append("\n")
        elif child.markup == "__":  # far more often `__init__` than bold text
            parts.append("__")
        else:
            parts.append(child.content)
    return "".join(parts)
