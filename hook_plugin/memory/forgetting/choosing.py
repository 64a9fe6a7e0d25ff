"""From what a person names to a plan: an id, a conversation, some words, or the whole project.

- A cell goes with all its wordings, and with the project's cells in the very same words. Where it
  was said, each sentence that shares a word with it goes; in other conversations, each sentence
  that restates it. Other cells of those passages stay, and any that hold its words are named.
- A passage goes with the cells that were said nowhere else.
- Words take the matching cells, passages and sentences of notes, of the project and of all
  projects. With no match, what a deleted note left in indexes and backups is still cleared.
- A conversation goes from every project, and what it goes on to say is not captured.
- A project loses all that was said or remembered in it so far, and its notes in our home.
"""

import os
import re
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from hook_plugin.errors import HookmemError, NoteError
from hook_plugin.memory.forgetting.plan import Plan, pieces_in
from hook_plugin.memory.workspace import Workspace
from hook_plugin.records import EVERYWHERE, SHORT_ID_LENGTH, Cell, Item, Origin, Passage, Topic
from hook_plugin.sources.notes.text import read_text
from hook_plugin.store.erasure import Erasure
from hook_plugin.store.store import Store
from hook_plugin.store.tombstones import words_of
from hook_plugin.words import content_words

_SESSION = re.compile(r"[0-9a-f]{8}-[0-9a-f-]{4,}|.*\.jsonl", re.IGNORECASE)


def names_an_item(workspace: Workspace, typed: str) -> bool:
    """Words such as "cafe" or "8080" must not be taken for the start of an id."""
    return len(typed.strip("[] ")) >= SHORT_ID_LENGTH and bool(workspace.starting_with(typed))


def names_a_conversation(typed: str) -> bool:
    return bool(_SESSION.fullmatch(typed))


def for_items(workspace: Workspace, item_ids: list[str]) -> Plan:
    plan = _new_plan(workspace)
    for store, item in map(workspace.find, item_ids):
        if isinstance(item, Cell | Topic):
            for cell_id in _cells_named_by(store, item):
                _add_cell(workspace, plan, store, cell_id)
        elif passage := store.passages.get(item.id):
            plan.add_passage(store, passage, workspace.store(EVERYWHERE))
    plan.add_echoes()
    return plan


def for_words(workspace: Workspace, words: str) -> Plan:
    """Every cell and passage that holds them all. Meaning is too loose a guide for erasing."""
    if not content_words(words):
        raise HookmemError(
            f"{words!r} has no word that would tell one memory from another, so nothing was "
            "erased. Give rarer words, or an id."
        )
    plan = _new_plan(workspace)
    plan.wording.add_words(words)
    workspace.store_to_write(workspace.place.project)
    for store in workspace.own_stores():
        # Even with no match, its indexes and backups may have the words of a deleted note.
        is_own = store.project == workspace.place.project
        plan.part(store).search = tuple(words_of(words)) if is_own else ()
        for cell in store.cells.newest(0, history=True):
            wordings = (said.statement.text for said in store.evidence.behind(cell.id))
            if any(map(plan.wording.has_the_words, wordings)):
                _add_cell(workspace, plan, store, cell.id)
        for passage in Erasure(store).passages():
            if plan.wording.has_the_words(_said_in(passage)):
                _add_match(plan, store, passage)
        for path in store.notes.under():
            plan.part(store).cut(path, _with_the_words(plan, path))
    plan.add_echoes()
    return plan


def for_conversation(workspace: Workspace, name: str) -> Plan:
    """By its session id, the start of that, or its transcript. It may span projects."""
    name = os.path.realpath(name) if name.endswith(".jsonl") else name
    found = {each.project: Erasure(each).sessions(name) for each in workspace.every_store()}
    sessions = sorted({session for own in found.values() for session in own})
    if not sessions or not name:
        raise HookmemError(
            f"No conversation is known as {name!r}. `hookmem show ID` names a memory's session."
        )
    if name in sessions:
        sessions = [name]
    if len(sessions) > 1 and not name.endswith(".jsonl"):
        raise HookmemError(f"{name} could be any of {', '.join(sessions[:5])}. Give more of it.")
    plan = _new_plan(workspace)
    for project in (project for project, own in found.items() if own):
        store = workspace.store_to_write(project)
        plan.part(store).sessions = sessions
        _add_passages(workspace, plan, store, lambda each: each.source.session in sessions)
    plan.add_echoes()
    return plan


def for_project(workspace: Workspace) -> Plan:
    """Notes outside hookmem's home are not ours to delete, and stay indexed."""
    plan = _new_plan(workspace)
    shelf = workspace.shelves()[0]
    plan.files = [path for path, _ in shelf.ours.walk()]
    if store := workspace.store(shelf.project):
        part = plan.part(store)
        part.everything = True
        _add_passages(workspace, plan, store, lambda each: each.source.kind != Origin.FILE)
        for chunk in (chunk for path in plan.files for chunk in store.notes.chunks(str(path))):
            part.evidence |= {said.id: said for said in store.evidence.in_passage(chunk)}
    return plan


def _new_plan(workspace: Workspace) -> Plan:
    plan = Plan()
    if store := workspace.store(workspace.place.project):
        plan.part(store)
    return plan


def _cells_named_by(store: Store, item: Item) -> list[str]:
    return list(store.topics.members(item.id)) if isinstance(item, Topic) else [item.id]


def _add_cell(workspace: Workspace, plan: Plan, store: Store, cell_id: str) -> None:
    evidence = store.evidence.behind(cell_id)
    homes = workspace.where_said(store, [said.passage for said in evidence])
    plan.add_evidence(store, evidence, homes)


def _add_passages(
    workspace: Workspace, plan: Plan, store: Store, is_meant: Callable[[Passage], bool]
) -> None:
    for passage in filter(is_meant, Erasure(store).passages()):
        plan.add_passage(store, passage, workspace.store(EVERYWHERE))


def _said_in(passage: Passage) -> str:
    """Without the labels, or "user" would match every one."""
    return "\n".join(f"{step.text} {step.path}" for step in passage.steps)


def _add_match(plan: Plan, store: Store, passage: Passage) -> None:
    """Its cells that do not hold the words stay. Of a note, only the sentences that do go."""
    path, span = passage.source.path, passage.source.lines
    if not (path and span):
        plan.part(store).erased[passage.id] = passage
    elif not any(at <= span[1] for at, _ in _with_the_words(plan, path)):
        some = (
            each
            for each in pieces_in(path, span)
            if plan.wording.has_the_words(each[1], every=False)
        )
        plan.part(store).cut(path, some)


def _with_the_words(plan: Plan, path: str) -> list[tuple[int, str]]:
    """In its front matter too, which is in no chunk."""
    with suppress(NoteError, FileNotFoundError):
        if plan.wording.has_the_words(read_text(Path(path))):
            return [each for each in pieces_in(path) if plan.wording.has_the_words(each[1])]
    return []
