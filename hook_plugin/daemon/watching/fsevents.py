"""Events on macOS, from one FSEvents stream for each of the first few folders.

This is the layer below watchdog's Observer, which drops the system's word that events were lost.
"""

import logging
import os
import threading
from collections.abc import Set
from importlib import import_module
from pathlib import Path

from hook_plugin.daemon.watching.scope import Listener, caseless, is_covered
from hook_plugin.sources.notes.files import is_markdown

# A stream holds each folder above its own open, and a process may have only 256 files open.
MAX_STREAMS = 16
_LATENCY = 0.05

# From FSEvents.h.
_DROPPED = 0x1 | 0x2 | 0x4  # MustScanSubDirs, UserDropped, KernelDropped
_ROOT_CHANGED = 0x20 | 0x40 | 0x80  # RootChanged, Mount, Unmount
_NAME_CHANGED = 0x100 | 0x200 | 0x800 | 0x4000  # Created, Removed, Renamed, ChangeOwner
_IS_FOLDER = 0x20000

_log = logging.getLogger(__name__)


class FSEvents:
    """Refuses single files and missing paths, which cost a poll one `stat` each."""

    def __init__(self, listener: Listener) -> None:
        self._listener = listener
        self._streams: dict[Path, _Stream] = {}

    def follow(self, roots: Set[Path]) -> set[Path]:
        for root in self._streams.keys() - roots:
            self._streams.pop(root).close()
        for root in sorted(roots - self._streams.keys()):
            if len(self._streams) < MAX_STREAMS and _is_a_local_folder(root):
                stream = _Stream(root, self._listener)
                if stream.start():
                    self._streams[root] = stream
        return set(roots - self._streams.keys())

    def close(self) -> None:
        self.follow(set())


class _Stream:
    def __init__(self, root: Path, listener: Listener) -> None:
        self._root = root
        self._listener = listener
        self._native = import_module("_watchdog_fsevents").Stream([str(root)], latency=_LATENCY)
        self._thread = threading.Thread(target=self._run, name="fsevents", daemon=True)
        self._has_answered = threading.Event()
        self._is_wanted = False

    def start(self) -> bool:
        self._thread.start()
        self._has_answered.wait()
        return self._is_wanted

    def close(self) -> None:
        self._is_wanted = False
        self._native.stop()
        self._thread.join()

    def _run(self) -> None:
        try:
            self._native.run(self._report, self._on_start)
        except Exception:
            _log.exception("Watching %s failed.", self._root)
        finally:
            self._has_answered.set()
            if self._is_wanted:
                self._listener.lost()

    def _on_start(self) -> None:
        self._is_wanted = True
        self._has_answered.set()

    def _report(self, paths: list[str], _inodes: object, flags: list[int], _ids: object) -> None:
        depth = len(self._root.parts)
        for spelled, flag in zip(paths, flags, strict=True):
            # The system spells the root as the disk does, which may differ in case or accents.
            parts = Path(os.fsdecode(spelled)).parts
            path = self._root.joinpath(*parts[depth:])
            if flag & _ROOT_CHANGED:
                self._listener.lost()
            elif flag & _DROPPED or caseless(Path(*parts[:depth])) != caseless(self._root):
                self._listener.changed(self._root)
            elif is_covered(path, {self._root}) and (
                flag & _NAME_CHANGED if flag & _IS_FOLDER else is_markdown(path.name)
            ):
                self._listener.changed(path)


def _is_a_local_folder(path: Path) -> bool:
    """Any other volume may be a network drive, which reports only this machine's writes."""
    return os.path.isdir(path) and not path.is_relative_to("/Volumes")
