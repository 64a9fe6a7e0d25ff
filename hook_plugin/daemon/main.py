"""The daemon's entry point: take the lock, log, serve."""

import logging
import os
import signal
import sys
from logging.handlers import RotatingFileHandler
from pathlib import Path

from filelock import Timeout

from hook_plugin import __version__, client
from hook_plugin.home import Home, make_private_folder
from hook_plugin.memory.daemon_control import daemon_lock, end_if_frozen

# Long enough for a daemon that is on its way out to let go.
_LOCK_SECONDS = 1
_LOG_BYTES = 1 << 20


def main(home_path: str) -> None:
    home = Home(Path(home_path))
    os.chdir("/")
    os.umask(0o077)
    # These are inherited from whoever started us, and the worker's deadline needs the alarm.
    signal.signal(signal.SIGALRM, signal.SIG_DFL)
    signal.pthread_sigmask(signal.SIG_SETMASK, [])
    lock = daemon_lock(home)
    try:
        lock.acquire(timeout=0)
    except Timeout:
        if client.request(home_path, "wake") is not None:
            return
        end_if_frozen(home)
        try:
            lock.acquire(timeout=_LOCK_SECONDS)
        except Timeout:
            return
    try:
        home.unanswered.unlink(missing_ok=True)
        home.daemon_pid.write_text(str(os.getpid()))
        _serve(home)
    except Exception:
        logging.getLogger(__name__).exception("The daemon failed.")
    finally:
        home.daemon_pid.unlink(missing_ok=True)
        lock.release()


def _serve(home: Home) -> None:
    # Imported only by the one process that won the lock.
    from hook_plugin.daemon.server import Server
    from hook_plugin.daemon.worker import Worker

    _log_to_file(home)
    # A hook's thread should not wait the default 5 ms for each turn while the worker is busy.
    sys.setswitchinterval(0.0005)
    worker = Worker(home)
    signal.signal(signal.SIGTERM, lambda *_: worker.stop())
    with Server(home, worker):
        logging.getLogger(__name__).info("Started, version %s.", __version__)
        worker.run()
    worker.notes.close()
    worker.pool.close()
    worker.hand_over()


class _ScrubbingFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        from hook_plugin.sources.scrub import scrub

        return scrub(super().format(record))


def _log_to_file(home: Home) -> None:
    file = make_private_folder(home.logs) / "daemon.log"
    handler = RotatingFileHandler(file, maxBytes=_LOG_BYTES, backupCount=2, encoding="utf-8")
    handler.setFormatter(_ScrubbingFormatter("%(asctime)s %(levelname)s %(message)s"))
    logger = logging.getLogger("hook_plugin")
    logger.addHandler(handler)
    logger.setLevel(logging.INFO)
