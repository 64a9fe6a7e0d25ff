"""After a compaction: learn what was said just before it, and give back what it dropped."""

import os
import threading
from collections.abc import Container
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

from hook_plugin import client
from hook_plugin.errors import HookmemError
from hook_plugin.home import Home
from hook_plugin.memory.jobs import waiting_jobs
from hook_plugin.memory.workspace import Workspace
from hook_plugin.recall.brief import Budget
from hook_plugin.recall.restoring import restored
from hook_plugin.records import Project
from hook_plugin.store.registry import Registry

# A courier waits 2 seconds for the daemon, and lives for 4.
_SECONDS_BESIDE_THE_DAEMON = 1.0
_SECONDS_ALONE = 2.0
_PING_SECONDS = 0.1


def learn_what_is_queued(workspace: Workspace, session: str) -> None:
    """PreCompact queued the transcript, and the daemon may be missing or not done with it."""
    home = workspace.home
    if not (captures := _captures(home, session)):
        return
    has_daemon = client.request(str(home.path), "ping", seconds=_PING_SECONDS) is not None
    # On a thread, since neither the learning lock nor a long transcript keeps to a deadline.
    arguments = (home, workspace.place.project, captures, has_daemon)
    learning = threading.Thread(target=_learn, args=arguments, daemon=True)
    learning.start()
    learning.join(_SECONDS_BESIDE_THE_DAEMON if has_daemon else _SECONDS_ALONE)


def lost_in_compaction(
    workspace: Workspace, session: str, known: Container[str], most_chars: int
) -> str:
    store, budget = workspace.store(workspace.place.project), workspace.budget
    if store is None or not session:
        return ""
    budget = Budget(budget.max_items, min(budget.max_chars, most_chars))
    return restored(store, workspace.own_stores(), session, known, budget, datetime.now(UTC))


def _captures(home: Home, session: str) -> dict[Path, str | None]:
    """The conversation's queued transcripts, with their folders. The jobs stay for the daemon."""
    found = {}
    for job in waiting_jobs(home) if session else ():
        with suppress(OSError):
            path = Path((fields := job.read()[1]).get("transcript", "")).expanduser()
            if path.stem == session:
                found[path] = fields.get("cwd")
    return found


def _learn(home: Home, project: Project, captures: dict[Path, str | None], is_warm: bool) -> None:
    from hook_plugin.memory.learning import Learning  # slow to import

    # The daemon meets the same trouble, and reports it.
    with suppress(HookmemError, OSError), Registry(home) as registry:
        learning = Learning(home, registry)
        if not is_warm:
            learning.learner.models.local = None  # it judges these again with the model
        for path, cwd in captures.items():
            learning.capture(path, cwd)
            while learning.learner.distil(project, only=os.path.realpath(path)):
                pass
