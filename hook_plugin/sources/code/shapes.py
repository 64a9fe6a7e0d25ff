"""Tell a definition from a use by the words and marks around a name. Languages share most."""

import re
from dataclasses import dataclass
from enum import Enum, auto
from functools import cached_property

from hook_plugin.sources.code.dialects import Dialect
from hook_plugin.sources.code.expressions import assigned_at, closing_of, expression_at
from hook_plugin.sources.code.outline import FUNCTION_WORDS, STATEMENT_WORDS, TYPE_WORDS
from hook_plugin.words import wordset

REACH = 200
_VARIABLE_WORDS = wordset("const let var val static mut my our local readonly declare")
# After these, a value follows its name with no sign between.
_SETTING_WORDS = wordset("define ENV ARG set setenv option")
_WORD = re.compile(r"[\w$]+")
_ASIDE = re.compile(r"(?<=\w)\([^()]*\) ")  # `pub(crate) `, `@Size(max = 9) `
_MODIFIERS_AND_TYPE = re.compile(r"(?>[\w\s.*&<>\[\]@$?~#-]|::|:$)*+")
_PARAMETERS = re.compile(r"\??\s?(?:<[^()\n]{0,80}>)?\(")
_BODY = re.compile(r"\s*+(?:(?:->|:|throws|const|noexcept|override|where)[^;{}=]{0,160})?\{|:.*;")
_EARLIER_TARGETS = re.compile(r"\s*+(?:var |const )?(?>\w++, )*+")
_LATER_TARGETS = re.compile(r"(?>, \w++)*+ :?= ")
_FUNCTION_VALUE = re.compile(
    r"(?:\w++\( ?)?(?:async )?"
    r"(?:(?:function|func|lambda)\b|(?:\w++|\([^()]*+\)(?::[^=]{0,80})?) ?=>)"
)


class Shape(Enum):
    USE = auto()
    DECLARATION = auto()  # of a function or type, wherever it stands
    BINDING = auto()  # local or not, by what encloses it
    DEFAULT = auto()  # `getenv("PORT", 80)`


@dataclass(frozen=True)
class Occurrence:
    code: str
    bare: str  # `code` with its strings blanked
    dialect: Dialect
    line: str  # up to the name and its qualifiers
    end: int

    def as_key(self) -> tuple[Shape, str]:
        """The shape and value of a name in quotes."""
        following = self.bare[self.end : self.end + 1]
        if self.line.endswith("(") and following == ",":
            return Shape.DEFAULT, expression_at(self.code, self.bare, self.end + 1, is_bare=False)
        if self.line.rstrip().endswith(("?", "case", "==", " in")):
            return Shape.USE, ""
        end = self.end + (following == "]")
        value = assigned_at(self.code, self.bare, end, self.line, self.dialect)
        return (Shape.USE, "") if value is None else (Shape.BINDING, value)

    def as_name(self) -> tuple[Shape, str]:
        if self.dialect.is_config:
            if self.line.endswith("<") and self._after.startswith(">"):
                element = self.code[self.end + 1 : self.end + REACH]
                return Shape.BINDING, element.partition("<")[0].strip()
        elif self.line.lstrip().startswith(("import ", "from ", "use ")):
            return Shape.USE, ""
        elif self._follows_keyword():
            return Shape.DECLARATION, ""
        elif self._is_one_of_several():
            return Shape.BINDING, ""
        if not (_MODIFIERS_AND_TYPE.fullmatch(self._lead) and self._is_no_statement):
            return Shape.USE, ""
        if (value := self._value()) is not None:
            is_function = self._words and _FUNCTION_VALUE.match(value)
            return Shape.DECLARATION if is_function else Shape.BINDING, value
        is_declared = not self.dialect.is_config and (self._has_body() or self._is_variable())
        return Shape.BINDING if is_declared else Shape.USE, ""

    @cached_property
    def _lead(self) -> str:
        """What comes before the name in its own statement or item."""
        line = _ASIDE.sub(" ", self.line)
        return line[max(map(line.rfind, "{(,;")) + 1 :]

    @cached_property
    def _words(self) -> list[str]:
        return _WORD.findall(self._lead)

    @property
    def _after(self) -> str:
        return self.bare[self.end : self.end + REACH]

    @property
    def _next_mark(self) -> str:
        return self._after.lstrip(" \t")[:1] or "\n"

    @property
    def _is_no_statement(self) -> bool:
        return STATEMENT_WORDS.isdisjoint(self._words)

    @property
    def _has_type(self) -> bool:
        return self.dialect.type_is_first and bool(self._words) and not self._lead.endswith(".")

    def _follows_keyword(self) -> bool:
        keyword = self._words[-1] if self._words else ""
        if not self._lead.rstrip(" \t*!").endswith(keyword):
            return False
        if keyword in FUNCTION_WORDS or self._words[-2:] == ["NOT", "EXISTS"]:
            return True
        # In `struct point *origin`, the type is only used.
        is_of_variable = self._next_mark.isalpha() or self._next_mark in "*&"
        if self.dialect.type_is_first and keyword in ("struct", "enum", "union") and is_of_variable:
            return self._after.split()[0] == "implements"
        return keyword.lower() in TYPE_WORDS and self._next_mark not in ",)"

    def _is_one_of_several(self) -> bool:
        """`low, high = 1, 9`, where the value is not the one after the sign."""
        if not (_EARLIER_TARGETS.fullmatch(self.line) and _LATER_TARGETS.match(self._after)):
            return False
        return "," in self.line or self._next_mark == ","

    def _value(self) -> str | None:
        value = assigned_at(self.code, self.bare, self.end, self.line, self.dialect)
        if value is not None:
            return value
        words = _WORD.findall(self.line)
        is_directive = not words and self.dialect.is_config and ";" in self.dialect.comments
        if is_directive or (len(words) == 1 and words[0] in _SETTING_WORDS):
            rest = expression_at(self.code, self.bare, self.end, is_bare=True)
            return rest.removesuffix(")" if "(" in self.line else ";")
        return None

    def _has_body(self) -> bool:
        """As a function that no keyword announces has; or a type, as its prototype has."""
        parameters = _PARAMETERS.match(self._after)
        if not parameters or self._lead.endswith((".", "@")):
            return False
        if "=" in self.line or self.line.count("(") > self.line.count(")"):
            return False
        closing = closing_of(self.bare, self.end + parameters.end())
        return self._has_type or bool(_BODY.match(self.bare, closing, closing + REACH))

    def _is_variable(self) -> bool:
        if self.dialect.type_is_first:
            return self._has_type and self._next_mark == ";"
        return not _VARIABLE_WORDS.isdisjoint(self._words[-1:])
