"""What `hookmem status` reports."""

import time
from contextlib import suppress
from typing import Any

from hook_plugin import __version__, client
from hook_plugin.config import Config
from hook_plugin.errors import HookmemError, ModelUnavailable
from hook_plugin.home import Home
from hook_plugin.memory.catching_up import catch_up
from hook_plugin.memory.daemon_control import daemon_status
from hook_plugin.memory.jobs import reasons_set_aside, waiting_jobs
from hook_plugin.memory.meaning import configured_model
from hook_plugin.memory.services import llm_backlog, service_status
from hook_plugin.memory.stalls import last_error
from hook_plugin.memory.workspace import Workspace
from hook_plugin.providers.embedder import Model
from hook_plugin.store.registry import Registry
from hook_plugin.sync import address
from hook_plugin.sync.state import State

_COUNTED = ("conversations", "passages", "cells", "notes", "commits", "retired", "doubtful")
_NOT_JUDGED = (
    "a part is only searchable, by a fault in hookmem; `hookmem index` tries again after an upgrade"
)


def status_of(workspace: Workspace) -> dict[str, Any]:
    home, registry = workspace.home, workspace.registry
    catch_up(workspace)
    store = workspace.store(workspace.place.project)
    counts = store.counts() if store else dict.fromkeys(_COUNTED, 0)
    target = workspace.memory_file().target()
    problems = set_aside_work(home, registry)
    for each in workspace.own_stores():
        problems |= dict.fromkeys(each.passages.paths_set_aside(), _NOT_JUDGED)
    return {
        "version": __version__,
        "home": str(home.path),
        "installed": bool(registry.accounts()),
        "project": workspace.place.project.root,
        "excluded": workspace.is_excluded,
        "memory_file": target and str(target),
        **counts,
        "search": _search_status(workspace),
        "llm": service_status(workspace, "llm") | llm_backlog(workspace),
        "embedder": service_status(workspace, "embedder"),
        "daemon": daemon_status(home),
        "queue": _queue_status(home),
        "transcripts": registry.reading_totals(),
        "set_aside": [{"path": path, "reason": reason} for path, reason in problems.items()],
        "note_problems": [
            {"path": entry.path, "reason": entry.problem}
            for each in workspace.own_stores()
            for entry in each.notes.problems()
        ],
        "sync": sync_status(home, registry),
        "last_error": last_error(home),
        "projects": [project.root for project in registry.projects() if project.root[0] == "/"],
    }


def sync_status(home: Home, registry: Registry) -> dict[str, Any]:
    remote, state = address.load(home), State.load(registry)
    return {
        "remote": remote and address.shown(remote),
        "machine": state.machine if remote else None,
        "auto": Config.load(home.config)["sync.auto"],
        "synced_at": state.synced_at,
        "error": state.error,
        "error_at": state.error_at,
    }


def set_aside_work(home: Home, registry: Registry) -> dict[str, str]:
    """The jobs and transcripts that could not be done, each with the reason."""
    return reasons_set_aside(home) | registry.problems()


def _queue_status(home: Home) -> dict[str, int]:
    ages = []
    for job in waiting_jobs(home):
        with suppress(FileNotFoundError):
            ages.append(int(time.time() - job.file.stat().st_mtime))
    return {"waiting": len(ages), "oldest_seconds": max(ages, default=0)}


def _search_status(workspace: Workspace) -> dict[str, Any]:
    home = workspace.home
    model = configured_model(home, workspace.registry, workspace.config)
    if model is None:
        return {"mode": "keywords", "model": None, "problem": None, "vectors_pending": 0}
    stores = workspace.own_stores()
    problem = None
    try:
        if isinstance(model, Model) and not client.request(str(home.path), "embed", b"ready", 5):
            model.load()
        if not all(store.vectors.usable for store in stores):
            raise ModelUnavailable("sqlite-vec does not load here. Reinstall hookmem.")
    except HookmemError as error:
        problem = str(error)
    return {
        "mode": "keywords" if problem else "hybrid",
        "model": model.name,
        "problem": problem,
        "vectors_pending": sum(store.vectors.missing(model.key) for store in stores),
    }
