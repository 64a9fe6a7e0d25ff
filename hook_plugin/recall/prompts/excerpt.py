"""Choose the statements that give the most of what was settled, in the least room."""

from collections.abc import Sequence

from hook_plugin.recall.prompts.lexicon import telling_roots
from hook_plugin.recall.prompts.sayings import CONCLUSION, Saying

# The longer an excerpt has grown, the more a statement must be worth to join it.
_LEAST_VALUE = 0.24
_MORE_PER_CHAR = 0.00027
_LEAST_NEWS = 0.3
# Claude says one thing in many ways.
_CLAUDES_CHARS = 600
# Past this length, a message gives only the statements that are needed.
_WRITTEN_CHARS = 850
_NEEDED = 0.45


def of_a_conversation(sayings: Sequence[Saying], room: int) -> list[Saying]:
    """The best that each add something, in the order said."""
    sayings = [each for each in sayings if each.value > _LEAST_VALUE * 0.6]
    roots = [telling_roots(each.text) for each in sayings]
    values = _with_echoes(sayings, roots)
    told: set[str] = set()
    kept: list[int] = []
    size = 0
    for at in sorted(range(len(sayings)), key=values.__getitem__, reverse=True):
        is_a_new_turn = all(sayings[at].said_by != sayings[each].said_by for each in kept[-1:])
        grown = size + len(sayings[at].text) + 2 + is_a_new_turn * len(sayings[at].said_by)
        news = len(roots[at] - told) / max(len(roots[at]), 1)
        least = _LEAST_VALUE + _MORE_PER_CHAR * size
        claudes = sum(len(sayings[each].text) for each in kept if sayings[each].is_claudes)
        least += 0.2 * min(claudes / _CLAUDES_CHARS, 1) * sayings[at].is_claudes
        if news >= _LEAST_NEWS and values[at] * min(1, 0.4 + news) >= least and grown <= room:
            kept.append(at)
            told |= roots[at]
            size = grown
    return [sayings[at] for at in sorted(kept)]


def of_a_message(sayings: Sequence[Saying], room: int, asked: set[str]) -> list[Saying]:
    """A commit's message or a chunk of a note is all about one thing, so only length cuts it."""
    values = [_beyond_the_prompt(each, asked) for each in sayings]
    kept = []
    size = 0
    for at in sorted(range(len(sayings)), key=values.__getitem__, reverse=True):
        grown = size + len(sayings[at].text) + 2
        if grown <= min(room, _WRITTEN_CHARS if values[at] < _NEEDED else _WRITTEN_CHARS * 2):
            kept.append(at)
            size = grown
    return [sayings[at] for at in sorted(kept)]


def _beyond_the_prompt(saying: Saying, asked: set[str]) -> float:
    """A message's subject and its account of the trouble mostly say what the prompt does."""
    roots = telling_roots(saying.text)
    return saying.value * (1 - len(roots & asked) / (len(roots) + 1))


def _with_echoes(sayings: Sequence[Saying], roots: Sequence[set[str]]) -> list[float]:
    """What both sides say is the matter itself, and not a remark in passing. So is a recap."""
    is_claudes = [each.is_claudes for each in sayings]
    sides: tuple[set[str], set[str]] = (set(), set())
    for side, own in zip(is_claudes, roots, strict=True):
        sides[side].update(own)
    values = []
    for saying, side, own in zip(sayings, is_claudes, roots, strict=True):
        echoed = len(own & sides[not side])
        gain = 0.5 * echoed / (len(own) + 2) + 0.02 * min(echoed, 15) * (
            saying.said_by == CONCLUSION
        )
        values.append(saying.value * (0.85 + gain if sides[not side] else 1))
    return values
