"""Where one file defines or uses a name."""

import re
from enum import IntEnum
from functools import cached_property
from typing import NamedTuple

from hook_plugin.sources.code.dialects import Dialect
from hook_plugin.sources.code.masking import FILLER, masked
from hook_plugin.sources.code.outline import Outline
from hook_plugin.sources.code.records import Oversized
from hook_plugin.sources.code.shapes import REACH, Occurrence, Shape
from hook_plugin.words import wordset

_MOST_OCCURRENCES = 3000
_MOST_DEFINITIONS = 200
_SELF = wordset("self this cls prototype exports module")
_WORD = re.compile(r"[\w$]+")
_QUALIFIER = re.compile(r"(?<![\w$])(?>[\w$]++(?:\.|::|->))++$")
_RECEIVER = re.compile(r"\s*func\s*\([^()]*?(\w++)(?:\[[^()\]]*\])?\)\s*$")
_IMPORTED = re.compile(r"\b(?:require|import|import_module)\s*\(")


class Role(IntEnum):
    USE = 0
    ALIAS = 1  # passes on what is defined elsewhere
    LOCAL = 2  # set inside a function or a call
    DEFINITION = 3


class Site(NamedTuple):
    role: Role
    scope: str = ""
    value: str = ""  # as written


class Source:
    def __init__(self, text: str, dialect: Dialect) -> None:
        self.dialect = dialect
        self._code, self._bare = masked(text.replace("\r\n", "\n"), dialect)
        self._sites: dict[str, list[Site]] = {}

    def sites(self, name: str) -> list[Site]:
        if name not in self._sites:
            sites, definitions = [], 0
            for start in self._occurrences(name):
                if site := self._site(start, start + len(name)):
                    sites.append(site)
                    definitions += site.role > Role.USE
                if definitions > _MOST_DEFINITIONS:
                    raise Oversized(name)
            self._sites[name] = list(dict.fromkeys(sites))
        return self._sites[name]

    def lines_with(self, name: str) -> list[str]:
        starts = self._occurrences(name)
        return [self._bare[start : start + REACH].partition("\n")[0] for start in starts]

    def words_near(self, name: str) -> set[str]:
        """Around its first occurrence. If that is an import, they say from where."""
        starts = self._occurrences(name)[:1]
        spans = (self._code[max(0, start - REACH) : start + REACH] for start in starts)
        return {word for span in spans for word in re.findall(r"[\w-]+", span)}

    @cached_property
    def _outline(self) -> Outline:
        return Outline(self._code, self._bare, self.dialect)

    def _occurrences(self, name: str) -> list[int]:
        joiners = "_-" if self.dialect.is_config else "_"
        starts, start = [], self._code.find(name)
        while start >= 0 and name:
            end = start + len(name)
            neighbours = self._code[max(0, start - 1) : start] + self._code[end : end + 1]
            if not any(each.isalnum() or each in joiners for each in neighbours):
                starts.append(start)
            start = self._code.find(name, end)
        if len(starts) > _MOST_OCCURRENCES:
            raise Oversized(name)
        return starts

    def _site(self, start: int, end: int) -> Site | None:
        name = self._code[start:end]
        is_quoted = self._bare[start] == FILLER
        if is_quoted and FILLER in (self._bare[start - 1], self._bare[end]):
            is_in_sentence = self._code[start - 1].isspace() or self._code[end].isspace()
            return None if is_in_sentence else Site(Role.USE)
        start, end = start - is_quoted, end + is_quoted
        before = self._bare[max(self._outline.line_start(start), start - REACH) : start]
        owners = []
        if before.endswith((".", "::", "->")) and (qualifier := _QUALIFIER.search(before)):
            before, owners = before[: qualifier.start()], _WORD.findall(qualifier[0])
        elif receiver := _RECEIVER.match(before):
            before, owners = "func ", [receiver[1]]
        occurrence = Occurrence(self._code, self._bare, self.dialect, before, end)
        shape, value = occurrence.as_key() if is_quoted else occurrence.as_name()
        if shape is Shape.USE:
            return Site(Role.USE)
        blocks = self._outline.around(start)
        is_member = before.endswith("@") or not _SELF.isdisjoint(owners)
        is_inside = any(block.is_function for block in blocks) or (blocks and blocks[-1].is_call)
        is_local = shape is Shape.DEFAULT or (
            shape is Shape.BINDING and is_inside and not is_member
        )
        if _is_alias(name, value, self.dialect):
            return Site(Role.USE if blocks else Role.ALIAS)
        names = [*(block.name for block in blocks), *owners]
        scope = ".".join(name for name in names if name and name not in _SELF)
        return Site(Role.LOCAL if is_local else Role.DEFINITION, scope, value)


def _is_alias(name: str, value: str, dialect: Dialect) -> bool:
    """Such as `LIMIT = settings.LIMIT`."""
    if dialect.has_bare_values or dialect.is_config:
        return False
    return (
        value == name or value.endswith((f".{name}", f"::{name}")) or bool(_IMPORTED.match(value))
    )
