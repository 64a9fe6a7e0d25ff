"""One pass over what is new in a transcript: its turns become passages, in their projects.

The cursor lives in the project where the conversation began. Exchanges in other projects commit
first, and storing a passage twice changes nothing, so a crash between the two only repeats work.

A prompt that follows the same record as an earlier prompt in its file is a rewind: the abandoned
passages lose their text, and their evidence is removed. A rewind to the file's very first record
cannot be told from a second conversation in the same file, and withdraws nothing.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import cache
from pathlib import Path

from hook_plugin.config import Config
from hook_plugin.learn.stores import Stores
from hook_plugin.learn.whereabouts import Whereabouts
from hook_plugin.records import (
    Cursor,
    Passage,
    Project,
    Source,
    Step,
    Turn,
    TurnKind,
    content_id,
    iso_time,
)
from hook_plugin.sources.scrub import printable
from hook_plugin.sources.steps import step_of, utc_time
from hook_plugin.sources.transcript import Transcript
from hook_plugin.store.consent import Choice
from hook_plugin.store.places import Place
from hook_plugin.store.registry import Registry
from hook_plugin.store.store import Store
from hook_plugin.store.threads import SKIPPED, Link, Thread
from hook_plugin.store.tombstones import Tombstones

# An assistant can work for hours on one prompt. Past this size a new passage begins.
_EXCHANGE_CHARS = 24_000
_CHARS_PER_STEP = 50
# One that begins with a deed says little, so it waits for the next message, but only so long.
_MAX_EXCHANGE_CHARS = 250_000
_EXCHANGES_PER_COMMIT = 200
_CHARS_PER_COMMIT = 2_000_000


@dataclass(slots=True)
class Draft:
    """Steps that are not stored yet: a new exchange, or with no `opening` more of the last."""

    opening: Turn | None
    place: Place | None
    steps: list[Step] = field(default_factory=list)
    commit: str | None = None
    offset: int = 0  # where its first record ends


@dataclass(frozen=True, slots=True)
class Clearance:
    """Which of a transcript's exchanges came after the LLM was chosen, and so may go to it."""

    choice: Choice
    past_offset: float

    def covers(self, passage: Passage, draft: Draft) -> bool:
        is_later = draft.opening and draft.opening.at and passage.said_at > self.choice.made_at
        return bool(is_later) or draft.offset > self.past_offset


def clearance_for(
    registry: Registry, config: Config, transcript: Path, is_named: bool
) -> Clearance | None:
    """A file that the user names may come from anywhere, so only its dates can clear it."""
    choice = registry.consent.choice()
    if config["llm.provider"] == "none" or config["llm.provider"] != choice.provider:
        return None
    return Clearance(choice, math.inf if is_named else registry.consent.watermark(transcript))


