"""Cut out the value that follows a name. `bare` is `code` with its strings blanked."""

import re

from hook_plugin.sources.code.dialects import Dialect

_LONGEST = 4000
_EQUALS = r"(?:::?=|\?=|\|\|=|=(?![=~>]))"
_ASSIGNMENT = re.compile(rf"(?:\[\w*\])?[ \t]*+(?:{_EQUALS}|<-(?= ))")
_TYPE = r"(?:[\w .:&*|?'\"\0]|\[[^=\n]{0,80}?\]|<[^=\n]{0,80}?>){1,80}?"
_ANNOTATED = re.compile(rf"[?!]?[ \t]*+:(?!:){_TYPE}(?<![!<])=(?![=>])")
_TYPE_AFTER = re.compile(r"[ \t]++[\w.*\[\]]++[ \t]*+=(?!=)")
_KEY = re.compile(r"\??[ \t]*+:(?!:)")
_ARROW = re.compile(r"[ \t]*+=>")
_MARK = re.compile(r"[(\[{}\]),;\n]")
_PARENTHESIS = re.compile(r"[()]")
_GOES_ON = re.compile(r"\s*+(?:[+*|?.]|&&)")
_LINE = re.compile(r"(?>\\\n|.)*+")
_SHELL_WORD = re.compile(r"(?>\$\([^()\n]*+\)|[^\s;])*+")


def assigned_at(code: str, bare: str, end: int, before: str, dialect: Dialect) -> str | None:
    """The value given to the name that ends here, or None if none is."""
    is_key = bare[end - 1] in "\"']" or before.endswith(":")
    operators = [_ASSIGNMENT]
    if not (dialect.is_config or dialect.has_bare_values or is_key):
        operators += [_ANNOTATED] if dialect.type_is_first else [_ANNOTATED, _TYPE_AFTER]
    operators += [_KEY, _ARROW] if is_key else [_KEY]
    for operator in operators:
        if not (found := operator.match(bare, end, end + 300)):
            continue
        if operator is _TYPE_AFTER and before.strip() not in ("", "const", "var"):
            continue
        is_in_braces = before.count("{") > before.count("}")
        is_bare = dialect.has_bare_values and not is_in_braces
        if is_bare and found[0] == "=" and not dialect.is_config:
            word = _SHELL_WORD.match(bare, found.end(), found.end() + _LONGEST)
            return code[slice(*word.span())] if word else ""
        return expression_at(code, bare, found.end(), is_bare=is_bare)
    return None


def expression_at(code: str, bare: str, start: int, *, is_bare: bool) -> str:
    limit = min(start + _LONGEST, len(bare))
    line = _LINE.match(bare, start, limit)
    if is_bare and line and not line[0].lstrip().startswith(("[", "{")):
        limit = line.end()
    else:
        limit = _end_of_expression(bare, start, limit)
    return re.sub(r"(?<![ \t])[ \t]*+\\?\n\s*", " ", code[start:limit]).strip()


def closing_of(bare: str, start: int) -> int:
    """Where the parenthesis that is open at `start` has ended."""
    depth = 1
    for found in _PARENTHESIS.finditer(bare, start, start + _LONGEST):
        depth += 1 if found[0] == "(" else -1
        if depth == 0:
            return found.end()
    return len(bare)


def _end_of_expression(bare: str, start: int, limit: int) -> int:
    depth = 0
    for found in _MARK.finditer(bare, start, limit):
        mark = found[0]
        if mark in "([{":
            depth += 1
        elif depth:
            depth -= mark in ")]}"
        elif mark != "\n":
            return found.start()
        else:
            last = bare[start : found.start()].rstrip()[-1:]
            if last not in "+*|&?\\" and not _GOES_ON.match(bare, found.end(), limit):
                return found.start()
    return limit
