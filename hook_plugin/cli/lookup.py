"""Commands that read memory."""

from typing import Annotated

import typer

from hook_plugin.cli.common import (
    HistoryOption,
    IdArgument,
    JsonOption,
    LimitOption,
    ProjectOption,
    heading_of,
    indented,
    print_items,
    print_json,
    print_results,
)
from hook_plugin.home import Home
from hook_plugin.memory.facade import Detail, Memory, SourceKind
from hook_plugin.memory.previews import next_brief
from hook_plugin.memory.workspace import Workspace
from hook_plugin.records import Cell, CellType

_NOTHING_YET = (
    "Nothing has been learned here yet. Finish a conversation in this project, "
    "or see `hookmem status`."
)


def search(
    query: Annotated[list[str], typer.Argument(help="Words, a name or a question.")],
    limit: LimitOption = 10,
    source: Annotated[SourceKind, typer.Option(help="Where it was said.")] = SourceKind.ALL,
    detail: Annotated[
        Detail, typer.Option(help="summary gives topic summaries, or else cells.")
    ] = Detail.FULL,
    history: HistoryOption = False,
    all_projects: Annotated[bool, typer.Option("--all-projects", help="Look in all.")] = False,
    project: ProjectOption = None,
    as_json: JsonOption = False,
) -> None:
    """Search what was said, by keyword and by meaning."""
    with Memory.open(project) as memory:
        found = memory.search(
            " ".join(query),
            limit=limit,
            source=source,
            detail=detail,
            history=history,
            all_projects=all_projects,
        )
    if as_json:
        print_results(found)
    elif found:
        print_items(found, with_project=all_projects)
    else:
        print("Nothing found." + ("" if all_projects else " --all-projects looks further."))


def brief(project: ProjectOption = None, as_json: JsonOption = False) -> None:
    """Print what the next conversation will be told."""
    with Workspace.named(Home.locate(), project) as workspace:
        composed = next_brief(workspace)
    if as_json:
        print_json(composed.to_json())
    else:
        print(composed.text or _NOTHING_YET)


def list_cells(
    limit: LimitOption = 50,
    kind: Annotated[CellType | None, typer.Option("--type", help="Only this type.")] = None,
    history: HistoryOption = False,
    project: ProjectOption = None,
    as_json: JsonOption = False,
) -> None:
    """List the cells that were learned, newest first."""
    with Memory.open(project) as memory:
        cells = memory.cells(limit=limit, type=kind, history=history)
    if as_json:
        print_results(cells)
    elif cells:
        print_items(cells)
    else:
        print(f"No {kind} cells here." if kind else "No cells here yet. Search finds passages too.")


def topics(project: ProjectOption = None, as_json: JsonOption = False) -> None:
    """List the topics, each with its summary."""
    with Memory.open(project) as memory:
        found = memory.topics()
    if as_json:
        print_results(found)
        return
    print_items(found)
    if not found:
        print("No topics here yet. They form as cells are learned.")
    elif not all(topic.text for topic in found):
        print("\n`hookmem show ID` lists a topic's cells. `hookmem consolidate` summarises all.")


def check(project: ProjectOption = None, as_json: JsonOption = False) -> None:
    """List the cells that the committed code no longer bears out."""
    with Memory.open(project) as memory:
        cells = memory.doubtful()
    if as_json:
        print_results(cells)
    elif cells:
        print_items(cells)
        print("\nIf the code is right, `edit` or `retire` the cell. If the cell is, `restore` it.")
    else:
        print("No cell is doubtful.")


def show(item_id: IdArgument, project: ProjectOption = None, as_json: JsonOption = False) -> None:
    """Show a cell, passage or topic, with where it came from and what replaced it."""
    with Memory.open(project) as memory:
        explanation = memory.show(item_id)
    if as_json:
        print_json(explanation.to_json())
        return
    item = explanation.item
    print(heading_of(item), indented(item.text), "", sep="\n")
    for name, value in item.source.to_json().items():
        shown = "-".join(map(str, value)) if name == "lines" else value
        print(f"{'source' if name == 'kind' else name:<8} {shown}")
    if isinstance(item, Cell) and item.topic:
        print(f"{'topic':<8} {item.topic}")
    for anchor in explanation.anchors:
        named = " = ".join(anchor[key] for key in ("name", "value") if key in anchor)
        print(f"{'anchor':<8} {named}{' in ' if named else ''}{anchor['path']}")
    lists = {
        "Its cells": explanation.cells,
        "Its history, oldest first": explanation.chain,
        "Each time that it was said": explanation.evidence if explanation.evidence[1:] else [],
    }
    for label, items in lists.items():
        if items:
            print(f"\n{label}:")
            print_items(items)
    if explanation.passage:
        print(
            f"\nFrom {heading_of(explanation.passage)}",
            indented(explanation.passage.text),
            sep="\n",
        )
