"""Commands that add to memory or put it right."""

import os
import shlex
import subprocess
import tempfile
from pathlib import Path
from typing import Annotated

import typer

from hook_plugin.cli.common import (
    IdArgument,
    JsonOption,
    ProjectOption,
    print_items,
    print_json,
    typed_text,
)
from hook_plugin.display import tilde
from hook_plugin.errors import HookmemError
from hook_plugin.memory.facade import Memory
from hook_plugin.project import Checkout
from hook_plugin.records import Cell, CellType
from hook_plugin.textfile import TextFile

TypeOption = Annotated[
    CellType | None, typer.Option("--type", help="What kind of statement it is.")
]


def remember(
    text: Annotated[
        list[str] | None, typer.Argument(help="One statement that reads alone.")
    ] = None,
    kind: TypeOption = None,
    everywhere: Annotated[bool, typer.Option("--global", help="It holds in all projects.")] = False,
    replaces: Annotated[
        str | None, typer.Option(metavar="ID", help="Retire this cell for it.")
    ] = None,
    project: ProjectOption = None,
    as_json: JsonOption = False,
) -> None:
    """Keep a statement, in your own words."""
    with Memory.open(project) as memory:
        cell = memory.remember(
            typed_text(text), type=kind, everywhere=everywhere or None, replaces=replaces
        )
        replaced = [each for each in memory.show(cell.id).chain if each.successor == cell.id]
    _print(cell, as_json)
    if replaced and not as_json:
        print("\nIt replaces this, which `hookmem restore` brings back:")
        print_items(replaced)


def edit(
    item_id: IdArgument,
    text: Annotated[
        list[str] | None, typer.Argument(help="The right words. With none, your editor opens.")
    ] = None,
    kind: TypeOption = None,
    project: ProjectOption = None,
    as_json: JsonOption = False,
) -> None:
    """Correct a cell's words or type."""
    with Memory.open(project) as memory:
        before = memory.show(item_id).item
        words = typed_text(text) if text else None
        if not text and not kind and isinstance(before, Cell):
            words = _from_editor(before.text)
        cell = memory.edit(item_id, words, type=kind)
    _print(cell, as_json)
    if before.source.lines and cell.text != before.text and not as_json:
        where = f"{tilde(before.source.path or '')}, line {before.source.lines[0]}"
        print(f"\nThe note still has the old words: {where}.")


def pin(
    item_id: IdArgument,
    off: Annotated[bool, typer.Option("--off", help="Unpin it.")] = False,
    project: ProjectOption = None,
    as_json: JsonOption = False,
) -> None:
    """Keep a cell at the top of the brief."""
    with Memory.open(project) as memory:
        _print(memory.pin(item_id, not off), as_json)


def retire(item_id: IdArgument, project: ProjectOption = None, as_json: JsonOption = False) -> None:
    """Stop serving a cell. It stays in the history."""
    with Memory.open(project) as memory:
        _print(memory.retire(item_id), as_json)


def restore(
    item_id: IdArgument, project: ProjectOption = None, as_json: JsonOption = False
) -> None:
    """Make a retired or doubtful cell current again."""
    with Memory.open(project) as memory:
        _print(memory.restore(item_id), as_json)


def share(item_id: IdArgument, project: ProjectOption = None, as_json: JsonOption = False) -> None:
    """Write a cell or a topic into the repository, for your team."""
    with Memory.open(project) as memory:
        path = memory.share(item_id)
    checkout = Checkout.holding(path.parent)
    is_ignored = bool(checkout and checkout.ignored(path))
    if as_json:
        print_json({"path": str(path), "ignored": is_ignored})
        return
    print(f"It is in {tilde(path)}. Review and commit that file, and teammates get it on pull.")
    if is_ignored:
        print("git ignores that file. Add it with `git add -f`, or change the rule that hides it.")


def _print(cell: Cell, as_json: bool) -> None:
    if as_json:
        print_json(cell.to_json())
    else:
        print_items([cell])


def _from_editor(text: str) -> str:
    editor = os.environ.get("VISUAL") or os.environ.get("EDITOR")
    if not editor and not os.isatty(0):
        raise HookmemError(
            'There is no terminal for an editor. Give the words: hookmem edit ID "..."'
        )
    with tempfile.TemporaryDirectory(prefix="hookmem-") as folder:
        file = Path(folder, "memory.txt")
        file.write_text(f"{text}\n", encoding="utf-8")
        if subprocess.run(f"{editor or 'vi'} {shlex.quote(str(file))}", shell=True).returncode:
            raise HookmemError("The editor failed, so nothing was changed. Check EDITOR.")
        return TextFile.read(file).text
