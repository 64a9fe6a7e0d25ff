"""The form of a note that `hookmem share` writes: one statement, or a topic's under their types."""

import re
from collections.abc import Container, Sequence

import yaml

from hook_plugin.records import CellType
from hook_plugin.sources.notes.parsing import parse

_HEADINGS = {
    CellType.DECISION: "Decisions",
    CellType.PREFERENCE: "Preferences",
    CellType.RISK: "Risks",
    CellType.FACT: "Facts",
    CellType.CODE_REF: "Code",
    CellType.TASK: "Tasks",
}
# Keeps the place of a line that is taken out. No note holds it.
_GONE = "\0"
_CODE_OR_MARKUP = re.compile(r"(`[^`]+`)|[\\`*_~\[\]<>&#|=%+!-]|(?<=\d)[.)](?= )")


def of_a_cell(text: str, kind: CellType, topic: str | None) -> str:
    return _front_matter(type=kind.value, topic=topic) + f"{_as_markdown(text)}\n"


def of_a_topic(name: str) -> str:
    """With no statements yet."""
    return _front_matter(topic=name)


def with_items(note: str, new: Sequence[tuple[str, CellType]], without: Container[str] = ()) -> str:
    """Each new one goes after the last under its type's heading."""
    lines = note.rstrip("\n").split("\n")
    ends = {}
    for chunk in parse(note).chunks:
        ends[type_under(chunk.trail)] = chunk.lines[1] - 1
        for block in (each for each in chunk.blocks if each.text in without):
            first, last = block.lines
            lines[first - 1 : last] = [_GONE] * (last - first + 1)
    for kind, heading in _HEADINGS.items():
        if items := "".join(f"\n- {_as_markdown(text)}" for text, own in new if own is kind):
            if kind in ends:
                lines[ends[kind]] += items
            else:
                lines.append(f"\n## {heading}\n{items}")
    return "\n".join(line for line in "\n".join(lines).split("\n") if line != _GONE) + "\n"


def type_under(trail: Sequence[str]) -> CellType | None:
    heading = trail[-1].strip().lower() if trail else ""
    return next((kind for kind, own in _HEADINGS.items() if own.lower() == heading), None)


def is_of_a_cell(note: str) -> bool:
    front = parse(note).front
    return front.shared and front.type is not None


def is_of_the_topic(note: str, name: str) -> bool:
    front = parse(note).front
    return front.shared and front.type is None and front.topic == name


def statements_in(note: str) -> list[str]:
    return [block.text for chunk in parse(note).chunks for block in chunk.blocks]


def _front_matter(**fields: str | None) -> str:
    shown = {name: value for name, value in fields.items() if value} | {"shared": True}
    return f"---\n{yaml.safe_dump(shown, allow_unicode=True, sort_keys=False)}---\n\n"


def _as_markdown(text: str) -> str:
    """Escaped only if it would read differently, since people review these files."""
    line = " ".join(text.split())
    if statements_in(f"- {line}") == statements_in(f"\n{line}") == [line]:
        return line
    return _CODE_OR_MARKUP.sub(lambda found: found[1] or f"\\{found[0]}", line)
