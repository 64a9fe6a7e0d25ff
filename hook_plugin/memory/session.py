"""The start of a conversation: bring the section up to date, and say what it may have missed."""

from dataclasses import dataclass, replace

from hook_plugin.errors import HookmemError
from hook_plugin.memory.catching_up import read_changed_notes
from hook_plugin.memory.code import follow_here
from hook_plugin.memory.sections import for_the_file, no_longer_true, outdated_summaries, take_edits
from hook_plugin.memory.stalls import long_stall
from hook_plugin.memory.workspace import Workspace
from hook_plugin.recall.brief import HEADING, Brief, cell_lines

_NEW = "These add to the hookmem notes in the project's instructions:"
_GONE = "These hookmem notes in the project's instructions no longer hold:"
_OUTDATED = "These hookmem summaries in the project's instructions are out of date:"
# With these, the conversation goes on from where it was.
_GOES_ON = ("resume", "compact", "fork")
# Claude Code replaces a context of 10,000 characters with the path of a file.
_MOST_CHARS = 9400
_SECONDS_FOR_NOTES = 0.4
_SECONDS_FOR_CODE = 0.8


@dataclass(frozen=True, slots=True)
class HookOutput:
    context: str = ""  # for the model
    notice: str = ""  # for the user


def greet(workspace: Workspace, session: str = "", source: str = "startup") -> HookOutput:
    """`source` is SessionStart's: startup, resume, clear, compact or fork."""
    file = workspace.memory_file()
    if workspace.is_excluded:
        file.write("")
        return HookOutput()
    if source == "compact":
        from hook_plugin.memory.compaction import learn_what_is_queued  # seldom needed

        learn_what_is_queued(workspace, session)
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
    brief = brief or workspace.brief()
    if source in _GOES_ON:
        others = [each for each in brief.conversations if each is not brief.stop]
        brief = replace(brief, conversations=[each for each in others if each.session != session])
    if source == "compact":
        return HookOutput(_after_a_compaction(workspace, session, brief, loaded), notice)
    return HookOutput(_difference(workspace, brief, loaded), notice)


def _after_a_compaction(workspace: Workspace, session: str, brief: Brief, loaded: str) -> str:
    """The file is loaded again, in either version. All that came as context is gone."""
    from hook_plugin.memory.compaction import lost_in_compaction

    in_the_file = cell_lines(loaded).items() & cell_lines(for_the_file(brief).text).items()
    room = max(_MOST_CHARS - len(_difference(workspace, brief, loaded)), _MOST_CHARS // 3)
    own = lost_in_compaction(workspace, session, dict(in_the_file), room)
    sent = cell_lines(own)
    rest = replace(brief, cells=[cell for cell in brief.cells if cell.short_id not in sent])
    others = _difference(workspace, rest, loaded).removeprefix(HEADING).strip()
    return "\n\n".join(filter(None, [HEADING, own, others])) if own or others else ""


def _difference(workspace: Workspace, brief: Brief, loaded: str) -> str:
    """Claude Code may have loaded the file before the hook ran, so this holds either way."""
    text = brief.text
    lines, known = text.splitlines(), set(loaded.splitlines())
    before = f"{loaded}\n{workspace.memory_file().loaded_from_above()}".splitlines()
    left = "\n".join(line for line in before if line not in lines)
    gone, outdated = no_longer_true(workspace, left), outdated_summaries(workspace, left)
    if not loaded and not gone and not outdated:
        return text
    new = [line for line in lines if line[:2] == "- " and line not in known]
    lists = ((_GONE, gone), (_OUTDATED, outdated), (_NEW, new))
    parts = [f"{label}\n" + "\n".join(lines) for label, lines in lists if lines]
    return "\n\n".join([HEADING, *parts]) if parts else ""


def _count_newly_learned(workspace: Workspace) -> int:
    total = 0
    for store in workspace.own_stores():
        count, mark = store.cells.added_since(workspace.registry.announced(store.project))
        if count:
            workspace.registry.set_announced(store.project, mark)
        total += count
    return total
