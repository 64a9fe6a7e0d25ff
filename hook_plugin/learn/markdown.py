"""The prose in one of Claude's replies."""

from collections.abc import Iterator

from markdown_it import MarkdownIt
from markdown_it.token import Token

from hook_plugin.sources.prose import sentences_of

_MARKDOWN = MarkdownIt("commonmark", {"html": False}).enable("table")


def markdown_blocks(markdown: str) -> Iterator[tuple[str, str]]:
    """Each `heading`, `paragraph` and list `item` as plain text. Code and tables are left out."""
    lists = 0
    tokens = _MARKDOWN.parse(markdown)
    for opening, token in zip([None, *tokens], tokens, strict=False):
        if token.type.startswith("list_item"):
            lists += token.nesting
        elif token.type == "inline" and opening and opening.type == "heading_open":
            yield "heading", _plain(token).strip()
        elif token.type == "inline" and opening and opening.type == "paragraph_open":
            for line in _plain(token).split("\n"):
                yield ("item" if lists else "paragraph"), line.strip()


def reply_sentences(markdown: str) -> list[str]:
    blocks = (text for kind, text in markdown_blocks(markdown) if kind != "heading")
    return [sentence for text in blocks for sentence in sentences_of(text)]


def _plain(inline: Token) -> str:
    parts = []
    for child in inline.children or []:
        if child.type == "code_inline":
            parts.append(f"`{child.content}`")
        elif child.type.endswith("break"):
            parts.append("\n")
        elif child.markup == "__":  # far more often `__init__` than bold text
            parts.append("__")
        else:
            parts.append(child.content)
    return "".join(parts)
