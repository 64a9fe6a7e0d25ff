"""`hookmem sync`."""

import sys
from contextlib import suppress
from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated, Any

import typer

from hook_plugin import client
from hook_plugin.cli.asking import confirm
from hook_plugin.cli.common import JsonOption, YesOption, print_json
from hook_plugin.config import Config
from hook_plugin.display import counted, tilde
from hook_plugin.errors import HookmemError
from hook_plugin.home import Home
from hook_plugin.memory.status import sync_status
from hook_plugin.memory.workspace import locate
from hook_plugin.store.places import project_hosted_at
from hook_plugin.store.registry import Registry
from hook_plugin.sync import address as addresses

if TYPE_CHECKING:
    from hook_plugin.memory.syncing.attempt import Report

_WHAT_LEAVES = """\
hookmem will push this to the branch `hookmem` of {remote}, as plain text:
  - every project's memories, with the conversations and commit messages that they come from
  - the notes in {home}, and your preferences for all projects
  - the names of folders, files, branches and remotes that these mention
Secrets that hookmem recognises and <private> parts are removed first. Excluded projects, other
notes, settings and keys stay here. Whoever can read that repository can read the rest, and whoever
can write to it can change your memory, so keep it private.

Text that you forget is erased on each machine at its next sync, but stays in the remote's history
until you run `hookmem sync --clear-history`.
"""
_IS_A_PROJECT = """
Warning: this is the repository of your project {root}.
All who work on it would see your memory of every project. Use a repository of its own instead.
"""
_WHAT_IS_CLEARED = """\
hookmem will sync, then replace the branch `hookmem` of {remote}
with one commit of the memory as it is now. Other machines carry on, and keep their unsent changes.
"""
_AFTER_CLEARING = """\
The branch has no history now. The server keeps the old commits until it collects them:
  on your own, run `git reflog expire --expire=now --all && git gc --prune=now` in the repository;
  on a hosted one, delete it, create it again and run `hookmem sync` here before anywhere else."""


def sync(
    remote: Annotated[
        str | None,
        typer.Option(metavar="URL", help="A private git repository to use from now on."),
    ] = None,
    status: Annotated[bool, typer.Option("--status", help="Only say how syncing stands.")] = False,
    stop: Annotated[
        bool, typer.Option("--stop", help="Stop syncing. Memory stays, here and in the remote.")
    ] = False,
    clear_history: Annotated[
        bool, typer.Option("--clear-history", help="Drop the history, which has forgotten text.")
    ] = False,
    yes: YesOption = False,
    as_json: JsonOption = False,
) -> None:
    """Exchange all projects' memory and notes with your other machines, through a git remote."""
    if status + stop + (remote is not None or clear_history) > 1:
        raise typer.BadParameter("--status and --stop go with no other action.")
    home = Home.locate()
    if status or stop:
        _stop_or_show(home, stop, as_json)
        return
    known = addresses.load(home)
    address = known if remote is None else addresses.parse(remote)
    if address:
        with Registry(home) as registry, suppress(HookmemError):
            locate(registry, None)  # a fresh clone is known from here on
    if address and address != known:
        _ask(_first_notice(home, address), yes, as_json)
    if address and clear_history:
        _ask(_WHAT_IS_CLEARED.format(remote=addresses.shown(address)), yes, as_json)
    report = _run(home, None if address == known else address, clear_history)
    if as_json:
        print_json(asdict(report))
        return
    _print_report(report)
    if clear_history:
        print(_AFTER_CLEARING)
    elif not known and not Config.load(home.config)["sync.auto"]:
        print("Run `hookmem sync` when you like, or `hookmem config set sync.auto true`.")


def status_lines(report: dict[str, Any]) -> list[str]:
    if not report["remote"]:
        return []
    how = "by the daemon too" if report["auto"] else "on demand"
    lines = [f"{report['remote']}, {how}; last synced: {report['synced_at'] or 'never'}"]
    if report["error"]:
        lines.append(f"failed at {report['error_at']}: {report['error']}")
    return lines


def _stop_or_show(home: Home, stop: bool, as_json: bool) -> None:
    has_stopped = False
    if stop:
        from hook_plugin.memory.syncing import running

        has_stopped = running.stop(home)
    with Registry(home) as registry:
        report = sync_status(home, registry)
    if as_json:
        print_json(report)
    elif has_stopped:
        print("Syncing has stopped. Your memory stays here, and what was sent stays in the remote.")
    elif report["remote"]:
        print(*status_lines(report), f"This machine writes as {report['machine']}.", sep="\n")
    else:
        print("Syncing is off. `hookmem sync --remote URL` starts it.")


def _first_notice(home: Home, address: str) -> str:
    notice = _WHAT_LEAVES.format(remote=addresses.shown(address), home=tilde(home.path))
    with Registry(home) as registry:
        project = project_hosted_at(registry, address)
    return notice + (_IS_A_PROJECT.format(root=tilde(project.root)) if project else "")


def _ask(notice: str, yes: bool, as_json: bool) -> None:
    print(notice, file=sys.stderr if as_json else sys.stdout, flush=True)
    if as_json and not yes:
        raise HookmemError("Nothing was changed: --json does not ask. Add --yes.")
    confirm("Go ahead?", yes, default=False)


def _run(home: Home, new_address: str | None, clear_history: bool) -> "Report":
    # Imported here to keep the other commands quick to start.
    from hook_plugin.cli.learn import indexing
    from hook_plugin.memory.syncing import running

    is_watched = sys.stdin.isatty() and sys.stderr.isatty()
    try:
        report = running.sync(
            home,
            new_address,
            clear_history=clear_history,
            may_prompt=is_watched,
            # Plain lines, since git may ask for a password between them.
            progress=lambda stage: print(f"{stage}…", file=sys.stderr) if is_watched else None,
        )
    except KeyboardInterrupt:
        raise HookmemError("Stopped. Nothing is lost; `hookmem sync` goes on.") from None
    if report.received and Config.load(home.config).calls_a_provider("embedder"):
        with indexing(home) as work:
            work.digest()
    client.wake_if_running(str(home.path))
    return report


def _print_report(report: "Report") -> None:
    if report.sent or report.received:
        sent = counted(report.sent, "record")
        print(f"Synced with {report.remote}: sent {sent}, received {report.received:,}.")
    else:
        print(f"In step with {report.remote}.")
    for root in report.projects:
        waits = " (not cloned here; a clone at any path will have it)"
        print(f"    {tilde(root)}{waits * (root in report.without_clone)}")
    for path in report.repaired:
        print(f"{path} was damaged in the remote, and has been written again.")
    if report.still_with:
        print(
            "What you forgot may be in the remote's files until these machines sync: "
            f"{', '.join(report.still_with)}.\n`hookmem sync --clear-history` removes it now, "
            "and from the history too."
        )
