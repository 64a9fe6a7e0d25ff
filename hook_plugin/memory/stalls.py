"""Whether learning has stopped, and for how long."""

import time
from contextlib import suppress
from pathlib import Path

from hook_plugin.home import Home
from hook_plugin.memory.workspace import Workspace
from hook_plugin.store.ledger import DAY_SECONDS, Ledger

_WAITING = {"llm": "The LLM", "embedder": "The embedder"}


def last_error(home: Home) -> str | None:
    """What stopped the daemon's last round of work, until a round succeeds."""
    return _contents(home.stall) or _contents(home.damage)


def long_stall(workspace: Workspace) -> str | None:
    """One line, if work has waited for a day or a database is damaged."""
    if damage := _contents(workspace.home.damage):
        return damage
    a_day_ago = time.time() - DAY_SECONDS
    with suppress(OSError):
        if workspace.home.stall.stat().st_mtime <= a_day_ago:
            return _line("Learning", last_error(workspace.home))
    for service, name in _WAITING.items():
        if workspace.config.calls_a_provider(service):
            health = Ledger(workspace.registry, service).health()
            if health.stalled_since and health.stalled_since <= a_day_ago:
                return _line(name, health.last_error)
    return None


def _contents(file: Path) -> str | None:
    try:
        return file.read_text(encoding="utf-8")
    except FileNotFoundError:
        return None


def _line(what: str, reason: str | None) -> str:
    cause = " ".join((reason or "").split()).partition(". ")[0].rstrip(".")
    return f"{what} has been stalled for over a day: {cause}. See `hookmem status`."
