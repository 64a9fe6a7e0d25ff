"""The daemon's second thread. It calls providers, so a slow one never holds up a capture."""

import logging
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from queue import Empty, SimpleQueue
from typing import TYPE_CHECKING

from hook_plugin.calls import ProviderError, TryAgain
from hook_plugin.config import Config
from hook_plugin.errors import HookmemError
from hook_plugin.home import Home
from hook_plugin.store.ledger import Ledger
from hook_plugin.store.registry import Registry

if TYPE_CHECKING:
    from hook_plugin.memory.learning import Learning

# The first pause after an outage, and after a refused key or an empty quota. Each doubles.
_OUTAGE_SECONDS = 5
_REFUSAL_SECONDS = 300
_LONGEST_PAUSE_SECONDS = 3600

log = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True)
class Pause:
    seconds: float = 0
    until: float = 0


class Caller:
    def __init__(self, home: Home, on_progress: Callable[[], None]) -> None:
        self._home = home
        self._on_progress = on_progress
        self._calls: SimpleQueue[None] = SimpleQueue()
        self._thread = threading.Thread(target=self._run, daemon=True)
        self._working = False
        self._quiet_at: float | None = None
        self._pauses: dict[str, Pause] = {}
        self._config: Config | None = None

    @property
    def busy(self) -> bool:
        """A pause does not count: the daemon may exit, and the next one tries again."""
        return not self._calls.empty() or self._working or self._quiet_at is not None

    def wake(self) -> None:
        self._calls.put(None)
        if self._thread.ident is None:
            self._thread.start()

    def _run(self) -> None:
        while True:
            due = [pause.until for pause in self._pauses.values() if pause.until]
            due += [self._quiet_at] if self._quiet_at else []
            with suppress(Empty):
                self._calls.get(timeout=max(min(due) - time.time(), 0) if due else None)
            self._working = True
            while not self._calls.empty():
                self._calls.get()
            self._quiet_at = None
            try:
                self._work()
            except Exception as error:  # the worker meets a bad setting too, and reports it
                self._pauses.clear()
                log.error("%s", error, exc_info=not isinstance(error, HookmemError))
            self._working = False

    def _work(self) -> None:
        from hook_plugin.memory.learning import Learning

        with Registry(self._home) as registry:
            learning = Learning(self._home, registry)
            if learning.learner.config != self._config:
                self._config = learning.learner.config
                self._pauses.clear()
            for service, work in (("embedder", learning.embed()), ("llm", self._ask(learning))):
                is_paused = self._pauses.get(service, Pause()).until > time.time()
                if self._config.calls_a_provider(service) and not is_paused:
                    self._do(work, service, Ledger(registry, service))

    def _ask(self, learning: "Learning") -> Iterator[int]:
        from hook_plugin.memory.llm_work import LLMWork

        work = LLMWork(learning.learner)
        yield from work.extract()
        yield from work.summarise_all()
        self._quiet_at = work.next_due

    def _do(self, work: Iterator[int], service: str, ledger: Ledger) -> None:
        last_pause = self._pauses.pop(service, Pause())
        try:
            for _ in work:
                self._on_progress()
                if Config.load(self._home.config) != self._config:
                    self.wake()
                    return
            if service == "embedder" or self._quiet_at is None:
                ledger.end_stall()
        except ProviderError as error:
            self._pauses[service] = _pause_after(error, last_pause)
            if ledger.health().last_error != str(error):
                log.warning("The %s must wait. %s", service, error)
            ledger.record_error(str(error), stalls=True)
        except HookmemError:
            raise
        except Exception as error:  # a bug must show in `status`, and must not spend in a loop
            log.exception("A call failed.")
            self._pauses[service] = _pause_after(error, last_pause)
            where = f"See {self._home.logs}/daemon.log."
            ledger.record_error(f"Learning failed ({type(error).__name__}). {where}", stalls=True)


def _pause_after(error: Exception, last: Pause) -> Pause:
    first = _OUTAGE_SECONDS if isinstance(error, TryAgain) else _REFUSAL_SECONDS
    seconds = min(max(first, last.seconds * 2), _LONGEST_PAUSE_SECONDS)
    asked = error.seconds or 0 if isinstance(error, TryAgain) else 0
    return Pause(seconds, time.time() + max(seconds, min(asked, 24 * _LONGEST_PAUSE_SECONDS)))
