"""Where the work of a branch stopped: the last thing asked for, and how that ended.

The line is given at startup and after `/clear`. It has the last request that is more than assent or
thanks, the opening of Claude's last reply with what that calls unfinished, and a task left open
unless the brief has it. An exchange with a retired, doubtful or forgotten statement is passed over,
as are words that repeat one.

It is about the latest conversation with an exchange that began on the branch, through renames, so a
new branch has none. During a rebase the branch is the one being rebased. A detached HEAD takes the
latest conversation that was detached at the same commit, and outside git any will do.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import takewhile

from hook_plugin.recall.echoes import Outdated, outdated_in
from hook_plugin.recall.quoting import (
    cells_of,
    clipped,
    is_outdated,
    repeats_the_outdated,
    restates,
    sentences_in,
    telling_words,
)
from hook_plugin.records import Cell, CellType, Passage, Stop, TurnKind
from hook_plugin.store.conversations import Exchange
from hook_plugin.store.store import Store

_EXCHANGES_READ = 20
_SUBJECT_CHARS = 160
_ENDING_CHARS = 260
_HEADING_WORDS = 4
_TELLING = 2
# With fewer words, as "commit and push" has, a request needs the one before it.
_STANDS_ALONE = 3
_UNFINISHED = re.compile(
    r"\b(?:still|yet|remain\w*|next|left to|to-?do|pending|blocked|unfinished|ready (?:to|for)"
    r"|(?:have|has|did|could)(?: not|n['’]t))\b|\?$",
    re.IGNORECASE,
)


@dataclass(frozen=True, slots=True)
class _Seen:
    passage: Passage
    subject: str
    cells: list[Cell]
    is_sealed: bool

    @property
    def may_be_quoted(self) -> bool:
        """A reply rewords what the prompt stated, so one outdated cell spoils the exchange."""
        said_at = self.passage.said_at
        return not self.is_sealed and not any(is_outdated(cell, said_at) for cell in self.cells)

    @property
    def asks_for_work(self) -> bool:
        """One that only states a memory does not, and has its own line in the brief."""
        only_states = not self.passage.has_deeds and any(
            restates(self.subject, cell) for cell in self.cells
        )
        return telling_words(self.subject) >= _TELLING and not only_states


@dataclass
class _Truth:
    stores: Sequence[Store]

    def allows(self, text: str, seen: _Seen) -> bool:
        said_at = seen.passage.said_at
        return not repeats_the_outdated(self.stores, text, said_at) and not any(
            each.is_echoed_by(text, said_at, by_claude=True) for each in self._outdated
        )

    @cached_property
    def _outdated(self) -> list[Outdated]:
        return list(outdated_in(self.stores))


def last_stop(
    store: Store, stores: Sequence[Store], branch: str | None, commit: str | None
) -> Stop | None:
    """`stores` may hold cells of `store`'s passages. With no branch, any conversation will do."""
    by_session: dict[str, list[Exchange]] = {}
    for exchange in store.conversations.last_exchanges(branch, _EXCHANGES_READ):
        by_session.setdefault(exchange.session, []).append(exchange)
    truth = _Truth(stores)
    for exchanges in by_session.values():
        if commit and exchanges[0].commit != commit:
            continue
        if stop := _stop_of(store, truth, exchanges, branch):
            return stop
    return None


