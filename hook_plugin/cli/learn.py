"""`hookmem index` and `hookmem consolidate`, and the progress that they and the installer show."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from hook_plugin.cli.common import (
    JsonOption,
    ProjectOption,
    YesOption,
    print_items,
    print_json,
    print_results,
)
from hook_plugin.display import counted, tilde
from hook_plugin.errors import HookmemError
from hook_plugin.home import Home
from hook_plugin.memory.facade import Memory
from hook_plugin.memory.workspace import locate
from hook_plugin.records import IndexReport
from hook_plugin.store.registry import Registry

if TYPE_CHECKING:
    from hook_plugin.memory.indexing import Indexing


def index(
    paths: Annotated[
        list[Path] | None,
        typer.Argument(metavar="[PATH]...", help="Transcripts, or folders of them."),
    ] = None,
    project: Annotated[
        str | None,
        typer.Option(metavar="DIR", help="File them under this project, wherever they took place."),
    ] = None,
    yes: YesOption = False,
    as_json: JsonOption = False,
) -> None:
    """Learn from these transcripts, or with none from all pending ones, notes and commits."""
    from hook_plugin.memory.history import transcripts_under

    transcripts = transcripts_under(paths) if paths else None
    with indexing(Home.locate()) as work:
        is_for_a_project = project or transcripts is None
        work.learn(transcripts, locate(work.registry, project) if is_for_a_project else None)
        offer_older_history(work, yes, may_ask=not as_json)
        work.ask_llm()
    report = work.report
    if as_json:
        print_json(asdict(report))
    else:
        print_report(report)
    if paths and report.skipped and not report.transcripts:
        raise HookmemError("None of these could be read. Name Claude Code's .jsonl transcripts.")


def consolidate(project: ProjectOption = None, as_json: JsonOption = False) -> None:
    """Rewrite now each topic summary that does not cover all of its cells."""
    with indexing(Home.locate()) as work:
        rewritten = work.consolidate(locate(work.registry, project).project)
    with Memory.open(project) as memory:
        topics = [topic for topic in memory.topics() if topic.id in rewritten]
    if as_json:
        print_results(topics)
    else:
        print_items(topics)
        print(f"Summarised {counted(len(topics), 'topic')}." if topics else "Nothing to summarise.")


@contextmanager
def indexing(home: Home) -> Iterator["Indexing"]:
    # Imported here to keep the other commands quick to start.
    from hook_plugin.cli.progress import Bar
    from hook_plugin.memory.indexing import Indexing

    with Registry(home) as registry, Bar() as bar:
        work = Indexing(home, registry, bar.show)
        try:
            yield work
        except KeyboardInterrupt:
            raise HookmemError(
                "Stopped. What was learned is kept; `hookmem index` with the same paths goes on."
            ) from None
    if work.model_problem:
        _warn(f"working from keywords for now. {work.model_problem}")
    for service, reason in work.report.waiting.items():
        _warn(f"the {'LLM' if service == 'llm' else service} must wait. {reason}")


def offer_older_history(work: "Indexing", yes: bool, may_ask: bool = True) -> bool:
    """True if there was any, and the LLM may now read it."""
    if not (older := work.older_history()):
        return False
    days = -(-older.tokens // max(older.daily_tokens, 1))
    pace = f", over about {days} days at your cap" if days > 1 and older.daily_tokens else ""
    cost = f"Sending them takes an estimated {older.tokens:,} tokens{pace}."
    _warn(
        f"{counted(older.passages, 'passage')} of {counted(older.conversations, 'conversation')} "
        f"came before you chose {older.provider}. "
        + (cost if older.tokens else "An LLM has read them, so only their cells would be sent.")
    )
    if not yes and may_ask and sys.stdin.isatty():
        yes = typer.confirm("Send them?", default=False, err=True)
    if yes:
        work.allow_older_history()
    else:
        _warn("they stay in memory, and were not sent. `hookmem index --yes` sends them.")
    return yes


def print_report(report: IndexReport) -> None:
    read = f"Read {counted(report.transcripts, 'transcript')}"
    others = {"changed note": report.notes, "commit": report.commits}
    read += "".join(f", {counted(count, noun)}" for noun, count in others.items() if count)
    if any(others.values()) and not report.passages:
        print(f"{read}.")
    elif report.passages or report.cells:
        where = f" in {counted(len(report.projects), 'project')}" if report.projects else ""
        print(f"{read}: {counted(report.passages, 'new passage')} and", end=" ")
        print(f"{counted(report.cells, 'new cell')}{where}.")
    else:
        print(f"{read}: nothing new.")
    if report.llm_passages:
        print(f"The LLM read {counted(report.llm_passages, 'passage')}.")
    if report.broken_lines or report.unknown_records:
        broken = counted(report.broken_lines, "broken or oversized line")
        print(f"Skipped {broken} and {counted(report.unknown_records, 'record')} of unknown type.")
    for path, reason in report.skipped.items():
        print(f"Skipped {tilde(path)}: {reason}.")


def _warn(message: str) -> None:
    print(f"hookmem: {message}", file=sys.stderr)
