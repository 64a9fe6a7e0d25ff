"""What a person changed in a memory section since we wrote it."""

import re
from collections.abc import Container, Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache

from hook_plugin.recall.brief import FIXED_LINES, HEADING, SUMMARY_OF
from hook_plugin.records import SHORT_ID_LENGTH, content_id
from hook_plugin.words import content_words, sentence_pieces

# Each line's checksum, under its short id. A summary has SUMMARY_OF and one for each sentence.
Version = dict[str, str]

_VERSIONS_KEPT = 5
_BULLET = r"[ \t]*(?:[-*+]|\d+[.)])[ \t]+"
_BREAK = re.compile(rf"\n[ \t]*\n|\n(?={_BULLET}|#)")
_LEAD_IN = re.compile(
    rf"\d{{4}}-\d\d-\d\d, (?:the user|Claude|noted in|commit |(?P<summary>{SUMMARY_OF}))[^:]*: "
)
_ID = re.compile(rf" ?\\?\[([0-9a-f]{{{SHORT_ID_LENGTH}}})\\?\]")
_CONVERSATION = re.compile(r"\d{4}-\d\d-\d\d: [\"“]")
_STRUCK_OUT = re.compile(r"(?>~~.*~~)\W*")
_STRUCK_PART = re.compile(r"~~.*?~~")
# The share of a paragraph's words that must be those of our own fixed lines for it to be one.
_OURS = 0.6


@dataclass(frozen=True, slots=True)
class SummaryEdit:
    """The checksums of the sentences that went and stayed, and the new ones. None if deleted."""

    gone: frozenset[str] = frozenset()
    kept: frozenset[str] = frozenset()
    new: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class Edits:
    deleted: list[str] = field(default_factory=list)
    reworded: dict[str, str] = field(default_factory=dict)
    # Items with no id: new ones, or rewordings that lost theirs.
    added: list[str] = field(default_factory=list)
    summaries: dict[str, SummaryEdit] = field(default_factory=dict)

    def __bool__(self) -> bool:
        return bool(self.deleted or self.reworded or self.added or self.summaries)


def with_version(versions: Sequence[Version], body: str) -> tuple[Version, ...]:
    new = _version(body)
    return (new, *(each for each in versions if each != new))[:_VERSIONS_KEPT]


def edits_in(body: str, versions: Sequence[Version]) -> Edits:
    """None where the section was deleted or emptied, or we never wrote one."""
    texts, others, _ = _items(body)
    if not versions or (not texts and HEADING not in body):
        return Edits()
    found = _version(body)

    def likeness(version: Version) -> int:
        return len(version.items() & found.items()) + len(version.keys() & found.keys())

    # An editor may have held an earlier version. What we wrote since was then not deleted.
    base = max(versions, key=likeness)
    edits = Edits(added=list(others))
    for short_id in (each for each in base if found.get(each) != base[each]):
        is_deleted = _is_void(texts[short_id]) if short_id in texts else short_id not in body
        if base[short_id].startswith(SUMMARY_OF):
            written = frozenset(base[short_id].removeprefix(SUMMARY_OF).split())
            text = texts.get(short_id) or _claim(edits.added, written)
            if _STRUCK_PART.sub("", text).strip(" ."):
                edits.summaries.update(_summary_edit(short_id, written, text))
            elif is_deleted:
                edits.summaries[short_id] = SummaryEdit()
        elif is_deleted:
            edits.deleted.append(short_id)
        elif short_id in texts:
            edits.reworded[short_id] = texts[short_id]
    return edits


def sentence_sums(text: str) -> dict[str, str]:
    """Its sentences, by their checksums."""
    pieces = (piece.strip() for piece in sentence_pieces(text))
    return {_checksum(piece.rstrip(".")): piece for piece in pieces if piece.strip(".")}


def _claim(items: list[str], written: frozenset[str]) -> str:
    """Take out the item that is this summary without its id."""
    text = next((each for each in items if not written.isdisjoint(sentence_sums(each))), "")
    if text:
        items.remove(text)
    return text


def _summary_edit(short_id: str, written: frozenset[str], text: str) -> dict[str, SummaryEdit]:
    """Nothing, if only its lead-in or its order was changed."""
    now = sentence_sums(_STRUCK_PART.sub("", text))
    new = tuple(sentence for checksum, sentence in now.items() if checksum not in written)
    edit = SummaryEdit(written.difference(now), written.intersection(now), new)
    return {short_id: edit} if edit.gone or edit.new else {}


@lru_cache(maxsize=8)
def _items(body: str) -> tuple[Mapping[str, str], Sequence[str], Container[str]]:
    """The list items and paragraphs by short id, those with none, and the ids of summaries."""
    texts, others, summaries = {}, [], set()
    for block in _BREAK.split(body):
        item = " ".join(re.sub(rf"\A{_BULLET}", "", block.lstrip("\n")).split())
        if _CONVERSATION.match(item) or (not _ID.search(item) and _is_ours(item)):
            continue
        if lead_in := _LEAD_IN.match(item):
            item = item[lead_in.end() :]
        if marks := list(_ID.finditer(item)):
            mark = marks[-1]
            texts[mark[1]] = (item[: mark.start()] + item[mark.end() :]).strip()
            if lead_in and lead_in["summary"]:
                summaries.add(mark[1])
        elif not _is_void(item):
            others.append(item)
    return texts, others, summaries


def _is_ours(paragraph: str) -> bool:
    words = content_words(paragraph)
    is_fixed = any(len(words & content_words(each)) >= _OURS * len(words) for each in FIXED_LINES)
    return is_fixed or paragraph.startswith("#")


def _is_void(text: str) -> bool:
    return not text or bool(_STRUCK_OUT.fullmatch(text))


def _version(body: str) -> Version:
    texts, _, summaries = _items(body)
    return {
        key: SUMMARY_OF + " ".join(sentence_sums(text)) if key in summaries else _checksum(text)
        for key, text in texts.items()
    }


def _checksum(text: str) -> str:
    """A formatter may escape characters and change the sign of emphasis. That is no edit."""
    return content_id(text.replace("\\", "").replace("*", "_"))[:8]
