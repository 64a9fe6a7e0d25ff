"""Word an excerpt as one dated line that says who said what."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby

from hook_plugin.recall.brief import dated_line, defused
from hook_plugin.recall.prompts.sayings import Saying
from hook_plugin.recall.prompts.terms import Term, held_by
from hook_plugin.recall.recalled import Line, remark_on
from hook_plugin.records import Item

_SUBJECT_WORDS = 4


def line_of(item: Item, sayings: Sequence[Saying], subject: Sequence[Term]) -> Line:
    """The `subject` is named if the words themselves, such as "no, 200", do not name it."""
    runs = groupby(sayings, lambda each: each.said_by)
    turns = [(said_by, " ".join(_ended(each.text) for each in run)) for said_by, run in runs]
    (first, words), *rest = turns
    text = " ".join([words, *(f"{by[0].upper()}{by[1:]}: {words}" for by, words in rest)])
    if subject and not held_by(f"{first} {text}", subject):
        named = ", ".join(term.phrase for term in subject[:_SUBJECT_WORDS])
        first = f"in talk of {named}, {first}"
    main = max(sayings, key=lambda each: each.value).passage
    told = replace(item, id=main.id, said_at=sayings[-1].passage.said_at, text=text)
    return Line(told, dated_line(told, defused(first), remark_on(told)), ())


def _ended(sentence: str) -> str:
    return sentence if sentence[-1] in ".!?:。！？" else f"{sentence}."
