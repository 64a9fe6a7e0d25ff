"""The paths, names and values that a statement seems to name. Whether they exist is not asked."""

import re
from dataclasses import dataclass, replace

from hook_plugin.sources.code.stance import NAME, is_asserted, is_unwanted
from hook_plugin.sources.code.terms import Name, Term, could_be_path, name_in, terms_in
from hook_plugin.sources.code.values import NUMBER_WORDS, SWITCHES, UNITS
from hook_plugin.words import STOP_WORDS, wordset

_LONGEST_STATEMENT = 4000
_MOST_MENTIONS = 40
_CODE_NOUNS = wordset("""
    function method class constant variable struct enum trait macro decorator fixture interface
""")
_KEY_NOUNS = wordset("setting key option field flag property target parameter")
_FOLDER_NOUNS = wordset("folder directory dir submodule")
_OTHER_NOUNS = wordset("branch tag label command remote user account cluster bucket channel")
_GIVES_VALUE = re.compile(
    r"(?:[=:]|\b(?:is|are|equals|be|to|at|of|as|stays|remains|now|still|currently|uses|holds))"
    r"[\s`]*$"
)
_EQUALS = re.compile(" ?=")
_KEY_IN_FILE = re.compile(r" ?[=:]| (?:is|in|setting|key|option|defaults|(?:to|at|of) \W?\d+)\b")
_LIST = re.compile(r" (?:=|is|are|is set to) (\[[^\[\]\n]{1,200}\])")
_NUMBER = re.compile(r"-?\.?\d[\w.,%+-]*")
_SENTENCE_END = re.compile(r"[.!?;]\s|\n")
_ASSIGNED = re.compile(r"(?::[ \w\[\]]{1,30})? ?(?::?=|:) ?([^`\n=][^`\n]{0,200})`")


@dataclass(frozen=True, slots=True)
class Mention:
    paths: tuple[str, ...] = ()  # its spellings as a path, longest first
    name: Name | None = None
    values: tuple[str, ...] = ()
    is_marked: bool = False  # as code: by backticks, brackets or a word such as "function"
    is_key: bool = False  # called a setting


def mentions_in(statement: str) -> list[Mention]:
    text = statement[:_LONGEST_STATEMENT].replace("**", "  ")
    terms = list(terms_in(text))
    has_path = any(map(could_be_path, terms))
    found = {}
    for index, term in enumerate(terms):
        if mention := _mention(text, terms, index, has_path):
            found[term] = mention
        if len(found) == _MOST_MENTIONS:
            break
    named = [term for term, each in found.items() if each.paths or _is_clear(each)]
    plain = _plain(text, named)
    mentions = []
    for term, mention in found.items():
        start, end = _with_backticks(text, term)
        if is_unwanted(plain, start, end):
            continue
        values = _values(text, plain, term, terms, named) if mention.name else ()
        if term in named or values or _is_constant(mention.name):
            mentions.append(replace(mention, values=values))
    return list(dict.fromkeys(mentions))


def _is_clear(mention: Mention) -> bool:
    return mention.name is not None and (mention.is_marked or mention.name.is_distinctive)


def _is_constant(name: Name | None) -> bool:
    """Shorter words in capitals are mostly acronyms."""
    return name is not None and name.word.isupper() and len(name.word) > 4


