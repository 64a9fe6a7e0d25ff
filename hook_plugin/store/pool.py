"""Databases that the daemon keeps open between hooks.

Opening one, and preparing its statements again, would take half of the file hook's time.
"""

import threading
from collections.abc import Callable, Hashable
from contextlib import suppress
from typing import TypeVar, cast

from hook_plugin.errors import StoreError
from hook_plugin.store.database import Database

_Kind = TypeVar("_Kind", bound=Database)


class Pool:
    """With a size of 0, it opens and closes as if there were none."""

    def __init__(self, size: int = 0) -> None:
        self._size = size
        self._lock = threading.Lock()
        self._idle: dict[Hashable, tuple[Database, object]] = {}
        self._lent: dict[Database, tuple[Hashable, object]] = {}

    def take(self, key: Hashable, open_it: Callable[[], _Kind]) -> _Kind:
        if not self._size:
            return open_it()
        with self._lock:
            database, state = self._idle.pop(key, (None, None))
        if database and (state is None or _state_of(database) != state):
            database.close()
            database = None
        if database is None:
            state = _state_of(database := open_it())
        self._lent[database] = key, state
        return cast(_Kind, database)

    def give_back(self, database: Database) -> None:
        spare = [database]
        with self._lock:
            key, state = self._lent.pop(database, (None, None))
            if key is not None and key not in self._idle:
                self._idle[key] = spare.pop(), state
            while len(self._idle) > self._size:
                spare.append(self._idle.pop(next(iter(self._idle)))[0])
        for each in spare:
            each.close()

    def close(self) -> None:
        with self._lock:
            idle, self._idle, self._size = self._idle, {}, 0
        for database, _ in idle.values():
            database.close()


def _state_of(database: Database) -> object:
    """Changes if the file is replaced, or migrated by a newer hookmem."""
    with suppress(OSError, StoreError):
        return database.path.stat().st_ino, database.value("PRAGMA user_version")
    return None
