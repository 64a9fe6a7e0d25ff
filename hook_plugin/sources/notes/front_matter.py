"""The YAML at the top of a note, read as liberally as people write it."""

import re
from dataclasses import dataclass
from itertools import takewhile

import yaml

from hook_plugin.records import CellType
from hook_plugin.sources.scrub import printable
from hook_plugin.sources.steps import utc_time

_MAX_CHARS = 20_000
_MAX_DEPTH = 24
_MAX_TAGS = 50
_MAX_LABEL_CHARS = 120

_TYPES = {kind.value: kind for kind in CellType} | {
    # Those of Claude Code's own memory files.
    "user": CellType.PREFERENCE,
    "feedback": CellType.PREFERENCE,
    "project": CellType.FACT,
    "reference": CellType.FACT,
}
_YES = ("true", "yes", "y", "on", "1")
_NOTHING = ("", "~", "null")

_OPENING = re.compile(r"-{3,}\s*")
_CLOSING = re.compile(r"(?:-{3,}|\.\.\.)\s*")
_KEY = re.compile(r"[\"']?[\w.-]+(?: [\w.-]+){0,2}[\"']? ?:(?!//)")
_OUR_KEY = re.compile(
    r"\s*[\"']?(?:type|topic|tags?|pinned|date|title|description|alias(?:es)?)[\"']?\s*:", re.I
)
_TAG_LINES = re.compile(r"^ *tags? *:.*(?:\n *- .*)*", re.IGNORECASE | re.MULTILINE)
_TAG_MARK = re.compile(r"(?<=[ \[,])#(?=\w)")


@dataclass(frozen=True, slots=True)
class FrontMatter:
    type: CellType | None = None
    topic: str = ""
    tags: tuple[str, ...] = ()
    pinned: bool = False
    date: str | None = None
    # Each paragraph and list item is one statement, as `hookmem share` writes them.
    shared: bool = False


@dataclass(frozen=True, slots=True)
class Head:
    """What stands before a note's markdown. Lines are counted from 0."""

    front: FrontMatter = FrontMatter()
    title: str = ""
    description: range = range(0)
    end: int = 0
    warning: str | None = None


def head_of(lines: list[str]) -> Head:
    opening = next((at for at, line in enumerate(lines) if line.strip()), 0)
    if not _OPENING.fullmatch(lines[opening]):
        return Head()
    start = opening + 1
    closing = next((at for at in range(start, len(lines)) if _CLOSING.fullmatch(lines[at])), None)
    inner = lines[start:closing]
    if not _looks_like_yaml(inner, is_closed=closing is not None):
        return Head()
    try:
        if closing is None:
            raise _Broken(-1, "is never closed", "end it with a line of ---")
        fields = _fields("\n".join(inner))
    except _Broken as broken:
        line, fault, fix = broken.args
        run = len(list(takewhile(lambda text: text.strip() and text[0] != "#", inner)))
        return Head(
            end=start + run + (start + run == closing),
            warning=f"front matter {fault} (line {start + line + 1}), so it is read as text; {fix}",
        )
    description = _lines(fields.get("description") or fields.get("summary"))
    return Head(
        _front_matter(fields),
        title=_label(fields.get("title")),
        description=range(start + description.start, start + description.stop),
        end=closing + 1,
    )


class _Broken(Exception):
    """Its arguments are the line within the YAML, the fault and the fix."""


class _ShallowLoader(yaml.BaseLoader):
    """For each token, the scanner goes through all the brackets that are open."""

    def fetch_more_tokens(self) -> None:
        if self.flow_level + len(self.indents) > _MAX_DEPTH:
            raise _Broken(self.line, f"is nested over {_MAX_DEPTH} deep", "flatten it")
        super().fetch_more_tokens()