class Reading:
    def __init__(
        self,
        transcript: Transcript,
        began_in: Place,
        stores: Stores,
        config: Config,
        whereabouts: Whereabouts,
        follow_cwd: bool,
        clearance: Clearance | None,
        forgotten: Tombstones,
    ) -> None:
        self.new_passages = 0
        self.projects: set[Project] = set()
        self.home = began_in.project
        self._transcript = transcript
        self._began_in = began_in
        self._registry = stores.registry
        self._config = config
        self._whereabouts = whereabouts
        self._follow_cwd = follow_cwd
        self._clearance = clearance
        self._forgotten = forgotten
        self._thread = Thread(stores.of(began_in.project), str(transcript.path))
        self._places: dict[str | None, Place | None] = {None: began_in}
        self._drafts: list[Draft] = []
        self._drafted_chars = 0
        self._cursor = Cursor()
        self._fallback_time = iso_time(transcript.path.stat().st_mtime)

    @property
    def destinations(self) -> set[Project]:
        """The projects that the unsaved exchanges and the cursor go to."""
        return {self.home, *(draft.place.project for draft in self._drafts if draft.place)}

    def parts(self, watermark: int) -> Iterator[bool]:
        """Read from the cursor on, but nothing before the watermark.

        It pauses whenever there is a part to `commit`, and tells whether that is the last.
        """
        cursor = self._thread.cursor()
        in_range = cursor.start <= watermark <= cursor.offset
        if not in_range or not self._transcript.continues(cursor):
            cursor = self._transcript.sealed(Cursor(start=watermark, offset=watermark))
            self._thread.restart(cursor)
        stored_offset = cursor.offset
        for turns in self._transcript.turns(cursor):
            for turn in turns:
                self._take(turn, cursor)
            if (
                len(self._drafts) >= _EXCHANGES_PER_COMMIT
                or self._drafted_chars > _CHARS_PER_COMMIT
            ):
                self._cursor = self._transcript.sealed(cursor)
                yield False
        if cursor.offset != stored_offset:
            self._cursor = self._transcript.sealed(cursor)
            yield True

    def save(self, store_of: Callable[[Project], Store]) -> None:
        """Only through `commit`."""
        entered: dict[str, Store] = {}

        def store(project_id: str) -> Store:
            if project_id not in entered:
                project = self._registry.project(project_id)
                self.projects.add(project)
                if self._clearance:
                    self._registry.consent.set_has_work(project, True)
                entered[project_id] = store_of(project)
            return entered[project_id]

        store(self.home.id)
        self._thread.register()
        for draft in self._drafts:
            self._save(draft, store)
        self._thread.save_cursor(self._cursor)
        self._drafts.clear()
        self._drafted_chars = 0

    def _take(self, turn: Turn, cursor: Cursor) -> None:
        place = self._place(turn.cwd)
        step = step_of(turn, str(place.root), self._whereabouts.kept_path) if place else None
        is_prompt = turn.kind == TurnKind.PROMPT
        most = _EXCHANGE_CHARS if step and step.text else _MAX_EXCHANGE_CHARS
        overflows = step is not None and cursor.exchange_size > most
        if is_prompt or (step and not cursor.exchange_size) or overflows:
            self._drafts.append(Draft(turn, place, [], self._commit_at(turn, place), cursor.offset))
            cursor.exchange_size = 1
            # A prompt that was wholly private still begins an exchange.
            step = step or Step(TurnKind.PROMPT)
        if step:
            if not self._drafts:
                self._drafts.append(Draft(None, None))
            self._drafts[-1].steps.append(step)
            cursor.exchange_size += len(step.text) + _CHARS_PER_STEP
            self._drafted_chars += len(step.text) + _CHARS_PER_STEP

    def _place(self, cwd: str | None) -> Place | None:
        """None for an excluded folder."""
        if cwd not in self._places:
            place = self._began_in
            if cwd and self._follow_cwd:
                place = self._whereabouts.place(printable(cwd), self._began_in)
            excluded = any(map(self._config.excludes, (printable(cwd or ""), place.project.root)))
            self._places[cwd] = None if excluded else place
        return self._places[cwd]

    def _commit_at(self, turn: Turn, place: Place | None) -> str | None:
        """The commit that the branch stood at when this was said."""
        at = utc_time(turn.at)
        if place is None or place.checkout is None or at is None:
            return None
        seconds = datetime.fromisoformat(at).timestamp()
        return self._whereabouts.commit_at(place.checkout, turn.branch, seconds)

    def _save(self, draft: Draft, store: Callable[[str], Store]) -> None:
        turn = draft.opening
        if turn is None:
            last = self._thread.last()
            if last and last != SKIPPED:
                self._extend(store(last.project), last.passage, draft.steps)
            return
        follows = [printable(record) for record in turn.follows]
        if draft.place is None:
            self._thread.append(SKIPPED, follows)
            return
        project = draft.place.project
        passages = store(project.id).passages
        passage = self._passage(turn, draft)
        words = draft.steps[0].text
        fingerprint = content_id(turn.at, words) if turn.at and words else None
        is_forgotten = self._forgotten.cover(project, passage, fingerprint)
        steps = self._forgotten.cleansed(project, passage.said_at, passage.steps)
        passage = replace(passage, steps=steps)
        link = Link(project.id, passages.identify(passage, fingerprint))
        for abandoned in self._thread.rewind(follows, link):
            if abandoned not in (SKIPPED, link):
                store(abandoned.project).passages.withdraw(abandoned.passage)
        last = self._thread.last()
        parent = last.passage if last and last.project == link.project else None
        passage = replace(passage, id=link.passage, parent=parent)
        if not is_forgotten and passages.save(passage, fingerprint):
            self.new_passages += 1
            if self._clearance and self._clearance.covers(passage, draft):
                store(link.project).outbox.clear(self._clearance.choice.number, link.passage)
        self._thread.append(link, follows)

    def _extend(self, store: Store, passage_id: str, steps: list[Step]) -> None:
        if origin := store.passages.origin(passage_id):
            cleansed = self._forgotten.cleansed(store.project, origin[0], steps)
            store.passages.extend(passage_id, cleansed)

    def _passage(self, turn: Turn, draft: Draft) -> Passage:
        path = self._transcript.path
        session = printable(turn.session or path.stem)
        return Passage(
            id=content_id(turn.id or content_id(session, turn.at or "", draft.steps[0].text)),
            said_at=utc_time(turn.at) or self._fallback_time,
            source=Source(
                path=str(path),
                session=session,
                branch=printable(turn.branch or "") or None,
                commit=draft.commit,
            ),
            steps=tuple(draft.steps),
        )


def commit(readings: Sequence[Reading], stores: Stores) -> None:
    """Store the present part of each. They all began in one project, which has their cursors.

    Other projects commit first. A crash before the cursors' own commit only repeats work.
    """
    with ExitStack() as transactions:

        @cache
        def store_of(project: Project) -> Store:
            stores.registry.mark_unsettled(project)
            transactions.enter_context(stores.of(project).transaction())
            return stores.of(project)

        for reading in readings:
            reading.save(store_of)
