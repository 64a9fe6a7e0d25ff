"""Options and output that the commands share."""

import json
import shutil
import sys
import textwrap
from collections.abc import Iterable
from typing import Annotated

import typer

from hook_plugin.display import counted, tilde
from hook_plugin.records import EVERYWHERE, SHORT_ID_LENGTH, Cell, Item, Origin, Topic
from hook_plugin.textfile import decode

ProjectOption = Annotated[
    str | None,
    typer.Option("--project", metavar="DIR", help="Act on this project, not the working folder's."),
]
IdArgument = Annotated[str, typer.Argument(metavar="ID", help="An id, or its start.")]
JsonOption = Annotated[bool, typer.Option("--json", help="Print JSON.")]
YesOption = Annotated[bool, typer.Option("--yes", "-y", help="Do not ask.")]
HistoryOption = Annotated[bool, typer.Option("--history", help="Include cells that were retired.")]
LimitOption = Annotated[int, typer.Option(min=0, metavar="N", help="At most N results; 0 is all.")]

_PREVIEW_CHARS = 400


def print_json(value: object) -> None:
    is_utf8 = sys.stdout.encoding.lower() == "utf-8"
    print(json.dumps(value, indent=2, ensure_ascii=not is_utf8))


def print_results(items: Iterable[Item]) -> None:
    print_json({"results": [item.to_json() for item in items]})


def print_items(items: Iterable[Item], with_project: bool = False) -> None:
    for item in items:
        print(heading_of(item) + (f"  {tilde(item.project)}" if with_project else ""))
        text = " ".join(item.text.split())
        if item.kind == "passage" and len(text) > _PREVIEW_CHARS:
            text = f"{text[:_PREVIEW_CHARS]}…"
        if text:
            print(indented(text))


def heading_of(item: Item) -> str:
    notes = [item.kind]
    if isinstance(item, Topic):
        notes = [f"topic: {item.topic} ({counted(item.cells, 'cell')})"]
    elif isinstance(item, Cell):
        notes = [item.type, item.said_by, *["pinned"] * item.pinned]
        notes += ["all projects"] * (item.project == EVERYWHERE.root)
        notes += [f"said {item.repeats} times"] * (item.repeats > 1)
    if item.source.path and item.source.lines:
        notes.append(f"{tilde(item.source.path)}:{item.source.lines[0]}-{item.source.lines[1]}")
    if isinstance(item, Cell) and item.is_retired and not item.successor:
        notes.append("retired")
    if item.source.kind == Origin.COMMIT:
        notes.append(f"commit {(item.source.commit or '')[:SHORT_ID_LENGTH]}")
    if item.unmerged:
        notes.append(f"on {'another, ' * item.elsewhere}unmerged branch: {item.unmerged}")
    if item.doubt:
        notes.append(f"doubtful: {item.doubt.reason}")
    if item.successor:
        state = item.status if isinstance(item, Cell) else "outdated"
        notes.append(f"{state} by {item.successor[:SHORT_ID_LENGTH]}")
    return f"{item.short_id}  {item.said_at[:10]}  {', '.join(notes)}"


def indented(text: str) -> str:
    """Wrapped for a terminal. In a pipe, lines stay whole for `grep`."""
    if not sys.stdout.isatty():
        return textwrap.indent(text, "    ")
    width = min(shutil.get_terminal_size().columns, 100)
    wrapper = textwrap.TextWrapper(width, "    ", "    ", break_on_hyphens=False)
    return "\n".join(wrapper.fill(line) for line in text.split("\n"))


def typed_text(words: list[str] | None) -> str:
    """The arguments, or with none or `-` what is piped in."""
    if words and words != ["-"]:
        return " ".join(words)
    if sys.stdin.isatty() and not words:
        raise typer.BadParameter("Give the text, or pipe it in.")
    return decode(sys.stdin.buffer.read())
