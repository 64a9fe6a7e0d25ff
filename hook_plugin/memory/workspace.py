"""A project as this process has it open: its place, settings and stores."""

import os
import re
from collections.abc import Callable, Collection, Iterator
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from typing import Self

from hook_plugin.config import Config
from hook_plugin.errors import HookmemError
from hook_plugin.home import Home
from hook_plugin.learn.notes.shelf import Shelf
from hook_plugin.recall.brief import Brief, Budget
from hook_plugin.recall.composing import RECENT_CONVERSATIONS, compose
from hook_plugin.recall.memory_file import MemoryFile
from hook_plugin.recall.stopping import last_stop
from hook_plugin.recall.summaries import summary_for
from hook_plugin.records import EVERYWHERE, Item, Project
from hook_plugin.store.places import Place, place_named, place_of
from hook_plugin.store.pool import Pool
from hook_plugin.store.registry import Registry
from hook_plugin.store.store import Store

_CANDIDATES_PER_BRIEF_ITEM = 3


class Workspace:
    def __init__(
        self, home: Home, find_place: Callable[[Registry], Place], pool: Pool | None = None
    ) -> None:
        self.home = home
        self._pool = pool or Pool()
        self.registry = self._pool.take(home, lambda: Registry(home))
        self._stores: dict[str, Store] = {}
        try:
            self.place = find_place(self.registry)
            self.config = Config.load(home.config, home.project_config(self.place.project.id))
        except BaseException:
            self.close()
            raise

    @classmethod
    def named(cls, home: Home, project: str | os.PathLike[str] | None) -> Self:
        """As a person names a project: by a folder, by the end of its path, or not at all."""
        return cls(home, lambda registry: locate(registry, project))

    @classmethod
    def at(cls, home: Home, folder: str | Path, pool: Pool | None = None) -> Self:
        return cls(home, lambda registry: place_of(registry, folder), pool)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        for database in (*self._stores.values(), self.registry):
            self._pool.give_back(database)

    @property
    def is_excluded(self) -> bool:
        return any(map(self.config.excludes, (str(self.place.root), self.place.project.root)))

    def store(self, project: Project) -> Store | None:
        """None if nothing was ever learned for it."""
        is_there = project.id in self._stores or self.home.database(project.id).exists()
        return self.store_to_write(project) if is_there else None

    def store_to_write(self, project: Project) -> Store:
        if project.id not in self._stores:
            store = self._pool.take(project, lambda: Store(self.home, project))
            self._stores[project.id] = self._in_view(store)
        return self._stores[project.id]

    def shelves(self) -> list[Shelf]:
        """The project's notes, and those for all projects."""
        return [
            Shelf.of(self.home, self.registry, each) for each in (self.place.project, EVERYWHERE)
        ]

    def own_stores(self) -> list[Store]:
        return [store for store in map(self.store, (self.place.project, EVERYWHERE)) if store]

    def every_store(self) -> Iterator[Store]:
        """One open at a time, since there may be more projects than file descriptors."""
        for project in self.registry.projects_with_a_store():
            with Store(self.home, project) as store:
                yield self._in_view(store)

    def where_said(self, store: Store, passages: Collection[str]) -> list[Store]:
        """The stores that may hold these passages of its cells. The global one has none."""
        if store.project != EVERYWHERE:
            return [store]
        holders = (each for each in self.every_store() if any(map(each.passages.origin, passages)))
        return [self.store_to_write(each.project) for each in holders]

    def find(self, item_id: str) -> tuple[Store, Item]:
        """The start of an id is enough."""
        if not looks_like_an_id(item_id):
            raise HookmemError(f"{item_id[:60]!r} is not an id. Ids look like a1b2c3d.")
        found = self.starting_with(item_id)
        prefix = _prefix(item_id)
        if not found:
            raise HookmemError(
                f"No memory of {self.place.project.root} has the id {prefix}. "
                "`hookmem list` shows the ids. For another project's, add --project."
            )
        if len(found) > 1:
            ids = ", ".join(item.id for _, item in found)
            raise HookmemError(f"{prefix} could be any of {ids}. Give more of the id.")
        return found[0]

    def starting_with(self, item_id: str) -> list[tuple[Store, Item]]:
        stores = self.own_stores() if looks_like_an_id(item_id) else []
        return [(store, item) for store in stores for item in store.starting_with(_prefix(item_id))]

    def memory_file(self) -> MemoryFile:
        return MemoryFile(self.registry, self.place, self.config["memory_file"])

    @property
    def budget(self) -> Budget:
        return Budget(self.config["brief.max_items"], self.config["brief.max_chars"])

    def brief(self) -> Brief:
        stores, budget = self.own_stores(), self.budget
        reach = max(budget.max_items * _CANDIDATES_PER_BRIEF_ITEM, 1)
        cells = {cell.id: cell for store in stores for cell in store.cells.for_the_brief(reach)}
        recent, stop = [], None
        if store := self.store(self.place.project):
            checkout = self.place.checkout
            recent = store.conversations.recent(RECENT_CONVERSATIONS)
            stop = last_stop(store, stores, *(checkout.position() if checkout else (None, None)))
        instructions = self.memory_file().instructions() if cells else ""
        summaries, now = partial(summary_for, stores), datetime.now(UTC)
        return compose(cells.values(), recent, stop, summaries, instructions, budget, now)

    def _in_view(self, store: Store) -> Store:
        """Our own is seen from this working tree, and any other from its main one."""
        project = store.project
        store.view.move_to(str(self.place.root) if project == self.place.project else project.root)
        return store


def looks_like_an_id(typed: str) -> bool:
    return bool(re.fullmatch(r"[0-9a-f]{3,64}", _prefix(typed)))


def _prefix(typed: str) -> str:
    return typed.strip("[] ").lower()


def locate(registry: Registry, project: str | os.PathLike[str] | None) -> Place:
    if project is not None:
        return place_named(registry, Path(project))
    try:
        return place_of(registry, Path.cwd())
    except FileNotFoundError:
        raise HookmemError("The working folder is gone. Change folder, or use --project.") from None
