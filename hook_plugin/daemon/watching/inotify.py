"""Events on Linux: which folders have a watch, as roots and their parents come and go."""

import logging
import os
import threading
from collections import defaultdict
from collections.abc import Iterator, Set
from pathlib import Path

from watchdog.observers.inotify_c import InotifyEvent

from hook_plugin.daemon.watching.inotify_reader import Reader, Watch
from hook_plugin.daemon.watching.scope import Listener, entries_of, is_covered, is_folder
from hook_plugin.mounts import Mounts
from hook_plugin.sources.notes.files import is_markdown

_log = logging.getLogger(__name__)


class Inotify:
    """Watches each folder in a root, and the folders above it for names that come and go."""

    def __init__(self, listener: Listener) -> None:
        self._listener = listener
        self._lock = threading.Lock()
        self._roots: Set[Path] = frozenset()
        self._ways: dict[Path, set[Path]] = {}  # from each folder above a root, the steps down
        self._watches: dict[Path, Watch] = {}
        self._inside: dict[Path, set[Path]] = {}  # the watched paths directly in each folder
        self._reader = Reader(self._handle, listener.lost)
        self._reader.start()

    def follow(self, roots: Set[Path]) -> set[Path]:
        refused = _on_remote_drives(roots)
        with self._lock:
            added = roots - refused - self._roots
            self._keep_only(roots - refused)
            for root in sorted(added):
                try:
                    self._add_root(root)
                except OSError as error:
                    _log.warning("Polling %s, which cannot be watched: %s", root, error)
                    refused.add(root)
                    self._remove_tree(root, spare=self._roots - refused)
            if refused & added:
                self._keep_only(roots - refused)
        return refused

    def close(self) -> None:
        with self._lock:
            self._watches.clear()
        self._reader.stop()
        self._reader.join()

    def _handle(self, watch: Watch, event: InotifyEvent | None) -> None:
        """With no event, the kernel has dropped the watch."""
        with self._lock:
            if self._watches.get(watch.path) is not watch:
                return
            path = watch.path / os.fsdecode(event.name if event else b"")
            is_landmark = path in self._roots or path in self._ways
            if event is None or event.is_move_self or event.is_delete_self:
                if is_landmark or event is None:
                    self._renew(path)
            elif not (event.is_directory or is_landmark):
                if is_markdown(path.name) and is_covered(path, self._roots):
                    self._listener.changed(path)
            elif event.is_modify or (event.is_attrib and not event.is_directory):
                if path in self._roots:
                    self._listener.changed(path)
            elif not event.is_attrib or self._access_changed(path):
                self._renew(path)

    def _access_changed(self, folder: Path) -> bool:
        """A touched folder need not be read again."""
        return os.access(folder, os.R_OK | os.X_OK) != (folder in self._watches)

    def _renew(self, path: Path) -> None:
        """The hints come last, so they also cover the moment without a watch."""
        self._remove_tree(path)
        try:
            self._add_tree(path)
        except OSError:
            self._listener.lost()
        if is_covered(path, self._roots):
            self._listener.changed(path)
        for below in _tree(path, self._ways):
            if below in self._roots:
                self._listener.changed(below)

    def _keep_only(self, roots: Set[Path]) -> None:
        dropped, self._roots = self._roots - roots, roots
        ways = defaultdict(set)
        for root in roots:
            for step in (root, *root.parents)[:-1]:
                ways[step.parent].add(step)
        self._ways = dict(ways)
        for path in list(self._watches) if dropped else []:
            if path not in self._ways and not is_covered(path, roots):
                self._remove(path)

    def _add_root(self, root: Path) -> None:
        for folder in reversed(root.parents):
            self._add(folder, sees_edits=False)
        self._add_tree(root, along_ways=False)

    def _add_tree(self, top: Path, along_ways: bool = True) -> None:
        waiting = [top]
        while waiting:
            path = waiting.pop()
            steps = set(self._ways.get(path, ()) if along_ways else ())
            if is_covered(path, self._roots):
                # Watched before it is listed, so that a folder made in between is not missed.
                self._add(path, sees_edits=True)
                steps.update(Path(entry.path) for entry in entries_of(path) if is_folder(entry))
            elif path in self._ways:
                self._add(path, sees_edits=False)
            waiting.extend(steps)

    def _add(self, path: Path, sees_edits: bool) -> None:
        old = self._watches.get(path)
        if old and (old.sees_edits or not sees_edits):
            return
        if watch := self._reader.add(path, sees_edits):
            self._remove(path)
            self._watches[path] = watch
            if path != path.parent:
                self._inside.setdefault(path.parent, set()).add(path)

    def _remove_tree(self, top: Path, spare: Set[Path] = frozenset()) -> None:
        for path in list(_tree(top, self._inside, self._ways)):
            if not (spare and is_covered(path, spare)):
                self._remove(path)

    def _remove(self, path: Path) -> None:
        if watch := self._watches.pop(path, None):
            self._reader.remove(watch)
            siblings = self._inside.get(path.parent, set())
            siblings.discard(path)
            if not siblings:
                self._inside.pop(path.parent, None)


def _on_remote_drives(roots: Set[Path]) -> set[Path]:
    """Those that lie on one, or have one mounted inside them."""
    mounts = Mounts()
    return {
        root
        for root in (roots if mounts.remote_points else ())
        if mounts.is_remote(root) or any(is_covered(each, {root}) for each in mounts.remote_points)
    }


def _tree(top: Path, *links: dict[Path, set[Path]]) -> Iterator[Path]:
    waiting = [top]
    while waiting:
        yield (path := waiting.pop())
        waiting.extend({step for steps in links for step in steps.get(path, ())})
