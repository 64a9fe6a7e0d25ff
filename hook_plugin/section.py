"""The memory section of a text. Every character outside it is kept."""

import re
from dataclasses import dataclass

START = "<!-- hookmem:start -->"
END = "<!-- hookmem:end -->"

_MARKERS_NAMED = 6
# Only a line that opens like a marker or a fence can matter.
_LINE = re.compile(r"(?<![^\r\n])[^\S\r\n]*+(?:<!-- hookmem:|```|~~~)[^\r\n]*+")
_LINE_END = re.compile(r"\r\n|\r|\n")
_FENCE = re.compile(r" {0,3}(`{3,}(?=[^`]*$)|~{3,})")


class BrokenMarkers(Exception):
    """Nobody can tell which lines are ours, so none may be touched."""


@dataclass(frozen=True, slots=True)
class Span:
    start: int  # where the start marker begins
    end: int  # where the end marker ends


def find(text: str) -> Span | None:
    """A marker counts at the edge of a line and outside code fences. Elsewhere it is a mention."""
    if "hookmem:" not in text:
        return None
    markers: list[tuple[str, int]] = []
    fence, markers_before_fence = "", 0
    for match in _LINE.finditer(text):
        line = match[0].strip()
        if line.startswith(START):
            markers.append((START, match.start() + match[0].index(START)))
        if line.endswith(END) and line.startswith((START, END)):
            markers.append((END, match.start() + match[0].rindex(END) + len(END)))
        if fence and line.startswith(fence) and not line.strip(fence[0]):
            # Only now, since a fence that is never closed must not hide the section below it.
            del markers[markers_before_fence:]
            fence = ""
        elif not fence and (opening := _FENCE.match(match[0])):
            fence, markers_before_fence = opening[1], len(markers)
    if not markers:
        return None
    if [marker for marker, _ in markers] != [START, END]:
        found = [
            f"{'start' if marker == START else 'end'} on line {lines_in(text[:at])}"
            for marker, at in markers[:_MARKERS_NAMED]
        ]
        raise BrokenMarkers(", ".join(found) + ", and more" * (len(markers) > len(found)))
    return Span(markers[0][1], markers[1][1])


def lines_in(text: str) -> int:
    return 1 + text.count("\n") + text.count("\r") - text.count("\r\n")


def body_of(text: str) -> str:
    span = find(text)
    inner = text[span.start + len(START) : span.end - len(END)] if span else ""
    return re.sub(r"\r\n?", "\n", inner).strip()


def with_body(text: str, body: str, newline: str) -> str:
    section = newline.join([START, *(body.split("\n") if body else []), END])
    if span := find(text):
        return text[: span.start] + section + text[span.end :]
    # The file ends as it did, with or without a line end, so `without_section` can restore it.
    if not text:
        return section + newline
    if text.endswith(newline):
        return text + newline + section + newline
    return text + newline * 2 + section


def without_section(text: str) -> str:
    span = find(text)
    if span is None:
        return text
    before, after = text[: span.start], text[span.end :]
    # Lines end as the section's own do, whatever the rest of the file has come to use.
    own = _LINE_END.search(text, span.start, span.end)
    newline = own[0] if own else "\n"
    if not after:
        return before.removesuffix(newline * 2)
    if before.endswith(newline * 2):
        before = before.removesuffix(newline)
    return before + after.removeprefix(newline)
