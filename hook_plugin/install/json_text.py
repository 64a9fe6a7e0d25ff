"""Change one member of a JSON object in its text, so that every other character is kept.

The text must be valid JSON. `keys` is the way down to the member, through objects that exist.
"""

import json
import re
from dataclasses import dataclass

_PUNCTUATION = re.compile(r"[\s:,]*")
_decode = json.JSONDecoder().raw_decode


@dataclass(frozen=True, slots=True)
class _Member:
    key: str
    start: int
    value_start: int
    end: int


def with_member(text: str, keys: list[str], value: object) -> str:
    opening, members = _object_at(text, keys[:-1])
    encoded = json.dumps(value)
    if old := _named(members, keys[-1]):
        return text[: old.value_start] + encoded + text[old.end :]
    added = f"{json.dumps(keys[-1])}: {encoded}"
    if not members:
        return text[: opening + 1] + added + text[opening + 1 :]
    indent, end = text[opening + 1 : members[0].start], members[-1].end
    return f"{text[:end]},{indent}{added}{text[end:]}"


def without_member(text: str, keys: list[str]) -> str:
    """Undoes `with_member` exactly."""
    _, members = _object_at(text, keys[:-1])
    if not (member := _named(members, keys[-1])):
        return text
    if at := members.index(member):
        return text[: members[at - 1].end] + text[member.end :]
    return text[: member.start] + text[members[1].start if members[1:] else member.end :]


def _object_at(text: str, keys: list[str]) -> tuple[int, list[_Member]]:
    opening = text.index("{")
    for key in keys:
        member = _named(_members(text, opening), key)
        assert member
        opening = member.value_start
    return opening, _members(text, opening)


def _members(text: str, opening: int) -> list[_Member]:
    members = []
    end = opening + 1
    while text[start := _next_token(text, end)] != "}":
        key, key_end = _decode(text, start)
        value_start = _next_token(text, key_end)
        end = _decode(text, value_start)[1]
        members.append(_Member(key, start, value_start, end))
    return members


def _next_token(text: str, at: int) -> int:
    skipped = _PUNCTUATION.match(text, at)
    return skipped.end() if skipped else at


def _named(members: list[_Member], key: str) -> _Member | None:
    """Of two with one name, parsers take the last."""
    return next((member for member in reversed(members) if member.key == key), None)
