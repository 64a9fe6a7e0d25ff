"""`hookmem index`, and the progress that it and the installer show."""

import sys
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from hook_plugin.cli.common import JsonOption, counted, print_json, tilde
from hook_plugin.errors import HookmemError
from hook_plugin.home import Home
from hook_plugin.memory.workspace import locate
from hook_plugin.records import IndexReport
from hook_plugin.store.registry import Registry

if TYPE_CHECKING:
    from rich.progress import TaskID


def index(
    paths: Annotated[
        list[Path] | None,
        typer.Argument(metavar="[PATH]...", help="Transcripts, or folders of them."),
    ] = None,
    project: Annotated[
        str | None,
        typer.Option(metavar="DIR", help="File them under this project, wherever they took place."),
    ] = None,
    as_json: JsonOption = False,
) -> None:
    """Learn from these transcripts, or with none from all that is pending."""
    from hook_plugin.memory.history import transcripts_under

    report = learn(Home.locate(), transcripts_under(paths) if paths else None, project)
    if as_json:
        print_json(asdict(report))
    else:
        print_report(report)
    if paths and report.skipped and not report.transcripts:
        raise HookmemError("None of these could be read. Name Claude Code's .jsonl transcripts.")


def learn(
    home: Home, transcripts: Sequence[Path] | None, project: str | None = None
) -> IndexReport:
    # Imported here to keep the other commands quick to start.
    from rich.console import Console
    from rich.progress import Progress

    from hook_plugin.memory import learning

    console = Console(stderr=True)
    tasks: dict[str, TaskID] = {}
    with (
        Registry(home) as registry,
        Progress(console=console, transient=True, disable=not console.is_terminal) as bars,
    ):

        def show(stage: str, done: int, total: int | None) -> None:
            if stage not in tasks:
                tasks[stage] = bars.add_task(stage, total=total)
            bars.update(tasks[stage], completed=done, total=total)

        into = locate(registry, project) if project and transcripts else None
        try:
            report, model_problem = learning.index(home, registry, transcripts, into, show)
        except KeyboardInterrupt:
            again = "the same `hookmem index`" if transcripts else "`hookmem index`"
            raise HookmemError(f"Stopped. What was learned is kept; {again} goes on.") from None
    if model_problem:
        print(f"hookmem: working from keywords for now. {model_problem}", file=sys.stderr)
    return report


def print_report(report: IndexReport) -> None:
    read = f"Read {counted(report.transcripts, 'transcript')}"
    if report.passages or report.cells:
        where = f" in {counted(len(report.projects), 'project')}" if report.projects else ""
        print(f"{read}: {counted(report.passages, 'new passage')} and", end=" ")
        print(f"{counted(report.cells, 'new cell')}{where}.")
    else:
        print(f"{read}: nothing new.")
    if report.broken_lines or report.unknown_records:
        broken = counted(report.broken_lines, "broken line")
        print(f"Skipped {broken} and {counted(report.unknown_records, 'record')} of unknown type.")
    for path, reason in report.skipped.items():
        print(f"Skipped {tilde(path)}: {reason}.")
