"""The commands, in the order that the help lists them."""

from typing import Annotated

import typer

from hook_plugin import __version__
from hook_plugin.cli import (
    configure,
    correct,
    daemon,
    doctor,
    forget,
    git_hooks,
    learn,
    lookup,
    notes,
    recall,
    serve,
    setup,
    status,
    sync,
    transfer,
    trial,
    ui,
)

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
app.command()(recall.recall)
app.command()(recall.log)
app.command("list")(lookup.list_cells)
app.command()(lookup.topics)
app.command()(lookup.show)
app.command()(lookup.check)
app.command()(ui.ui)
app.command()(correct.remember)
app.command()(correct.edit)
app.command()(correct.pin)
app.command()(correct.retire)
app.command()(correct.restore)
app.command()(forget.forget)
app.command()(correct.share)
app.command()(transfer.export)
app.command("import")(transfer.import_memory)
app.command()(sync.sync)
app.command()(learn.consolidate)
app.command()(status.status)
app.command()(doctor.doctor)
app.command("mcp")(serve.serve)
app.add_typer(notes.app, name="note")
app.add_typer(git_hooks.app, name="git")
app.add_typer(configure.app, name="config")
app.add_typer(daemon.app, name="daemon")
