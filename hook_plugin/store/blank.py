"""A new database, as a copy of a blank one: running the migrations takes ten times as long."""

import os
from contextlib import closing, suppress
from functools import cache
from pathlib import Path

import apsw

# The two bytes of a database's header that put it in WAL mode, which one in memory cannot be in.
_FORMAT, _WAL = slice(18, 20), b"\2\2"
_NEW = os.O_WRONLY | os.O_CREAT | os.O_EXCL


def create(path: Path, migrations: tuple[str, ...]) -> None:
    """For its owner only, and SQLite gives its side files the same mode."""
    # A WAL that was left by a file moved aside is discarded only beside an empty one.
    if not os.path.exists(f"{path}-wal"):
        _link_copy(path, _blank(migrations))
    # Failing that, it starts empty and is migrated. One that exists is not opened, because
    # closing any descriptor of a file drops the locks that this process has on it.
    with suppress(FileExistsError):
        os.close(os.open(path, _NEW, 0o600))


def _link_copy(path: Path, image: bytes) -> None:
    draft = path.with_suffix(f".{os.urandom(4).hex()}.draft")
    try:
        with open(os.open(draft, _NEW, 0o600), "wb") as stream:
            stream.write(image)
            stream.flush()
            os.fsync(stream.fileno())
        with suppress(OSError):  # another process was first, or there are no hard links here
            os.link(draft, path)
    finally:
        draft.unlink(missing_ok=True)


@cache
def _blank(migrations: tuple[str, ...]) -> bytes:
    with closing(apsw.Connection(":memory:")) as connection:
        for sql in ("BEGIN", *migrations, f"PRAGMA user_version = {len(migrations)}", "COMMIT"):
            connection.execute(sql).fetchall()
        image = bytearray(connection.serialize("main") or b"")
    image[_FORMAT] = _WAL
    return bytes(image)
