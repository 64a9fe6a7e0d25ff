"""Let the daemon's background work stand still while a hook is being answered."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

# A hook may be waiting for something that the background work holds.
_LONGEST_WAIT_SECONDS = 0.1

_hooks: dict[object, threading.Event] = {}
_background: set[int] = set()


def work_in_the_background() -> None:
    """From now on, this thread gives way."""
    _background.add(threading.get_ident())


@contextmanager
def answering_a_hook() -> Iterator[None]:
    _hooks[key := object()] = answered = threading.Event()
    try:
        yield
    finally:
        _hooks.pop(key, None)
        answered.set()


def give_way() -> None:
    """Called before each query and each run of a model, so it costs next to nothing."""
    if _hooks and threading.get_ident() in _background:
        for key, answered in _hooks.copy().items():
            answered.wait(_LONGEST_WAIT_SECONDS)
            _hooks.pop(key, None)
