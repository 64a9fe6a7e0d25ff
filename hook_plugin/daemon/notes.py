"""The daemon's side of notes: what to watch, and what is still to be looked at."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from hook_plugin.errors import ConfigError
from hook_plugin.home import Home
from hook_plugin.learn.notes.shelf import Shelf
from hook_plugin.records import EVERYWHERE
from hook_plugin.store.registry import Registry

if TYPE_CHECKING:
    from hook_plugin.daemon.watcher import Watcher
    from hook_plugin.memory.learning import Learning

# Events can be lost unseen, so a daemon that has other work now and then looks at everything.
_RESCAN_SECONDS = 1800


class NoteWatch:
    def __init__(self, home: Home, wake: Callable[[], None]) -> None:
        self._home = home
        self._wake = wake
        self._watcher: Watcher | None = None
        self._lock = threading.Lock()
        self._hints: list[set[Path]] = []
        # Projects that a caller has asked about, and the signature of each shelf when scanned.
        self._asked: set[str] = set()
        self._scanned: dict[str, str] = {}
        self._next_rescan = 0.0
        self._is_working = False

    @property
    def has_hints(self) -> bool:
        """Whether any wait, while no scan is under way."""
        return bool(self._hints) and not self._is_working

    def left_to_do(self, signatures: dict[str, str]) -> dict[str, list[str]]:
        """For each of these projects that is watched, the paths that may have changed since.

        The others are watched from now on.
        """
        with self._lock:
            self._asked.update(signatures)
        scanned = [key for key, value in signatures.items() if self._scanned.get(key) == value]
        if len(scanned) < len(signatures):
            self._wake()
        if not self._watcher:
            return {}
        hints = self._watcher.pending.union(self._watcher.polled, *self._hints)
        return {project_id: list(map(str, hints)) for project_id in scanned}

    def work(self, learning: "Learning", registry: Registry) -> Iterator[int]:
        """It can be left at any point, and does the rest next time."""
        self._is_working = True
        try:
            yield from self._work(learning, self._shelves(registry))
        finally:
            self._is_working = False

    def _work(self, learning: "Learning", shelves: list[Shelf]) -> Iterator[int]:
        self._watch(shelves)
        if time.monotonic() > self._next_rescan:
            self._scanned.clear()
            self._next_rescan = time.monotonic() + _RESCAN_SECONDS
        batches = len(self._hints)
        hints = set().union(*self._hints[:batches])
        for shelf in shelves:
            is_scanned = self._scanned.get(shelf.project.id) == shelf.signature
            went_well = yield from learning.read_notes(shelf, hints if is_scanned else None)
            self._scanned[shelf.project.id] = shelf.signature if went_well else ""
        del self._hints[:batches]

    def close(self) -> None:
        if self._watcher:
            self._watcher.close()

    def _shelves(self, registry: Registry) -> list[Shelf]:
        with self._lock:
            asked = [registry.project(each) for each in self._asked - {EVERYWHERE.id}]
        shelves = []
        for project in dict.fromkeys([*asked, EVERYWHERE, *registry.projects()]):
            # A mistake in one project's settings is reported by any command there.
            with suppress(ConfigError):
                shelves += [Shelf.of(self._home, registry, project)] if project.root else []
        return shelves

    def _watch(self, shelves: list[Shelf]) -> None:
        """Before the scan, so that nothing falls between the two."""
        from hook_plugin.daemon.watcher import Watcher

        self._watcher = self._watcher or Watcher(self._hint)
        self._watcher.watch({top for shelf in shelves for top in shelf.tops})

    def _hint(self, paths: set[Path]) -> None:
        self._hints.append(paths)
        self._wake()
