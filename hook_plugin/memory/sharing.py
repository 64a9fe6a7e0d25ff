"""Write a cell or a topic into the repository, to be reviewed and committed like code.

The cell's pin and the conversation behind it stay personal. A teammate's cell is dated by its
commit, and anchored to the code at that commit.

- Sharing an edited or replaced cell again rewrites its file, unless someone else has changed that.
- Sharing a topic again adds the cells that its file lacks, even one that someone deleted there, and
  removes the outdated ones. All else in the file stays.
- An edit of one statement in the file also retires the original of whoever shared it.
- If the file is deleted, teammates lose the cell, and whoever shared it keeps their own.
"""

import re
from collections.abc import Collection
from pathlib import Path

from hook_plugin.errors import HookmemError, NoteError
from hook_plugin.home import holds_users_home, real_path
from hook_plugin.learn.notes.shelf import REPOSITORY_NOTES
from hook_plugin.memory.workspace import Workspace
from hook_plugin.recall.currency import history_of
from hook_plugin.records import SHORT_ID_LENGTH, Cell, Origin, Status, Topic
from hook_plugin.sources.notes import shared
from hook_plugin.sources.notes.text import read_text
from hook_plugin.sources.scrub import scrub
from hook_plugin.store.store import Store
from hook_plugin.textfile import write_atomically
from hook_plugin.words import STOP_WORDS, gist_of

_WORDS_IN_A_NAME = 5
_NAME_CHARS = 50


def share(workspace: Workspace, item_id: str) -> Path:
    store, item = workspace.find(item_id)
    folder = _folder(workspace)
    if isinstance(item, Cell):
        path, text = _for_a_cell(store, item, folder)
    elif isinstance(item, Topic):
        path, text = _for_a_topic(store, item, folder)
    else:
        raise HookmemError(
            f"{item.short_id} is a passage, and only a cell or a topic can be shared. "
            "Put it in a sentence with `hookmem remember`, and share that."
        )
    if path.is_symlink():
        raise HookmemError(f"{path} is a link, so nothing was written. Remove it.")
    if text:
        folder.mkdir(parents=True, exist_ok=True)
        write_atomically(path, text.encode())
    return path


def _folder(workspace: Workspace) -> Path:
    root = workspace.place.root
    if not workspace.place.checkout or holds_users_home(root):
        raise HookmemError(
            f"{root} is not a project's git repository, so there is nobody to share with. "
            "Run this in one, or use `hookmem export`."
        )
    if not real_path(root / REPOSITORY_NOTES).is_relative_to(root):
        raise HookmemError(
            f"{root / REPOSITORY_NOTES} leads out of the repository. Remove the link."
        )
    return root / REPOSITORY_NOTES


def _for_a_cell(store: Store, cell: Cell, folder: Path) -> tuple[Path, str | None]:
    """It takes the file of a cell that it replaced. No text if it comes from another note there."""
    if cell.status is not Status.CURRENT:
        raise HookmemError(
            f"{cell.short_id} is {cell.status}, so it was not shared. "
            f"See `hookmem show {cell.short_id}`, then `restore` or `edit` it."
        )
    line = [each for each in history_of(store, cell) if isinstance(each, Cell)] or [cell]
    said = [each for one in line for each in store.evidence.behind(one.id)]
    text, main = scrub(cell.text), Path(store.project.root, REPOSITORY_NOTES)
    noted = (Path(each.source.path or "") for each in said if each.source.kind == Origin.FILE)
    paths = [folder / each.relative_to(main) for each in noted if each.is_relative_to(main)]
    named = _named_for(folder, {each.id for each in said})
    wordings = {scrub(each.statement.text) for each in said}
    for path in dict.fromkeys([*named, *paths]):
        note = _read(path)
        statements = shared.statements_in(note)
        if shared.is_of_a_cell(note) and set(statements) <= wordings:
            return path, shared.of_a_cell(text, cell.type, cell.topic)
        if path in named:
            raise HookmemError(f"{path} was edited since, and was left as it is. Change it there.")
        if (
            note
            and cell.source.kind == Origin.FILE
            and cell.source.path == str(main / path.relative_to(folder))
        ):
            return path, None
    return folder / _name(cell.text, cell), shared.of_a_cell(text, cell.type, cell.topic)


def _for_a_topic(store: Store, topic: Topic, folder: Path) -> tuple[Path, str]:
    """Its file gains the new cells and loses the outdated ones. All else in it stays as it is."""
    own_name = folder / _name(topic.topic, topic)
    # A teammate's topic of this name has another id.
    alike = sorted(folder.glob(f"{own_name.stem.rpartition('-')[0]}-*.md"))
    teams = (each for each in alike if shared.is_of_the_topic(_read(each), topic.topic))
    path = [*_named_for(folder, {topic.id}), *teams, own_name][0]
    cells = [
        each
        for each in store.cells.in_topic(topic.id)[::-1]
        if not each.doubt and not each.elsewhere
    ]
    if not cells:
        raise HookmemError(f"No cell of {topic.topic} holds here. `hookmem check` says why.")
    note = _read(path) or shared.of_a_topic(topic.topic)
    there = shared.statements_in(note)
    outdated = {text for text in there if _is_outdated(store, text)}
    # What came from this file, in whatever form, is in it already.
    new = [
        (scrub(cell.text), cell.type)
        for cell in cells
        if scrub(cell.text) not in there
        and (cell.corrected_at or Path(cell.source.path or "").name != path.name)
    ]
    return path, shared.with_items(note, new, without=outdated)


def _is_outdated(store: Store, text: str) -> bool:
    near = store.cells.alike(gist_of(text).words, limit=10)
    own = [cell for cell in near if text in _wordings(store, cell)]
    return bool(own) and all(
        cell.is_retired or (cell.corrected_at and cell.text != text) for cell in own
    )


def _wordings(store: Store, cell: Cell) -> set[str]:
    return {said.statement.text for said in store.evidence.behind(cell.id)}


def _named_for(folder: Path, ids: Collection[str]) -> list[Path]:
    short_ids = {each[:SHORT_ID_LENGTH] for each in ids}
    return sorted(path for path in folder.glob("*.md") if path.stem.rpartition("-")[2] in short_ids)


def _read(path: Path) -> str:
    try:
        return read_text(path) if path.exists() else ""
    except NoteError as error:
        raise HookmemError(f"{path} was left as it is: {error}.") from None


def _name(text: str, item: Cell | Topic) -> str:
    """ASCII, since it must check out on any teammate's system."""
    words = [each for each in re.findall("[a-z0-9]+", text.lower()) if each not in STOP_WORDS]
    return f"{'-'.join(words[:_WORDS_IN_A_NAME])[:_NAME_CHARS] or item.kind}-{item.short_id}.md"
