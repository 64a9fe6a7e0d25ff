"""What people and the agent do to cells on purpose."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

from hook_plugin.errors import HookmemError
from hook_plugin.learn.summaries import summarise_due
from hook_plugin.memory.code import follow_here
from hook_plugin.memory.workspace import Workspace
from hook_plugin.records import (
    EVERYWHERE,
    Cell,
    CellType,
    Origin,
    Passage,
    Project,
    Said,
    Source,
    Speaker,
    Statement,
    Status,
    Step,
    TurnKind,
    content_id,
    moment_after,
)
from hook_plugin.sources.scrub import REDACTED, scrub
from hook_plugin.sources.wording import MAX_GIVEN_CHARS
from hook_plugin.store.evidence import evidence_id
from hook_plugin.store.journal import Journal
from hook_plugin.store.store import Store
from hook_plugin.words import gist_of

_MOST_EDITED_FILES = 100
_RIVALS = 8
_SALIENCE = {Speaker.USER: 1.0, Speaker.AGREED: 0.9, Speaker.ASSISTANT: 0.8}


def cell_text(typed: str) -> str:
    # Past this it is too long whatever is private, and not worth scrubbing.
    most = MAX_GIVEN_CHARS * 20
    text = " ".join(scrub(typed).split()) if len(typed) <= most else typed
    if not re.search(r"\w", text.replace(REDACTED, "")):
        raise HookmemError(
            "There is nothing to remember: the text is empty, or all of it is private or a secret."
        )
    if len(text) > MAX_GIVEN_CHARS:
        raise HookmemError(
            f"A memory holds at most {MAX_GIVEN_CHARS:,} characters, so nothing was stored. "
            "Split this one, or write it as a note."
        )
    return text


class Corrections:
    """Each is stored on return. The search for conflicts, vectors and topics come after."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace

    def remember(
        self,
        project: Project,
        text: str,
        kind: CellType,
        said_by: Speaker,
        replaces: tuple[Store, Cell] | None = None,
    ) -> Cell:
        store = self._workspace.store_to_write(project)
        follow_here(self._workspace)  # so that its branch is known
        old_store, old = replaces or (store, None)
        said = self._said(store, Statement(text, kind, said_by, _SALIENCE[said_by]), old)
        with self._changing(store):
            if old and old_store is store:
                for evidence in store.evidence.of(old.id):
                    store.supersession.add_conflict(said.id, evidence, sure=True)
            self._add(store, said)
            # The assistant's words alone would not bring back a retired cell.
            self._restore(store, _cell(store, said.id))
            if old and old.pinned:
                store.evidence.pin(said.id, True)
            if old and old_store is store:
                store.evidence.retire(old.id, said.id)
        if old and old_store is not store:
            self.retire(old_store, old, said.id)
        return _cell(store, said.id)

    def edit(self, store: Store, cell: Cell, text: str, kind: CellType) -> Cell:
        if (text, kind) == (cell.text, cell.type):
            return cell
        said = self._said(store, Statement(text, kind, Speaker.USER, _SALIENCE[Speaker.USER]), cell)
        with self._changing(store):
            store.supersession.drop_open_conflicts(store.supersession.cell_of(cell.id))
            self._add(store, replace(said, corrects=True), beside=cell.id)
        return _cell(store, said.id)

    def retire(self, store: Store, cell: Cell, successor: str = "") -> Cell:
        if not cell.is_retired:
            with self._changing(store):
                store.evidence.retire(cell.id, successor)
        return _cell(store, cell.id)

    def restore(self, store: Store, cell: Cell) -> Cell:
        """One of another branch is made to hold on all, as if that had been merged."""
        if cell.status is not Status.CURRENT or cell.elsewhere:
            with self._changing(store):
                for said in store.evidence.behind(cell.id) if cell.elsewhere else ():
                    store.branches.scope(said.passage, None)
                self._restore(store, cell)
        return _cell(store, cell.id)

    def pin(self, store: Store, cell: Cell, pinned: bool) -> Cell:
        with store.transaction():
            store.evidence.pin(cell.id, pinned)
        return _cell(store, cell.id)

    @contextmanager
    def _changing(self, store: Store) -> Iterator[None]:
        registry = self._workspace.registry
        registry.mark_unsettled(store.project)
        with store.transaction():
            yield
        summarise_due(store, registry)
        registry.mark_unsettled(store.project)

    def _restore(self, store: Store, cell: Cell) -> None:
        checkout = self._workspace.place.checkout
        if cell.is_retired:
            store.evidence.restore(cell.id)
        elif cell.doubt and checkout:
            store.evidence.confirm(cell.id, checkout.head())

    def _said(self, store: Store, statement: Statement, after: Cell | None) -> Said:
        # What another machine said of the matter came first, even if its clock is ahead.
        heard = (
            store.cells.alike(gist_of(statement.text).words, _RIVALS)
            if Journal(store).clock
            else []
        )
        said_at = moment_after(*(cell.said_at for cell in (after, *heard) if cell))
        passage_id = content_id(Origin.REMEMBERED, said_at, statement.text)
        own_id = evidence_id(passage_id, statement.text)
        checkout = self._workspace.place.checkout if store.project != EVERYWHERE else None
        branch, commit = (checkout.branch(), checkout.head() or None) if checkout else (None, None)
        source = Source(Origin.REMEMBERED, branch=branch, commit=commit)
        return Said(own_id, passage_id, said_at, source, statement)

    def _add(self, store: Store, said: Said, beside: str = "") -> None:
        steps = (Step(TurnKind.PROMPT, said.statement.text),)
        passage = Passage(said.passage, said.said_at, said.source, steps)
        checkout = self._workspace.place.checkout if said.source.commit else None
        edited = checkout.uncommitted()[:_MOST_EDITED_FILES] if checkout else []
        store.passages.add_remembered(passage, edited)
        store.branches.place(said.source.branch or "")
        store.evidence.put(said, beside=beside)
        choice = self._workspace.registry.consent.choice()
        if choice.provider == self._workspace.config["llm.provider"] != "none":
            store.outbox.clear(choice.number, passage.id)


def _cell(store: Store, evidence: str) -> Cell:
    cell = store.cells.of_evidence(evidence)
    if cell is None:
        raise HookmemError("That memory has just been withdrawn. `hookmem list` shows the rest.")
    return cell
