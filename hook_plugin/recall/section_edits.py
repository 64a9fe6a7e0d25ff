"""What a person changed in a memory section since we wrote it."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache

from hook_plugin.recall.brief import FIXED_LINES, HEADING
from hook_plugin.records import SHORT_ID_LENGTH, content_id
from hook_plugin.words import content_words

# Each line's checksum, under its cell's short id.
Version = dict[str, str]

_VERSIONS_KEPT = 5
_BULLET = r"[ \t]*(?:[-*+]|\d+[.)])[ \t]+"
_BREAK = re.compile(rf"\n[ \t]*\n|\n(?={_BULLET}|#)")
_LEAD_IN = re.compile(r"(?:\d{4}-\d\d-\d\d, )(?:the user|Claude|noted in|commit )[^:]*: ")
_ID = re.compile(rf"\s*\\?\[([0-9a-f]{{{SHORT_ID_LENGTH}}})\\?\]")
_CONVERSATION = re.compile(r"\d{4}-\d\d-\d\d: [\"“]")
_STRUCK_OUT = re.compile(r"~~.*~~\W*")
# The share of a paragraph's words that must be those of our own fixed lines for it to be one.
_OURS = 0.6


@dataclass(frozen=True, slots=True)
class Edits:
    deleted: list[str] = field(default_factory=list)
    reworded: dict[str, str] = field(default_factory=dict)
    # Items with no id: new ones, or rewordings that lost theirs.
    added: list[str] = field(default_factory=list)

    def __bool__(self) -> bool:
        return bool(self.deleted or self.reworded or self.added)


def with_version(versions: Sequence[Version], body: str) -> tuple[Version, ...]:
    new = _version(_items(body)[0])
    return (new, *(each for each in versions if each != new))[:_VERSIONS_KEPT]


def edits_in(body: str, versions: Sequence[Version]) -> Edits:
    """None where the section was deleted or emptied, or we never wrote one."""
    texts, added = _items(body)
    if not versions or (not texts and HEADING not in body):
        return Edits()
    found = _version(texts)

    def likeness(version: Version) -> int:
        return len(version.items() & found.items()) + len(version.keys() & found.keys())

    # An editor may have held an earlier version. What we wrote since was then not deleted.
    base = max(versions, key=likeness)
    changed = [short_id for short_id in base if found.get(short_id) != base[short_id]]
    deleted = [
        short_id
        for short_id in changed
        if (_is_void(texts[short_id]) if short_id in texts else short_id not in body)
    ]
    reworded = {key: texts[key] for key in changed if key in texts and key not in deleted}
    return Edits(deleted, reworded, list(added))


@lru_cache(maxsize=8)
def _items(body: str) -> tuple[Mapping[str, str], Sequence[str]]:
    """The texts of the list items and paragraphs: by short id, and those with none."""
    texts, others = {}, []
    for block in _BREAK.split(body):
        item = " ".join(re.sub(rf"\A{_BULLET}", "", block.lstrip("\n")).split())
        if _CONVERSATION.match(item) or (not _ID.search(item) and _is_ours(item)):
            continue
        if lead_in := _LEAD_IN.match(item):
            item = item[lead_in.end() :]
        if marks := list(_ID.finditer(item)):
            mark = marks[-1]
            texts[mark[1]] = (item[: mark.start()] + item[mark.end() :]).strip()
        elif not _is_void(item):
            others.append(item)
    return texts, others


def _is_ours(paragraph: str) -> bool:
    words = content_words(paragraph)
    is_fixed = any(len(words & content_words(each)) >= _OURS * len(words) for each in FIXED_LINES)
    return is_fixed or paragraph.startswith("#")


def _is_void(text: str) -> bool:
    return not text or bool(_STRUCK_OUT.fullmatch(text))


def _version(texts: Mapping[str, str]) -> Version:
    """A formatter may escape characters and change the sign of emphasis. That is no edit."""
    plain = {key: text.replace("\\", "").replace("*", "_") for key, text in texts.items()}
    return {key: content_id(text)[:8] for key, text in plain.items()}
