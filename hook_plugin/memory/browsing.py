"""Memory a page at a time, for the viewer."""

import os
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from datetime import date
from pathlib import Path
from typing import Any, Generic, Self, TypeVar

from hook_plugin.errors import HookmemError
from hook_plugin.home import Home
from hook_plugin.memory.catching_up import catch_up
from hook_plugin.memory.code import follow_here
from hook_plugin.memory.facade import Memory
from hook_plugin.memory.forgetting.choosing import names_an_item
from hook_plugin.memory.services import service_status
from hook_plugin.memory.workspace import Workspace
from hook_plugin.recall.quoting import cells_of
from hook_plugin.records import EVERYWHERE, Cell, Item, Project, Topic
from hook_plugin.store import injections, listing
from hook_plugin.store.completing import completed
from hook_plugin.store.injections import Injection
from hook_plugin.store.ledger import Ledger
from hook_plugin.store.listing import Listing
from hook_plugin.store.listing import Standing as Standing
from hook_plugin.store.places import Place, place_of
from hook_plugin.store.registry import Registry
from hook_plugin.store.store import Store
from hook_plugin.words import STOP_WORDS

PAGE_SIZE = 25
MOST_FOUND = 100

_EXCERPT_CHARS = 320
_DAYS_OF_SPENDING = 30
_LAST_WORD = re.compile(r"(?<![^\W_])[^\W\d_]{2,}\Z")

_Row = TypeVar("_Row")


class NotFound(HookmemError):
    """No project or item has this id."""


