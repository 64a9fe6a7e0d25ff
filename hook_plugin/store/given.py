"""What each conversation was given, as marks with times. It holds no text."""

import fcntl
import os
import time
from collections.abc import Iterable
from contextlib import suppress
from typing import Self

from hook_plugin.home import Home, make_private_folder
from hook_plugin.records import content_id, moment_after

COMPACTED = "compacted"

# As long as Claude Code keeps a conversation to be resumed.
_KEPT_SECONDS = 30 * 24 * 3600


class Given:
    """One conversation's, locked while it is open: Claude reads several files at once."""

    def __init__(self, home: Home, session: str, agent: str = "") -> None:
        file = make_private_folder(home.given) / content_id(session, agent)
        self._stream = os.fdopen(os.open(file, os.O_RDWR | os.O_CREAT | os.O_APPEND, 0o600), "r+b")
        fcntl.flock(self._stream, fcntl.LOCK_EX)
        lines = self._stream.read().decode(errors="replace").splitlines()
        self.marks = dict(line.partition(" ")[::2] for line in lines)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._stream.close()

    def add(self, marks: Iterable[str]) -> None:
        added = dict.fromkeys(marks, moment_after())
        self.marks |= added
        self._stream.write("".join(f"{mark} {at}\n" for mark, at in added.items()).encode())

    def clear(self) -> None:
        self.marks = {}
        self._stream.truncate(0)


def drop_old_conversations(home: Home) -> None:
    for file in home.given.glob("*"):
        with suppress(OSError):
            if time.time() - file.stat().st_mtime > _KEPT_SECONDS:
                file.unlink()
