"""Write, read and list notes. The files are the truth, so all goes through them."""

import os
import time
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from hook_plugin.errors import HookmemError, NoteError, reason_of
from hook_plugin.home import make_private_folder, real_path
from hook_plugin.learn.notes.reading import servable_text
from hook_plugin.learn.notes.scanning import scan_to_the_end
from hook_plugin.learn.notes.shelf import NoteFile, Shelf
from hook_plugin.memory.catching_up import follow_up
from hook_plugin.memory.workspace import Workspace
from hook_plugin.records import EVERYWHERE, iso_time
from hook_plugin.sources.notes.files import MAX_NOTE_BYTES, MAX_NOTE_LINES
from hook_plugin.sources.notes.text import read_text
from hook_plugin.sources.scrub import scrub
from hook_plugin.store.store import Store
from hook_plugin.store.tombstones import Tombstones
from hook_plugin.textfile import TextFile, write_atomically

_MAX_NAME_BYTES = 200


@dataclass(frozen=True, slots=True)
class Note:
    name: str
    path: str
    scope: str
    size: int
    updated_at: str
    chunks: int

    def to_json(self) -> dict[str, Any]:
        return asdict(self)


@dataclass(frozen=True, slots=True)
class NoteLines:
    path: str
    first: int
    last: int
    total: int
    text: str

    def to_json(self) -> dict[str, Any]:
        return asdict(self)


class Notebook:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._own, self._global = workspace.shelves()

    def write(self, content: str, name: str | None, everywhere: bool) -> Note:
        shelf = self._global if everywhere else self._own
        path = own_note(shelf, name or time.strftime("%Y-%m-%d"))
        if len(content) > MAX_NOTE_BYTES:
            raise HookmemError(_too_large(path))
        if not (text := scrub(content).strip("\n").rstrip()):
            raise HookmemError("There is nothing to write: the text is empty, or all private.")
        try:
            _append(path, text)
        except (NoteError, OSError) as error:
            raise HookmemError(
                f"Nothing was written to {path}: {reason_of(error)}. Put that right, or write to "
                "another note."
            ) from None
        home = self._workspace.home
        scan_to_the_end(home, self._workspace.registry, shelf, [path])
        follow_up(home, shelf.project, [str(path)])
        store = self._workspace.store_to_write(shelf.project)
        name = str(path.relative_to(shelf.ours.top))
        return _note(store, str(path), name, len(store.notes.chunks(str(path))))

    def read(self, name: str, first: int, count: int, everywhere: bool) -> NoteLines:
        if first < 1 or count < 0:
            raise HookmemError("Lines are counted from 1, and a count cannot be negative.")
        shelf, note = self._find(name, [self._global] if everywhere else [self._own, self._global])
        path = note.path
        try:
            text = servable_text(note, Tombstones.load(self._workspace.home).of(shelf.project))
        except NoteError as error:
            raise HookmemError(f"{path}: {error}.") from None
        lines = text.removesuffix("\n").split("\n") if text else []
        if first > max(len(lines), 1):
            raise HookmemError(f"{path} ends at line {len(lines)}. Ask for an earlier one.")
        asked = lines[first - 1 :][: count or None]
        return NoteLines(str(path), first, first + len(asked) - 1, len(lines), "\n".join(asked))

    def all(self) -> list[Note]:
        notes = []
        for store in self._workspace.own_stores():
            chunks = store.notes.chunk_counts()
            for path, entry in store.notes.under().items():
                if os.path.exists(path):
                    notes.append(_note(store, path, entry.name, chunks.get(path, 0)))
        return sorted(notes, key=lambda note: (note.updated_at, note.name), reverse=True)

    def _find(self, name: str, shelves: list[Shelf]) -> tuple[Shelf, NoteFile]:
        """Besides our own, only a file that is indexed as a note can be read."""
        name = name.encode(errors="replace").decode()
        for shelf in shelves:
            store = self._workspace.store(shelf.project)
            for spelling in (name, f"{name}.md"):
                path = store and store.notes.named(spelling)
                if path and (note := shelf.walk(Path(path)).get(path)):
                    return shelf, note
        for shelf in shelves:
            if note := shelf.walk(own := own_note(shelf, name)).get(str(own)):
                return shelf, note
        raise HookmemError(f"No note is named {name}. `hookmem note list` shows the names.")


def own_note(shelf: Shelf, name: str) -> Path:
    """The file of this name in the notes folder."""
    top = shelf.ours.top
    name = name.removeprefix(f"{top}/")
    path = top / name
    if not name.isprintable() or not name.strip("./ ") or len(name.encode()) > _MAX_NAME_BYTES:
        raise HookmemError(f"{name[:60]!r} cannot be a note's name. Use one such as deploy.md.")
    if not shelf.ours.holds(path):
        path = path.with_name(f"{path.name}.md")
    leaves = name.startswith(("/", "~")) or ".." in Path(name).parts
    if leaves or not real_path(path).is_relative_to(top):
        raise HookmemError(
            f"{name} leads out of the notes folder, {top}. Use a name such as deploy.md."
        )
    if not shelf.ours.holds(real_path(path)):
        raise HookmemError(f"{name} is hidden, and would not be indexed. Use another name.")
    return real_path(path)


def _append(path: Path, text: str) -> None:
    """After a blank line, in the encoding and line ends that the file has."""
    make_private_folder(path.parent)
    before = read_text(path) if path.exists() else ""
    document = TextFile.read(path)
    gap = "\n" * max(2 - len(before) + len(before.rstrip("\n")), 0) if before.strip() else ""
    addition = f"{gap}{text}\n".replace("\n", document.newline)
    is_too_long = f"{before}{gap}{text}".count("\n") >= MAX_NOTE_LINES
    if is_too_long or len(document.encode(document.text + addition)) > MAX_NOTE_BYTES:
        raise HookmemError(_too_large(path))
    if document.encoding == "latin-1" and not addition.isascii():
        write_atomically(path, (before.replace("\n", document.newline) + addition).encode())
        return
    flags = os.O_WRONLY | os.O_CREAT | os.O_APPEND | os.O_NOFOLLOW
    with open(os.open(path, flags, 0o600), "wb") as stream:
        stream.write(addition.encode(document.encoding))


def _too_large(path: Path) -> str:
    return (
        f"{path.name} would pass the limit of {MAX_NOTE_BYTES >> 20} MB or {MAX_NOTE_LINES:,} "
        "lines for a note, so nothing was written. Write less, or to another note."
    )


def _note(store: Store, path: str, name: str, chunks: int) -> Note:
    status = os.stat(path)
    updated_at = iso_time(status.st_mtime)
    scope = "global" if store.project == EVERYWHERE else "project"
    return Note(name, path, scope, status.st_size, updated_at, chunks)
