"""Running a program so that neither it nor its children outlive the call."""

import os
import signal
import subprocess
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import IO

_MAX_OUTPUT_BYTES = 8 * 2**20


@dataclass(frozen=True, slots=True)
class Finished:
    status: int
    output: str
    errors: str


def run(
    command: Sequence[str], text: str, variables: Mapping[str, str], seconds: float
) -> Finished:
    """In an empty private folder. Raises OSError or subprocess.TimeoutExpired."""
    with (
        tempfile.TemporaryDirectory(prefix="hookmem-", ignore_cleanup_errors=True) as folder,
        # Not pipes, which a stray grandchild would hold open.
        tempfile.TemporaryFile() as output,
        tempfile.TemporaryFile() as errors,
        subprocess.Popen(
            command,
            stdin=subprocess.PIPE,
            stdout=output,
            stderr=errors,
            cwd=folder,
            env=variables,
            start_new_session=True,
        ) as child,
    ):
        try:
            with _ended_if_we_die(child.pid):
                child.communicate(text.encode(), timeout=seconds)
        finally:
            with suppress(ProcessLookupError, PermissionError):  # macOS, of a dead group
                os.killpg(child.pid, signal.SIGKILL)
        return Finished(child.returncode, _read(output), _read(errors))


@contextmanager
def _ended_if_we_die(group: int) -> Iterator[None]:
    """A shell waits for our end of a pipe to close. Unlike atexit, that survives a SIGKILL."""
    with subprocess.Popen(
        ["/bin/sh", "-c", f"read -r line; kill -s KILL -- -{group}"],
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        cwd="/",
        env={},
        start_new_session=True,
    ) as watcher:
        try:
            yield
        finally:
            watcher.kill()


def _read(file: IO[bytes]) -> str:
    file.seek(0)
    return file.read(_MAX_OUTPUT_BYTES).decode(errors="replace")
