"""The one way to open a database: WAL, a busy timeout, migrations and backups."""

import os
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, Self

import apsw

from hook_plugin.errors import DamagedStore, StoreError
from hook_plugin.home import make_private_folder
from hook_plugin.priority import give_way
from hook_plugin.store.blank import create

_BUSY_SECONDS = 10
_DAILY_BACKUPS = 3
_ABANDONED_DRAFT_SECONDS = 3600
# SQLite takes 512, and adds "-journal". A backup's name is longer than its database's.
_LONGEST_PATH_BYTES = 460


def backups_of(database: Path) -> list[Path]:
    """Newest first."""
    kinds = ("daily", "schema")
    found = (database.parent.glob(f"backups/{database.stem}-{kind}-*.db") for kind in kinds)
    return sorted((file for each in found for file in each), key=os.path.getmtime, reverse=True)


class Database:
    def __init__(self, path: Path, migrations: Sequence[str]) -> None:
        self.path = path
        with self._explained():
            self.connection = self._connect(migrations)
        try:
            self.connection.set_busy_timeout(_BUSY_SECONDS * 1000)
            self.run("PRAGMA secure_delete = ON")
            if self._known_version(migrations) < len(migrations):
                self._migrate(migrations)
        except BaseException:
            self.close()
            raise

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self.connection.close()

    def run(self, sql: str, *values: Any) -> list[Any]:
        give_way()
        try:
            return self.connection.execute(sql, values or None).fetchall()
        except (apsw.Error, OSError):
            # Entered only now, since it costs as much as a small query.
            with self._explained():
                raise

    def value(self, sql: str, *values: Any) -> Any:
        """The first column of the first row, or None."""
        rows = self.run(sql, *values)
        return rows[0][0] if rows else None

    def insert(self, sql: str, *values: Any) -> int:
        """Gives the new row's number. RETURNING would make FTS5 write out what it has gathered."""
        self.run(sql, *values)
        return self.connection.last_insert_rowid()

    def column(self, sql: str, *values: Any) -> list[Any]:
        return [row[0] for row in self.run(sql, *values)]

    def tables(self) -> list[str]:
        """Without those of SQLite and its extensions."""
        sql = "SELECT name FROM pragma_table_list WHERE type = 'table' AND name NOT GLOB 'sqlite_*'"
        return self.column(sql)

    @contextmanager
    def transaction(self) -> Iterator[None]:
        # IMMEDIATE, because a read that turns into a write ignores the busy timeout.
        self.run("BEGIN IMMEDIATE")
        try:
            yield
            self.run("COMMIT")
        finally:
            if self.connection.in_transaction:
                self.run("ROLLBACK")

    @contextmanager
    def snapshot(self) -> Iterator[None]:
        """Reads inside see one state, and hold up no writer."""
        self.run("BEGIN")
        try:
            yield
        finally:
            self.run("ROLLBACK")

    def verify(self) -> None:
        with self._explained():
            _verify(self.connection)

    def back_up_daily(self) -> None:
        """A damaged database is not copied, so that it never takes the place of a good backup."""
        name = f"daily-{time.strftime('%Y-%m-%d')}"
        if not self._backup_path(name).exists():
            self._back_up(name)
        pattern = self._backup_path("daily-*")
        for old in sorted(pattern.parent.glob(pattern.name))[:-_DAILY_BACKUPS]:
            old.unlink()
        for draft in pattern.parent.glob("*.draft*"):  # of a process that was killed
            with suppress(FileNotFoundError):
                if time.time() - draft.stat().st_mtime > _ABANDONED_DRAFT_SECONDS:
                    draft.unlink()

    def replace_backups(self) -> None:
        """For when they hold what must not be kept."""
        with self._explained():
            old = list(self._backup_path("*").parent.glob(f"{self.path.stem}-*"))
            for file in old:
                file.unlink(missing_ok=True)
        if old:
            self.back_up_daily()

    def empty_journal(self) -> None:
        """Earlier versions of pages stay in the WAL until it is cut."""
        with self._explained():
            self.connection.wal_checkpoint(mode=apsw.SQLITE_CHECKPOINT_TRUNCATE)

    def _connect(self, migrations: Sequence[str]) -> apsw.Connection:
        path = self.path
        if len(os.fsencode(path)) > _LONGEST_PATH_BYTES:
            raise StoreError(
                f"{path} is too long a path for SQLite. Set HOOKMEM_HOME to a folder whose path "
                "has at most 400 bytes, and install again."
            )
        if _is_missing(path):
            # Starting afresh would hide the loss, and in three days rotate the backups away.
            if self._has_existed() and _is_missing(path):  # another process may have made it
                raise apsw.CorruptError("it is missing or empty")
            if not path.exists():
                make_private_folder(path.parent)
                create(path, tuple(migrations))
        return apsw.Connection(str(path))

    def _has_existed(self) -> bool:
        return bool(backups_of(self.path))

    def _known_version(self, migrations: Sequence[str]) -> int:
        version: int = self.value("PRAGMA user_version")
        if version > len(migrations):
            raise StoreError(
                f"{self.path} was written by a newer hookmem (schema {version}; this one reads "
                f"up to {len(migrations)}). It was left untouched. Upgrade hookmem to open it."
            )
        return version

    def _migrate(self, migrations: Sequence[str]) -> None:
        self._use_wal()
        with self.transaction():
            # Asked again, since another process may have migrated while this one waited.
            version = self._known_version(migrations)
            if 0 < version < len(migrations):
                self._back_up(f"schema-{version}")
            for migration in migrations[version:]:
                self.run(migration)
            self.run(f"PRAGMA user_version = {len(migrations)}")

    def _use_wal(self) -> None:
        """Switching to WAL ignores the busy timeout, so racing first opens must try again."""
        deadline = time.monotonic() + _BUSY_SECONDS
        with self._explained():
            while True:
                try:
                    self.connection.execute("PRAGMA journal_mode = WAL").fetchall()
                    return
                except apsw.BusyError:
                    if time.monotonic() > deadline:
                        raise
                    time.sleep(0.01)

    def _backup_path(self, name: str) -> Path:
        return self.path.parent / "backups" / f"{self.path.stem}-{name}.db"

    def _back_up(self, name: str) -> None:
        target = self._backup_path(name)
        draft = target.with_suffix(f".{os.getpid()}.draft")
        with self._explained():
            make_private_folder(target.parent)
            draft.touch(mode=0o600)
            copy = apsw.Connection(str(draft))
            # Through a connection of its own, since ours may be in a transaction.
            source = apsw.Connection(str(self.path))
            try:
                source.set_busy_timeout(_BUSY_SECONDS * 1000)
                with copy.backup("main", source, "main") as backup:
                    backup.step()
                _verify(copy)
                copy.close()
                draft.replace(target)
            finally:
                copy.close()
                source.close()
                draft.unlink(missing_ok=True)

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except (apsw.CorruptError, apsw.NotADBError) as error:
            raise DamagedStore(
                f"{self.path} is damaged ({error}) and was left as it is. "
                "`hookmem doctor --repair` keeps a copy of it, and rebuilds it."
            ) from error
        except apsw.BusyError as error:
            raise StoreError(f"{self.path} is locked by another process. Try again.") from error
        except (
            apsw.FullError,
            apsw.ReadOnlyError,
            apsw.CantOpenError,
            apsw.IOError,
            OSError,
        ) as error:
            raise StoreError(
                f"{self.path} cannot be used: {error}. "
                "Check that its folder is writable and that the disk has room."
            ) from error


def _is_missing(path: Path) -> bool:
    return not (path.exists() and path.stat().st_size)


def _verify(connection: apsw.Connection) -> None:
    try:
        finding = str(connection.pragma("integrity_check", 1))
    except (apsw.SQLError, apsw.TooBigError, UnicodeDecodeError) as error:
        finding = str(error)  # the damage lies in the schema, or in an index's settings
    if finding != "ok":
        raise apsw.CorruptError(finding.splitlines()[-1])