@lru_cache(maxsize=32)
def last_words(reply: str) -> str:
    """How a reply opens, and what it says is unfinished or else how it closes."""
    telling = [each for each in sentences_in(reply) if telling_words(each) and each[-1] != ":"]
    if len(whole := " ".join(telling)) <= _ENDING_CHARS:
        return whole if telling_words(whole) >= _TELLING else ""
    # A list of what was done is too long to quote, and the words of its items are no cue.
    outline = [_lead_in(each) for each in telling]
    start = next((at for at, each in enumerate(outline) if _is_a_statement(each)), 0)
    later = range(start + 1, len(telling))
    unfinished = [telling[at] for at in later if _UNFINISHED.search(outline[at])]
    told = [each for each in unfinished if not each.endswith("?")]
    if closing := (told or unfinished)[-1:]:
        last = clipped(closing[0], max(_ENDING_CHARS - len(outline[start]), _ENDING_CHARS * 2 // 3))
        first = clipped(outline[start], _ENDING_CHARS - len(last))
        return f"{first.removesuffix('…')} … {last}"
    first, last = clipped(outline[start], _ENDING_CHARS), telling[-1]
    fits = later and last == outline[-1] and len(first) + len(last) <= _ENDING_CHARS
    return f"{first} … {last}" if fits else first


def _lead_in(sentence: str) -> str:
    return sentence.partition(": ")[0] if "; " in sentence else sentence


def _is_a_statement(text: str) -> bool:
    """And no mere heading."""
    is_a_clause = text.endswith((".", "!", "?", "。")) or len(text.split()) > _HEADING_WORDS
    return is_a_clause and telling_words(text) >= _TELLING


def _stop_of(
    store: Store, truth: _Truth, exchanges: Sequence[Exchange], branch: str | None
) -> Stop | None:
    """`exchanges` are one conversation's, newest first."""
    seen: list[_Seen] = []
    asked: list[_Seen] = []
    for each in _read(store, truth.stores, exchanges):
        seen += [] if asked else [each]
        if each.may_be_quoted and each.asks_for_work and truth.allows(each.subject, each):
            asked.append(each)
            if len(asked) > 1 or telling_words(each.subject) >= _STANDS_ALONE:
                break
    if not asked:
        return None
    said = store.cells.said_in(each.id for each in exchanges) if store.cells.has_tasks() else []
    files = store.conversations.files([each.id for each in exchanges])
    latest = {file for each in seen for file in each.passage.files}
    return Stop(
        last_at=exchanges[0].said_at,
        subject=clipped(asked[0].subject, _SUBJECT_CHARS),
        files=sorted(files, key=lambda file: file not in latest),
        session=exchanges[0].session,
        passage=asked[0].passage.id,
        branch=branch,
        after=clipped(asked[1].subject, _SUBJECT_CHARS) if asked[1:] else "",
        ending=_ending(truth, seen),
        task=next((cell for cell in said if cell.type is CellType.TASK), None),
    )


def _read(store: Store, stores: Sequence[Store], exchanges: Sequence[Exchange]) -> Iterator[_Seen]:
    for exchange in exchanges:
        if passage := store.passages.get(exchange.id):
            subject = _opening(passage) if exchange.subject is None else exchange.subject
            yield _Seen(passage, subject, cells_of(stores, passage.id), exchange.is_sealed)


def _opening(passage: Passage) -> str:
    """Just after /clear, the last exchange may have no subject yet."""
    prompts = (step.text for step in passage.steps[:1] if step.kind is TurnKind.PROMPT)
    sentences = (each for text in prompts for each in sentences_in(text.partition("\n\n")[0]))
    return next((each for each in sentences if telling_words(each) >= _TELLING), "")


def _ending(truth: _Truth, seen: Sequence[_Seen]) -> str:
    """Nothing from before an exchange that is withheld, since that is not how it ended."""
    for each in takewhile(lambda each: each.may_be_quoted, seen):
        replies = [step.text for step in each.passage.steps if step.kind is TurnKind.REPLY]
        # The answer to a rule only says the rule again.
        is_work = each.passage.has_deeds or each.asks_for_work or not each.cells
        if each.passage.ends_in_a_refusal:
            break
        if is_work and (words := next(filter(None, map(last_words, reversed(replies))), "")):
            return words if truth.allows(words, each) else ""
        # Anything but small talk may have undone what came before.
        if is_work and any(
            telling_words(step.text[:_SUBJECT_CHARS]) for step in each.passage.steps[:1]
        ):
            break
    return ""
