"""Quote a conversation: its prose alone, and nothing that has stopped being true."""

import re
from collections.abc import Sequence
from functools import lru_cache
from itertools import pairwise

from hook_plugin.records import Cell, Status
from hook_plugin.sources.markup import BULLET, EMOJI, FENCED
from hook_plugin.store.store import Store
from hook_plugin.words import content_words, gist_of, sentence_pieces, stem, wordset

# A reply may be far longer. Its opening and its close say how things stand.
_READ_CHARS = 3000
_NEAR_CELLS = 20
# The share of the shorter one's words that a sentence has in common with a cell that it restates.
_RESTATES = 0.7

_NO_PROSE = re.compile(r"\s*(?:[|>]|[-*_=]{3,}\s*$)")
_ITEM = re.compile(rf"\s*(?:\+|{BULLET})\s+(?:\[ \]\s+)?")
_HEADING = re.compile(r"#{1,6}\s+")
_MARKUP = re.compile(rf"(?P<kept>`[^`]*`)|\[(?P<link>[^\[\]]*)\]\([^()]*\)|\*\*|{EMOJI}")
# Assent, thanks, praise, greetings and leave-taking.
_SMALL_TALK = frozenset(
    stem(word)
    for word in wordset("""
        yes yeah yep yup no nope ok okay sure fine right alright agreed correct exactly absolutely
        go ahead proceed continue carry keep going try now then next thanks thank thx ty cheers
        appreciate appreciated help welcome glad happy problem anytime much lot great good nice cool
        perfect perfectly excellent awesome amazing brilliant wonderful lovely well really job work
        works looks sounds seems lgtm done noted got understood hi hello hey morning bye goodbye
        night see later tomorrow today tonight stop enough call day wrap know need anything else
        everything feel free luck
    """)
)


@lru_cache(maxsize=256)
def telling_words(text: str) -> int:
    """How many of its words are neither grammar nor small talk."""
    return len(content_words(text) - _SMALL_TALK)


def sentences_in(markdown: str) -> list[str]:
    """As plain text. A list is one sentence with the line or heading that leads into it."""
    text = FENCED.sub("\n", markdown)
    if len(text) > 2 * _READ_CHARS:
        text = text[:_READ_CHARS] + "…\n\n" + text[-_READ_CHARS:].partition("\n")[2]
    found: list[str] = []
    in_list = False
    for line in text.splitlines():
        mark = _ITEM.match(line) or _HEADING.match(line)
        plain = " ".join(_MARKUP.sub(_unmarked, line[mark.end() if mark else 0 :]).split())
        if not plain or _NO_PROSE.match(line):
            continue
        is_item = bool(mark and mark.re is _ITEM)
        if is_item and found and (in_list or found[-1].endswith(":")):
            found[-1] = found[-1].rstrip(".") + (" " if found[-1].endswith(":") else "; ") + plain
        elif mark:
            found.append(plain if is_item else f"{plain.rstrip(':')}:")
        else:
            found += (piece.strip() for piece in sentence_pieces(plain))
        in_list = is_item
    return found


def clipped(text: str, limit: int) -> str:
    """At the end of a list's item if there is one, else of a word."""
    if len(text) <= limit:
        return text
    cut = text[: limit - 1]
    items = cut.rpartition("; ")[0]
    kept = items if len(items) > limit // 2 else cut.rpartition(" ")[0] or cut
    return kept.rstrip(",;:") + "…"


def cells_of(stores: Sequence[Store], passage_id: str) -> list[Cell]:
    return [cell for store in stores for cell in store.cells.in_passage(passage_id)]


def is_outdated(cell: Cell, said_at: str) -> bool:
    """Whether words of that time which state this cell may be false now."""
    return cell.status is not Status.CURRENT or (cell.corrected_at or "") > said_at


def restates(text: str, cell: Cell) -> bool:
    return any(_likeness(piece, cell)[0] >= _RESTATES for piece in sentence_pieces(text))


def repeats_the_outdated(stores: Sequence[Store], text: str, said_at: str) -> bool:
    """Either speaker may repeat a statement of another exchange, with no cell to show for it."""
    pieces = sentence_pieces(text)
    # By pairs of words, which few cells share, so that a large store costs no more.
    pairs = {" ".join(pair) for piece in pieces for pair in pairwise(gist_of(piece).words)}
    if not any(store.cells.any_outdated(pairs) for store in stores):
        return False
    near = [cell for store in stores for cell in store.cells.alike(sorted(pairs), _NEAR_CELLS)]
    # A successor has most of the words of what it replaced, so the nearest cell decides.
    nearest = (
        max((_likeness(piece, cell), is_outdated(cell, said_at)) for cell in near)
        for piece in (pieces if near else ())
    )
    return any(is_old and share >= _RESTATES for (share, _), is_old in nearest)


def _likeness(sentence: str, cell: Cell) -> tuple[float, int]:
    """The share and the number of the words in common. A cell's reason is often left out."""
    gist, words = gist_of(cell.text), set(gist_of(sentence).words)
    claim = min((end for end in gist.clause_ends if end > 1), default=len(gist.words))
    shared = len(words.intersection(gist.words))
    of_claim = len(words.intersection(gist.words[:claim])) / max(claim, 2)
    return max(shared / max(min(len(words), len(gist.words)), 3), of_claim), shared


def _unmarked(match: re.Match[str]) -> str:
    return match["kept"] or match["link"] or ""
