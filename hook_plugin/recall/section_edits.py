"""What a person changed in a memory section since we wrote it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from hook_plugin.recall.brief import HEADING
from hook_plugin.records import SHORT_ID_LENGTH, content_id

# Each line's checksum, under its cell's short id.
Version = dict[str, str]

_VERSIONS_KEPT = 5
_ITEM = re.compile(r"^ {0,3}[-*+][ \t]+(.*(?:\n(?![ \t]*[-*+][ \t])[ \t]*\S.*)*)", re.MULTILINE)
_LEAD_IN = re.compile(r"(?:\d{4}-\d\d-\d\d, )(?:the user|Claude|noted in|commit )[^:]*: ")
_ID = re.compile(rf"\s*\\?\[([0-9a-f]{{{SHORT_ID_LENGTH}}})\\?\]")
_CONVERSATION = re.compile(r"\d{4}-\d\d-\d\d: ")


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
    # An editor may have held an earlier version. What we wrote since was then not deleted.
    base = max(
        versions,
        key=lambda version: (
            len(version.items() & found.items()) + len(version.keys() & found.keys())
        ),
    )
    deleted = [short_id for short_id in base if not texts.get(short_id)]
    reworded = {key: texts[key] for key in base if key not in deleted and found[key] != base[key]}
    return Edits(deleted, reworded, added)


def _items(body: str) -> tuple[dict[str, str], list[str]]:
    """The texts of the list's items: by short id, and those with none."""
    texts, others = {}, []
    for item in (" ".join(match[1].split()) for match in _ITEM.finditer(body)):
        if _CONVERSATION.match(item):
            continue
        if lead_in := _LEAD_IN.match(f"{item} "):
            item = item[lead_in.end() :]
        if marks := list(_ID.finditer(item)):
            mark = marks[-1]
            texts[mark[1]] = (item[: mark.start()] + item[mark.end() :]).strip()
        elif item:
            others.append(item)
    return texts, others


def _version(texts: dict[str, str]) -> Version:
    """A formatter may wrap lines, escape characters and change emphasis. That is no edit."""
    return {key: content_id(re.sub(r"[\s\\*_]", "", text))[:8] for key, text in texts.items()}
