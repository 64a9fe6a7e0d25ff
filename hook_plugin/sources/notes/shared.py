"""The form of a note that `hookmem share` writes: one statement, or a topic's under their types."""

import re
from collections.abc import Sequence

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
_CODE_OR_MARKUP = re.compile(r"(`[^`]+`)|[\\`*_~\[\]<>&#|=%+!-]|(?<=\d)[.)](?= )")


def of_a_cell(text: str, kind: CellType, topic: str | None) -> str:
    return _front_matter(type=kind.value, topic=topic) + f"{_as_markdown(text)}\n"


def of_a_topic(name: str, statements: Sequence[tuple[str, CellType]]) -> str:
    sections = []
    for kind, heading in _HEADINGS.items():
        if items := [f"- {_as_markdown(text)}\n" for text, own in statements if own is kind]:
            sections.append(f"## {heading}\n\n{''.join(items)}")
    return _front_matter(topic=name) + "\n".join(sections)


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
