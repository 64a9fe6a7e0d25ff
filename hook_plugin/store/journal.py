"""What a store has shared with other machines, and what it has changed since.

Each record has a key, such as `passage:ID`. The tables are in the store itself, so they commit
with what they describe, and a store that is put back from a backup just receives more.

- `sync_edits` has the keys that may have changed. Triggers fill it, from the first sync on.
- `sync_records` has each key's last shared version: its clock, its checksum and its file.
- `sync_files` has the remote's files that were read or written.
- `sync_arrivals` has what was received since this store last had nothing to send.
"""

import json
from collections.abc import Iterable
from typing import NamedTuple

from hook_plugin.store.database import Database

# The key of each table's row, and the columns whose change counts.
_WATCHED = {
    "passages": ("'passage:' || {0}.id", ""),
    "evidence": ("'evidence:' || {0}.id", ""),
    "changes": (
        "'change:' || {0}.evidence || ' ' || {0}.made_at || ' ' || {0}.field || ' ' || {0}.value",
        "",
    ),
    "conflicts": ("'conflict:' || min({0}.one, {0}.other) || ' ' || max({0}.one, {0}.other)", ""),
    "completions": ("'completion:' || {0}.evidence || ' ' || {0}.passage", ""),
    "reverts": ("'revert:' || {0}.reverted || ' ' || {0}.passage", ""),
    "branches": ("'branch:' || {0}.name", ""),
    "notes": ("'note:' || {0}.name", ""),
    "topics": ("'topic:' || {0}.id", "OF name, key, named_by_llm, summary, awaits_llm"),
    "cells": ("'topic:' || {0}.topic", "OF id, topic, summarised"),
    "withdrawn_evidence": ("'evidence:' || {0}.id", ""),
}
_ROWS_OF = {"INSERT": ("new",), "UPDATE": ("old", "new"), "DELETE": ("old",)}
_LISTED = "(SELECT value FROM json_each(?))"


class Version(NamedTuple):
    clock: int = 0  # 0 if it was never shared
    digest: str = ""
    file: str | None = None  # None if the remote has no copy of it
    # For evidence, what its cell is called on all machines. For a note, its lines' checksums.
    label: str | None = None
    lines: str | None = None


class Journal:
    """Its methods that write are called inside a transaction."""

    def __init__(self, database: Database) -> None:
        self._db = database

    @property
    def is_kept(self) -> bool:
        return len(self._triggers()) == len(_WATCHED) * len(_ROWS_OF)

    def start(self) -> None:
        """All that is there counts as changed."""
        self.stop()
        self.mark(self._db.column("SELECT key FROM sync_records"))
        for table, (key, columns) in _WATCHED.items():
            keys = self._db.column(f"SELECT DISTINCT {key.format(table)} FROM {table}")
            self.mark(filter(None, keys))
            for event, rows in _ROWS_OF.items():
                # Not OR REPLACE, which the conflict clause of the outer statement would override.
                body = "".join(
                    f"DELETE FROM sync_edits WHERE key = {own};"
                    f"INSERT INTO sync_edits (key) SELECT {own} WHERE {own} NOT NULL;"
                    for own in map(key.format, rows)
                )
                self._db.run(
                    f"CREATE TRIGGER sync_{table}_{event} AFTER {event}"
                    f" {columns * (event == 'UPDATE')} ON {table} BEGIN {body} END"
                )

    def stop(self) -> None:
        for name in self._triggers():
            self._db.run(f"DROP TRIGGER {name}")

    def mark(self, keys: Iterable[str]) -> None:
        sql = "INSERT OR REPLACE INTO sync_edits (key) SELECT value FROM json_each(?)"
        self._db.run(sql, json.dumps(list(keys)))

    def edits(self) -> dict[str, int]:
        """Each key with the number of its mark, which any further change replaces."""
        return dict(self._db.run("SELECT key, number FROM sync_edits ORDER BY number"))

    def unmark(self, numbers: Iterable[int]) -> None:
        self._db.run(f"DELETE FROM sync_edits WHERE number IN {_LISTED}", json.dumps(list(numbers)))

    def version(self, key: str) -> Version:
        sql = "SELECT clock, digest, file, label, lines FROM sync_records WHERE key = ?"
        return Version(*next(iter(self._db.run(sql, key)), ()))

    def record(self, key: str, version: Version) -> None:
        if (file := self.version(key).file) not in (None, version.file):
            self._db.run("UPDATE sync_files SET outdated = 1 WHERE path = ?", file)
        self._db.run("INSERT OR REPLACE INTO sync_records VALUES (?, ?, ?, ?, ?, ?)", key, *version)

    def labelled(self, label: str) -> list[str]:
        """The ids of the evidence that has this label, or had it when it was withdrawn."""
        keys = self._db.column("SELECT key FROM sync_records WHERE label = ?", label)
        return [key.partition(":")[2] for key in keys]

    def files(self) -> dict[str, str]:
        """Each path with the id that git has for its content."""
        return dict(self._db.run("SELECT path, blob FROM sync_files"))

    def add_file(self, path: str, blob: str, clock: int) -> None:
        self._db.run("INSERT OR REPLACE INTO sync_files VALUES (?, ?, 0)", path, blob)
        self._set("sync clock", max(clock, self.clock))

    def outdate_file(self, path: str | None) -> None:
        self._db.run("UPDATE sync_files SET outdated = 1 WHERE path = ?", path)

    def outdated_files(self) -> list[str]:
        """Those that hold a version which has been replaced."""
        return self._db.column("SELECT path FROM sync_files WHERE outdated")

    def keys_in(self, paths: Iterable[str]) -> list[str]:
        sql = f"SELECT key FROM sync_records WHERE file IN {_LISTED}"
        return self._db.column(sql, json.dumps(list(paths)))

    def drop_files(self, paths: Iterable[str]) -> None:
        """The remote has them no more, so what only they held is to be sent again."""
        listed = json.dumps(list(paths))
        sql = f"UPDATE sync_records SET file = NULL WHERE file IN {_LISTED} RETURNING key"
        self.mark(self._db.column(sql, listed))
        self._db.run(f"DELETE FROM sync_files WHERE path IN {_LISTED}", listed)

    def arrivals(self) -> list[str]:
        return self._db.column("SELECT key FROM sync_arrivals")

    def add_arrivals(self, keys: Iterable[str]) -> None:
        sql = "INSERT OR IGNORE INTO sync_arrivals SELECT value FROM json_each(?)"
        self._db.run(sql, json.dumps(list(keys)))

    def drop_arrivals(self, keys: Iterable[str]) -> None:
        self._db.run(f"DELETE FROM sync_arrivals WHERE key IN {_LISTED}", json.dumps(list(keys)))

    @property
    def clock(self) -> int:
        """The highest that was read or written. It counts pushes, and knows nothing of time."""
        return self._get("sync clock")

    @property
    def must_clean(self) -> bool:
        """Whether this machine's outdated files may hold text that has been forgotten."""
        return bool(self._get("sync must clean"))

    def set_must_clean(self, must_clean: bool) -> None:
        self._set("sync must clean", int(must_clean))

    def _get(self, key: str) -> int:
        return int(self._db.value("SELECT value FROM meta WHERE key = ?", key) or 0)

    def _set(self, key: str, value: int) -> None:
        if self._get(key) != value:
            self._db.run("INSERT OR REPLACE INTO meta VALUES (?, ?)", key, value)

    def _triggers(self) -> list[str]:
        sql = "SELECT name FROM sqlite_schema WHERE type = 'trigger' AND name GLOB 'sync_*'"
        return self._db.column(sql)
