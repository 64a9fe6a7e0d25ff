"""Commands that show what hooks add to conversations."""

from typing import Annotated

import typer

from hook_plugin.cli.common import (
    JsonOption,
    LimitOption,
    ProjectOption,
    heading_of,
    indented,
    print_json,
    typed_text,
)
from hook_plugin.display import counted, local_time
from hook_plugin.home import Home
from hook_plugin.memory.previews import recall_for
from hook_plugin.memory.workspace import Workspace
from hook_plugin.recall.recalled import Candidate
from hook_plugin.sources.wording import shortened
from hook_plugin.store import injections

_PREVIEW_CHARS = 160
_WORDS_SHOWN = 8
_EVENTS = {"SessionStart": "at the start", "UserPromptSubmit": "with a prompt"}


def recall(
    prompt: Annotated[list[str] | None, typer.Argument(help="A prompt, or - to read one.")] = None,
    explain: Annotated[
        bool, typer.Option("--explain", help="Say why each candidate passed or failed.")
    ] = False,
    project: ProjectOption = None,
    as_json: JsonOption = False,
) -> None:
    """Print what a new conversation would be given with this prompt."""
    with Workspace.named(Home.locate(), project) as workspace:
        found = recall_for(workspace, typed_text(prompt))
    if as_json:
        print_json(found.to_json(explain))
        return
    if found.text:
        print(found.text)
    else:
        hint = " --explain says more." if found.candidates and not explain else ""
        typer.echo(f"Nothing would be added: {found.reason}.{hint}", err=not explain)
    if explain and found.candidates:
        print("\nCandidates, nearest first. A score of 0 is the bar.")
        for candidate in found.candidates:
            _print_candidate(candidate)


def log(
    limit: LimitOption = 10, project: ProjectOption = None, as_json: JsonOption = False
) -> None:
    """List what hooks added to this project's conversations lately, newest first."""
    with Workspace.named(Home.locate(), project) as workspace:
        own = injections.of_project(workspace.home, workspace.place.project.id)
    shown = own[: limit or None]
    if as_json:
        print_json({"results": [each.to_json() for each in shown]})
        return
    for each in shown:
        occasion = _EVENTS.get(each.event, f"with {each.file or 'a file'}")
        size = counted(each.chars, "character")
        print(f"{local_time(each.at)}  {occasion}, {size}, conversation {each.session[:8]}")
        erased = f"{' '.join(each.ids)} (the text went when something was forgotten)"
        print(indented(each.text or erased))
    total = counted(sum(each.chars for each in own), "character")
    print(
        f"\n{counted(len(own), 'injection')} on record, {total} in all."
        if own
        else "Nothing was injected here lately."
    )


def _print_candidate(candidate: Candidate) -> None:
    item, words = candidate.item, ", ".join(candidate.words[:_WORDS_SHOWN])
    meaning = "" if candidate.cosine is None else f"; cosine {candidate.cosine:.2f}"
    print(f"\n{heading_of(item)}")
    print(indented(f"{'Passed' if candidate.passed else 'Failed'}: {candidate.reason}."))
    print(indented(f"Score {item.score:+.1f}{meaning}; shared words: {words or 'none'}"))
    print(indented(shortened(" ".join(item.text.split()), _PREVIEW_CHARS)))
