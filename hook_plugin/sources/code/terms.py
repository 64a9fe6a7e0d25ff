"""Cut a statement into terms, and tell by their spelling which could be code."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from hook_plugin.words import CJK, STOP_WORDS, wordset

_LETTER = rf"[^\W{CJK}]"
_TERM = re.compile(
    r"`++(?P<code>[^`\n]{1,300}+)`++"
    r"""|(?<!\w)(?P<quoted>"[^"\n]{0,200}+"|'[^'\n]{1,200}+'|“[^“”\n]{1,200}+”)(?!\w)"""
    rf"|(?P<word>(?:(?<!\w)-(?=\d)|[~./@$]{{0,4}})(?:{_LETTER}|[{CJK}]++(?=[./]\w))"
    rf"(?>{_LETTER}|[-+@]++(?=\w)|(?:://|::|->|[.#]|(?<=\d),(?=\d{{3}}\b))(?=\w)"
    rf"|/\.?(?=\w)|/|(?<=[/_-])[{CJK}]++|(?<=[{CJK}])[{CJK}]++|(?<=/)\[[\w.]++\])*+%?)"
)
_IDENTIFIER = re.compile(r"[$@]?([^\W\d][\w-]*+(?>(?:\.|::|#|->)[^\W\d][\w-]*+)*+)[?!]?(\(.*\))?")
_FILE_ENDING = re.compile(r"\.[^\W\d][\w-]{0,24}$")
_TEST_ID = re.compile(r"([\w./-]+\.\w+)::")
_ASSIGNMENT = re.compile(r"(?:\w+ ){0,3}([\w.-]+) ?[=:]")
_HUMP = re.compile(r"[a-z\d][A-Z]|[A-Z]{2}[a-z]{2}")
_BARE_FILES = wordset("""
    Makefile Dockerfile Containerfile Gemfile Rakefile Procfile Jenkinsfile Justfile justfile
    Vagrantfile Pipfile Brewfile Caddyfile CODEOWNERS LICENSE
""")
# Projects often define these, but a sentence that has one unmarked means the thing itself.
_NOT_CODE = wordset("""
    github gitlab bitbucket javascript typescript coffeescript postgresql mysql mariadb mongodb
    dynamodb sqlite graphql openapi openai oauth oauth2 websocket websockets macos ios iphone
    ipad youtube linkedin paypal wordpress powershell fastapi numpy pytorch tensorflow pypi
    sqlalchemy jquery eslint rabbitmq clickhouse bigquery cloudflare elasticsearch devops chatgpt
    grpc redis x86_64 snake_case camelcase pascalcase node.js next.js nuxt.js vue.js react.js
    express.js three.js d3.js chart.js nest.js ember.js socket.io asp.net e.g i.e a.m p.m and/or
    ci/cd i/o n/a w/ w/o json yaml toml html http https rest crud uuid ascii cors csrf smtp todo
    fixme note readme never always only must important please stop dont warning error post
""")


class Term(NamedTuple):
    text: str
    start: int
    end: int
    mark: str  # "code" in backticks, "quoted" with its quotes, or "word"

    @property
    def inside(self) -> str:
        return self.text[1:-1] if self.mark == "quoted" else self.text


class Name(NamedTuple):
    owner: str
    word: str
    is_call: bool

    @property
    def is_distinctive(self) -> bool:
        """Spelled as no word of English is."""
        return "_" in self.word or bool(_HUMP.search(self.word))


def terms_in(text: str, start: int = 0, end: int | None = None) -> Iterator[Term]:
    for found in _TERM.finditer(text, start, len(text) if end is None else end):
        mark = found.lastgroup or ""
        term = Term(found[mark].strip(), *found.span(), mark)
        if test := _TEST_ID.match(term.text):
            yield Term(test[1], found.start(mark), found.start(mark) + test.end(1), "word")
            yield from terms_in(text, found.start(mark) + test.end(), found.end(mark))
        elif mark == "word" and text.startswith("()", term.end):
            yield Term(term.text + "()", term.start, term.end + 2, mark)
        elif mark == "code" and not (name_in(term) or _is_one_value(term.text)):
            if could_be_path(term):  # with spaces
                yield term
            yield from _terms_of_snippet(text, *found.span(mark))
        else:
            yield term


def _terms_of_snippet(text: str, start: int, end: int) -> Iterator[Term]:
    """In a command or a line of code, only a name that is given a value counts as marked."""
    assignment = _ASSIGNMENT.match(text, start, end)
    for term in terms_in(text, start, end):
        is_target = assignment and term.end == assignment.end(1)
        yield term._replace(mark="code") if is_target else term


def name_in(term: Term) -> Name | None:
    found = _IDENTIFIER.fullmatch(term.inside)
    if not found or is_ordinary(term):
        return None
    *owners, word = re.split(r"\.|::|#|->", found[1])
    owner = owners[-1] if owners and owners[-1] not in ("self", "this") else ""
    return Name(owner, word, bool(found[2]))


def is_ordinary(term: Term) -> bool:
    lower = term.inside.lower()
    return term.mark != "code" and (lower in _NOT_CODE or lower in STOP_WORDS)


def could_be_path(term: Term) -> bool:
    text = term.inside
    if "://" in text or is_ordinary(term) or not any(map(str.isalpha, text)):
        return False
    return "/" in text or text in _BARE_FILES or bool(_FILE_ENDING.search(text))


def _is_one_value(text: str) -> bool:
    return (
        text[:1] in "[{(\"'" or not re.search(r"[\s=]|::|:\d|#L", text) or "://" in text.split()[0]
    )
