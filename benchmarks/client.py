"""Run the installed hook commands as Claude Code does."""

import json
import shlex
import subprocess
import sys
import uuid
from pathlib import Path

from benchmarks.scratch import hookmem
from hook_plugin.home import Home
from hook_plugin.memory import daemon_control


class Client:
    def __init__(self) -> None:
        hookmem("install", "--yes")
        hookmem("config", "set", "memory_file", "none")
        hooks = json.loads((Path.home() / ".claude" / "settings.json").read_text())["hooks"]
        self._commands = {event: each[0]["hooks"][0]["command"] for event, each in hooks.items()}
        daemon_control.start(Home.locate())

    def hook(self, event: str, project: Path, session: str = "", **fields: object) -> str:
        """Gives the context that it adds. With no session, it is a new conversation's."""
        fields |= {"session_id": session or str(uuid.uuid4()), "cwd": str(project)}
        output = _run(self._commands[event], json.dumps(fields).encode())
        return json.loads(output or "{}").get("hookSpecificOutput", {}).get("additionalContext", "")

    def prompt(self, project: Path, prompt: str, session: str = "") -> str:
        return self.hook("UserPromptSubmit", project, session, prompt=prompt)

    def read(self, project: Path, file: str) -> str:
        contents = {"type": "text", "file": {"content": "a line of the file\n" * 1000}}
        given = {"file_path": str(project / file)}
        return self.hook("PostToolUse", project, tool_input=given, tool_response=contents)


def bare_python() -> None:
    _run(f"{shlex.quote(sys.executable)} -c pass", b"")


def _run(command: str, given: bytes) -> bytes:
    return subprocess.run(["/bin/sh", "-c", command], input=given, capture_output=True).stdout
