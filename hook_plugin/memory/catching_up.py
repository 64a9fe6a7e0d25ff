"""Do what the daemon would have done, for a caller that cannot wait for it or has none."""

import json
import os
import time
from collections.abc import Sequence
from pathlib import Path

from hook_plugin import client
from hook_plugin.home import Home
from hook_plugin.learn.notes.scanning import scan
from hook_plugin.memory.code import follow_here
from hook_plugin.memory.sections import retract_from_sections
from hook_plugin.memory.workspace import Workspace
from hook_plugin.records import Origin, Project
from hook_plugin.store.registry import Registry

# More unjudged chunks than this are a backlog, which is left to the daemon.
_FEW = 16
_SECONDS_FOR_NOTES = 2
_SECONDS_FOR_CODE = 10
_WATCHES_SECONDS = 0.3
_FOLLOW_UP_SECONDS = 20


def catch_up(workspace: Workspace) -> None:
    """Take in what people changed by hand: in notes, in the code and in the memory section."""
    # A sandbox may let us read our home and not write it.
    if os.access(workspace.home.path, os.W_OK):
        changed = read_changed_notes(workspace, _SECONDS_FOR_NOTES)
        if follow_here(workspace, _SECONDS_FOR_CODE).new_commits:
            changed.setdefault(workspace.place.project, []).insert(0, Origin.COMMIT)
        for store in workspace.own_stores():
            # The daemon has read them, and is about to judge them.
            if 0 < len(store.passages.unjudged(("",), _FEW + 1, Origin.FILE)) <= _FEW:
                changed.setdefault(store.project, []).append(Origin.FILE)
        for project, sources in changed.items():
            follow_up(workspace.home, project, sources)
        retract_from_sections(workspace.home, workspace.registry, workspace.place.project)


def read_changed_notes(workspace: Workspace, seconds: float) -> dict[Project, list[str]]:
    """As far as the time allows. A daemon that watches them says where to look."""
    home, deadline = workspace.home, time.monotonic() + seconds
    shelves = workspace.shelves()
    question = json.dumps({shelf.project.id: shelf.signature for shelf in shelves}).encode()
    watched = json.loads(
        client.request(str(home.path), "watches", question, _WATCHES_SECONDS) or "{}"
    )
    changed: dict[Project, list[str]] = {}
    for shelf in shelves:
        hints = list(map(Path, watched[shelf.project.id])) if shelf.project.id in watched else None
        for paths in filter(None, scan(home, workspace.registry, shelf, hints, deadline)):
            changed.setdefault(shelf.project, []).extend(paths)
    return changed


def follow_up(home: Home, project: Project, sources: Sequence[str] = ()) -> None:
    """Cells, conflicts, vectors and topics for what was just stored, by a warm model if any."""
    request = "\0".join([project.id, *sources]).encode()
    if client.request(str(home.path), "follow-up", request, _FOLLOW_UP_SECONDS) != b"done":
        follow_up_here(home, request)


def follow_up_here(home: Home, request: bytes) -> None:
    from hook_plugin.memory.learning import Learning  # slow to import

    project_id, *sources = request.decode().split("\0")
    with Registry(home) as registry:
        Learning(home, registry).follow_up(registry.project(project_id), sources)
