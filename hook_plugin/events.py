"""The hook events that need an answer. The daemon and a courier without one both come here."""

import json
from pathlib import Path

from hook_plugin import client
from hook_plugin.errors import HookmemError
from hook_plugin.home import Home
from hook_plugin.memory.session import Greeting, greet
from hook_plugin.memory.workspace import Workspace

# Claude Code replaces a longer string with the path of a file.
_MAX_CONTEXT_CHARS = 9500


def answer(event: str, home: str, payload: bytes) -> bytes:
    """Hook JSON, or nothing."""
    try:
        fields = json.loads(payload.decode("utf-8-sig", errors="replace"))
    except (ValueError, RecursionError):
        return b""
    cwd = fields.get("cwd") if isinstance(fields, dict) else None
    if event != "SessionStart" or not isinstance(cwd, str) or not cwd:
        return b""
    greeting = _session_start(Home(Path(home)), cwd)

    output: dict[str, object] = {}
    if context := greeting.context:
        if len(context) > _MAX_CONTEXT_CHARS:
            context = context[:_MAX_CONTEXT_CHARS].rpartition("\n")[0]
        output["hookSpecificOutput"] = {"hookEventName": event, "additionalContext": context}
    if greeting.notice:
        output["systemMessage"] = greeting.notice
    return json.dumps(output).encode() if output else b""


def _session_start(home: Home, cwd: str) -> Greeting:
    try:
        with Workspace.at(home, cwd) as workspace:
            greeting = greet(workspace)
        client.enqueue(str(home.path), "sweep", cwd=cwd)
    except (HookmemError, OSError) as error:
        return Greeting(notice=f"hookmem is paused: {error}")
    return greeting
