"""`hookmem doctor`."""

from dataclasses import asdict
from typing import Annotated

import typer

from hook_plugin.cli.common import JsonOption, ProjectOption, print_json
from hook_plugin.display import tilde
from hook_plugin.home import Home
from hook_plugin.install.doctor import examine
from hook_plugin.memory.repair.files import Repair


def doctor(
    project: ProjectOption = None,
    repair: Annotated[
        bool,
        typer.Option("--repair", help="First rebuild each damaged database. Its file is kept."),
    ] = False,
    as_json: JsonOption = False,
) -> None:
    """Run the installed hooks for real, and name the fix for whatever fails."""
    repairs = _repair() if repair else []
    if repair and not as_json:
        print("\n".join(map(_repair_lines, repairs)) or "No database is damaged.", end="\n\n")
    checks = list(examine(Home.locate(), project))
    healthy = all(check.status != "failed" for check in checks)
    if as_json:
        done = [asdict(each) for each in repairs]
        print_json({"ok": healthy, "checks": [asdict(each) for each in checks], "repairs": done})
    else:
        for check in checks:
            print(f"{check.status:<8} {check.name}: {check.detail}")
    raise typer.Exit(0 if healthy else 1)


def _repair() -> list[Repair]:
    # Imported here to keep the other commands quick to start.
    from hook_plugin.cli.progress import Bar
    from hook_plugin.memory.repair.running import repair_all

    with Bar() as bar:
        return repair_all(Home.locate(), bar.show)


def _repair_lines(repair: Repair) -> str:
    what = f"the memory of {tilde(repair.project)}" if repair.project else "the list of projects"
    lines = [f"Rebuilt {what}."]
    if repair.whole:
        lines.append("All that the damaged file held could still be read.")
    else:
        lines += [f"What the damaged file lacked came from {tilde(at)}." for at in repair.backups]
    if repair.project and not repair.whole:
        since = " since that backup" if repair.backups else ""
        lines.append(
            "Notes and transcripts were read again. What you remembered, corrected or indexed by "
            f"name{since} may be missing."
        )
    lines += [f"The damaged file is kept as {tilde(path)}." for path in repair.kept]
    return "\n  ".join([*lines, *repair.notes])
