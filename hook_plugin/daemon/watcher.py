"""Say where notes may have changed, once the changes have settled. Content decides the rest."""

import logging
import os
import sys
import threading
import time
from collections import Counter
from collections.abc import Callable, Collection, Set
from math import inf
from pathlib import Path

from hook_plugin.daemon.watching.polling import Poll
from hook_plugin.daemon.watching.scope import Events, Listener, caseless

# Both in units of the debounce.
_LONGEST_WAIT = 6
_SHORTEST_POLL = 4

_log = logging.getLogger(__name__)


class Watcher:
    """Calls `on_change`, on its own thread, with paths at or below which to look again."""

    def __init__(self, on_change: Callable[[set[Path]], None], debounce: float = 0.5) -> None:
        self._on_change = on_change
        self._debounce = debounce

        # Sources of events take only `_news`, so they can be started and stopped under this.
        self._arranging = threading.Lock()
        self._roots: frozenset[Path] = frozenset()
        self._events: Events | None = None
        self._polls: dict[Path, Poll] = {}  # replaced whole, so it can be read without the lock

        self._news = threading.Condition()
        self._hints: set[Path] = set()
        self._first_at = self._last_at = inf
        self._telling: Set[Path] = set()
        self._has_lost_events = self._is_closed = False

        self._thread = threading.Thread(target=self._run, name="watcher", daemon=True)
        self._thread.start()

    @property
    def pending(self) -> set[Path]:
        """The hints that are held back, from their event until `on_change` has returned."""
        with self._news:
            return self._hints | self._telling | (self._roots if self._has_lost_events else set())

    @property
    def polled(self) -> list[Path]:
        """Of the paths that exist."""
        return sorted(filter(os.path.exists, self._polls))

    def watch(self, paths: Collection[Path]) -> None:
        """Every change after this returns is told. Earlier ones are for the caller to find."""
        roots = frozenset(paths)
        if roots == self._roots:
            return
        with self._arranging:
            if not self._is_closed:
                self._arrange(roots)
                self._roots = roots
        with self._news:
            self._news.notify()

    def close(self) -> None:
        with self._news:
            self._is_closed = True
            self._hints.clear()
            self._first_at = self._last_at = inf
            self._news.notify()
        if threading.current_thread() is not self._thread:
            self._thread.join()
        with self._arranging:
            self._stop_events()
            self._polls = {}

    def _arrange(self, roots: Set[Path], retry: Set[Path] = frozenset()) -> None:
        wanted = roots - (self._polls.keys() - retry)
        refused: Set[Path] = frozenset()
        try:
            if wanted and not self._events:
                self._events = _native_events(Listener(self._hint, self._lose_events))
            if self._events:
                refused = self._events.follow(wanted)
        except (OSError, ImportError) as error:
            _log.warning("Polling for changes to notes, since events fail: %s", error)
            refused = wanted
        self._polls = {
            root: self._polls.get(root) or Poll(root, self._debounce * _SHORTEST_POLL)
            for root in (roots - wanted) | refused
        }

    def _stop_events(self) -> None:
        events, self._events = self._events, None
        if events:
            events.close()

    def _hint(self, path: Path) -> None:
        with self._news:
            self._hints.add(path)
            self._hold()

    def _lose_events(self) -> None:
        with self._news:
            self._has_lost_events = True
            self._hold()

    def _hold(self) -> None:
        if self._is_closed:
            return
        self._last_at = time.monotonic()
        if self._first_at == inf:
            self._first_at = self._last_at
            self._news.notify()

    def _tell_at(self) -> float:
        return min(self._last_at + self._debounce, self._first_at + self._debounce * _LONGEST_WAIT)

    def _run(self) -> None:
        while self._wait_for_work():
            try:
                self._poll()
                self._tell()
            except Exception:
                _log.exception("Handling a change to notes failed.")
            finally:
                self._telling = set()

    def _wait_for_work(self) -> bool:
        with self._news:
            while not self._is_closed:
                due = min([self._tell_at(), *(poll.due for poll in self._polls.values())])
                if (left := due - time.monotonic()) <= 0:
                    return True
                self._news.wait(None if due == inf else left)
        return False

    def _poll(self) -> None:
        appeared = set()
        for root, poll in self._polls.items():
            if poll.due <= time.monotonic():
                was_folder = poll.is_folder
                for path in poll.changes():
                    self._hint(path)
                if poll.is_folder and not was_folder:
                    appeared.add(root)
        if appeared:
            with self._arranging:
                self._arrange(self._roots, retry=appeared)
            for root in appeared:
                self._hint(root)

    def _tell(self) -> None:
        with self._news:
            if self._tell_at() > time.monotonic():
                return
            hints, self._hints = self._hints, set()
            has_lost_events, self._has_lost_events = self._has_lost_events, False
            self._first_at = self._last_at = inf
            self._telling = self._roots if has_lost_events else set(hints)
        if has_lost_events:
            with self._arranging:
                hints |= self._roots - self._polls.keys()
                self._stop_events()
                self._arrange(self._roots)
        if hints:
            self._on_change(_fewest(hints, self._roots))


def _native_events(listener: Listener) -> Events:
    if sys.platform == "linux":
        from hook_plugin.daemon.watching.inotify import Inotify

        return Inotify(listener)
    from hook_plugin.daemon.watching.fsevents import FSEvents

    return FSEvents(listener)


def _fewest(hints: set[Path], roots: Set[Path]) -> set[Path]:
    # Where case is ignored, `a.md` seems to exist after it became `A.md`. Its folder knows better.
    spellings = Counter(map(caseless, hints))
    hints = {
        path.parent if spellings[caseless(path)] > 1 and path not in roots else path
        for path in hints
    }
    return {path for path in hints if hints.isdisjoint(path.parents)}
