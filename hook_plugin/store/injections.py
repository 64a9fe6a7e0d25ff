"""The log of what hooks added to conversations. Prompts are not in it.

It is a file of JSON lines, since a hook must not wait for a database that is being written.
"""

import fcntl
import json
import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import asdict, dataclass, replace
from typing import Any, BinaryIO

from hook_plugin.home import Home, make_private_folder

_MAX_BYTES = 2 << 20


@dataclass(frozen=True, slots=True)
class Injection:
    at: str
    event: str
    session: str
    project_id: str
    chars: int
    ids: Sequence[str]
    # None once something was forgotten in its project.
    text: str | None
    file: str | None = None

    def to_json(self) -> dict[str, Any]:
        return {name: value for name, value in asdict(self).items() if name != "project_id"}


@contextmanager
def recording(home: Home) -> Iterator[Callable[[Injection], object]]:
    """Enter before reading memory, so that no text that was read can be logged after `erase`."""
    with ExitStack() as held:
        stream = None
        with suppress(OSError):  # memory matters more than its log
            stream = held.enter_context(_locked(home, fcntl.LOCK_SH))

        def record(injection: Injection) -> None:
            with suppress(OSError):
                if stream:
                    stream.write(_line(injection))

        yield record


def latest(home: Home) -> list[Injection]:
    """Newest first."""
    try:
        return _parsed(home.injections.read_bytes())[::-1]
    except FileNotFoundError:
        return []


def of_project(home: Home, project_id: str) -> list[Injection]:
    return [each for each in latest(home) if each.project_id == project_id]


def erase(home: Home, is_affected: Callable[[str], bool]) -> None:
    """Take the text out of the entries of these projects. An excerpt has no id to find it by."""
    if home.injections.exists():
        with _locked(home, fcntl.LOCK_EX) as stream:
            entries = _parsed(stream.read())
            _rewrite(
                stream,
                [
                    replace(each, text=None, file=None) if is_affected(each.project_id) else each
                    for each in entries
                ],
            )


def trim(home: Home) -> None:
    if home.injections.exists() and home.injections.stat().st_size > _MAX_BYTES:
        with _locked(home, fcntl.LOCK_EX) as stream:
            _rewrite(stream, _parsed(stream.read()[-_MAX_BYTES // 2 :]))


@contextmanager
def _locked(home: Home, kind: int) -> Iterator[BinaryIO]:
    make_private_folder(home.logs)
    descriptor = os.open(home.injections, os.O_RDWR | os.O_CREAT | os.O_APPEND, 0o600)
    with os.fdopen(descriptor, "r+b", buffering=0) as stream:
        fcntl.flock(stream, kind)
        yield stream


def _rewrite(stream: BinaryIO, entries: Sequence[Injection]) -> None:
    stream.truncate(0)
    stream.write(b"".join(map(_line, entries)))


def _line(injection: Injection) -> bytes:
    fields = {name: getattr(injection, name) for name in injection.__slots__}
    return f"{json.dumps(fields)}\n".encode()


def _parsed(content: bytes) -> list[Injection]:
    """A line that a full disk cut short is left out."""
    entries = []
    for line in content.splitlines():
        with suppress(ValueError, TypeError):
            entries.append(Injection(**json.loads(line)))
    return entries
