"""The stores as learning has them: open for one small unit of work, under the learning lock.

So the daemon's threads and `hookmem index` can run side by side, and any can be killed at any time.
"""

from collections.abc import Iterator
from contextlib import contextmanager

from hook_plugin.home import Home
from hook_plugin.records import Project
from hook_plugin.store.registry import Registry
from hook_plugin.store.store import Store


class Stores:
    def __init__(self, home: Home, registry: Registry) -> None:
        self.home = home
        self.registry = registry
        self._open: dict[str, Store] = {}
        self._lock = home.lock("learn")

    @contextmanager
    def unit(self) -> Iterator[None]:
        """No provider is ever called inside one."""
        with self._lock:
            try:
                yield
            finally:
                while self._open:
                    self._open.popitem()[1].close()

    def of(self, project: Project) -> Store:
        """Only inside a unit."""
        if project.id not in self._open:
            self._open[project.id] = Store(self.home, project)
            self._open[project.id].record_root()
        return self._open[project.id]

    def exists(self, project: Project) -> bool:
        return self.home.database(project.id).exists()
