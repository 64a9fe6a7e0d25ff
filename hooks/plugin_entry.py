"""The plugin's entry: `python -I -S plugin_entry.py HOOKMEM_HOME EVENT|mcp|hookmem [ARGS]`.

Once all is set up, a hook goes straight to the courier in hookmem's own environment. Like the
courier, this file is compiled on every run and imports almost nothing.
"""

import _signal  # type: ignore[import-not-found]
import posix
import sys

sys.path.append(__file__.rpartition("/")[0])
from plugin_state import State

DEADLINE_SECONDS = 4


def main() -> None:
    home, action, *arguments = sys.argv[1:]
    state = State(home)
    if action in ("mcp", "hookmem"):
        import plugin_actions

        if action == "mcp":
            plugin_actions.serve(state)
        else:
            plugin_actions.run_command(state, arguments)
        return
    _signal.alarm(DEADLINE_SECONDS)
    if state.is_disabled() or state.installer_handles(action):
        sys.stdin.buffer.read()
    elif action == "SessionStart" and not (state.is_ready() and state.is_current()):
        import plugin_actions

        plugin_actions.greet(state)
    elif state.is_ready():
        sys.path.insert(0, f"{state.package}/hooks")
        import hookmem_courier

        sys.argv[1:] = [action, home]
        hookmem_courier.main()
        posix._exit(0)  # skips the interpreter's clean-up
    else:
        sys.stdin.buffer.read()  # the sweep after the set-up makes up for this event


if __name__ == "__main__":
    main()
