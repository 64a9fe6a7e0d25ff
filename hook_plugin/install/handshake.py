"""Start an MCP server as Claude Code does, and ask for its tools."""

import json
import os
import re
import subprocess
import tempfile
import threading
from contextlib import suppress
from typing import Any

from hook_plugin import __version__
from hook_plugin.errors import HookmemError

# As long as Claude Code waits.
_START_SECONDS = 30
_GREETING = {
    "protocolVersion": "2025-11-25",
    "capabilities": {},
    "clientInfo": {"name": "hookmem-doctor", "version": __version__},
}
_FIX = "Run install.sh (or `hookmem install`) again."


def tools_of(server: dict[str, Any]) -> list[str]:
    command = [server["command"], *server["args"]]
    with tempfile.TemporaryFile() as errors:
        try:
            process = subprocess.Popen(
                command,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=errors,
                env=os.environ | server.get("env", {}),
                bufsize=0,
            )
        except OSError as error:
            raise HookmemError(f"{command[0]} does not start ({error.strerror}). {_FIX}") from None
        deadline = threading.Timer(_START_SECONDS, process.kill)
        deadline.start()
        try:
            with process, suppress(OSError, ValueError, LookupError, TypeError):
                _send(process, id=1, method="initialize", params=_GREETING)
                _send(process, method="notifications/initialized")
                return [tool["name"] for tool in _send(process, id=2, method="tools/list")["tools"]]
        finally:
            deadline.cancel()
        errors.seek(0)
        lines = errors.read().decode(errors="replace").splitlines()
    # A usage error stands in a box.
    said = next((line.strip("│ ") for line in lines[::-1] if re.search(r"\w", line)), "no message")
    raise HookmemError(f"{command[0]} did not answer ({said}). {_FIX}")


def _send(process: "subprocess.Popen[bytes]", **message: object) -> Any:
    """Gives the result, if the message is a request."""
    assert process.stdin and process.stdout
    process.stdin.write(json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n")
    return json.loads(process.stdout.readline())["result"] if "id" in message else None
