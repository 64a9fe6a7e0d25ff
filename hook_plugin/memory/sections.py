"""Keep the memory sections true, and take in what people change in them."""

import os
from collections.abc import Iterator
from contextlib import suppress

from hook_plugin.errors import HookmemError
from hook_plugin.home import Home
from hook_plugin.memory.workspace import Workspace
from hook_plugin.recall.brief import Brief, cell_lines, defused, is_a_summary
from hook_plugin.records import EVERYWHERE, Project, Stop
from hook_plugin.store.registry import Registry


def take_edits(workspace: Workspace) -> list[str]:
    """Call before the section is rewritten. Gives a line for each thing that was done."""
    if not (edits := workspace.memory_file().edits()):
        return []
    from hook_plugin.memory.section_edits import apply_edits  # too slow for every hook

    done = [line for each in edits for line in apply_edits(workspace, each)]
    workspace.memory_file().mark_edits_as_read()
    return done


def retract_from_sections(home: Home, registry: Registry, project: Project) -> None:
    """Rewrite each of the project's sections that was edited, or shows what no longer holds."""
    for workspace in _with_a_section(home, registry, project):
        with suppress(HookmemError):
            loaded = workspace.memory_file().loaded()
            if take_edits(workspace) or any(
                check(workspace, loaded) for check in (no_longer_true, outdated_summaries)
            ):
                _rewrite(workspace)


def rewrite_sections(home: Home, registry: Registry, project: Project) -> list[str]:
    """After a change that a person expects to see there at once. Gives the files that resisted."""
    left: list[str] = []
    for workspace in _with_a_section(home, registry, project):
        try:
            take_edits(workspace)
            _rewrite(workspace)
        except HookmemError:
            left += map(str, workspace.memory_file().former_paths)
    return left


def find_sections_again(home: Home, registry: Registry) -> None:
    """Forgetting and uninstalling reach only the sections that the registry lists."""
    for project in registry.projects():
        if project != EVERYWHERE and os.path.isdir(project.root):
            with suppress(HookmemError), Workspace.at(home, project.root) as workspace:
                file = workspace.memory_file()
                if not file.former_paths and file.loaded():
                    _rewrite(workspace)


def for_the_file(brief: Brief) -> Brief:
    """What holds for all projects or for one branch travels only in the hook's context."""
    return Brief(
        [cell for cell in brief.cells if cell.project != EVERYWHERE.root and not cell.unmerged],
        [each for each in brief.conversations if not (isinstance(each, Stop) or each.unmerged)],
        [each for each in brief.summaries if each.topic.project != EVERYWHERE.root],
    )


def no_longer_true(workspace: Workspace, section: str) -> list[str]:
    """A line that merely lost its place in the brief is still true."""
    stores = workspace.own_stores()
    return [
        line
        for short_id, line in cell_lines(section).items()
        for store in stores
        if store.cells.no_longer_holds(short_id)
        or any(
            cell.corrected_at and not line.endswith(f": {defused(cell.text)} [{short_id}]")
            for cell in store.cells.starting_with(short_id)
        )
    ]


def outdated_summaries(workspace: Workspace, section: str) -> list[str]:
    """Those that are no longer their topic's, in this working tree."""
    store = workspace.store(workspace.place.project)
    found = []
    for short_id, line in cell_lines(section).items():
        if store and is_a_summary(line):
            endings = tuple(
                f": {defused(topic.text)} [{short_id}]"
                for topic in store.topics.starting_with(short_id)
            )
            if not line.endswith(endings) and (endings or workspace.memory_file().wrote(short_id)):
                found.append(line)
    return found


def _rewrite(workspace: Workspace) -> None:
    brief = Brief() if workspace.is_excluded else workspace.brief()
    workspace.memory_file().write(for_the_file(brief).text)


def _with_a_section(home: Home, registry: Registry, project: Project) -> Iterator[Workspace]:
    """A file that cannot be used is reported when a conversation starts there."""
    for placement in registry.placements(project):
        if placement.path.is_file():
            with suppress(HookmemError), Workspace.at(home, placement.root) as workspace:
                yield workspace
