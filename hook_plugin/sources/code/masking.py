"""Blank out comments and strings, so that what they say is not taken for code."""

import re
from functools import cache

from hook_plugin.sources.code.dialects import Dialect

FILLER = "\0"
_NOT_NEWLINE = re.compile(r"[^\n]")
_BLOCK_ENDS = {"/*": r"\*/", "<!--": "-->"}
_STRINGS = (
    r'"""(?s:\\.|[^\\])*?(?:"""|\\?\Z)',
    r"'''(?s:\\.|[^\\])*?(?:'''|\\?\Z)",
    r'"(?>\\(?s:.)|[^"\\\n])*+"',
    # An apostrophe in a word and a lifetime in Rust open nothing.
    r"(?:(?<![\w&<])|(?<=\b[rbfuRBFUL])|(?<=\b[rbf]{2}))'(?>\\.|[^'\\\n])*+'",
)
_TEMPLATE = r"`(?>\\(?s:.)|[^`\\]){0,20000}+`"
_REGEX = r"(?:(?<=[=(,:!&|?\[])|(?<=[=(,:&|?n] ))/(?>\\.|\[[^\]\n]{0,80}+\]|[^/\\\n]){1,200}+/"


def masked(text: str, dialect: Dialect) -> tuple[str, str]:
    """The text without comments, and without the insides of strings too. Offsets are kept."""
    code, bare, position = [], [], 0
    for found in _pattern(dialect).finditer(text):
        piece, between = found[0], text[position : found.start()]
        position = found.end()
        if found["comment"] or _is_docstring(found):
            piece = hidden = _NOT_NEWLINE.sub(" ", piece)
        else:
            hidden = piece[0] + FILLER * (len(piece) - 2) + piece[-1]
        code += [between, piece]
        bare += [between, hidden]
    return "".join(code) + text[position:], "".join(bare) + text[position:]


def _is_docstring(found: re.Match[str]) -> bool:
    if not found[0].startswith(('"""', "'''")):
        return False
    before = found.string[max(0, found.start() - 200) : found.start()]
    is_first_on_line = not before.rpartition("\n")[2].strip(" \trRuU")
    return is_first_on_line and not before.rstrip().endswith(("=", "(", "\\"))


@cache
def _pattern(dialect: Dialect) -> re.Pattern[str]:
    comments = []
    for mark in dialect.comments:
        if mark in _BLOCK_ENDS:
            comments.append(rf"{re.escape(mark)}(?s:.*?)(?:{_BLOCK_ENDS[mark]}|\Z)")
        else:
            after = r"(?<!\S)" if dialect.has_bare_values else r"(?<![$:{])"
            comments.append(rf"{after}{re.escape(mark)}.*")
    strings = [*_STRINGS, *((_TEMPLATE, _REGEX) if "//" in dialect.comments else ())]
    # The look-ahead only saves time. An escaped quote is passed over, as it opens nothing.
    return re.compile(
        rf"""(?=[#/<;%"'`\\-])(?:(?P<comment>{"|".join(comments)})|{"|".join(strings)}|\\.)"""
    )
