"""The commands, in the order that the help lists them."""

from typing import Annotated

import typer

from hook_plugin import __version__
from hook_plugin.cli import configure, health, learn, lookup, setup, trial

app = typer.Typer(
    help="Long-term memory for Claude Code.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,  # they show local variables, which may be unscrubbed text
    context_settings={"help_option_names": ["-h", "--help"]},
)


def _print_version(asked: bool) -> None:
    if asked:
        print(f"hookmem {__version__}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    pass


app.command()(setup.install)
app.command()(setup.uninstall)
app.command("try", hidden=True)(trial.try_it)
app.command()(learn.index)
app.command()(lookup.search)
app.command()(lookup.brief)
app.command("list")(lookup.list_cells)
app.command()(lookup.topics)
app.command()(lookup.show)
app.command()(lookup.pin)
app.command()(lookup.restore)
app.command()(learn.consolidate)
app.command()(health.status)
app.command()(health.doctor)
app.add_typer(configure.app, name="config")
app.add_typer(health.daemon, name="daemon")
