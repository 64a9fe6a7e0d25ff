"""Find the sentences in a message, leaving out code, logs and whatever else was pasted."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from hook_plugin.sources.markup import BULLET, FENCED

# Past this length a message is more likely pasted than typed.
_LONG_MESSAGE = 1000
_LONG_LINE = 4000

_SENTENCE_END = re.compile(
    r"`[^`]*`|\b(?i:e\.g|i\.e|vs|etc|cf|incl|approx|z\.b)\.|\.\.\.|"
    r"(?P<end>[.!?]{1,16}+[\"')”]?\s+|[。！？]\s*)"
)
_CODE_OR_PASTE = re.compile(
    FENCED.pattern + r"|<pasted_content\b.*?(?:</pasted_content[^>]{0,200}+>|\Z)", re.DOTALL
)
_QUOTATION = re.compile(
    r"\"(?:[^\"\s]++\s++){6}[^\"]*+\"|“(?:[^“”\s]++\s++){6}[^“”]*+”|\bshould (?:say|read):.*"
)
_PLACEHOLDER = re.compile(r"\[(?:Image|Pasted text) #\d+[^\]]{0,30}\]")
_BULLET = re.compile(rf"^\s*{BULLET}\s+")
_FORBIDS = re.compile(
    r"(?P<never>\b(?:never|must not|not to)\b|(?:^\W*|please )(?:don['’]?ts?|do not)\b)(?! forget)"
    r"|\b(?:avoid|banned|forbidden|not allowed|stop)\b",
    re.IGNORECASE,
)
_IS_A_BAN = re.compile(r"(?:no|never|don['’]?t|do not|avoid)\b", re.IGNORECASE)
_INLINE_CODE = re.compile(r"`[^`]*`|https?://\S+")
_MACHINE_LINE = re.compile(
    r"""
    ^(?:[ ]{2,}|\t|[>$#|+{}<❯➜●✕✖✔│┌└]|@@|//|/\*|--)         # indentation, a prompt, a comment
    | ^\W{0,3}(?:\d{4}-\d\d-\d\d|\d\d:\d\d:\d\d)           # a timestamp
    | ^\[[\w\s:.-]{1,30}\]                                 # a log tag
    | ^(?:npm\s)?(?:ERR(?:OR)?|WARN(?:ING)?|INFO|DEBUG|FAIL(?:ED)?|FATAL|PASS(?:ED)?)\b
    | ^(?:[\w.]{0,60}(?:Error|Exception)|error|warning|Warning|fatal|hint|panic|remote)\S{0,20}:
    | ^(?:Traceback|diff\s--git|at\s\S+\s\()
    | ^\S{1,200}\.\w{1,5}(?::\d+|\(\d+,\d+\))              # a position in a file
    | [{};]$ | \S[ ]{4,}\S
    """,
    re.VERBOSE,
)
_SYMBOL = re.compile(r"[{}\[\]<>=|\\$*^~]")
_FIRST_PERSON = re.compile(r"\b(?:I|(?i:we|our|my|please|pls|btw))\b")


@dataclass(frozen=True, slots=True)
class Typed:
    """A paragraph, divided into the person's lines and a machine's."""

    lines: list[str]
    pasted: list[str]


def sentences_of(line: str) -> list[str]:
    line = " ".join(line[:_LONG_LINE].split())
    ends = [match.end() for match in _SENTENCE_END.finditer(line) if match["end"]]
    pieces = (line[start:end] for start, end in zip([0, *ends], [*ends, len(line)], strict=True))
    return [piece.strip() for piece in pieces if piece.strip()]


def typed_lines(message: str) -> list[str]:
    """The lines of a person's message that are their own words."""
    # The terminal client marks a typed line break with a backslash.
    text = _CODE_OR_PASTE.sub("\n\n", message).replace("\\\n", "\n")
    paragraphs = [part.strip("\n") for part in re.split(r"\n[ \t]*\n", text) if part.strip()]
    split = [_split_paragraph(part.split("\n"), at == 0) for at, part in enumerate(paragraphs)]
    if not split:
        return []

    introduces = paragraphs[0].split("\n")[0].rstrip().endswith((":", "?"))
    holds_a_paste = any(part.pasted for part in split) or introduces
    if len(text) > _LONG_MESSAGE and holds_a_paste:
        # Around a long paste, people write a lead-in and perhaps a last word.
        lead_in = split[0].lines[:1] if introduces else split[0].lines
        closing = split[-1].lines if len(split) > 1 and not split[-1].pasted else []
        lines = lead_in + [line for line in closing if _FIRST_PERSON.search(line)]
    else:
        lines = [line for part in split for line in part.lines]
    cleaned = (_QUOTATION.sub("…", _PLACEHOLDER.sub("", line)) for line in _unlisted(lines))
    return [line.strip() for line in cleaned if line.strip()]


def _unlisted(lines: list[str]) -> Iterator[str]:
    """Without bullets. Under a heading that forbids, each item takes the ban with it."""
    ban = ""
    for line in lines:
        item = _BULLET.sub("", line)
        if item == line or not ban:
            found = _FORBIDS.search(line) if line.rstrip("*_ ").endswith(":") else None
            ban = ("Never" if found["never"] else "Avoid") if found else ""
        elif not _IS_A_BAN.match(item):
            item = f"{ban} {item[:1].lower() if item[1:2].islower() else item[:1]}{item[1:]}"
        yield item


def _split_paragraph(lines: list[str], opens_message: bool) -> Typed:
    """Beside a machine's lines, the plain ones are its too, unless a person clearly speaks."""
    lines = [line[:_LONG_LINE].rstrip() for line in lines]
    from_machine = [_is_from_a_machine(line) for line in lines]
    has_a_paste = any(from_machine)
    typed: list[str] = []
    pasted: list[str] = []
    for at, line in enumerate(lines):
        leads_in = not pasted and ((opens_message and at == 0) or line.endswith((".", ":", "?")))
        if from_machine[at] or (has_a_paste and not leads_in and not _FIRST_PERSON.search(line)):
            pasted.append(line)
        elif typed and line[:1].islower() and len(typed[-1]) > 60 and typed[-1][-1].isalnum():
            typed[-1] += f" {line}"  # one sentence, wrapped
        else:
            typed.append(line)
    return Typed(typed, pasted)


def _is_from_a_machine(line: str) -> bool:
    bare = _INLINE_CODE.sub("code", _BULLET.sub("", line)).replace("**", "")
    return bool(_MACHINE_LINE.search(bare)) or len(_SYMBOL.findall(bare)) * 12 > len(bare)
