"""Builds hookmem's environment for the plugin: once, in the background, under a lock.

The plugin's scripts run before there is an environment, so they keep to the standard library of
Python 3.8. `install.sh` finds a newer one, or says how to get it.
"""

from __future__ import annotations

import fcntl
import json
import os
import re
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

from plugin_state import State, read

_BUILD_SECONDS = 1800
_RETRY_SECONDS = 24 * 3600
_BUILDER = "import sys; sys.path.append(sys.argv[1]); import plugin_setup; plugin_setup.build()"


def start(state: State, retry: bool = False) -> None:
    """Unless there is nothing to do, it is being done, or it failed within the last day."""
    os.umask(0o077)
    for folder in (state.records, log_of(state).parent):
        os.makedirs(folder, exist_ok=True)
    with open(f"{state.records}/lock", "ab") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            return
        if (state.is_ready() and state.is_current()) or (failure(state) and not retry):
            return
        Path(state.records, "failure").unlink(missing_ok=True)
        Path(state.records, "sizes").write_text(json.dumps(_transcript_sizes(state)))
        # The builder inherits the lock, which therefore ends with it, however it ends.
        with log_of(state).open("wb") as log:
            subprocess.Popen(
                [sys.executable, "-I", "-S", "-c", _BUILDER, f"{state.root}/hooks", state.home],
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                cwd="/",
                env={**os.environ, **_variables(state)},
                pass_fds=[lock.fileno()],
                start_new_session=True,
            )


def wait(state: State, seconds: float) -> bool:
    """Whether no set-up is running, now or within that time."""
    deadline = time.monotonic() + seconds
    with suppress(FileNotFoundError), open(f"{state.records}/lock", "rb") as lock:
        while True:
            with suppress(BlockingIOError):
                fcntl.flock(lock, fcntl.LOCK_SH | fcntl.LOCK_NB)
                return True
            if time.monotonic() >= deadline:
                return False
            time.sleep(0.1)
    return True


def failure(state: State) -> str:
    """Why this copy's set-up failed, until it is due again."""
    file = Path(state.records, "failure")
    copy, _, reason = read(str(file)).partition("\n")
    with suppress(FileNotFoundError):
        if copy == state.copy() and time.time() - file.stat().st_mtime < _RETRY_SECONDS:
            return reason
    return ""


def log_of(state: State) -> Path:
    return Path(state.home, "logs", "plugin-setup.log")


def build() -> None:
    state = State(sys.argv[2])
    sizes = Path(state.records, "sizes")

    def give_up(*_: object) -> None:
        _note_failure(state, "It did not finish in half an hour.")
        os.killpg(0, signal.SIGKILL)  # our own group: pip, and this process

    signal.signal(signal.SIGALRM, give_up)
    signal.alarm(_BUILD_SECONDS)
    try:
        # Another account may share the environment, and older code refuses a newer store.
        present = _version(state.package) if state.has("__init__.py") else []
        if present <= _version(f"{state.root}/hook_plugin"):
            script = ["/bin/sh", f"{state.root}/install.sh", "--environment-only"]
            subprocess.run(script, check=True)
        admit = [f"{state.venv}/bin/python", "-I", "-m", "hook_plugin.install.plugin_account"]
        subprocess.run(admit, input=sizes.read_bytes(), check=True)
        with open(f"{state.records}/copies", "ab") as copies:
            copies.write(os.fsencode(f"{state.copy()}\n"))
    except (OSError, subprocess.CalledProcessError) as error:
        lines = read(str(log_of(state))).strip().splitlines()
        _note_failure(state, lines[-1] if lines else str(error))
    finally:
        sizes.unlink(missing_ok=True)


def _note_failure(state: State, reason: str) -> None:
    # Only the cause: the advice that follows it is for someone who ran the script.
    cause = re.sub(r"^hookmem: |\.( .*)?$", "", reason)[:200]
    Path(state.records, "failure").write_bytes(os.fsencode(f"{state.copy()}\n{cause}"))


def _variables(state: State) -> dict[str, str]:
    variables = {"HOOKMEM_HOME": state.home, "PATH": f"{os.environ.get('PATH')}:{os.defpath}"}
    if os.environ.get("CLAUDE_CONFIG_DIR"):
        variables["CLAUDE_CONFIG_DIR"] = state.account
    return variables


def _transcript_sizes(state: State) -> dict[str, int]:
    sizes = {}
    for transcript in Path(state.account, "projects").glob("*/*.jsonl"):
        with suppress(OSError):
            sizes[os.path.realpath(transcript)] = transcript.stat().st_size
    return sizes


def _version(package: str) -> list[int]:
    found = re.search(r'__version__ = "(.*)"', read(f"{package}/__init__.py"))
    return [int(number) for number in re.findall(r"[0-9]+", found[1])] if found else []
