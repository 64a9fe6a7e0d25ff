"""The one way to open a database: WAL, a busy timeout, migrations and backups."""

import os
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Self

import apsw

from hook_plugin.errors import StoreError
from hook_plugin.home import make_private_folder
from hook_plugin.priority import give_way
from hook_plugin.store.blank import create

_BUSY_SECONDS = 10
_DAILY_BACKUPS = 3


class Database:
    def __init__(self, path: Path, migrations: Sequence[str]) -> None:
        self.path = path
        with self._explained():
            if not path.exists():
                make_private_folder(path.parent)
                create(path, tuple(migrations))
            self.connection = apsw.Connection(str(path))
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
            if (finding := self.value("PRAGMA quick_check(1)")) != "ok":
                raise apsw.CorruptError(finding)

    def back_up_daily(self) -> None:
        name = f"daily-{time.strftime('%Y-%m-%d')}"
        if not self._backup_path(name).exists():
            self._back_up(name)
        pattern = self._backup_path("daily-*")
        for old in sorted(pattern.parent.glob(pattern.name))[:-_DAILY_BACKUPS]:
            old.unlink()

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
            raise StoreError(
                f"{self.path} is damaged ({error}) and was left as it is. Run `hookmem daemon "
                f"stop`, move it aside, and put a copy from {self.path.parent / 'backups'} in its "
                "place, or learn again with `hookmem index ~/.claude/projects`."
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
