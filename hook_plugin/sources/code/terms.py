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
    rf"(?:{_LETTER}|[-+@]++(?=\w)|(?:://|::|->|[.#]|(?<=\d),(?=\d{{3}}\b))(?=\w)"
    rf"|/\.?(?=\w)|/|(?<=[/_-])[{CJK}]++|(?<=[{CJK}])[{CJK}]++|(?<=/)\[[\w.]++\])*+%?)"
)
_IDENTIFIER = re.compile(r"[$@]?([^\W\d][\w-]*+(?:(?:\.|::|#|->)[^\W\d][\w-]*+)*+)[?!]?(\(.*\))?")
_FILE_ENDING = re.compile(r"\.[^\W\d]\w{0,11}$")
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
        if mark == "word" and text.startswith("()", term.end):
            yield Term(term.text + "()", term.start, term.end + 2, mark)
        elif mark == "code" and not (name_in(term) or _is_one_value(term.text)):
            # A command or an assignment, unless it is a path with spaces.
            if could_be_path(term):
                yield term
            inner = list(terms_in(text, *found.span(mark)))
            is_assignment = re.match(r"(?:\w+ ){0,3}[\w.-]+ ?[=:]", term.text)
            yield from (
                each._replace(mark="code")
                if is_assignment
                and text[each.end :].lstrip(" ")[:1] in "=:"
                and each.mark == "word"
                else each
                for each in inner
            )
        else:
            yield term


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
