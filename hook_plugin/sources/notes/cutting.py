"""Take sentences out of a note's lines, and leave its structure as it is."""

import re
from collections.abc import Callable

from hook_plugin.words import sentence_pieces, split_words

_MARKERS = re.compile(r"(?:\s*(?:[-*+>]|\d{1,9}[.)]|#{1,6}|\[[ x]\])(?=\s))*\s*")
_FENCE = re.compile(r"\s*(?:```|~~~)")


def pieces_of(line: str) -> list[str]:
    """What can be taken out of it. A fence cannot, or the rest of the note would turn into code."""
    pieces = [] if _FENCE.match(line) else sentence_pieces(line[len(_markers(line)) :])
    return [piece for piece in pieces if split_words(piece)]


def cut(text: str, is_unwanted: Callable[[int, str], bool], keep_lines: bool) -> str:
    """`is_unwanted` is given a line's number and each of its pieces.

    A heading stays as a gap, or what stands under it would come under the one before.
    """
    lines = []
    for number, line in enumerate(text.split("\n"), start=1):
        unwanted = {piece for piece in pieces_of(line) if is_unwanted(number, piece)}
        markers = _markers(line)
        rest = "".join(
            each for each in sentence_pieces(line[len(markers) :]) if each not in unwanted
        )
        if not unwanted:
            lines.append(line)
        elif split_words(rest) or "#" in markers:
            lines.append(markers + (rest.rstrip() or "[…]"))
        elif keep_lines:
            lines.append("")
    return "\n".join(lines)


def _markers(line: str) -> str:
    found = _MARKERS.match(line)
    return found[0] if found else ""