def _mention(text: str, terms: list[Term], index: int, has_path: bool) -> Mention | None:
    term = terms[index]
    before, after = _neighbour(text, terms, index, -1), _neighbour(text, terms, index, 1)
    is_the = before in ("the", "our") or term.mark != "word" or term.text[0].isupper()
    name = name_in(term)
    paths = _spellings(text, terms, index) if could_be_path(term) else ()
    if not paths and is_the and after in _FOLDER_NOUNS and term.inside.lower() not in STOP_WORDS:
        return Mention((f"{term.inside}/",))
    if name is None or (after in _OTHER_NOUNS and not name.is_distinctive):
        return Mention(paths) if paths else None
    is_called = (is_the and after in _CODE_NOUNS) or (
        before in _CODE_NOUNS and (term.mark != "word" or term.text[0].isupper())
    )
    is_called |= (
        before in ("named", "called") and _neighbour(text, terms, index - 1, -1) in _CODE_NOUNS
    )
    is_marked = term.mark == "code" or name.is_call or is_called
    if name.word in ("main", "master") and not (name.is_call or is_called or name.owner):
        is_marked = False  # the branch
    mention = Mention(paths, name, (), is_marked, not _KEY_NOUNS.isdisjoint((before, after)))
    # An ordinary word can be a key, where the statement gives its value, and its file or an "=".
    is_set = (_KEY_IN_FILE if has_path or name.word.isupper() else _EQUALS).match(text, term.end)
    return mention if paths or _is_clear(mention) or _is_constant(name) or is_set else None


def _neighbour(text: str, terms: list[Term], index: int, side: int) -> str:
    if not 0 <= index + side < len(terms):
        return ""
    first, second = sorted((index, index + side))
    is_adjacent = text[terms[first].end : terms[second].start] == " "
    return terms[index + side].text.lower() if is_adjacent else ""


def _spellings(text: str, terms: list[Term], index: int) -> tuple[str, ...]:
    """Unquoted, a path with spaces looks like several words."""
    term = terms[index]
    if term.mark != "word":
        return (term.inside,)
    starts = [each.start for each in terms[max(0, index - 4) : index + 1] if each.mark == "word"]
    return tuple(text[start : term.end] for start in starts)


def _with_backticks(text: str, term: Term) -> tuple[int, int]:
    start, end = term.start, term.end
    return start - text.endswith("`", 0, start), end + text.startswith("`", end)


def _plain(text: str, named: list[Term]) -> str:
    letters = [letter.lower()[0] for letter in text]
    for term in named:
        start, end = _with_backticks(text, term)
        letters[start:end] = NAME * (end - start)
    return "".join(letters)


def _values(
    text: str, plain: str, name: Term, terms: list[Term], named: list[Term]
) -> tuple[str, ...]:
    """Each that may be meant, likeliest first: the code will tell which is."""
    is_in_code = text.count("`", 0, name.start) % 2 == 1
    if is_in_code and (assigned := _ASSIGNED.match(text, name.end)):
        is_meant = is_asserted(plain, name.start, assigned.start(1), assigned.end())
        return (assigned[1].strip(" ;,"),) if is_meant else ()
    if listed := _LIST.match(text, name.end):
        return (listed[1],) if is_asserted(plain, name.start, *listed.span(1)) else ()
    position = terms.index(name)
    values = []
    for side in (terms[position + 1 : position + 16], terms[max(0, position - 8) : position][::-1]):
        for term in side:
            between = text[min(name.end, term.end) : max(name.start, term.start)]
            if _SENTENCE_END.search(between):
                break
            value = _value(text, term, is_after=term.start > name.start)
            if value and is_asserted(plain, name.start, term.start, term.end):
                values.append(value)
            if term in named and name_in(term) and not could_be_path(term):
                # What stands between an earlier name and this one belongs to the earlier.
                return tuple(values) if term.start > name.start else ()
        if values:
            break
    return tuple(values)


def _value(text: str, term: Term, *, is_after: bool) -> str:
    if term.mark == "quoted":
        return f'"{term.inside}"' if term.text[0] == "“" else term.text
    if _NUMBER.fullmatch(term.text):
        unit = re.match(r" [a-zA-Z]{1,12}\b", text[term.end : term.end + 14])
        return term.text + (unit[0] if unit and unit[0][1:].lower() in UNITS else "")
    lower = term.text.lower()
    if lower in ("true", "false", "enabled", "disabled") or (
        term.mark == "code" and not is_after and not could_be_path(term)
    ):
        return term.text
    is_given = is_after and _GIVES_VALUE.search(text[max(0, term.start - 20) : term.start])
    is_word = lower in SWITCHES or lower in NUMBER_WORDS or lower not in STOP_WORDS
    return term.text if is_given and is_word else ""
