"""Start, stop and look at the daemon from another process."""

import os
import signal
import time
from contextlib import suppress
from typing import Any

from filelock import BaseFileLock, FileLock, Timeout

from hook_plugin import client
from hook_plugin.errors import HookmemError
from hook_plugin.home import Home, make_private_folder

_START_SECONDS = 20
_STOP_SECONDS = 5


def daemon_lock(home: Home) -> BaseFileLock:
    return FileLock(make_private_folder(home.run) / "daemon.lock", mode=0o600)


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
        os.kill(int((home.run / "daemon.pid").read_text()), signal.SIGKILL)
    if not _ends_within(home, _STOP_SECONDS):
        raise HookmemError(f"The daemon does not stop. End the process in {home.run}/daemon.pid.")
    return True


def _ends_within(home: Home, seconds: float) -> bool:
    try:
        with daemon_lock(home).acquire(timeout=seconds, poll_interval=0.02):
            return True
    except Timeout:
        return False
