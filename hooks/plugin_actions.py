"""What the plugin does when it may have to set itself up first."""

from __future__ import annotations

import json
import os
import shutil
import subprocess
import sys
from contextlib import suppress

import plugin_setup
from plugin_state import State, read

# Claude Code gives a server 30 seconds, and ours takes a few to load.
_SERVER_WAIT_SECONDS = 20
_METHOD_NOT_FOUND = -32601


def greet(state: State) -> None:
    """SessionStart. After an update, the old environment answers before it is replaced."""
    payload = sys.stdin.buffer.read()
    output = {}
    if state.is_ready():
        courier = [f"{state.venv}/bin/python", "-I", "-S"]
        courier += [f"{state.package}/hooks/hookmem_courier.py", "SessionStart", state.home]
        with suppress(ValueError):
            output = json.loads(subprocess.run(courier, input=payload, capture_output=True).stdout)
    notice = _set_up(state)
    output["systemMessage"] = f"{output.get('systemMessage', '')} {notice}".strip()
    print(json.dumps(output))


def serve(state: State) -> None:
    if _installer_registered_a_server(state):
        return _serve_no_tools()
    is_installed = state.installer_handles("SessionStart")
    if not is_installed and not state.is_disabled():
        _set_up(state)
    is_settled = plugin_setup.wait(state, _SERVER_WAIT_SECONDS if state.has("mcp") else 0)
    if is_settled and (is_installed or state.is_ready()) and state.has("mcp"):
        _become(f"{state.venv}/bin/hookmem", ["mcp"])
    return _serve_no_tools()


def run_command(state: State, arguments: list[str]) -> None:
    """For the slash commands. Being asked for is a reason to try a failed set-up again."""
    command = f"{state.venv}/bin/hookmem"
    if state.installer_handles("SessionStart"):
        elsewhere = None if os.path.exists(command) else shutil.which("hookmem")
        _become(elsewhere or command, arguments)
    if not (state.is_ready() and state.is_current()):
        if cause := plugin_setup.failure(state):
            print(f"hookmem: The last set-up failed: {cause}.", file=sys.stderr)
        print(_set_up(state, retry=True), file=sys.stderr)
    if not state.is_ready():
        sys.exit(1)
    plugin_setup.wait(state, _SERVER_WAIT_SECONDS)
    _become(command, arguments)


def _set_up(state: State, retry: bool = False) -> str:
    """Start the set-up if it is due. Gives a line for the user."""
    try:
        plugin_setup.start(state, retry)
    except OSError as error:
        return f"hookmem cannot set itself up: {error}. Check that folder, or set HOOKMEM_HOME."
    is_update = state.is_ready()
    if cause := plugin_setup.failure(state):
        return (
            f"hookmem could not {'update' if is_update else 'set itself up'}: {cause}. "
            f"See {_tilde(plugin_setup.log_of(state))}. /hookmem:status tries again."
        )
    if is_update:
        return "hookmem is updating in the background."
    return (
        f"hookmem is setting itself up in {_tilde(state.home)}, which takes about a minute. It "
        "learns from this conversation on; to add earlier ones, run "
        f"`hookmem index {_tilde(state.account)}/projects` afterwards."
    )


def _installer_registered_a_server(state: State) -> bool:
    with suppress(ValueError, LookupError, TypeError):
        servers = json.loads(read(state.servers_file).lstrip("\ufeff"))["mcpServers"]
        return bool(servers["hookmem"]["args"][-1] == "mcp")
    return False


def _serve_no_tools() -> None:
    """A server that just exits would be shown to the user as broken."""
    for line in sys.stdin.buffer:
        with suppress(ValueError, LookupError, TypeError):
            request = json.loads(line)
            reply = {"jsonrpc": "2.0", "id": request["id"]}  # a notification gets none
            if request["method"] == "initialize":
                reply["result"] = {
                    "protocolVersion": request["params"]["protocolVersion"],
                    "capabilities": {"tools": {}},
                    "serverInfo": {"name": "hookmem", "version": "standing by"},
                }
            elif request["method"] in ("ping", "tools/list"):
                reply["result"] = {"tools": []} if request["method"] == "tools/list" else {}
            else:
                reply["error"] = {"code": _METHOD_NOT_FOUND, "message": "Method not found"}
            print(json.dumps(reply), flush=True)


def _become(command: str, arguments: list[str]) -> None:
    try:
        os.execv(command, [command, *arguments])
    except OSError as error:
        sys.exit(f"hookmem: {command} does not start ({error.strerror}). Run install.sh again.")


def _tilde(path: object) -> str:
    home = os.path.expanduser("~")
    return f"~{str(path)[len(home) :]}" if f"{path}/".startswith(f"{home}/") else str(path)
