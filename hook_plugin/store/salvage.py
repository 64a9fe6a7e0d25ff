"""What can still be read of a database's file, as a sound database in a temporary one."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, suppress
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import Any

import apsw

from hook_plugin.home import Home
from hook_plugin.records import Project
from hook_plugin.store.archive import passage_record
from hook_plugin.store.database import Database
from hook_plugin.store.schema import PROJECT_MIGRATIONS
from hook_plugin.store.store import Store
from hook_plugin.store.tombstones import Tombstones

_UNREADABLE = (apsw.Error, UnicodeDecodeError, MemoryError)
# With the widening step, this gets past a hole of about 45,000 rows.
_PROBES, _PROBES_PER_STEP = 3000, 100
# All else in a store is derived from these, the notes, the repository or the transcripts.
_MEMORY = (
    *("passages", "evidence", "withdrawn_evidence", "changes", "conflicts", "completions"),
    *("reverts", "branches", "topics", "cells"),
)


class Salvage(Database):
    """The file is only read. `spoilt` names the tables that may lack rows."""

    def __init__(self, file: Path, migrations: Sequence[str], tables: Sequence[str] = ()) -> None:
        self.path = file
        self.connection = apsw.Connection("")
        self.spoilt: set[str] = set()
        with self._explained():
            self._fill(migrations, tables)

    def copy_to(self, other: Database, table: str) -> None:
        """Rows that it has already are kept."""
        places = ", ".join("?" * len(self._columns(table)))
        for row in self.connection.execute(f"SELECT * FROM {table}"):
            other.run(f"INSERT OR IGNORE INTO {table} VALUES ({places})", *row)

    def _fill(self, migrations: Sequence[str], tables: Sequence[str]) -> None:
        has_journal = Path(f"{self.path}-wal").exists()
        # Unless it is called immutable, reading leaves a journal beside it.
        address = f"{self.path.as_uri()}?immutable={int(not has_journal)}"
        flags = apsw.SQLITE_OPEN_READONLY | apsw.SQLITE_OPEN_URI
        with closing(apsw.Connection(address, flags)) as source, self.transaction():
            version = len(migrations)
            with suppress(*_UNREADABLE):
                # So that a file which was cut short, or a flaw in its schema, is no reason to stop.
                source.pragma("writable_schema", True)
                version = min(max(source.pragma("user_version"), 0) or version, version)
            for migration in migrations[:version]:
                self.run(migration)
            for table in self.tables():
                if (table in tables or not tables) and not self._copy_from(source, table):
                    self.spoilt.add(table)
            for migration in migrations[version:]:
                self.run(migration)

    def _copy_from(self, source: apsw.Connection, table: str) -> bool:
        columns = self._columns(table)
        insert = f"INSERT INTO {table} VALUES ({', '.join('?' * len(columns))})"
        is_keyed = self.value("SELECT wr FROM pragma_table_list(?)", table)
        is_whole = True
        for row in _rows(source, table, columns, has_numbers=not is_keyed):
            try:
                if row is None:
                    is_whole = False
                else:
                    self.connection.execute(insert, row)
            except (apsw.ConstraintError, apsw.SQLError, apsw.MismatchError):
                is_whole = False
        with suppress(*_UNREADABLE):
            return is_whole and source.pragma("integrity_check", table) == "ok"
        return False

    def _columns(self, table: str) -> list[str]:
        return self.column("SELECT name FROM pragma_table_info(?)", table)


class SalvagedStore(Store):
    def __init__(self, home: Home, project: Project, file: Path) -> None:
        self._salvage = Salvage(file, PROJECT_MIGRATIONS, (*_MEMORY, "embeddings", "views"))
        super().__init__(home, project)
        self.path = file
        self.is_whole = self._drop_garbled() and self._salvage.spoilt.isdisjoint(_MEMORY)

    def not_yet_forgotten(self, forgotten: Tombstones) -> Tombstones:
        """Those that came after this file, or whose erasing was cut short."""
        held = {
            *self.column("SELECT id FROM evidence"),
            *self.column("SELECT id FROM passages WHERE NOT (sealed OR withdrawn)"),
        }
        written = self.path.stat().st_mtime
        pending = Tombstones(
            entry
            for entry in forgotten.entries
            if datetime.fromisoformat(entry.at).timestamp() > written
            or not held.isdisjoint(entry.ids)
        )
        # What is left of a sealed passage was meant to stay.
        for keys in self.run("SELECT id, fingerprint FROM passages WHERE sealed"):
            pending.ids.difference_update(keys)
        return pending

    def copy_rest_to(self, store: Store, with_vectors: bool) -> None:
        """What no record carries, and a new reading would not bring back or would pay for."""
        self._salvage.copy_to(store, "withdrawn_evidence")
        for choice, passage_id in self.outbox.clearances():
            store.outbox.clear(choice, passage_id)
        if with_vectors:
            self._salvage.copy_to(store, "embeddings")

    def _connect(self, migrations: Sequence[str]) -> apsw.Connection:
        self._salvage.run(f"PRAGMA user_version = {len(migrations)}")
        return self._salvage.connection

    def _drop_garbled(self) -> bool:
        """SQLite has no checksums, so a row that it gives may still be nonsense. False if any."""
        readers: dict[str, Callable[[str], Any]] = {
            "passages": partial(passage_record, self),
            "evidence": self.evidence.get,
        }
        were_sound = True
        for table, read in readers.items():
            for key in self.column(f"SELECT id FROM {table}"):
                try:
                    datetime.fromisoformat(read(key).said_at)
                except (ValueError, TypeError, KeyError, AttributeError):
                    self.run(f"DELETE FROM {table} WHERE id IS ?", key)
                    were_sound = False
        return were_sound


def _rows(
    source: apsw.Connection, table: str, columns: Sequence[str], has_numbers: bool
) -> Iterator[tuple[Any, ...] | None]:
    """None stands for a hole. Only rows that have numbers can be found beyond one."""
    listed = ", ".join(f"[{name}]" for name in columns)
    numbered = f"SELECT rowid, {listed} FROM {table} NOT INDEXED WHERE rowid > ?1 ORDER BY rowid"
    sql = numbered if has_numbers else f"SELECT ?1, {listed} FROM {table}"
    last = failures = 0
    while failures < (_PROBES if has_numbers else 1):
        try:
            for number, *row in source.execute(sql, (last,)):
                if has_numbers and number <= last:
                    raise apsw.CorruptError("a page is out of order")
                last, failures = number, 0
                yield tuple(row)
        except _UNREADABLE:
            failures += 1
            last = min(last + 1 + failures // _PROBES_PER_STEP, 2**63 - 1)
            yield None
        else:
            return
