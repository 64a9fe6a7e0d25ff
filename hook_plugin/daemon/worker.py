"""The daemon's loop: captures first, then the backlog a unit at a time, then sleep, then exit."""

import logging
import signal
import threading
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import TYPE_CHECKING

from hook_plugin import client
from hook_plugin.config import SETTINGS, Config
from hook_plugin.daemon.caller import Caller
from hook_plugin.daemon.notes import NoteWatch
from hook_plugin.daemon.syncing import Syncer
from hook_plugin.errors import HookmemError
from hook_plugin.home import Home
from hook_plugin.memory.backups import back_up_all
from hook_plugin.memory.jobs import drop_abandoned_drafts, waiting_jobs
from hook_plugin.memory.stalls import last_error
from hook_plugin.priority import work_in_the_background
from hook_plugin.providers.embedder import Model
from hook_plugin.store import injections
from hook_plugin.store.given import drop_old_conversations
from hook_plugin.store.pool import Pool
from hook_plugin.store.registry import Registry

if TYPE_CHECKING:
    from hook_plugin.memory.learning import Learning

# The last reply can reach the transcript after Stop has fired.
_LOOK_AGAIN_SECONDS = (1.5, 5, 20)
# Several conversations may start at once, and one sweep serves them all.
_SWEEP_GAP_SECONDS = 2
_FETCH_GAP_SECONDS = 600
_SYNC_POLL_SECONDS = 0.05
_OPEN_DATABASES = 6
_HANGING_SECONDS = 900

log = logging.getLogger(__name__)


