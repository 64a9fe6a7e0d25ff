"""Give a conversation what bears on its prompt or its file, once, and keep a record of that."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from hook_plugin.errors import HookmemError
from hook_plugin.home import real_path
from hook_plugin.memory.code import follow_if_moved
from hook_plugin.memory.workspace import Workspace
from hook_plugin.project import Checkout
from hook_plugin.recall.brief import cell_lines, is_a_summary
from hook_plugin.recall.files import mark_of_file, recall_for_file
from hook_plugin.recall.known import Known
from hook_plugin.recall.recalled import Recall
from hook_plugin.records import Meaning, moment_after
from hook_plugin.store import injections
from hook_plugin.store.given import COMPACTED, Given
from hook_plugin.store.injections import Injection

# Gives None if no model is at hand.
MeaningOf = Callable[[str], Meaning | None]

_SECONDS_FOR_CODE = 0.6
_STARTED = "started"
# With these, the conversation keeps what it had.
_KEEPS_CONTEXT = ("resume", "fork")


@dataclass(frozen=True, slots=True)
class Listener:
    """A conversation, or one of its subagents, which has a context of its own."""

    session: str
    agent: str = ""
    transcript: str = ""


def recall(workspace: Workspace, prompt: str, known: Known, meaning_of: MeaningOf) -> Recall:
    from hook_plugin.recall.prompts.choosing import recall_for  # not needed by the file hook

    if not workspace.config["recall.prompts"]:
        return Recall(reason="recall.prompts is false")
    if workspace.is_excluded:
        return Recall(reason="this folder is excluded")
    if not (stores := workspace.own_stores()):
        return Recall(reason="nothing has been learned here yet")
    return recall_for(prompt, stores, meaning_of, known, workspace.config["recall.max_chars"])


def known_at_the_start(workspace: Workspace) -> Known:
    """What any conversation has, from the files that Claude Code loads."""
    marks = dict.fromkeys(_marks_in(workspace, _section(workspace)), moment_after())
    return Known(marks, instructions=cache(workspace.memory_file().instructions))


def on_prompt(workspace: Workspace, listener: Listener, prompt: str, meaning_of: MeaningOf) -> str:
    if not _is_on(workspace, "recall.prompts") or not workspace.own_stores():
        return ""
    follow_if_moved(workspace, _SECONDS_FOR_CODE)
    with injections.recording(workspace.home) as record, _given_to(workspace, listener) as given:
        found = recall(workspace, prompt, _known(workspace, listener, given), meaning_of)
        if found.lines:
            given.add(mark for line in found.lines for mark in line.marks)
            record(_injection(workspace, listener, "UserPromptSubmit", found.text))
    return found.text


def on_file(workspace: Workspace, listener: Listener, file: Path) -> str:
    store = workspace.store(workspace.place.project)
    if (
        not store
        or not _is_on(workspace, "recall.files")
        or not file.is_relative_to(workspace.place.root)
    ):
        return ""
    path = str(file.relative_to(workspace.place.root)).encode(errors="replace").decode()
    with injections.recording(workspace.home) as record, _given_to(workspace, listener) as given:
        follow_if_moved(workspace, _SECONDS_FOR_CODE)
        known = _known(workspace, listener, given)
        found = recall_for_file(store, path, known, workspace.config["recall.max_chars"])
        if found.lines:
            given.add([mark_of_file(path), *(each for line in found.lines for each in line.marks)])
            record(_injection(workspace, listener, "PostToolUse", found.text, path))
    return found.text


def folder_for(cwd: str, file: Path) -> str:
    """Claude may work in another worktree of the project without changing folder."""
    here, there = Checkout.holding(real_path(cwd)), Checkout.holding(file.parent)
    return str(there.root) if here and there and here.git_folder == there.git_folder else cwd


@contextmanager
def greeting(workspace: Workspace, listener: Listener, source: str) -> Iterator[list[str]]:
    """Around SessionStart, whose context goes into the list that this gives."""
    context: list[str] = []
    with injections.recording(workspace.home) as record:
        yield context
        text = "".join(context)
        if workspace.is_excluded or not (text or workspace.own_stores()):
            return
        with Given(workspace.home, listener.session) as given:
            if source not in _KEEPS_CONTEXT:
                given.clear()
            marks = _marks_in(workspace, f"{_section(workspace)}\n{text}")
            given.add([_STARTED, *[COMPACTED] * (source == "compact"), *marks])
        if text:
            record(_injection(workspace, listener, "SessionStart", text))


def _is_on(workspace: Workspace, switch: str) -> bool:
    return bool(workspace.config[switch]) and not workspace.is_excluded


@contextmanager
def _given_to(workspace: Workspace, listener: Listener) -> Iterator[Given]:
    with Given(workspace.home, listener.session, listener.agent) as given:
        if _STARTED not in given.marks:  # a subagent, or a conversation older than the install
            given.add([_STARTED, *_marks_in(workspace, _section(workspace))])
        yield given


def _known(workspace: Workspace, listener: Listener, given: Given) -> Known:
    instructions = cache(lambda: workspace.memory_file().instructions())
    if listener.agent:
        return Known(given.marks, instructions=instructions)
    transcript = listener.transcript and str(real_path(listener.transcript))
    compacted_at = given.marks.get(COMPACTED, "")
    return Known(given.marks, listener.session, transcript, compacted_at, instructions)


def _section(workspace: Workspace) -> str:
    file = workspace.memory_file()
    with suppress(HookmemError):
        return f"{file.loaded() if file.former_paths else ''}\n{file.loaded_from_above()}"
    return ""


def _marks_in(workspace: Workspace, text: str) -> Iterable[str]:
    for short_id, line in cell_lines(text).items():
        yield short_id
        for store in workspace.own_stores() if is_a_summary(line) else ():
            for topic in store.topics.starting_with(short_id):
                yield from (cell.short_id for cell in store.cells.summarised(topic.id))


def _injection(
    workspace: Workspace, listener: Listener, event: str, text: str, file: str | None = None
) -> Injection:
    project, ids = workspace.place.project, list(cell_lines(text))
    return Injection(
        moment_after(), event, listener.session, project.id, len(text), ids, text, file
    )
