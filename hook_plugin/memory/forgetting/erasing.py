"""Carry out a plan. Tombstones come first, so that after a crash nothing can return unseen."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from hook_plugin.errors import HookmemError
from hook_plugin.learn.notes.scanning import scan_to_the_end
from hook_plugin.learn.notes.shelf import Shelf
from hook_plugin.learn.stores import Stores
from hook_plugin.memory.catching_up import follow_up
from hook_plugin.memory.forgetting.plan import NoteCut, Part, Plan
from hook_plugin.memory.repair.files import require_finished
from hook_plugin.memory.sections import rewrite_sections
from hook_plugin.memory.workspace import Workspace
from hook_plugin.records import EVERYWHERE, Project, moment_after
from hook_plugin.sources.notes.cutting import cut
from hook_plugin.sources.notes.text import read_text
from hook_plugin.store import injections
from hook_plugin.store.erasure import Erasure
from hook_plugin.store.tombstones import Tombstone, bury, phrase_key, piece_key, session_key
from hook_plugin.sync.scratch import remove_leftovers
from hook_plugin.textfile import TextFile, write_atomically


@dataclass(slots=True)
class Outcome:
    # Cells that the forgotten ones had replaced.
    still_retired: list[str] = field(default_factory=list)
    # Files that are not ours to change, or could not be changed.
    still_in: list[str] = field(default_factory=list)
    # Cells and chunks of notes that say it too, among other things or for all projects.
    still_said: list[str] = field(default_factory=list)


def carry_out(workspace: Workspace, plan: Plan) -> Outcome:
    home, registry = workspace.home, workspace.registry
    parts = list(plan.parts.values())
    shelves = {each: Shelf.of(home, registry, each) for each in plan.parts}
    outcome = Outcome()
    stores = Stores(home, registry)
    # The embedder's lock too, or a vector of the text could be cached just after the wipe.
    with home.lock("embed"), stores.unit():
        for part in parts:
            require_finished(part.store.path)
        for path, taken in (entry for part in parts for entry in part.notes.items()):
            if read_text(Path(path)) != taken.text:
                raise HookmemError(f"{path} has just changed. Nothing was erased; run this again.")
        bury(home, (each for part in parts for each in _tombstones(part, shelves)))
        for file in plan.files:
            file.unlink(missing_ok=True)
        for part in parts:
            shelf = shelves[part.store.project]
            registry.mark_unsettled(shelf.project)
            outcome.still_retired += _erase(plan, part)
            for path, taken in part.notes.items():
                if shelf.ours.holds(Path(path)):
                    _cut_from_file(Path(path), taken)
                else:
                    outcome.still_in.append(path)
                part.store.notes.outdate(path)
            scan_to_the_end(home, registry, shelf, [*map(Path, part.notes), *plan.files])
            with part.store.transaction():
                Erasure(part.store).sweep(plan.wording.is_in)
        for part in parts:
            outcome.still_in += rewrite_sections(home, registry, part.store.project)
            Erasure(part.store).wipe()
    remove_leftovers(home)
    affected = {project.id for project in plan.parts}
    injections.erase(home, lambda project: project in affected or EVERYWHERE.id in affected)
    for part in parts:
        follow_up(home, part.store.project, list(part.notes))
    for store in workspace.own_stores():
        outcome.still_said += Erasure(store).items_that(plan.wording.is_in)
    return outcome


def _tombstones(part: Part, shelves: Mapping[Project, Shelf]) -> Iterator[Tombstone]:
    erasure, shelf = Erasure(part.store), shelves[part.store.project]
    ids = [key for each in {*part.erased, *part.trimmed} for key in erasure.keys_of(each)]
    ids += map(session_key, part.sessions)
    for path, taken in part.notes.items():
        for note in shelf.walk(Path(path)).values():
            ids += (piece_key(note.name, piece) for _, piece in taken.pieces)
    ids += part.evidence
    phrases = tuple(sorted({phrase_key(each) for each in part.phrases}))
    now, project = moment_after(), shelf.project.id
    if ids or part.everything:
        yield Tombstone(now, project, tuple(sorted(ids)), phrases, part.everything)
    if part.search is not None:
        yield Tombstone(now, project, (), (phrase_key(part.search),) if part.search else ())


def _erase(plan: Plan, part: Part) -> list[str]:
    store, erasure = part.store, Erasure(part.store)
    with store.transaction():
        for passage_id, words in part.trimmed.items():
            if passage := store.passages.get(passage_id):
                erasure.seal(passage, plan.rest_of(passage, words))
        for passage_id in part.erased:
            erasure.erase(passage_id)
        # An LLM may have reworded one of them while the person was being asked.
        passages = {said.passage for said in part.evidence.values()}
        beside = (said for each in part.evidence for said in store.evidence.behind(each))
        return erasure.withdraw({said.id for said in beside if said.passage in passages})


def _cut_from_file(path: Path, pieces: NoteCut) -> None:
    document = TextFile.read(path)
    rest = cut(pieces.text, lambda *piece: piece in pieces.pieces, keep_lines=False)
    if not rest.strip():
        path.unlink()
        return
    rest = rest.replace("\n", document.newline)
    write_atomically(
        path, rest.encode() if document.encoding == "latin-1" else document.encode(rest)
    )
