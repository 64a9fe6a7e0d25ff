"""Blank what hookmem itself wrote, so that memory never learns from its own brief."""

import re
from itertools import pairwise

from hook_plugin import section
from hook_plugin.sources.steps import OUR_LINE

# A brief that has lost a marker, or was copied without them, is known by its shape: a heading,
# lists of dated lines that each have a line of introduction, and a line that names the tools.
_BRIEF = re.compile(
    r"^## .*\(hookmem\) *"
    r"(?:(?:\n++[^#\n].*+)??(?>\n++- \d{4}-\d\d-\d\d[,:] .*+)++){1,2}"
    r"(?:\n++.*memory_search.*)?",
    re.MULTILINE,
)


def without_echoes(text: str) -> str:
    """Every line keeps its number."""
    try:
        if span := section.find(text):
            text = text[: span.start] + _blank(text[span.start : span.end]) + text[span.end :]
    except section.BrokenMarkers:
        text = _without_broken_sections(text)
    return OUR_LINE.sub("", _BRIEF.sub(lambda brief: _blank(brief[0]), text))


def _without_broken_sections(text: str) -> str:
    """A marker with no partner goes alone: the text beside it may be the person's."""
    from hook_plugin.sources.notes.markdown import NOTES, lines_of  # slow, and seldom needed

    lines = text.split("\n")
    fences = (token for token in NOTES.outline_of(text).tokens if token.type == "fence")
    # A fence that is never closed has no line to spare for its end, and hides nothing.
    closed = (fence for fence in fences if len(lines_of(fence)) > fence.content.count("\n") + 1)
    quoted = {at for fence in closed for at in lines_of(fence)}
    markers = [
        at
        for at, line in enumerate(lines)
        if line.lstrip().startswith((section.START, section.END)) and at not in quoted
    ]
    ours = set(markers)
    for start, end in pairwise(markers):
        if section.END not in lines[start] and section.START not in lines[end]:
            ours.update(range(start, end))
    return "\n".join("" if at in ours else line for at, line in enumerate(lines))


def _blank(text: str) -> str:
    return "\n" * text.count("\n")
