"""One `git cat-file --batch` process, read within the deadline."""

import os
import selectors
import subprocess
from contextlib import suppress

from hook_plugin.git import Git, GitUnavailable
from hook_plugin.sources.code.records import Oversized, Unreadable

# Beyond this, a new process costs less than reading past an unwanted object.
_MOST_BYTES_SKIPPED = 8_000_000


class Batch:
    def __init__(self, git: Git) -> None:
        self._git = git
        self._process: subprocess.Popen[bytes] | None = None
        self._selector = selectors.PollSelector()
        self._buffer = bytearray()

    def read(self, object_id: str, kind: str, most_bytes: int) -> bytes:
        if not (object_id.isascii() and object_id.isalnum()):
            raise Unreadable(object_id)
        try:
            header = self._ask(object_id).split()
            size = int(header[2]) if len(header) == 3 else -1
            if size > max(most_bytes, _MOST_BYTES_SKIPPED):
                raise Oversized(object_id)
            content = self._take(size + 1)[:-1]
        except BaseException:
            self.close()  # its next answer would be the rest of this one
            raise
        if size > most_bytes:
            raise Oversized(object_id)
        if size < 0 or header[1] != kind.encode():
            raise Unreadable(object_id)
        return content

    def close(self) -> None:
        process, self._process = self._process, None
        self._buffer.clear()
        if process and process.stdout:
            self._selector.unregister(process.stdout)
            with suppress(OSError), process:
                process.kill()

    def _ask(self, object_id: str) -> bytes:
        if self._process is None:
            self._process = self._git.start("cat-file", "--batch")
            assert self._process.stdout
            self._selector.register(self._process.stdout, selectors.EVENT_READ)
        assert self._process.stdin
        try:
            os.write(self._process.stdin.fileno(), f"{object_id}\n".encode())
        except OSError as error:
            raise Unreadable(object_id) from error
        while (end := self._buffer.find(b"\n")) < 0:
            self._fill()
        return self._take(end + 1)

    def _take(self, size: int) -> bytes:
        while len(self._buffer) < size:
            self._fill()
        taken = bytes(self._buffer[:size])
        del self._buffer[:size]
        return taken

    def _fill(self) -> None:
        assert self._process and self._process.stdout
        seconds = self._git.seconds_left
        if seconds <= 0 or not self._selector.select(seconds):
            raise GitUnavailable
        chunk = os.read(self._process.stdout.fileno(), 1 << 16)
        if not chunk:  # git gives up on an object that a partial clone has not fetched
            raise Unreadable
        self._buffer += chunk
