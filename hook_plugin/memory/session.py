"""The start of a conversation: bring the section up to date, and say what it may have missed."""

from dataclasses import dataclass

from hook_plugin.errors import HookmemError
from hook_plugin.memory.catching_up import read_changed_notes
from hook_plugin.memory.code import follow_here
from hook_plugin.memory.sections import for_the_file, no_longer_true, take_edits
from hook_plugin.memory.stalls import long_stall
from hook_plugin.memory.workspace import Workspace
from hook_plugin.recall.brief import HEADING, Brief

_NEW = "These add to the hookmem notes in the project's instructions:"
_GONE = "These hookmem notes in the project's instructions no longer hold:"
_SECONDS_FOR_NOTES = 0.4
_SECONDS_FOR_CODE = 0.8


@dataclass(frozen=True, slots=True)
class Greeting:
    context: str = ""  # for the model
    notice: str = ""  # for the user


def greet(workspace: Workspace, session: str = "", source: str = "startup") -> Greeting:
    """`source` is SessionStart's: startup, resume, clear, compact or fork."""
    file = workspace.memory_file()
    if workspace.is_excluded:
        file.write("")
        return Greeting()
    read_changed_notes(workspace, _SECONDS_FOR_NOTES)
    follow_here(workspace, _SECONDS_FOR_CODE)
    brief, loaded, notices = None, "", []
    try:
        loaded = file.loaded()
        if done := take_edits(workspace):
            notices.append(f"From your edits to the memory section: {', '.join(done)}.")
        brief = workspace.brief()
        file = workspace.memory_file() if done else file
        written = file.write(for_the_file(brief).text)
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
    return Greeting(_difference(workspace, brief or workspace.brief(), loaded), notice)


def _difference(workspace: Workspace, brief: Brief, loaded: str) -> str:
    """Claude Code may have loaded the file before the hook ran, so this holds either way."""
    text = brief.text
    lines, known = text.splitlines(), set(loaded.splitlines())
    before = f"{loaded}\n{workspace.memory_file().loaded_from_above()}".splitlines()
    gone = no_longer_true(workspace, "\n".join(line for line in before if line not in lines))
    if not loaded and not gone:
        return text
    new = [line for line in lines if line[:2] == "- " and line not in known]
    parts = [
        f"{label}\n" + "\n".join(lines) for label, lines in ((_GONE, gone), (_NEW, new)) if lines
    ]
    return "\n\n".join([HEADING, *parts]) if parts else ""


def _count_newly_learned(workspace: Workspace) -> int:
    total = 0
    for store in workspace.own_stores():
        count, mark = store.cells.added_since(workspace.registry.announced(store.project))
        if count:
            workspace.registry.set_announced(store.project, mark)
        total += count
    return total
