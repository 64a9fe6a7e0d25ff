"""`Memory`: the public Python API."""

import os
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from enum import StrEnum
from typing import Any, Self

from hook_plugin import client
from hook_plugin.errors import HookmemError
from hook_plugin.home import Home
from hook_plugin.learn.summaries import summarise_due
from hook_plugin.memory.meaning import meaning_of
from hook_plugin.memory.workspace import Workspace
from hook_plugin.recall.brief import Brief
from hook_plugin.recall.currency import history_of, labelled
from hook_plugin.recall.query import MAX_QUERY_CHARS
from hook_plugin.recall.search import Query, search
from hook_plugin.records import EVERYWHERE, Cell, CellType, Item, Status, Topic
from hook_plugin.store.store import Store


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

    def to_json(self) -> dict[str, Any]:
        return self.item.to_json() | {
            "passage": self.passage and self.passage.to_json(),
            "evidence": [said.to_json() for said in self.evidence],
            "chain": [each.to_json() for each in self.chain],
            "members": [cell.to_json() for cell in self.cells],
        }


class Memory:
    """One project's memory. Use `with Memory.open(folder) as memory:`."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace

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
    ) -> list[Item]:
        """Up to three topic summaries, then cells and passages, best first. Limit 0 is all."""
        _require("source", source, SourceKind)
        _require("detail", detail, Detail)
        query = query[:MAX_QUERY_CHARS].encode(errors="replace").decode()
        workspace = self._workspace
        stores = workspace.every_store() if all_projects else workspace.own_stores()
        context = (workspace.home, workspace.registry, workspace.config)
        is_private = workspace.config.calls_a_provider("embedder") and workspace.is_excluded
        meaning = meaning_of(query, *context) if stores and not is_private else None
        asked = Query(query, limit or -1, source, detail == "summary", history, meaning)
        return search(stores, asked, datetime.now(UTC), workspace.store(EVERYWHERE))

    def cells(
        self, *, limit: int = 0, type: str | None = None, history: bool = False
    ) -> list[Cell]:
        """The project's cells and those for all projects, newest first. A limit of 0 is all."""
        if type is not None:
            _require("type", type, CellType)
        cells = [
            cell
            for store in self._workspace.own_stores()
            for cell in store.cells.newest(limit, type, history)
        ]
        return sorted(cells, key=lambda cell: cell.said_at, reverse=True)[: limit or None]

    def topics(self) -> list[Topic]:
        """Those with a cell that still holds, the one last spoken of first."""
        found = [each for store in self._workspace.own_stores() for each in store.topics.current()]
        return sorted(found, key=lambda topic: topic.said_at, reverse=True)

    def brief(self) -> Brief:
        """What the next conversation will be told."""
        return self._workspace.brief()

    def show(self, item_id: str) -> Explanation:
        """Why an item is believed. The start of its id is enough."""
        store, item = self._find(item_id)
        if isinstance(item, Topic):
            return Explanation(item, None, [], cells=store.cells.in_topic(item.id))
        if not isinstance(item, Cell):
            return Explanation(labelled(self._workspace.own_stores(), item), None, [])
        evidence = store.cells.evidence(item.id)
        worded = next((said for said in evidence[::-1] if said.text == item.text), evidence[0])
        # A preference for all projects was said in one of them.
        stores = self._workspace.every_store() if store.project == EVERYWHERE else [store]
        passages = (found for each in stores for found in each.starting_with(worded.id))
        return Explanation(item, next(passages, None), evidence, history_of(store, item))

    def pin(self, item_id: str, pinned: bool = True) -> Cell:
        """Keep a cell at the top of the brief, or stop doing so."""
        store, cell = self._find_cell(item_id, "pinned")
        store.evidence.pin(cell.id, pinned)
        return store.cells.get(cell.id) or cell

    def restore(self, item_id: str) -> Cell:
        """Make a superseded or done cell current again. What replaced it stays current too."""
        store, cell = self._find_cell(item_id, "restored")
        if cell.status is not Status.CURRENT:
            store.evidence.restore(cell.id)
            summarise_due(store, self._workspace.registry)
            self._workspace.registry.mark(store.project, settled_for="")
            client.request(str(self._workspace.home.path), "wake", seconds=0)
        return store.cells.get(cell.id) or cell

    def _find_cell(self, item_id: str, purpose: str) -> tuple[Store, Cell]:
        store, item = self._find(item_id)
        if not isinstance(item, Cell):
            raise HookmemError(f"{item.short_id} is a {item.kind}. Only a cell can be {purpose}.")
        return store, item

    def _find(self, item_id: str) -> tuple[Store, Item]:
        prefix = item_id.strip("[] ").lower()
        if not re.fullmatch(r"[0-9a-f]{3,}", prefix):
            raise HookmemError(f"{item_id!r} is not an id. Ids look like a1b2c3d.")
        found = [
            (store, item)
            for store in self._workspace.own_stores()
            for item in store.starting_with(prefix)
        ]
        if not found:
            raise HookmemError(
                f"No memory of {self._workspace.place.project.root} has the id {prefix}. "
                "`hookmem list` shows the ids. For another project's, add --project."
            )
        if len(found) > 1:
            ids = ", ".join(item.id for _, item in found)
            raise HookmemError(f"{prefix} could be any of {ids}. Give more of the id.")
        return found[0]


def _require(name: str, value: str, allowed: Iterable[str]) -> None:
    if value not in list(allowed):
        raise HookmemError(f"{name} must be one of {', '.join(allowed)}, not {value!r}.")
