"""Whether a value as it was said is the value as it is written."""

import ast
import operator
import re
from collections.abc import Callable
from fractions import Fraction
from typing import Any

from hook_plugin.sources.code.source import Role, Source

Literal = Fraction | str

NUMBER_WORDS = {
    word: Fraction(number)
    for number, word in enumerate(
        ("zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten")
    )
}
SWITCHES = {
    **dict.fromkeys(("true", "yes", "on", "enabled"), "true"),
    **dict.fromkeys(("false", "no", "off", "disabled"), "false"),
    **dict.fromkeys(("none", "null", "nil", "nullptr", "undefined"), "null"),
}
# What a quantity may be multiplied by in the code: "5 minutes" may be 300, or 300000.
UNITS = {
    unit: tuple(map(Fraction, factors.split()))
    for units, factors in {
        "ms millisecond milliseconds": "1/1000",
        "s sec secs second seconds": "1000",
        "m min mins minute minutes": "60 60000",
        "h hr hour hours": "60 3600 3600000",
        "d day days": "24 86400 86400000",
        "k kb kib": "1000 1024",
        "mb mib million": "1024 1000000 1048576",
        "gb gib": "1024 1000000000 1073741824",
        "% percent": "1/100",
    }.items()
    for unit in units.split()
}
_NUMBER = re.compile(
    r"([-+]?)(?:(0x[\da-f_]{1,40}|0b[01_]{1,80}|0o[0-7_]{1,40})"
    r"|((?:\d[\d_']{0,40}(?:\.[\d_]{0,40})?|\.\d{1,40})(?:e[-+]?\d{1,3})?))"
    r"_?(?:[ulfn]{1,3}|[iuf](?:\d{1,3}|size))?",
    re.IGNORECASE | re.ASCII,
)
_THOUSANDS = re.compile(r"-?\d{1,3}(?:,\d{3})+(?:\.\d+)?")
_QUANTITY = re.compile(r"([\d.,_]+) ?([a-z%]+)")
_STRING = r"""[rbfuRBFUL@]{0,2}(?:"(?>\\.|[^"\\])*+"|'(?>\\.|[^'\\])*+'|`[^`]*+`)"""
_TOKEN = re.compile(rf"{_STRING}|(?<![\w)])-?\.?\d(?>[eE][-+]\d|[\w.])*+|[\w$]++|\*\*|<<|\\.|\S")
_NAME = re.compile(r"[^\W\d][\w$]*(?:(?:\.|::)[\w$]+)*")
_TYPE_NOTE = re.compile(r" (?:as|satisfies) [\w.]+$|\.freeze$")
_SHELL_DEFAULT = re.compile(r"\$\{\w+:?[-=]([^{}]*)\}")
_OPERATIONS: dict[type, Callable[[Any, Any], Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.FloorDiv: operator.floordiv,
    ast.Pow: operator.pow,
    ast.LShift: lambda number, bits: number * 2**bits,
}


def agrees(said: str, written: str, source: Source) -> bool | None:
    """None if the code works the value out in a way that cannot be followed."""
    texts = _text(said), _text(written)
    if texts[0] != said and texts[1] != written and all(map(_NUMBER.fullmatch, texts)):
        return texts[0] == texts[1]  # version "3.10" is not "3.1"
    if essence(said) == essence(written):
        return True
    is_bare = source.dialect.has_bare_values
    tokens = _tokens(written) if is_bare else _with_constants(_tokens(written), source)
    literal = _literal(tokens)
    if is_bare and written[:1] not in "[{":
        text = _text(tokens[0]) if len(tokens) == 1 else written
        text = default[1] if (default := _SHELL_DEFAULT.fullmatch(text)) else text
        if "$" in text or text[:1] in "*&|>!":
            return None
        literal = _atom(text)
    if literal is not None:
        return _is_reading(said, literal)
    if not tokens:
        return None
    if tokens[0] in "[{" or said.startswith(("[", "{", "(")):
        is_same = essence(said) == essence(" ".join(tokens))
        return is_same or (False if tokens[0] in "[{(" else None)
    if _NAME.fullmatch(written):
        last = re.split(r"\.|::", written)[-1]
        is_variant = last != written and _NAME.fullmatch(said) and said.lower() not in SWITCHES
        return _is_reading(said.rpartition(".")[2], last) or (False if is_variant else None)
    return _agrees_with_part(said, tokens)


def spelled_out(written: str, source: Source) -> str:
    """The number that a name stands for. Not a text: that may be a secret under its own name."""
    tokens = _with_constants([written], source)
    return " ".join(tokens) if isinstance(_literal(tokens), Fraction) else written


def essence(written: str) -> tuple[Literal, ...]:
    """The same for any formatting of one value."""
    tokens = _tokens(written)
    if (literal := _literal(tokens)) is not None:
        return (literal,)
    return tuple(_atom(_text(token)) for token in tokens if token not in "()[]{},")


def _agrees_with_part(said: str, tokens: list[str]) -> bool | None:
    """For a value that is wrapped: `seconds(30)`, `getenv("PORT", 80)`."""
    parts = []
    for before, token, after in zip(["", *tokens], tokens, [*tokens[1:], ""], strict=False):
        is_key = token[-1] in "\"'" and (before == "[" or after == "," or _is_variable(token))
        if (part := _literal([token])) is not None and not (is_key and before in "(["):
            parts.append(part)
    if any(_is_reading(said, part) for part in parts):
        return True
    return False if any(_kind(part) == _kind(_readings(said)[0]) for part in parts) else None


def _is_variable(token: str) -> bool:
    return _text(token).isupper() and "_" in token


def _kind(literal: Literal) -> str:
    if isinstance(literal, Fraction):
        return "number"
    return "switch" if literal in SWITCHES else "text"


def _is_reading(said: str, literal: Literal) -> bool:
    if literal in _readings(said):
        return True
    # Prose does not keep to a value's case; a quotation does.
    return isinstance(literal, str) and literal.casefold() == said.casefold()


def _readings(said: str) -> list[Literal]:
    text = _text(said)
    if _THOUSANDS.fullmatch(text):
        return [_atom(text.replace(",", "")), text]
    if said.lower() in NUMBER_WORDS:
        return [NUMBER_WORDS[said.lower()], text]
    if (quantity := _QUANTITY.fullmatch(text.lower())) and quantity[2] in UNITS:
        number = _number(quantity[1].replace(",", ""))
        if number is not None:
            spelled = [text, text.replace(" ", ""), quantity[1] + quantity[2][0]]
            return [number, *(number * factor for factor in UNITS[quantity[2]]), *spelled]
    literal = _literal(_tokens(said))
    return [_atom(text) if literal is None else literal]


def _tokens(written: str) -> list[str]:
    tokens = _TOKEN.findall(_TYPE_NOTE.sub("", written).replace('"""', '"'))
    while tokens[:1] == ["("] and tokens[-1] == ")" and not {",", ")"} & set(tokens[1:-1]):
        tokens = tokens[1:-1]
    return tokens


def _with_constants(tokens: list[str], source: Source) -> list[str]:
    """With the literals put in that the same file gives a name."""
    replaced = []
    for before, token in zip(["", *tokens], tokens[:100], strict=False):
        sites = source.sites(token) if before != "." and _NAME.fullmatch(token) else []
        values = [site.value for site in sites if site.role is Role.DEFINITION]
        is_constant = len(values) == 1 and _literal(_tokens(values[0])) is not None
        replaced += _tokens(values[0]) if is_constant else [token]
    return replaced + tokens[100:]


def _literal(tokens: list[str]) -> Literal | None:
    pieces = [token for token in tokens if token != "+"]
    if pieces and all(len(piece) > 1 and piece[-1] in "\"'`" for piece in pieces):
        return _atom("".join(map(_text, pieces)))
    if len(tokens) == 1:
        return SWITCHES.get(tokens[0].lower(), _number(tokens[0]))
    if len(tokens) == 2 and tokens[0] == ":":
        return tokens[1]
    terms = [token if (number := _number(token)) is None else f"({number})" for token in tokens]
    if len(terms) > 40 or not all(term[0] in "()+-*/<" for term in terms):
        return None
    try:
        return _worked_out(ast.parse("".join(terms), mode="eval").body)
    except (SyntaxError, ValueError, ArithmeticError):
        return None


def _worked_out(node: ast.expr) -> Fraction:
    match node:
        case ast.Constant(value=int(number)):
            return Fraction(number)
        case ast.UnaryOp(op=ast.USub()):
            return -_worked_out(node.operand)
        case ast.BinOp() if type(node.op) in _OPERATIONS:
            left, right = _worked_out(node.left), _worked_out(node.right)
            is_small = abs(right) <= 128 and max(abs(left.numerator), left.denominator) < 2**64
            if not isinstance(node.op, ast.Pow | ast.LShift) or (is_small and right % 1 == 0):
                return Fraction(_OPERATIONS[type(node.op)](left, right))
    raise ValueError(node)


def _text(token: str) -> str:
    if len(token) < 2 or not re.fullmatch(_STRING, token):
        return token
    return re.sub(r"""\\(["'\\])""", r"\1", token[token.index(token[-1]) + 1 : -1])


def _atom(text: str) -> Literal:
    number = _number(text)
    return SWITCHES.get(text.lower(), text) if number is None else number


def _number(text: str) -> Fraction | None:
    if not (found := _NUMBER.fullmatch(text)):
        return None
    sign, based, decimal = (re.sub("[_']", "", part or "") for part in found.groups())
    try:
        return Fraction(int(sign + based, 0)) if based else Fraction(sign + decimal)
    except ValueError:
        return None
