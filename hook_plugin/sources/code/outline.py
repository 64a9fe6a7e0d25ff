"""What encloses a place in a file, read from indentation, brackets and `[section]` lines."""

import re
from bisect import bisect_right
from itertools import pairwise
from typing import NamedTuple

from hook_plugin.sources.code.dialects import Dialect
from hook_plugin.words import wordset

FUNCTION_WORDS = wordset("def defp defn defmacro function func fn fun sub proc procedure")
TYPE_WORDS = wordset("""
    class struct enum union trait interface type module defmodule namespace record object
    protocol message service table view mod macro_rules
""")
STATEMENT_WORDS = wordset("""
    if elif else elsif unless for foreach while until switch match case when try catch except
    finally with return yield await throw raise new delete assert not and or in is lambda do
    import from use using print echo defer go goto typeof
""")
_SECTION = re.compile(r"\[\[?([^\[\]=,\n]{1,200})\]\]?\s*$")
_RECEIVER = re.compile(r"^func\s*\([^()]*\)")
_GENERICS = re.compile(r"<[^<>]*>")
_LABEL_END = re.compile(r"[(={\[]|(?<!:):(?!:)")
_NAME = re.compile(r"[\w$][\w$-]*")
_BRACKET = re.compile(r"[(\[{}\]),]")
_LONGEST_HEADER = 300
_LONGEST_LINE = 4000
_DEEPEST = 40


class Block(NamedTuple):
    name: str = ""
    is_function: bool = False
    is_call: bool = False


class Outline:
    def __init__(self, code: str, bare: str, dialect: Dialect) -> None:
        self._code, self._bare, self._dialect = code, bare, dialect
        self._starts: list[int] = []
        self._parents: list[int] = []
        self._blocks: dict[int, Block] = {}
        open_lines: list[tuple[int, int]] = []
        start = 0
        for number, line in enumerate(bare.split("\n")):
            self._starts.append(start)
            start += len(line) + 1
            text = line.lstrip()
            indent = len(line) - len(text)
            if dialect.is_config and not indent and _SECTION.match(text):
                indent = -2
            elif dialect.is_config and text.startswith("- "):
                indent += 1  # a list may stand level with its key
            # `) {` and a lone `{` go on with the header above; `#if` and `public:` open nothing.
            opens = text.strip() not in ("", "{", "public:", "private:", "protected:")
            opens = opens and text[0] not in ")#"
            while opens and open_lines and open_lines[-1][0] >= indent:
                open_lines.pop()
            self._parents.append(open_lines[-1][1] if open_lines else -1)
            if opens:
                open_lines.append((indent, number))

    def line_start(self, offset: int) -> int:
        return self._starts[bisect_right(self._starts, offset) - 1]

    def around(self, offset: int) -> list[Block]:
        """Outermost first."""
        number = bisect_right(self._starts, offset) - 1
        blocks = self._opened_between(max(self._starts[number], offset - _LONGEST_LINE), offset)
        while (number := self._parents[number]) >= 0 and len(blocks) < _DEEPEST:
            if number not in self._blocks:
                start = self._starts[number]
                line = self._code[start : start + _LONGEST_HEADER].partition("\n")[0]
                self._blocks[number] = self._block(line)
            blocks.insert(0, self._blocks[number])
        return blocks

    def _opened_between(self, start: int, end: int) -> list[Block]:
        headers = []
        for found in _BRACKET.finditer(self._bare, start, end):
            if found[0] in "([{":
                headers.append((max(start, found.end() - _LONGEST_HEADER), found.end()))
            elif found[0] != "," and headers:
                headers.pop()
            if found[0] != ")":
                start = found.end()
        return [self._block(self._code[slice(*span)]) for span in headers[:_DEEPEST]]

    def _block(self, header: str) -> Block:
        header = header.strip().lstrip("} ")
        if self._dialect.is_config:
            if section := _SECTION.match(header):
                return Block(".".join(_NAME.findall(section[1])))
            key, _, value = header.replace("=", ":").partition(":")
            # An item of a list is known by its first value: `- name: web`.
            is_item = header.startswith("- ") and value.strip()
            return Block(".".join(_NAME.findall(value if is_item else key)))
        header = _GENERICS.sub("", _RECEIVER.sub("func ", header))
        label = _LABEL_END.split(header, maxsplit=1)[0]
        words, rest = _NAME.findall(label), header[len(label) :]
        if not words or words[0] in STATEMENT_WORDS or words[-1] in ("const", "var"):
            return Block(is_call=words == ["import"])
        for word, following in pairwise(words):
            if word in FUNCTION_WORDS:
                return Block(words[-1], is_function=True)
            if word in TYPE_WORDS and (word == "class" or not rest.startswith("(")):
                return Block(following)
        if words[-1] in FUNCTION_WORDS:  # a wrapper with no name hides nothing
            return Block()
        is_call = rest.count("(") > rest.count(")") and not rest.endswith(("{", "["))
        is_function = rest.startswith("(") and rest.count("(") <= rest.count(")")
        return Block(words[-1], is_function or "=>" in rest or "function" in rest, is_call)