@dataclass(frozen=True)
class Page(Generic[_Row]):
    rows: Sequence[_Row]
    number: int
    total: int

    @property
    def offset(self) -> int:
        return (self.number - 1) * PAGE_SIZE

    @property
    def last(self) -> int:
        return max(-(-self.total // PAGE_SIZE), 1)

    @classmethod
    def cut(cls, number: int, total: int, rows_from: Callable[[int], Sequence[_Row]]) -> Self:
        """Past the end is the last page, since a list shrinks as it is worked through."""
        page = cls((), number, total)
        page = replace(page, number=min(max(number, 1), page.last))
        return replace(page, rows=rows_from(page.offset))

    @classmethod
    def of(cls, rows: Sequence[_Row], number: int) -> Self:
        return cls.cut(number, len(rows), lambda offset: rows[offset : offset + PAGE_SIZE])


@dataclass(frozen=True, slots=True)
class Overview:
    project: Project
    is_gone: bool
    cells: int = 0
    doubtful: int = 0
    last_at: str = ""
    problem: str = ""


@dataclass(frozen=True, slots=True)
class Spending:
    """One service's, over all projects. `status` is as `hookmem status --json` has it."""

    service: str
    is_on: bool
    status: dict[str, Any]
    days: dict[date, int]


def projects(home: Home, number: int) -> Page[Overview]:
    """The one with the newest cell first."""
    with Registry(home) as registry:
        known = [_overview(home, each) for each in registry.projects() if each != EVERYWHERE]
    return Page.of(sorted(known, key=lambda each: each.last_at, reverse=True), number)


def open_project(home: Home, project_id: str, start: Place) -> Workspace:
    """The one that the viewer was started in is seen from that working tree."""

    def find_place(registry: Registry) -> Place:
        known = {each.id: each for each in registry.projects() if each != EVERYWHERE}
        is_the_start = project_id == start.project.id
        if not is_the_start and project_id not in known:
            raise NotFound("No project on this machine has that id. Pick one from the list.")
        project = known.get(project_id, start.project)
        root = start.root if is_the_start and start.root.is_dir() else Path(project.root)
        place = place_of(registry, root) if root.is_dir() else None
        # Its memory outlives its folder, and is not that of whatever lies there now.
        return place if place and place.project.id == project.id else Place(project, root)

    return Workspace(home, find_place)


class Browsing:
    """One project's lists, with what holds in all projects merged in."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace

    def cells(
        self, number: int, standing: Standing, kind: str | None = None, topic_id: str | None = None
    ) -> Page[Cell]:
        catch_up(self._workspace)
        while standing is Standing.DOUBTFUL and follow_here(self._workspace).has_more:
            pass
        stores = self._workspace.own_stores()
        listings = [listing.of_cells(store, standing, kind, topic_id) for store in stores]
        return _merged(listings, number, lambda store, cell_id: store.cells.get(cell_id))

    def topics(self, number: int) -> Page[Topic]:
        catch_up(self._workspace)
        listings = list(map(listing.of_topics, self._workspace.own_stores()))
        return _merged(listings, number, lambda store, topic_id: store.topics.get(topic_id))

    def latest_in(self, topic: Topic) -> Cell | None:
        stores = self._workspace.own_stores()
        listings = [listing.of_cells(each, Standing.CURRENT, topic_id=topic.id) for each in stores]
        newest = (each.store.cells.get(at.id) for each in listings for at in each.entries(0, 1))
        return next(newest, None)

    def count_doubtful(self) -> int:
        store = self._workspace.store(self._workspace.place.project)
        return listing.of_cells(store, Standing.DOUBTFUL).count() if store else 0

    def item(self, item_id: str) -> Item:
        catch_up(self._workspace)
        if not self._workspace.starting_with(item_id):
            raise NotFound(
                "Nothing in this project has that id. It may have been forgotten, "
                "or belong to another project."
            )
        return self._workspace.find(item_id)[1]

    def topic_of(self, cell: Cell) -> Topic | None:
        store = self._workspace.find(cell.id)[0]
        return store.topics.get(listing.topic_of(store, cell.id) or "")

    def learned_from(self, passage: Item) -> list[Cell]:
        return cells_of(self._workspace.own_stores(), passage.id)

    def completed(self, typed: str) -> str:
        """With its last word finished, unless a space shows that it is."""
        last = _LAST_WORD.search(typed)
        if not last or last[0].lower() in STOP_WORDS or names_an_item(self._workspace, typed):
            return typed
        return typed[: last.start()] + completed(self._workspace.own_stores(), last[0])

    def search(self, query: str, number: int, history: bool) -> Page[Item]:
        if names_an_item(self._workspace, query):
            return Page.of([item for _, item in self._workspace.starting_with(query)], number)
        memory = Memory(self._workspace)
        found = memory.search(query, limit=MOST_FOUND, history=history, max_chars=_EXCERPT_CHARS)
        return Page.of(found, number)

    def injections(self, number: int) -> Page[Injection]:
        workspace = self._workspace
        return Page.of(injections.of_project(workspace.home, workspace.place.project.id), number)

    def spending(self) -> list[Spending]:
        """Of each service that is on, or that spent something lately."""
        workspace = self._workspace
        accounts = (
            Spending(
                service,
                workspace.config.calls_a_provider(service),
                service_status(workspace, service),
                Ledger(workspace.registry, service).by_day(_DAYS_OF_SPENDING),
            )
            for service in ("llm", "embedder")
        )
        return [each for each in accounts if each.is_on or any(each.days.values())]


def _overview(home: Home, project: Project) -> Overview:
    overview = Overview(project, is_gone=not os.path.isdir(project.root))
    if not home.database(project.id).exists():
        return overview
    try:
        with Store(home, project) as store:
            store.view.move_to(project.root)
            current = listing.of_cells(store, Standing.CURRENT)
            return replace(
                overview,
                cells=current.count(),
                last_at=next((each.said_at for each in current.entries(0, 1)), ""),
                doubtful=listing.of_cells(store, Standing.DOUBTFUL).count(),
            )
    except HookmemError as error:
        return replace(overview, problem=str(error))


def _merged(
    listings: Sequence[Listing], number: int, read: Callable[[Store, str], _Row | None]
) -> Page[_Row]:
    counts = [each.count() for each in listings]
    total = sum(counts)

    def rows_from(offset: int) -> list[_Row]:
        # A list can skip what would come before the page even if all of the others did too.
        skips = [max(offset - (total - count), 0) for count in counts]
        entries = [
            (entry, each.store)
            for each, skip in zip(listings, skips, strict=True)
            for entry in each.entries(skip, offset - skip + PAGE_SIZE)
        ]
        entries.sort(key=lambda pair: pair[0], reverse=True)
        chosen = entries[offset - sum(skips) :][:PAGE_SIZE]
        return [row for entry, store in chosen if (row := read(store, entry.id))]

    return Page.cut(number, total, rows_from)
