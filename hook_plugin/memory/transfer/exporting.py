"""Memory as JSON Lines that can be imported whole, or as markdown to read."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import groupby
from pathlib import Path

from hook_plugin.errors import NoteError
from hook_plugin.learn.notes.shelf import Shelf
from hook_plugin.memory.transfer.lines import (
    FORMAT,
    End,
    Header,
    NoteRecord,
    ProjectRecord,
    line_of,
)
from hook_plugin.memory.workspace import Workspace
from hook_plugin.project import Identity
from hook_plugin.records import EVERYWHERE, SHORT_ID_LENGTH, Cell, Project, Status, moment_after
from hook_plugin.sources.notes.text import read_text, visible
from hook_plugin.store.archive import CellRecord, records_of
from hook_plugin.store.places import identity_of
from hook_plugin.store.store import Store
from hook_plugin.store.tombstones import Tombstones


def as_json_lines(workspace: Workspace, all_projects: bool) -> Iterator[str]:
    yield line_of(Header(FORMAT, moment_after()))
    forgotten = Tombstones.load(workspace.home).entries
    for project, store in _stores(workspace, all_projects):
        if project == EVERYWHERE:
            yield line_of(ProjectRecord(None, Identity()))
        else:
            yield line_of(ProjectRecord(project.root, identity_of(workspace.registry, project)))
        yield from (line_of(each) for each in forgotten if each.project == project.id)
        yield from map(line_of, _notes(workspace, project))
        if store:
            with store.snapshot():
                for record in records_of(store):
                    cell = isinstance(record, CellRecord) and store.cells.of_evidence(
                        record.evidence[0].id
                    )
                    yield line_of(record, **(cell.to_json() if cell else {}))
    yield line_of(End())


def as_markdown(workspace: Workspace, all_projects: bool) -> Iterator[str]:
    for project, store in _stores(workspace, all_projects):
        yield f"# {'All projects' if project == EVERYWHERE else project.root}\n\n"
        cells = store.cells.newest(0, history=True) if store else []
        for heading, own in groupby(sorted(cells, key=_place), key=lambda cell: _place(cell)[1]):
            yield f"## {heading}\n\n{''.join(map(_line, own))}\n"
        for note in _notes(workspace, project):
            quoted = "".join(
                f"> {line}".rstrip() + "\n" for line in visible(note.text).rstrip().split("\n")
            )
            yield f"## Note: {note.name}\n\n{quoted}\n"


def _stores(workspace: Workspace, all_projects: bool) -> Iterator[tuple[Project, Store | None]]:
    """One open at a time."""
    own = workspace.place.project
    projects = [own]
    if all_projects:
        projects = list(dict.fromkeys([EVERYWHERE, *workspace.registry.projects()]))
    for project in projects:
        if workspace.home.database(project.id).exists():
            with Store(workspace.home, project) as store:
                yield project, store
        else:
            yield project, None


def _notes(workspace: Workspace, project: Project) -> Iterator[NoteRecord]:
    """Those in hookmem's home. The others are kept wherever their folders are."""
    ours = Shelf.of(workspace.home, workspace.registry, project).ours
    for path, status in sorted(ours.walk()):
        with suppress(NoteError, FileNotFoundError):  # `status` names those that cannot be read
            name = Path(path).relative_to(ours.top)
            yield NoteRecord(str(name), read_text(path), status.st_mtime)


def _place(cell: Cell) -> tuple[bool, str]:
    is_retired = cell.is_retired
    return is_retired, "No longer current" if is_retired else cell.topic or "Not yet in a topic"


def _line(cell: Cell) -> str:
    marks = [cell.said_at[:10], cell.type, cell.said_by, *["pinned"] * cell.pinned]
    if cell.status is not Status.CURRENT:
        by = f" by {cell.successor[:SHORT_ID_LENGTH]}" if cell.successor else ""
        marks.append(f"{cell.status}{by}")
    return f"- {cell.text} ({', '.join(marks)}) [{cell.short_id}]\n"
