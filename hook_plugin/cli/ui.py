"""`hookmem ui`."""

import signal
import sys
import threading
from contextlib import suppress
from typing import Annotated

import typer

from hook_plugin.cli.common import ProjectOption
from hook_plugin.home import Home
from hook_plugin.memory.workspace import Workspace


def ui(
    project: ProjectOption = None,
    port: Annotated[
        int, typer.Option(min=0, max=65535, metavar="N", help="Listen here; 0 is any free port.")
    ] = 0,
    no_open: Annotated[bool, typer.Option("--no-open", help="Do not open a browser.")] = False,
) -> None:
    """Review and correct memory in a browser."""
    import webbrowser

    from hook_plugin.viewer.address import Address, listen

    with Workspace.named(Home.locate(), project) as workspace:
        home, start = workspace.home, workspace.place
    # The server finishes its requests, and then passes the signal on to these.
    for stop in (signal.SIGINT, signal.SIGTERM):
        signal.signal(stop, _interrupt)
    with suppress(KeyboardInterrupt), listen(port) as listener:
        address = Address(listener.getsockname()[1])
        print(address.url, flush=True)
        if sys.stdout.isatty():
            typer.echo("Whoever has this address can read your memory. Ctrl-C stops.", err=True)
            if not no_open:  # some browsers return only when they are closed
                link = [address.url_for_one_visit]
                threading.Thread(target=webbrowser.open, args=link, daemon=True).start()
        from hook_plugin.viewer.server import serve  # slow, and the socket already takes calls

        serve(listener, address, home, start)


def _interrupt(*_: object) -> None:
    raise KeyboardInterrupt
