"""A whole sync, for the command and the daemon alike, and turning syncing off."""

import random
import shutil
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from filelock import Timeout

from hook_plugin.errors import HookmemError, SyncError
from hook_plugin.home import Home
from hook_plugin.memory.learning import Learning
from hook_plugin.memory.syncing.attempt import Attempt, Report
from hook_plugin.records import moment_after
from hook_plugin.store.journal import Journal
from hook_plugin.store.registry import Registry
from hook_plugin.store.store import Store
from hook_plugin.sync import address as addresses
from hook_plugin.sync.remote import PushLost, Remote
from hook_plugin.sync.scratch import sync_lock
from hook_plugin.sync.state import State

_ATTEMPTS = 8
_PAUSE_SECONDS = 0.1
_WAIT_SECONDS = 120


def sync(
    home: Home,
    new_address: str | None = None,
    *,
    clear_history: bool = False,
    may_prompt: bool = False,
    progress: Callable[[str], None] = lambda _: None,
) -> Report:
    """`new_address` is kept once it has answered. The caller has the user's consent to it."""
    with _alone(home), Registry(home) as registry:
        if not (address := new_address or addresses.load(home)):
            raise SyncError(
                "No remote is set. Make an empty, private git repository, then run "
                "`hookmem sync --remote URL` on each machine."
            )
        state = State.load(registry)
        try:
            with Remote(home, address, may_prompt) as remote:
                progress("Fetching")
                tip = remote.look()
                if new_address:
                    addresses.save(home, new_address)
                report = _until_pushed(home, registry, state, remote, tip, clear_history, progress)
        except Exception as error:  # a bug in the daemon's sync must show in `status` too
            if address == addresses.load(home):
                is_explained = isinstance(error, HookmemError | OSError)
                state.error = str(error) if is_explained else f"{type(error).__name__} in hookmem"
                state.error_at = moment_after()
                state.save(registry)
            raise
        state.synced_at, state.error, state.error_at = moment_after(), None, None
        state.save(registry)
        return report


def stop(home: Home) -> bool:
    """False if it was not syncing. What was shared stays known, in case it starts again."""
    if not addresses.load(home):
        return False
    with _alone(home), Registry(home) as registry:
        shutil.rmtree(home.sync)
        state = State.load(registry)
        state.synced_at = state.error = state.error_at = None
        state.save(registry)
        for project in registry.projects_with_a_store():
            with Store(home, project) as store, store.transaction():
                Journal(store).stop()
    return True


def _until_pushed(
    home: Home,
    registry: Registry,
    state: State,
    remote: Remote,
    tip: str,
    clear_history: bool,
    progress: Callable[[str], None],
) -> Report:
    learning, report = Learning(home, registry), Report(remote.name)
    for number in range(1, _ATTEMPTS + 1):
        if clear_history and tip:
            remote.fetch_whole()  # a commit with no parent must bring every file, ours or not
        else:
            remote.fetch(tip)
        attempt = Attempt(learning.learner, remote, state, report, clear_history)
        try:
            progress("Receiving")
            attempt.receive()
            # Before sending, so that the others get finished work and need not judge it too.
            progress("Learning")
            for _ in learning.digest():
                pass
            progress("Sending")
            attempt.send()
            break
        except PushLost:
            if number == _ATTEMPTS:
                raise
            time.sleep(random.uniform(0, _PAUSE_SECONDS * number))
            tip = remote.look()
    if attempt.problems:
        raise SyncError("\n".join(dict.fromkeys(attempt.problems)))
    remote.keep_outline()
    return report


@contextmanager
def _alone(home: Home) -> Iterator[None]:
    try:
        held = sync_lock(home).acquire(timeout=_WAIT_SECONDS)
    except Timeout:
        raise SyncError("Another sync is still running on this machine. Try again later.") from None
    with held:
        yield
