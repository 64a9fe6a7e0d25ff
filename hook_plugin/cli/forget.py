"""`hookmem forget`."""

import sys
from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated

import typer

from hook_plugin.cli.asking import confirm
from hook_plugin.cli.common import (
    JsonOption,
    ProjectOption,
    YesOption,
    indented,
    print_items,
    print_json,
)
from hook_plugin.display import counted, tilde
from hook_plugin.errors import HookmemError
from hook_plugin.home import Home
from hook_plugin.memory.catching_up import catch_up
from hook_plugin.memory.workspace import Workspace, looks_like_an_id
from hook_plugin.records import SHORT_ID_LENGTH

if TYPE_CHECKING:
    from hook_plugin.memory.forgetting.plan import Plan

_MOST_SHOWN = 20


def forget(
    what: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[ID | WORDS]...", help="Ids, or words that a memory must all hold."
        ),
    ] = None,
    conversation: Annotated[
        str | None,
        typer.Option(
            "--conversation", "--session", metavar="ID", help="A session id or transcript."
        ),
    ] = None,
    whole: Annotated[bool, typer.Option("--all", help="All of this project's memory.")] = False,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only show what would go.")] = False,
    yes: YesOption = False,
    project: ProjectOption = None,
    as_json: JsonOption = False,
) -> None:
    """Erase memories for good. To stop serving one and keep it, use `retire`."""
    from hook_plugin.memory.forgetting import choosing
    from hook_plugin.memory.forgetting.erasing import carry_out

    if bool(what) + (conversation is not None) + whole != 1:
        raise typer.BadParameter("Give one of: ids, words, --conversation ID, or --all.")
    typed = what or []
    if len(typed) == 1 and choosing.names_a_conversation(typed[0]):
        conversation, typed = typed[0], []
    with Workspace.named(Home.locate(), project) as workspace:
        catch_up(workspace)
        by_id = any(choosing.names_an_item(workspace, each) for each in typed)
        if whole:
            plan = choosing.for_project(workspace)
        elif conversation is not None:
            plan = choosing.for_conversation(workspace, conversation)
        elif by_id:
            plan = choosing.for_items(workspace, typed)
        else:
            plan = choosing.for_words(workspace, " ".join(typed))
            if plan.is_empty and all(map(looks_like_an_id, typed)):
                _explain_id(workspace, typed[0])
        report, outcome = plan.to_json(), None
        if not as_json:
            _show(plan, every=dry_run)
        if not plan.is_empty and not dry_run:
            _ask(yes, by_id, as_json)
            outcome = carry_out(workspace, plan)
        elif typed and not by_id and yes and not dry_run:
            carry_out(workspace, plan)
            if not as_json:
                print("Deleted text was cleared from the indexes and backups.")
        elif plan.is_empty and typed and not as_json:
            print("If a deleted note had the words, add --yes to clear what is left of it.")
    if as_json:
        print_json(report | {"forgotten": bool(outcome)} | (asdict(outcome) if outcome else {}))
    elif outcome:
        print("Forgotten.")
        for path in outcome.still_in:
            print(f"{tilde(path)} was not changed, and still has the words.")
        if said := " ".join(each[:SHORT_ID_LENGTH] for each in outcome.still_said[:_MOST_SHOWN]):
            print(f"These say it too, and were left: {said}")
        for cell_id in outcome.still_retired[:_MOST_SHOWN]:
            undo = f"hookmem restore {cell_id[:SHORT_ID_LENGTH]}"
            print(f"What it replaced stays retired. `{undo}` brings that back.")


def _ask(yes: bool, by_id: bool, as_json: bool) -> None:
    """In a script, an id names its memory as surely as a path names a file."""
    is_a_script = as_json or not sys.stdin.isatty()
    if is_a_script and not (yes or by_id):
        raise HookmemError("Nothing was erased. Check the matches (--dry-run), then add --yes.")
    confirm("Erase this for good?", yes or is_a_script, default=False)


def _explain_id(workspace: Workspace, typed: str) -> None:
    """Raises the reason why this names nothing."""
    item = workspace.find(typed)[1]
    raise HookmemError(f"To forget {item.short_id}, give at least that much of its id.")


def _show(plan: "Plan", every: bool) -> None:
    if plan.is_empty:
        print("Nothing matches in this project.")
        return
    for items, noun in ((plan.cells, "cell"), (plan.passages, "passage")):
        if items:
            print(f"{counted(len(items), noun)}:")
            print_items(shown := items if every else items[:_MOST_SHOWN])
            if len(shown) < len(items):
                print(f"and {len(items) - len(shown):,} more, which --dry-run lists")
    for path, pieces in plan.note_pieces.items():
        print(f"From {tilde(path)}:")
        print(indented("\n".join(f"line {number}: {piece}" for number, piece in pieces)))
    for file in plan.files:
        print(f"The note {tilde(file)}")
    if trimmed := plan.trimmed:
        print(f"The sentences about it in {counted(len(trimmed), 'passage')}.")
