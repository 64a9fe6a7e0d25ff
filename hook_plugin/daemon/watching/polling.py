"""Find changes by looking, where no events come."""

import os
import stat
import time
from math import ceil
from pathlib import Path

from hook_plugin.daemon.watching.scope import entries_of, is_folder
from hook_plugin.sources.notes.files import is_markdown

# So a tree of any size is being read for at most 2% of the time.
_REST_PER_SECOND_OF_WORK = 50


class Poll:
    def __init__(self, root: Path, shortest_interval: float) -> None:
        self._root = root
        self._tick = shortest_interval
        self._files: dict[str, tuple[int, ...]] = {}
        self.due = 0.0
        self.is_folder = False
        self.changes()

    def changes(self) -> set[Path]:
        began = time.monotonic()
        before, self._files = self._files, self._look()
        self.is_folder = os.path.isdir(self._root)
        now = time.monotonic()
        # On a beat that all polls share, so that hundreds of them wake the thread once.
        self.due = ceil((now + (now - began) * _REST_PER_SECOND_OF_WORK) / self._tick) * self._tick
        return {Path(path) for path, _ in before.items() ^ self._files.items()}

    def _look(self) -> dict[str, tuple[int, ...]]:
        paths, folders = [str(self._root)], [str(self._root)]
        while folders:
            for entry in entries_of(folders.pop()):
                if is_folder(entry):
                    folders.append(entry.path)
                elif is_markdown(entry.name):
                    paths.append(entry.path)
        return {path: stamp for path in paths if (stamp := _stamp(path))}


def _stamp(path: str) -> tuple[int, ...]:
    try:
        status = os.lstat(path)
    except OSError:
        return ()
    if stat.S_ISDIR(status.st_mode):
        return ()
    return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns
