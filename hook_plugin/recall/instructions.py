"""Whether the user's own instruction files already say something."""

import re
from functools import lru_cache

from hook_plugin.words import Gist, gist_of


def is_in_instructions(statement: str, instructions: str) -> bool:
    gist, known = gist_of(statement), _gists(instructions)
    neighbours = (line for word in gist.words[:3] for line in known.get(word, ()))
    return any(
        line.repeats(gist) or (len(line.words) > len(gist.words) + 2 and line.covers(gist))
        for line in neighbours
    )


@lru_cache(maxsize=8)
def _gists(instructions: str) -> dict[str, list[Gist]]:
    """The lines, sentences and paragraphs of the instructions, under each of their words."""
    paragraphs = re.split(r"\n\s*\n|\n(?=\s*(?:[-*#]|\d+\.))", instructions)
    pieces = {*paragraphs, *instructions.splitlines()}
    pieces |= {sentence for text in paragraphs for sentence in re.split(r"(?<=[.!?])\s+", text)}
    by_word: dict[str, list[Gist]] = {}
    for gist in map(gist_of, pieces):
        for word in gist.words:
            by_word.setdefault(word, []).append(gist)
    return by_word
