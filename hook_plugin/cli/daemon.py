"""`hookmem daemon`."""

from typing import Any

import typer

from hook_plugin.cli.common import JsonOption, print_json
from hook_plugin.home import Home
from hook_plugin.memory import daemon_control

app = typer.Typer(help="Start, stop or look at the background process.", no_args_is_help=True)


@app.command("start")
def start_daemon() -> None:
    """Start it now. Hooks also do, whenever there is work."""
    print(f"The daemon is {state_line(daemon_control.start(Home.locate()))}.")


@app.command("stop")
def stop_daemon() -> None:
    """Stop it. Queued work is kept."""
    stopped = daemon_control.stop(Home.locate())
    print("The daemon has stopped." if stopped else "The daemon was not running.")


@app.command("status")
def daemon_status(as_json: JsonOption = False) -> None:
    """Say whether it is running."""
    report = daemon_control.daemon_status(Home.locate())
    if as_json:
        print_json(report)
    else:
        print(f"The daemon is {state_line(report)}.")


def state_line(report: dict[str, Any]) -> str:
    if report["running"]:
        return f"running as process {report['pid']}"
    return "not running; the next hook starts it"
