"""Each way in which the product reads text that it did not write, as a function of that text."""

from contextlib import suppress
from datetime import date

from hook_plugin import section, words
from hook_plugin.learn.classifier import Judge
from hook_plugin.learn.code.statements import examine_commit
from hook_plugin.learn.findings import examine
from hook_plugin.recall import brief, stopping
from hook_plugin.recall.instructions import is_in_instructions
from hook_plugin.recall.periods import period_in
from hook_plugin.recall.prompts.asking import persons_part
from hook_plugin.recall.prompts.sayings import said_in, written_in
from hook_plugin.recall.prompts.subject import Exchange
from hook_plugin.recall.query import MAX_QUERY_CHARS, phrases_of
from hook_plugin.recall.section_edits import edits_in
from hook_plugin.records import Passage, Source, Step, TurnKind
from hook_plugin.sources.claude_code import read_record
from hook_plugin.sources.history.messages import cleaned
from hook_plugin.sources.notes.parsing import parse
from hook_plugin.sources.notes.text import visible
from hook_plugin.sources.scrub import printable, scrub
from hook_plugin.sources.steps import MAX_MESSAGE_CHARS, step_of
from tests.conversations import RULE

JUDGE = Judge()


def passage(*steps):
    return Passage("id", "2026-03-02T09:00:00Z", Source(), steps)


def read(text):
    for turn in read_record({"type": "user", "message": {"content": text}}, {}) or ():
        step_of(turn, "/", lambda path, _: path)


def ask(text):
    phrases_of(text)
    if period := period_in(text, date(2026, 3, 2)):
        period.moments(told_later=True)
        period.nearness("2026-03-02T09:00:00Z")


def rewrite_section(text):
    with suppress(section.BrokenMarkers):
        section.without_section(section.with_body(text, "- A line. [abc1234]", "\n"))


def learn_from(kind):
    def learn(text):
        own = passage(Step(kind, printable(text).strip() or "a"), Step(TurnKind.EDIT, path="a.py"))
        examine(own, None, JUDGE)
        exchange = Exchange(own)
        exchange.nearness = 1
        said_in([exchange])

    return learn


def learn_from_commit(text):
    own = passage(Step(TurnKind.PROMPT, cleaned(printable(text))))
    examine_commit(own, JUDGE)
    written_in(own)


# Each with a length that the limit for its kind of text lets through.
READERS = {
    "transcript reader": (read, 2 * MAX_MESSAGE_CHARS),
    "scrubber": (scrub, 2 * MAX_MESSAGE_CHARS),
    "query builder": (ask, MAX_QUERY_CHARS),
    "section rewriter": (rewrite_section, 200_000),
    "section edits": (lambda text: edits_in(f"{brief.HEADING}\n\n{text}", [{}]), 50_000),
    "instructions": (lambda text: is_in_instructions(RULE, text), 200_000),
    "keywords": (lambda text: (words.index_text(text), words.gist_of(text)), MAX_MESSAGE_CHARS),
    "note": (lambda text: parse(visible(text)), 400_000),
    "front matter": (lambda text: parse(visible(f"---\ntags: {text}\n---\n")), 19_000),
    "prompt": (learn_from(TurnKind.PROMPT), MAX_MESSAGE_CHARS),
    "reply": (learn_from(TurnKind.REPLY), MAX_MESSAGE_CHARS),
    "plan": (learn_from(TurnKind.PLAN), MAX_MESSAGE_CHARS),
    "answer": (lambda text: learn_from(TurnKind.ANSWER)(f"Which?\n{text}"), MAX_MESSAGE_CHARS),
    "commit message": (learn_from_commit, 20_000),
    "prompt recall": (persons_part, 200_000),
    "brief": (lambda text: (brief.defused(text), stopping.last_words(text)), MAX_MESSAGE_CHARS),
}
