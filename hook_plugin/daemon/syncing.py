"""With `sync.auto`, a thread that syncs now and then, so that a slow remote holds up nothing."""

import logging
import threading
from collections.abc import Callable
from contextlib import suppress

from hook_plugin.config import Config
from hook_plugin.errors import HookmemError
from hook_plugin.home import Home
from hook_plugin.sync import address

log = logging.getLogger(__name__)


class Syncer:
    """It syncs when the daemon starts, at each interval, and once more before an idle exit."""

    def __init__(self, home: Home, on_news: Callable[[], None]) -> None:
        self._home = home
        self._on_news = on_news
        self._thread: threading.Thread | None = None
        self._hurry = threading.Event()
        self._working = False
        self._has_news = False
        self._last_error = ""

    def wake(self, config: Config) -> None:
        """After each round of learning."""
        self._has_news = True
        if self._is_wanted(config) and not (self._thread and self._thread.is_alive()):
            self._thread = threading.Thread(target=self._run, daemon=True)
            self._thread.start()

    def finish(self) -> bool:
        """Whether the daemon may exit. If not, what was learned last is on its way."""
        if not (self._thread and self._thread.is_alive()):
            return True
        if self._has_news:
            self._hurry.set()
        return not (self._has_news or self._working)

    def _is_wanted(self, config: Config) -> bool:
        return bool(config["sync.auto"] and address.load(self._home))

    def _run(self) -> None:
        with suppress(HookmemError):  # the worker meets a bad setting too, and reports it
            while self._is_wanted(config := Config.load(self._home.config)):
                self._working, self._has_news = True, False
                self._sync()
                self._working = False
                self._hurry.wait(config["sync.interval_seconds"])
                self._hurry.clear()

    def _sync(self) -> None:
        from hook_plugin.memory.syncing.running import sync

        try:
            if sync(self._home).received:
                self._on_news()
            self._last_error = ""
        except Exception as error:  # a bug must not end the thread
            if str(error) != self._last_error:
                log.error("Sync failed. %s", error, exc_info=not isinstance(error, HookmemError))
            self._last_error = str(error)
