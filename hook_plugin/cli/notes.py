"""`hookmem note`."""

from typing import Annotated

import typer

from hook_plugin.cli.common import JsonOption, ProjectOption, print_json, typed_text
from hook_plugin.display import counted, tilde
from hook_plugin.memory.facade import Memory

app = typer.Typer(help="Write, read and list markdown notes.", no_args_is_help=True)

GlobalOption = Annotated[bool, typer.Option("--global", help="A note for all projects.")]


# A list item starts with a dash, and is no option.
@app.command(context_settings={"ignore_unknown_options": True, "help_option_names": ["--help"]})
def write(
    text: Annotated[
        list[str] | None, typer.Argument(help="Markdown. With none, it is read from stdin.")
    ] = None,
    file: Annotated[
        str | None,
        typer.Option("--file", metavar="NAME", help="The note. The default is YYYY-MM-DD.md."),
    ] = None,
    everywhere: GlobalOption = False,
    project: ProjectOption = None,
    as_json: JsonOption = False,
) -> None:
    """Append to a note."""
    for word in text or ():
        if word.startswith("--") and word[2:3].isalpha() and not word.split()[1:]:
            raise typer.BadParameter(f"{word} is not an option. To write it, quote the whole text.")
    with Memory.open(project) as memory:
        note = memory.write_note(typed_text(text), file, everywhere=everywhere)
    if as_json:
        print_json(note.to_json())
    else:
        print(f"Added to {tilde(note.path)}.")


@app.command()
def get(
    name: Annotated[str, typer.Argument(help="As `note list` gives it, or a result's path.")],
    first: Annotated[
        int, typer.Option("--from", min=1, metavar="LINE", help="The first line.")
    ] = 1,
    count: Annotated[
        int, typer.Option("--lines", min=0, metavar="N", help="How many; 0 is all.")
    ] = 0,
    everywhere: GlobalOption = False,
    project: ProjectOption = None,
    as_json: JsonOption = False,
) -> None:
    """Print a note, or some of its lines."""
    with Memory.open(project) as memory:
        lines = memory.read_note(name, first, count, everywhere=everywhere)
    if as_json:
        print_json(lines.to_json())
    else:
        print(lines.text)


@app.command("list")
def list_notes(project: ProjectOption = None, as_json: JsonOption = False) -> None:
    """List the project's notes and those for all projects, the last updated first."""
    with Memory.open(project) as memory:
        notes = memory.notes()
    if as_json:
        print_json({"results": [note.to_json() for note in notes]})
        return
    for note in notes:
        when = note.updated_at[:16].replace("T", " ")
        scope = "  (all projects)" if note.scope == "global" else ""
        print(f"{when}  {note.size:>9,} B  {counted(note.chunks, 'chunk'):<10}  {note.name}{scope}")
    if not notes:
        print("No notes yet. `hookmem note write TEXT` starts one, and notes.paths adds folders.")
