"""`hookmem export` and `hookmem import`."""

import sys
from dataclasses import asdict
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from hook_plugin.cli.common import JsonOption, ProjectOption, print_json, typed_text
from hook_plugin.cli.learn import indexing
from hook_plugin.display import counted, tilde
from hook_plugin.errors import HookmemError
from hook_plugin.home import Home
from hook_plugin.memory.catching_up import catch_up
from hook_plugin.memory.workspace import Workspace
from hook_plugin.records import SHORT_ID_LENGTH
from hook_plugin.textfile import decode, write_atomically


class Format(StrEnum):
    JSONL = "jsonl"
    MARKDOWN = "markdown"


def export(
    file: Annotated[
        Path | None, typer.Argument(help="Where to write it. The default is stdout.")
    ] = None,
    form: Annotated[
        Format | None,
        typer.Option(
            "--format",
            help="jsonl can be imported. markdown, the default for a .md file, is for reading.",
        ),
    ] = None,
    all_projects: Annotated[
        bool, typer.Option("--all-projects", help="All projects, and what holds in all of them.")
    ] = False,
    project: ProjectOption = None,
) -> None:
    """Write out this project's memory."""
    from hook_plugin.memory.transfer import exporting

    is_markdown = form is Format.MARKDOWN or (not form and file and file.suffix == ".md")
    with Workspace.named(Home.locate(), project) as workspace:
        catch_up(workspace)
        for store in workspace.own_stores():
            for note in (each for each in store.notes.problems() if not each.digest):
                print(f"hookmem: {tilde(note.path)}: {note.problem}", file=sys.stderr)
        write = exporting.as_markdown if is_markdown else exporting.as_json_lines
        pieces = (each.encode(errors="replace") for each in write(workspace, all_projects))
        if file is None or str(file) == "-":
            sys.stdout.buffer.writelines(pieces)
        elif not file.parent.is_dir() or (file.exists() and not file.is_file()):
            raise HookmemError(f"{file} cannot be written. Name a file in a folder that exists.")
        else:
            write_atomically(file, b"".join(pieces))
            print(f"Exported to {tilde(file)}.")


def import_memory(
    file: Annotated[
        Path, typer.Argument(help="What `hookmem export` wrote, or - for stdin.")
    ] = Path("-"),
    project: Annotated[
        str | None,
        typer.Option(metavar="DIR", help="Put it in this project, wherever it came from."),
    ] = None,
    as_json: JsonOption = False,
) -> None:
    """Add an export to this machine's memory. Projects are matched by repository."""
    from hook_plugin.memory.transfer.importing import import_all
    from hook_plugin.memory.transfer.lines import contents_of

    if str(file) == "-":
        exported = contents_of(typed_text(None), "The input")
    else:
        exported = contents_of(decode(file.read_bytes()), str(file))
    home = Home.locate()
    with Workspace.named(home, project) as workspace:
        done = import_all(workspace, exported, into_own=project is not None)
    with indexing(home) as work:
        work.digest()
    if as_json:
        print_json({"projects": [asdict(each) for each in done]})
        return
    for each in done:
        new = (counted(getattr(each, f"{noun}s"), noun) for noun in ("cell", "passage", "note"))
        print(f"{tilde(each.project)}: added {', '.join(new)}.")
        if each.forgotten:
            print(f"    {counted(each.forgotten, 'passage')} that you had forgotten stayed out.")
        if ids := " ".join(cell_id[:SHORT_ID_LENGTH] for cell_id in each.forgotten_there):
            print(f"    Some were forgotten there and are still here: hookmem forget {ids}")
        if each.project[0] == "/" and not Path(each.project).is_dir():
            print(
                "    That folder is not here. A clone of its repository will have this memory.\n"
                "    To put it elsewhere, import with --project DIR."
            )
