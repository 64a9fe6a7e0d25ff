"""`Memory`: the public Python API."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from enum import StrEnum
from pathlib import Path
from typing import Any, Self

from hook_plugin import client
from hook_plugin.errors import HookmemError
from hook_plugin.home import Home
from hook_plugin.memory.catching_up import catch_up, follow_up
from hook_plugin.memory.code import follow_here
from hook_plugin.memory.corrections import Corrections, cell_text
from hook_plugin.memory.meaning import meaning_of
from hook_plugin.memory.notebook import Note, Notebook, NoteLines
from hook_plugin.memory.previews import Brief, Recall, next_brief, recall_for
from hook_plugin.memory.sections import rewrite_sections
from hook_plugin.memory.workspace import Workspace
from hook_plugin.recall.currency import history_of, labelled
from hook_plugin.recall.query import MAX_QUERY_CHARS
from hook_plugin.recall.search import EXCERPT_CHARS, MIN_EXCERPT_CHARS, Query, search
from hook_plugin.records import EVERYWHERE, Cell, CellType, Item, Origin, Speaker, Topic
from hook_plugin.store.store import Store

# A pasted trace is searched by its start. Past this, a whole file was passed by mistake.
_LONGEST_QUERY = 100_000


class SourceKind(StrEnum):
    CONVERSATION = "conversation"
    FILE = "file"
    COMMIT = "commit"
    ALL = "all"


class Detail(StrEnum):
    SUMMARY = "summary"
    FULL = "full"


@dataclass(frozen=True, slots=True)
class Explanation:
    """An item, the passage that it rests on, and for a cell each time that it was said."""

    item: Item
    passage: Item | None
    evidence: list[Item]
    # For a cell: all that it replaced, itself, and all that replaced it, oldest first.
    chain: Sequence[Item] = ()
    # For a topic: its current cells.
    cells: Sequence[Cell] = ()
    # For a cell: the paths, symbols and values in the code that it is about.
    anchors: Sequence[dict[str, Any]] = ()

    def to_json(self) -> dict[str, Any]:
        return self.item.to_json() | {
            "passage": self.passage and self.passage.to_json(),
            "evidence": [said.to_json() for said in self.evidence],
            "chain": [each.to_json() for each in self.chain],
            "anchors": list(self.anchors),
            "members": [cell.to_json() for cell in self.cells],
        }


class Memory:
    """One project's memory. Use `with Memory.open(folder) as memory:`."""

    def __init__(self, workspace: Workspace, /) -> None:
        """Not public, since a workspace is not. Use `open`."""
        self._workspace = workspace
        self._corrections = Corrections(workspace)

    @classmethod
    def open(cls, project: str | os.PathLike[str] | None = None) -> Self:
        """The memory of the project that holds this folder, by default the working one."""
        return cls(Workspace.named(Home.locate(), project))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._workspace.close()

    def search(
        self,
        query: str,
        *,
        limit: int = 10,
        source: str = "all",
        detail: str = "full",
        history: bool = False,
        all_projects: bool = False,
        max_chars: int = EXCERPT_CHARS,
    ) -> list[Item]:
        """Up to three topic summaries, then cells and passages, best first. Limit 0 is all.

        A text longer than `max_chars` is cut to the part that matches best.
        """
        _require("source", source, SourceKind)
        _require("detail", detail, Detail)
        if len(query) > _LONGEST_QUERY:
            raise HookmemError(
                f"A query holds at most {_LONGEST_QUERY:,} characters. Give the words that matter."
            )
        query = query[:MAX_QUERY_CHARS].encode(errors="replace").decode()
        workspace = self._workspace
        catch_up(workspace)
        stores = workspace.every_store() if all_projects else workspace.own_stores()
        context = (workspace.home, workspace.registry, workspace.config)
        is_private = workspace.config.calls_a_provider("embedder") and workspace.is_excluded
        meaning = meaning_of(query, *context) if stores and not is_private else None
        asked = Query(
            query,
            limit or -1,
            source,
            detail == "summary",
            history,
            meaning,
            max(max_chars, MIN_EXCERPT_CHARS),
        )
        return search(stores, asked, datetime.now(UTC), workspace.store(EVERYWHERE))

    def cells(
        self, *, limit: int = 0, type: str | None = None, history: bool = False
    ) -> list[Cell]:
        """The project's cells and those for all projects, newest first. A limit of 0 is all."""
        kind = _type_named(type)
        catch_up(self._workspace)
        cells = [
            cell
            for store in self._workspace.own_stores()
            for cell in store.cells.newest(limit, kind, history)
        ]
        return sorted(cells, key=lambda cell: cell.said_at, reverse=True)[: limit or None]

    def topics(self) -> list[Topic]:
        """Those with a cell that still holds, the one last spoken of first."""
        catch_up(self._workspace)
        found = [each for store in self._workspace.own_stores() for each in store.topics.current()]
        return sorted(found, key=lambda topic: topic.said_at, reverse=True)

    def doubtful(self) -> list[Cell]:
        """The cells that the code at this working tree's HEAD contradicts, newest first."""
        catch_up(self._workspace)
        while follow_here(self._workspace).has_more:
            pass
        store = self._workspace.store(self._workspace.place.project)
        return store.cells.doubtful() if store else []

    def brief(self) -> Brief:
        """What the next conversation will be told."""
        composed = next_brief(self._workspace)
        return Brief(composed.text, list(composed.cells), list(composed.conversations))

    def recall(self, prompt: str) -> Recall:
        """What a new conversation would be given with this prompt."""
        found = recall_for(self._workspace, prompt)
        return Recall(found.text, found.results)

    def show(self, item_id: str) -> Explanation:
        """Why an item is believed. The start of its id is enough."""
        catch_up(self._workspace)
        store, item = self._workspace.find(item_id)
        if isinstance(item, Topic):
            return Explanation(item, None, [], cells=store.cells.in_topic(item.id))
        if not isinstance(item, Cell):
            return Explanation(labelled(self._workspace.own_stores(), item), None, [])
        evidence = store.cells.evidence(item.id)
        original = [said for said in evidence if said.source.kind != Origin.REMEMBERED] or evidence
        worded = next((said for said in original[::-1] if said.text == item.text), original[0])
        # A preference for all projects was said in one of them.
        stores = self._workspace.every_store() if store.project == EVERYWHERE else [store]
        passages = (found for each in stores for found in each.starting_with(worded.id))
        return Explanation(
            item,
            next(passages, None),
            evidence,
            history_of(store, item),
            anchors=store.anchors.of(item.id, store.view.number),
        )

    def remember(
        self,
        text: str,
        *,
        type: str | None = None,
        everywhere: bool | None = None,
        replaces: str | None = None,
        said_by: str = "user",
    ) -> Cell:
        """Keep a statement as it stands. It takes type, scope and pin from a cell it replaces."""
        _require("said_by", said_by, Speaker)
        text = cell_text(text)
        catch_up(self._workspace)
        old = self._cell_named(replaces, "replaced") if replaces is not None else None
        if old and old[0].project == EVERYWHERE:
            if everywhere is False:
                raise HookmemError(
                    f"{old[1].short_id} holds in all projects, so only a global memory can replace "
                    "it. For an exception here, remember that without replacing anything."
                )
            everywhere = True
        usual = CellType.PREFERENCE if everywhere else CellType.FACT
        kind = _type_named(type) or (old[1].type if old else usual)
        project = EVERYWHERE if everywhere else self._workspace.place.project
        cell = self._corrections.remember(project, text, kind, Speaker(said_by), old)
        return self._followed_up(self._workspace.store_to_write(project), cell)

    def edit(self, item_id: str, text: str | None = None, *, type: str | None = None) -> Cell:
        """Correct a cell. It keeps its id, and `show` keeps its former words."""
        store, cell = self._find_cell(item_id, "edited")
        if cell.is_retired:
            raise HookmemError(
                f"{cell.short_id} is {cell.status}. Run `hookmem restore {cell.short_id}` first, "
                "or remember the new statement."
            )
        text = cell.text if text is None else cell_text(text)
        edited = self._corrections.edit(store, cell, text, _type_named(type) or cell.type)
        return self._followed_up(store, edited)

    def pin(self, item_id: str, pinned: bool = True) -> Cell:
        """Keep a cell at the top of the brief, or stop doing so."""
        return self._shown(self._corrections.pin(*self._find_cell(item_id, "pinned"), pinned))

    def retire(self, item_id: str) -> Cell:
        """Stop serving a cell. It stays in the history, and `restore` undoes this."""
        return self._shown(self._corrections.retire(*self._find_cell(item_id, "retired")))

    def restore(self, item_id: str) -> Cell:
        """Make a retired or doubtful cell current again. What replaced it stays current too."""
        return self._shown(self._corrections.restore(*self._find_cell(item_id, "restored")))

    def share(self, item_id: str) -> Path:
        """Write a cell or a topic into the repository's notes. Gives the file, to be committed."""
        from hook_plugin.memory.sharing import share  # the markdown parser is slow to import

        catch_up(self._workspace)
        return share(self._workspace, item_id)

    def write_note(
        self, content: str, name: str | None = None, *, everywhere: bool = False
    ) -> Note:
        """Append to a note, by default today's. It can be searched for on return."""
        return Notebook(self._workspace).write(content, name, everywhere)

    def read_note(
        self, name: str, first: int = 1, count: int = 0, *, everywhere: bool = False
    ) -> NoteLines:
        """By its name or path, with secrets removed. A count of 0 is all the rest."""
        catch_up(self._workspace)
        return Notebook(self._workspace).read(name, first, count, everywhere)

    def notes(self) -> list[Note]:
        """The project's and those for all projects, the last updated first."""
        catch_up(self._workspace)
        return Notebook(self._workspace).all()

    def _followed_up(self, store: Store, cell: Cell) -> Cell:
        follow_up(self._workspace.home, store.project)
        return self._shown(store.cells.of_evidence(cell.id) or cell)

    def _shown(self, cell: Cell) -> Cell:
        workspace = self._workspace
        rewrite_sections(workspace.home, workspace.registry, workspace.place.project)
        client.wake_if_running(str(workspace.home.path))
        return cell

    def _find_cell(self, item_id: str, purpose: str) -> tuple[Store, Cell]:
        catch_up(self._workspace)
        return self._cell_named(item_id, purpose)

    def _cell_named(self, item_id: str, purpose: str) -> tuple[Store, Cell]:
        store, item = self._workspace.find(item_id)
        if not isinstance(item, Cell):
            raise HookmemError(f"{item.short_id} is a {item.kind}. Only a cell can be {purpose}.")
        return store, item


def _type_named(name: str | None) -> CellType | None:
    if name is None:
        return None
    _require("type", name, CellType)
    return CellType(name)


def _require(name: str, value: str, allowed: Iterable[str]) -> None:
    if value not in list(allowed):
        raise HookmemError(f"{name} must be one of {', '.join(allowed)}, not {value!r}.")
