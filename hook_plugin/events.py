"""The hook events that need an answer. The daemon and a courier without one both come here."""

import json
import os
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from hook_plugin import client
from hook_plugin.errors import HookmemError
from hook_plugin.home import Home, real_path
from hook_plugin.memory import recalling
from hook_plugin.memory.catching_up import read_changed_notes
from hook_plugin.memory.recalling import Listener
from hook_plugin.memory.session import HookOutput, greet
from hook_plugin.memory.workspace import Workspace
from hook_plugin.records import Meaning
from hook_plugin.sources.long_json import bounded
from hook_plugin.store.pool import Pool

# Claude Code replaces a longer string with the path of a file.
_MAX_CONTEXT_CHARS = 9500
_SECONDS_FOR_NOTES = 0.3


class Event:
    """A hook's input. No field is trusted to be there, or to be text."""

    def __init__(self, home: Home, fields: object, pool: Pool | None) -> None:
        self.home = home
        self.in_daemon = pool is not None
        self._pool = pool
        self._fields = fields
        self.cwd = self.text("cwd")
        self.listener = Listener(*map(self.text, ("session_id", "agent_id", "transcript_path")))

    def workspace(self, folder: str) -> Workspace:
        return Workspace.at(self.home, folder, self._pool)

    def text(self, *names: str) -> str:
        value: Any = self._fields
        for name in names:
            value = value.get(name) if isinstance(value, dict) else None
        if not isinstance(value, str):
            return ""
        try:
            os.fsencode(value)
        except UnicodeEncodeError:
            value = value.encode(errors="replace").decode()
        return str(value.replace("\0", ""))


def answer(name: str, home: str, payload: bytes, pool: Pool | None = None) -> bytes:
    """Hook JSON, or nothing. Only the daemon has a pool, and a model."""
    try:
        fields = json.loads((bounded(payload) or b"").decode("utf-8-sig", errors="replace"))
    except (ValueError, RecursionError):
        return b""
    event = Event(Home(Path(home)), fields, pool)
    if name not in _HANDLERS or not event.cwd:
        return b""
    reply = _HANDLERS[name](event)

    output: dict[str, object] = {}
    if context := reply.context:
        units = context.encode("utf-16-le", errors="replace")  # as JavaScript counts
        if len(units) > 2 * _MAX_CONTEXT_CHARS:
            context = units[: 2 * _MAX_CONTEXT_CHARS].decode("utf-16-le", errors="ignore")
            context = context.rpartition("\n")[0]
        output["hookSpecificOutput"] = {"hookEventName": name, "additionalContext": context}
    if reply.notice:
        output["systemMessage"] = reply.notice
    return json.dumps(output).encode() if output else b""


def _session_start(event: Event) -> HookOutput:
    source = event.text("source") or "startup"
    greeting = None
    try:
        with (
            event.workspace(event.cwd) as workspace,
            recalling.greeting(workspace, event.listener, source) as context,
        ):
            greeting = greet(workspace, event.listener.session, source)
            context.append(greeting.context)
        client.enqueue(str(event.home.path), "sweep", cwd=event.cwd)
    except (HookmemError, OSError) as error:
        return HookOutput(greeting.context if greeting else "", f"hookmem is paused: {error}")
    return greeting


def _prompt(event: Event) -> HookOutput:
    """What is wrong is told at SessionStart, and not again at each prompt."""
    with suppress(HookmemError, OSError), event.workspace(event.cwd) as workspace:

        def meaning_of(text: str) -> Meaning | None:
            if not event.in_daemon:
                return None
            from hook_plugin.memory.meaning import meaning_at_hand

            return meaning_at_hand(text, event.home, workspace.config)

        _catch_up(event, workspace)
        return HookOutput(
            recalling.on_prompt(workspace, event.listener, event.text("prompt"), meaning_of)
        )
    return HookOutput()


def _file(event: Event) -> HookOutput:
    if path := event.text("tool_input", "file_path"):
        with suppress(HookmemError, OSError):
            file = real_path(Path(event.cwd, path))
            with event.workspace(recalling.folder_for(event.cwd, file)) as workspace:
                _catch_up(event, workspace)
                return HookOutput(recalling.on_file(workspace, event.listener, file))
    return HookOutput()


def _catch_up(event: Event, workspace: Workspace) -> None:
    """With no daemon, nobody has watched the notes."""
    if not event.in_daemon and not workspace.is_excluded:
        read_changed_notes(workspace, _SECONDS_FOR_NOTES)


_HANDLERS: dict[str, Callable[[Event], HookOutput]] = {
    "SessionStart": _session_start,
    "UserPromptSubmit": _prompt,
    "PostToolUse": _file,
}
