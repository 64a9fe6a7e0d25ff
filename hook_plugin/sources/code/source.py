"""Where a file defines or uses a name, in any language, by the shapes that languages share."""

import re
from enum import IntEnum
from functools import cached_property
from typing import NamedTuple

from hook_plugin.sources.code.dialects import Dialect
from hook_plugin.sources.code.expressions import assigned_at, closing_of, expression_at
from hook_plugin.sources.code.masking import FILLER, masked
from hook_plugin.sources.code.outline import FUNCTION_WORDS, STATEMENT_WORDS, TYPE_WORDS, Outline
from hook_plugin.sources.code.records import Unreadable
from hook_plugin.words import wordset

_MOST_OCCURRENCES = 3000
_REACH = 200
_VARIABLE_WORDS = wordset("const let var val static mut my our local readonly declare")
_SETTING_WORDS = wordset("define ENV ARG set setenv option")
_SELF = wordset("self this cls prototype exports module")
_ASIDE = re.compile(r"(?<=\w)\([^()]*\) ")  # `pub(crate) `, `@Size(max = 9) `
_WORD = re.compile(r"[\w$]+")
_QUALIFIER = re.compile(r"(?<![\w$])(?:[\w$]++(?:\.|::|->))++$")
_RECEIVER = re.compile(r"\s*func\s*\([^()]*?(\w++)(?:\[[^()\]]*\])?\)\s*$")
_DECLARATION_START = re.compile(r"(?:[\w\s.*&<>\[\]@$?~#-]|::|:$)*+")
_PARAMETERS = re.compile(r"\??\s?(?:<[^()\n]{0,80}>)?\(")
_BODY = re.compile(r"\s*+(?:(?:->|:|throws|const|noexcept|override|where)[^;{}=]{0,160})?\{|:.*;")
_IMPORTED = re.compile(r"\b(?:require|import|import_module)\s*\(")


class Role(IntEnum):
    USE = 0
    LOCAL = 1  # set inside a function or a call
    DEFINITION = 2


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
            found = (self._site(start, start + len(name)) for start in self._occurrences(name))
            self._sites[name] = list(dict.fromkeys(site for site in found if site))
        return self._sites[name]

    def lines_with(self, name: str) -> list[str]:
        starts = self._occurrences(name)
        return [self._bare[start : start + _REACH].partition("\n")[0] for start in starts]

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
            raise Unreadable(name)
        return starts

    def _site(self, start: int, end: int) -> Site | None:
        name = self._code[start:end]
        is_quoted = self._bare[start] == FILLER
        if is_quoted and FILLER in (self._bare[start - 1], self._bare[end]):
            is_in_sentence = self._code[start - 1].isspace() or self._code[end].isspace()
            return None if is_in_sentence else Site(Role.USE)
        start, end = start - is_quoted, end + is_quoted
        before = self._bare[max(self._outline.line_start(start), start - _REACH) : start]
        owners = []
        if before.endswith((".", "::", "->")) and (qualifier := _QUALIFIER.search(before)):
            before, owners = before[: qualifier.start()], _WORD.findall(qualifier[0])
        elif receiver := _RECEIVER.match(before):
            before, owners = "func ", [receiver[1]]
        role, value = self._quoted(before, end) if is_quoted else self._shape(before, end)
        if role is Role.USE or _is_alias(name, value, self.dialect):
            return Site(Role.USE)
        blocks = self._outline.around(start)
        is_member = before.endswith("@") or not _SELF.isdisjoint(owners)
        is_inside = any(block.is_function for block in blocks) or (blocks and blocks[-1].is_call)
        if role is None:
            role = Role.LOCAL if is_inside and not is_member else Role.DEFINITION
        names = [*(block.name for block in blocks), *owners]
        return Site(role, ".".join(name for name in names if name and name not in _SELF), value)

    def _quoted(self, before: str, end: int) -> tuple[Role | None, str]:
        following = self._bare[end : end + 1]
        if before.endswith("(") and following == ",":  # getenv("PORT", 80)
            return Role.LOCAL, expression_at(self._code, self._bare, end + 1, is_bare=False)
        if before.rstrip().endswith(("?", "case", "==", " in")):
            return Role.USE, ""
        value = assigned_at(self._code, self._bare, end + (following == "]"), before, self.dialect)
        return (Role.USE, "") if value is None else (None, value)

    def _shape(self, line: str, end: int) -> tuple[Role | None, str]:
        """The role, or None if that depends on what encloses it; and the value."""
        after = self._bare[end : end + _REACH]
        next_mark = after.lstrip(" \t")[:1]
        if line.endswith("<") and after.startswith(">") and self.dialect.is_config:
            return Role.DEFINITION, self._code[end + 1 : end + _REACH].partition("<")[0].strip()
        line = _ASIDE.sub(" ", line)
        before = line[max(map(line.rfind, "{(,;")) + 1 :]
        words, line_words = _WORD.findall(before), _WORD.findall(line)
        keyword = (words or line_words or [""])[-1]
        if line_words[:1] in (["import"], ["from"], ["use"]) and not self.dialect.is_config:
            return Role.USE, ""
        is_typed_use = self.dialect.type_is_first and (next_mark.isalpha() or next_mark in "*&<)")
        if words and before.rstrip(" \t*!").endswith(keyword) and not self.dialect.is_config:
            is_type = keyword.lower() in TYPE_WORDS and next_mark not in (",", ")")
            is_type = is_type and (keyword in ("class", "interface") or not is_typed_use)
            if keyword in FUNCTION_WORDS or is_type or words[-2:] == ["NOT", "EXISTS"]:
                return Role.DEFINITION, ""
        is_setting = keyword in _SETTING_WORDS and len(line_words) == 1
        if not _DECLARATION_START.fullmatch(before) or not STATEMENT_WORDS.isdisjoint(words):
            return Role.USE, ""
        value = assigned_at(self._code, self._bare, end, line, self.dialect)
        if value is not None:
            return None, value
        is_bare_key = self.dialect.is_config and ";" in self.dialect.comments and not line.strip()
        if is_setting or is_bare_key:
            rest = expression_at(self._code, self._bare, end, is_bare=True)
            return None, rest.removesuffix(")" if "(" in line else ";")
        if self.dialect.is_config:
            return Role.USE, ""
        is_typed = bool(words) and not before.endswith(".") and self.dialect.type_is_first
        if (parameters := _PARAMETERS.match(after)) and not before.endswith((".", "@")):
            closing = closing_of(self._bare, end + parameters.end())
            rest = self._bare[closing : closing + _REACH]
            is_own_statement = "(" not in line and "=" not in line
            if is_own_statement and (_BODY.match(rest) or is_typed):
                return None, ""
        is_declared = keyword in _VARIABLE_WORDS and bool(words) and not self.dialect.type_is_first
        return (None if is_declared or (is_typed and next_mark == ";") else Role.USE), ""


def _is_alias(name: str, value: str, dialect: Dialect) -> bool:
    """`LIMIT = settings.LIMIT` only passes on what is defined elsewhere."""
    if dialect.has_bare_values or dialect.is_config:
        return False
    return (
        value == name or value.endswith((f".{name}", f"::{name}")) or bool(_IMPORTED.match(value))
    )