def _looks_like_yaml(inner: list[str], is_closed: bool) -> bool:
    """Otherwise the note merely opens with a horizontal rule."""
    first = next((at for at, line in enumerate(inner) if line.strip()), len(inner))
    run = [line for line in takewhile(str.strip, inner[first:]) if not line.startswith("#")]
    if any(_OUR_KEY.match(line) for line in run):
        return True
    return first == 0 and bool(run and _KEY.match(run[0])) and (is_closed or run[0][0].islower())


def _fields(source: str) -> dict[str, yaml.Node]:
    """Nodes are never built into values, so aliases do not multiply and no tag runs code."""
    if len(source) > _MAX_CHARS:
        raise _Broken(-1, f"is over {_MAX_CHARS:,} characters", "shorten it")
    # YAML would refuse a tab, and take `#tag` for a comment.
    source = re.sub("[\t\xa0\x85\u2028\u2029]", " ", source)
    source = _TAG_LINES.sub(lambda tags: _TAG_MARK.sub("", tags[0]), source)
    fix = "write `key: value`, with quotes around a value that holds a colon or a bracket"
    try:
        root = yaml.compose(source, _ShallowLoader)
    except yaml.MarkedYAMLError as error:
        # A bracket or quote left open is noticed only further down.
        is_open = not (error.context or "").startswith("while parsing a block")
        mark = (is_open and error.context_mark) or error.problem_mark
        raise _Broken(mark.line if mark else 0, "is not valid YAML", fix) from error
    except (yaml.YAMLError, ValueError, OverflowError, RecursionError) as error:
        raise _Broken(0, "is not valid YAML", fix) from error
    if not isinstance(root, yaml.MappingNode):
        raise _Broken(0, "has no keys", "write `key: value`, with a space after the colon")
    fields = _by_key(root)
    return _by_key(fields.get("metadata")) | fields


def _by_key(node: yaml.Node | None) -> dict[str, yaml.Node]:
    pairs = node.value if isinstance(node, yaml.MappingNode) else []
    return {key.value.lower(): value for key, value in pairs if isinstance(key, yaml.ScalarNode)}


def _front_matter(fields: dict[str, yaml.Node]) -> FrontMatter:
    tags = _list(fields.get("tags") or fields.get("tag"), spaces_divide=True)
    aliases = _list(fields.get("aliases") or fields.get("alias"), spaces_divide=False)
    labels = (tag.strip().lstrip("#")[:_MAX_LABEL_CHARS] for tag in [*tags, *aliases])
    return FrontMatter(
        type=_TYPES.get(re.sub("[ -]", "_", _label(fields.get("type")).lower())),
        topic=_label(fields.get("topic")),
        tags=tuple(dict.fromkeys(filter(None, labels)))[:_MAX_TAGS],
        pinned=_label(fields.get("pinned")).lower() in _YES,
        shared=_label(fields.get("shared")).lower() in _YES,
        date=utc_time(_label(fields.get("date"))),
    )


def _list(node: yaml.Node | None, spaces_divide: bool) -> list[str]:
    values = _values(node)
    if not (values and isinstance(node, yaml.ScalarNode)):
        return values
    return values[0].split(None if spaces_divide and "," not in values[0] else ",")


def _label(node: yaml.Node | None) -> str:
    return next(iter(_values(node)), "")[:_MAX_LABEL_CHARS]


def _values(node: yaml.Node | None) -> list[str]:
    """A scalar, or those in lists at any depth: YAML takes `[[a link]]` for two lists."""
    values, waiting, seen = [], [node], set()
    while waiting:
        if (node := waiting.pop()) in seen:
            continue
        seen.add(node)
        if isinstance(node, yaml.SequenceNode):
            waiting.extend(reversed(node.value))
        elif isinstance(node, yaml.ScalarNode) and node.value.lower() not in _NOTHING:
            # An escape can spell a character that may not be stored.
            text = printable(node.value).removeprefix("[[").removesuffix("]]")
            values.append(" ".join(text.split()))
    return values


def _lines(node: yaml.Node | None) -> range:
    if not (node and _values(node)):
        return range(0)
    return range(node.start_mark.line, node.end_mark.line + (node.end_mark.column > 0))
