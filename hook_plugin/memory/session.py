"""The start of a conversation: bring the section up to date, and say what it may have missed."""

from contextlib import suppress
from dataclasses import dataclass, replace

from hook_plugin.errors import HookmemError
from hook_plugin.home import Home
from hook_plugin.memory.stalls import long_stall
from hook_plugin.memory.workspace import Workspace
from hook_plugin.recall.brief import HEADING, Brief, cell_lines
from hook_plugin.records import EVERYWHERE, Project
from hook_plugin.store.registry import Registry

_NEW = "These add to the hookmem notes in the project's instructions:"
_GONE = "These hookmem notes in the project's instructions no longer hold:"


@dataclass(frozen=True, slots=True)
class Greeting:
    context: str = ""  # for the model
    notice: str = ""  # for the user


def greet(workspace: Workspace) -> Greeting:
    file = workspace.memory_file()
    if workspace.is_excluded:
        file.write("")
        return Greeting()
    brief = workspace.brief()
    loaded, notices = "", []
    try:
        loaded = file.loaded()
        written = file.write(_for_the_file(brief).text)
        if written and (left := [path for path in file.former_paths if path != written]):
            notices.append(f"The memory section moved from {left[0].name} to {written.name}.")
    except HookmemError as error:
        notices.append(str(error))
    if learned := _count_newly_learned(workspace):
        things = "1 new thing" if learned == 1 else f"{learned} new things"
        notices.append(f"Learned {things} since last time. `hookmem list` shows them.")
    if stall := long_stall(workspace):
        notices.append(stall)
    notice = f"hookmem: {' '.join(notices)}" if notices else ""
    return Greeting(_difference(workspace, brief, loaded), notice)


def retract_from_sections(home: Home, registry: Registry, project: Project) -> None:
    """Rewrite each of the project's sections that shows a cell which is no longer current."""
    for placement in registry.placements(project):
        if placement.path.is_file():
            # A file that cannot be written is reported when a conversation starts there.
            with suppress(HookmemError), Workspace.at(home, placement.root) as workspace:
                file = workspace.memory_file()
                if _no_longer_true(workspace, file.loaded()):
                    file.write(_for_the_file(workspace.brief()).text)


def _for_the_file(brief: Brief) -> Brief:
    """Preferences for all projects travel only in the hook's context."""
    return replace(brief, cells=[cell for cell in brief.cells if cell.project != EVERYWHERE.root])


def _difference(workspace: Workspace, brief: Brief, loaded: str) -> str:
    """Claude Code may have loaded the file before the hook ran, so this holds either way."""
    if not loaded:
        return brief.text
    known = set(loaded.splitlines())
    new = [line for line in brief.text.splitlines() if line[:2] == "- " and line not in known]
    parts = [
        f"{label}\n" + "\n".join(lines)
        for label, lines in ((_GONE, _no_longer_true(workspace, loaded)), (_NEW, new))
        if lines
    ]
    return "\n\n".join([HEADING, *parts]) if parts else ""


def _no_longer_true(workspace: Workspace, section: str) -> list[str]:
    """A line that merely lost its place in the brief is still true."""
    stores = workspace.own_stores()
    return [
        line
        for short_id, line in cell_lines(section).items()
        if any(store.cells.no_longer_holds(short_id) for store in stores)
    ]


def _count_newly_learned(workspace: Workspace) -> int:
    total = 0
    for store in workspace.own_stores():
        count, mark = store.cells.added_since(workspace.registry.announced(store.project))
        if count:
            workspace.registry.set_announced(store.project, mark)
        total += count
    return total
