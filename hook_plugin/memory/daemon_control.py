"""Start, stop and look at the daemon from another process."""

import os
import signal
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

from filelock import BaseFileLock, Timeout

from hook_plugin import client
from hook_plugin.errors import HookmemError
from hook_plugin.home import Home, make_private_folder

_START_SECONDS = 20
_STOP_SECONDS = 5
_FROZEN_SECONDS = 15


def daemon_lock(home: Home) -> BaseFileLock:
    return home.lock("daemon")


def daemon_status(home: Home) -> dict[str, Any]:
    pid, _, version = (client.request(str(home.path), "ping") or b"").decode().partition(" ")
    return {"running": bool(pid), "pid": int(pid) if pid else None, "version": version or None}


def start(home: Home) -> dict[str, Any]:
    deadline = time.monotonic() + _START_SECONDS
    make_private_folder(home.path)
    client.wake(str(home.path))
    while not (status := daemon_status(home))["running"]:
        if time.monotonic() > deadline:
            raise HookmemError(
                f"The daemon did not start. See {home.logs / 'daemon.log'}, or run "
                "`hookmem daemon stop` to end one that no longer answers."
            )
        time.sleep(0.05)
    return status


def stop(home: Home) -> bool:
    """Ask, then insist. False if none was running."""
    if not home.run.is_dir() or _ends_within(home, 0):
        return False
    # One that has only just started may not be listening yet.
    deadline = time.monotonic() + _STOP_SECONDS
    while time.monotonic() < deadline:
        client.request(str(home.path), "stop", seconds=0)
        if _ends_within(home, 0.2):
            return True
    # The lock is still held, so the id that its holder wrote is not a stale one.
    with suppress(OSError, ValueError):
        os.kill(int(home.daemon_pid.read_text()), signal.SIGKILL)
    if not _ends_within(home, _STOP_SECONDS):
        raise HookmemError(f"The daemon does not stop. End the process in {home.daemon_pid}.")
    return True


def end_if_frozen(home: Home) -> None:
    """Call when it holds the lock and gives no answer. One that was only slow clears the mark."""
    with suppress(OSError, ValueError):
        pid = int(home.daemon_pid.read_text())
        if not home.unanswered.exists() or home.unanswered.read_text() != str(pid):
            home.unanswered.write_text(str(pid))
        is_frozen = time.time() - home.unanswered.stat().st_mtime > _FROZEN_SECONDS
        if is_frozen and not _ends_within(home, 0):  # with the lock held, the id is not stale
            os.kill(pid, signal.SIGKILL)


@contextmanager
def kept_away(home: Home) -> Iterator[None]:
    """Stop it, and let none start."""
    lock = daemon_lock(home)
    while not lock.is_locked:
        stop(home)
        with suppress(Timeout):  # a hook has started another
            lock.acquire(timeout=0)
    try:
        home.daemon_pid.unlink(missing_ok=True)  # that of a killed one
        yield
    finally:
        lock.release()


def _ends_within(home: Home, seconds: float) -> bool:
    try:
        with daemon_lock(home).acquire(timeout=seconds, poll_interval=0.02):
            return True
    except Timeout:
        return False
