"""The sentences of a note that could stand alone as cells, each under its heading."""

import re
from collections.abc import Iterator
from dataclasses import replace

from hook_plugin.learn.notes.shelf import NoteFile
from hook_plugin.records import CellType, Passage, Said, Source, Speaker, Statement, content_id
from hook_plugin.sources import wording
from hook_plugin.sources.notes.parsing import Block, Parsed
from hook_plugin.sources.notes.shared import type_under
from hook_plugin.sources.prose import sentences_of
from hook_plugin.store.notes import Candidate
from hook_plugin.words import content_words

_HEADING_CHARS = 60
_SALIENCE = {CellType.PREFERENCE: 0.85, CellType.DECISION: 0.8, CellType.RISK: 0.8}
_OTHER_SALIENCE = 0.7
# Documents are written for other ends, and must not crowd out what the person said.
_DOCUMENT_WEIGHT = 0.55
_OPEN_TASK, _DONE_TASK = "[ ] ", "[x] "
_QUALIFIES = re.compile(r"(?:but|except|unless|why|reason|the (?:only |one )?exception)\b", re.I)


def candidates_in(note: NoteFile, parsed: Parsed, said_at: str) -> Iterator[list[Candidate]]:
    """For each chunk. Front matter that gives a type vouches for the note's first statement."""
    front = parsed.front
    seen: set[str] = set()
    for chunk in parsed.chunks:
        found = []
        blocks = chunk.blocks
        kind = type_under(chunk.trail) if front.shared else None
        if front.pinned and not blocks and content_words(chunk.body):
            blocks = (Block(chunk.body, chunk.lines, is_item=False),)
        for block in (each for each in blocks if not each.text.startswith(_DONE_TASK)):
            is_task = block.text.startswith(_OPEN_TASK)
            text = block.text.removeprefix(_OPEN_TASK)
            whole = [wording.shortened(text, wording.MAX_GIVEN_CHARS)]
            for words in whole if front.shared else _statements(text, front.pinned):
                heading = "" if kind else _heading(chunk.trail, words)
                own_id = content_id("note", str(note.is_ours), note.name, heading, words)
                if own_id not in seen:
                    found.append(
                        Candidate(
                            *(own_id, heading, words, block.lines, said_at, note.is_for_memory),
                            is_certain=front.pinned
                            or front.shared
                            or (front.type is not None and not seen)
                            or (is_task and note.is_for_memory),
                            type=CellType.TASK if is_task else kind or front.type,
                            topic=front.topic,
                            pinned=front.pinned,
                        )
                    )
                    seen.add(own_id)
        yield found


def statement_of(
    candidate: Candidate, kind: CellType = CellType.FACT, odds: float = 1
) -> Statement:
    """`odds` are those that it is worth keeping."""
    kind = candidate.type or kind
    weight = (0.5 + 0.5 * odds) * (1 if candidate.is_for_memory else _DOCUMENT_WEIGHT)
    salience = _SALIENCE.get(kind, _OTHER_SALIENCE) * (1 if candidate.is_certain else weight)
    return Statement(candidate.text, kind, Speaker.USER, round(salience, 2))


def evidence_for(chunk: Passage, candidate: Candidate, judged: Statement) -> Said:
    statement = replace(judged, type=candidate.type or judged.type, topic_hint=candidate.topic)
    source = Source(chunk.source.kind, chunk.source.path, lines=candidate.lines)
    return Said(candidate.id, chunk.id, candidate.said_at, source, statement, candidate.pinned)


def _statements(text: str, is_pinned: bool) -> list[str]:
    """A sentence takes with it those that lean on it. Of a pinned note nothing is left out."""
    groups: list[str] = []
    for sentence in sentences_of(text):
        leans = is_pinned or wording.points_back(sentence) or _QUALIFIES.match(sentence)
        if groups and leans and len(groups[-1]) + len(sentence) < wording.MAX_CELL_CHARS:
            groups[-1] += f" {sentence}"
        else:
            groups.append(sentence)
    if is_pinned:
        return [wording.shortened(each, wording.MAX_GIVEN_CHARS) for each in groups]
    return [each for each in groups if wording.reads_alone(each) and each[-1] not in "?？:"]


def _heading(trail: tuple[str, ...], words: str) -> str:
    """Without it, "The port is 5433" under "Staging" would be false. A date says nothing."""
    heading = trail[-1].rstrip(":. ") if trail else ""
    adds = {word for word in content_words(heading) - content_words(words) if not word.isdigit()}
    return wording.shortened(heading, _HEADING_CHARS) if adds else ""