class Worker:
    def __init__(self, home: Home) -> None:
        self._home = home
        # Unlike an Event, it may be signalled from a signal handler.
        self._calls: SimpleQueue[None] = SimpleQueue()
        self._caller = Caller(home, on_progress=self.wake)
        self._syncer = Syncer(home, on_news=self.wake)
        self.notes = NoteWatch(home, self.wake)
        self.pool = Pool(_OPEN_DATABASES)
        self._stopping = False
        self._stalled = False
        self._idle_seconds: float = SETTINGS["daemon.idle_seconds"].default
        self._looks: dict[tuple[Path, str | None], list[float]] = {}
        self._sweep_due: float | None = None
        self._next_sweep = self._next_fetch = self._last_used = 0.0

    def wake(self) -> None:
        self._calls.put(None)

    def stay(self) -> None:
        """Put off the idle exit, though there is nothing to learn."""
        self._last_used = time.monotonic()

    def stop(self) -> None:
        self._stopping = True
        self.wake()

    def wait_for_captures(self, seconds: float) -> None:
        deadline = time.monotonic() + seconds
        while not self._stalled and time.monotonic() < deadline and self._has_jobs(".capture"):
            time.sleep(0.002)

    def run(self) -> None:
        work_in_the_background()
        self._put_off_deadline()
        has_news = True
        while not self._stopping and self._home.run.is_dir():
            if has_news:
                self._work()
                self.stay()
            if self._stopping:
                return
            self._put_off_deadline()
            due = [times[0] for times in self._looks.values()]
            due += [self._sweep_due] if self._sweep_due is not None else []
            wait = min(due, default=self._last_used + self._idle_seconds) - time.monotonic()
            try:
                self._calls.get(timeout=max(wait, 0))
                has_news = True
            except Empty:
                has_news = bool(due)
                if self._caller.busy:
                    self.stay()
                elif not due and time.monotonic() >= self._last_used + self._idle_seconds:
                    self.pool.close()  # or their changes would still be in their journals
                    if self._syncer.finish():
                        back_up_all(self._home)
                        return
                    time.sleep(_SYNC_POLL_SECONDS)

    def hand_over(self) -> None:
        """A job may have come just as the socket closed, and found nobody to wake."""
        if not self._stopping and not self._stalled and self._has_jobs(".capture", ".git"):
            client.start_daemon(str(self._home.path))

    def _put_off_deadline(self) -> None:
        """The alarm ends a daemon that hangs, say on a lock that a suspended command holds."""
        signal.alarm(int(min(self._idle_seconds + _HANGING_SECONDS, 2**31 - 1)))

    def _has_jobs(self, *suffixes: str) -> bool:
        return any(job.file.suffix in suffixes for job in waiting_jobs(self._home))

    def _work(self) -> None:
        from hook_plugin.memory.learning import Learning  # slow, so after the socket is open

        problem = ""
        interrupted = False
        try:
            with Registry(self._home) as registry:
                learning = Learning(self._home, registry)
                self._idle_seconds = learning.learner.config["daemon.idle_seconds"]
                self._put_off_deadline()
                self._take_captures(learning)
                for _ in self._backlog(learning, registry):
                    if self._stopping:
                        return
                    self._put_off_deadline()
                    if not self._calls.empty():
                        self._take_captures(learning)
                        interrupted = True
                    if self.notes.has_hints:
                        self._take_edited_notes(learning, registry)
                    if Config.load(self._home.config) != learning.learner.config:
                        self.wake()  # a folder may have been excluded
                        return
                if interrupted:
                    self.wake()  # those captures still need their vectors
                if any(map(learning.learner.config.calls_a_provider, ("llm", "embedder"))):
                    self._caller.wake()
                self._syncer.wake(learning.learner.config)
                problem = " ".join(map(str, learning.stalled))
        except HookmemError as error:
            log.error("%s", error)
            problem = str(error)
        except Exception as error:  # a bug must show in `status`, and hooks must still be answered
            log.exception("Learning failed.")
            problem = f"Learning failed ({type(error).__name__}). See {self._home.logs}/daemon.log."
        self._note(problem)

    def _take_captures(self, learning: "Learning") -> None:
        with suppress(Empty):
            while True:
                self._calls.get_nowait()
        now = time.monotonic()
        for captured in learning.take_jobs():
            self._looks[captured] = [now + delay for delay in _LOOK_AGAIN_SECONDS]
        for captured, times in list(self._looks.items()):
            if times[0] <= now:
                times.pop(0)
                if not times:
                    del self._looks[captured]
                learning.capture(*captured)
        if self._sweep_due is None and self._home.sweep_wanted.exists():
            self._sweep_due = max(now, self._next_sweep)

    def _take_edited_notes(self, learning: "Learning", registry: Registry) -> None:
        """Like a capture, an edit does not wait for the backlog."""
        for _ in self.notes.work(learning, registry):
            if self._stopping:
                return

    def _backlog(self, learning: "Learning", registry: Registry) -> Iterator[int]:
        from hook_plugin.memory.history import unread

        yield from self.notes.work(learning, registry)
        if self._sweep_due is not None and self._sweep_due <= time.monotonic():
            drop_abandoned_drafts(self._home)
            drop_old_conversations(self._home)
            injections.trim(self._home)
            yield from learning.read(unread(registry))
            if not learning.stalled:
                self._home.sweep_wanted.unlink(missing_ok=True)
            self._sweep_due, self._next_sweep = None, time.monotonic() + _SWEEP_GAP_SECONDS
        yield from learning.digest()
        model = learning.learner.models.local
        if model and not model.present and time.monotonic() >= self._next_fetch:
            self._next_fetch = time.monotonic() + _FETCH_GAP_SECONDS
            threading.Thread(target=self._fetch, args=[model], daemon=True).start()

    def _fetch(self, model: Model) -> None:
        """On a thread of its own, since a download can hang for minutes."""
        try:
            model.fetch()
            self.wake()
        except (HookmemError, OSError) as error:
            log.warning("Working from keywords. %s", error)

    def _note(self, problem: str) -> None:
        self._stalled = bool(problem)
        with suppress(OSError):
            if problem:
                # What is due would fail at once, again and again. The next hook retries it.
                self._looks.clear()
                self._sweep_due = None
                if last_error(self._home) != problem:  # the file's age is that of the stall
                    self._home.stall.write_text(problem, encoding="utf-8", errors="replace")
            else:
                self._home.stall.unlink(missing_ok=True)
