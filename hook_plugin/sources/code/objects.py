"""Commits, trees and files, read from git's object store and cached."""

import os
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from hook_plugin.git import Git
from hook_plugin.sources.code.batch import Batch
from hook_plugin.sources.code.dialects import dialect_of
from hook_plugin.sources.code.records import Oversized, Unreadable
from hook_plugin.sources.code.source import Source

_MOST_FILE_BYTES = 1_000_000
_MOST_TREE_BYTES = 64_000_000
_MOST_CACHED_BYTES = 64_000_000
_TREE_ENTRY = {
    digits: re.compile(rb"(\d+) ([^\0]+)\0(.{%d})" % (digits // 2), re.DOTALL)
    for digits in (40, 64)
}


class Entry(NamedTuple):
    mode: str
    id: str

    @property
    def is_folder(self) -> bool:
        return self.mode == "40000"

    @property
    def is_file(self) -> bool:
        return self.mode.startswith("100")


class Change(NamedTuple):
    path: str
    old: Entry | None
    new: Entry | None


class Objects:
    def __init__(self, git: Git) -> None:
        self._git = git
        self._batch = Batch(git)
        self._contents: dict[str, bytes | None] = {}
        self._cached_bytes = 0
        self.oversized: set[str] = set()
        self._commit = lru_cache(4096)(self._read_commit)
        self._tree = lru_cache(4096)(self._read_tree)
        self._source = lru_cache(128)(self._read_source)
        self._paths_by_name = lru_cache(2)(self._list_paths)
        self.changes = lru_cache(32)(self._changes)
        self.files_with = lru_cache(1024)(self._files_with)

    def close(self) -> None:
        self._batch.close()

    def has_commit(self, commit: str) -> bool:
        try:
            return bool(self._commit(commit))
        except Unreadable:
            return False

    def parents(self, commit: str) -> list[str]:
        return self._commit(commit)[1:]

    def entry(self, commit: str, path: str) -> Entry | None:
        found: Entry | None = Entry("40000", self._commit(commit)[0])
        for part in os.fsencode(path).split(b"/"):
            if found is None or not found.is_folder:
                return None
            found = _entry(self._tree(found.id).get(part))
        return found

    def content(self, entry: Entry | None) -> bytes | None:
        """None unless it is a text file of a readable size."""
        if entry is None or not entry.is_file:
            return None
        if entry.id not in self._contents:
            if self._cached_bytes > _MOST_CACHED_BYTES:
                self._contents, self._cached_bytes = {}, 0
            try:
                data = self._batch.read(entry.id, "blob", _MOST_FILE_BYTES)
            except Oversized:
                self.oversized.add(entry.id)
                data = b"\0"
            is_text = b"\0" not in data[:8000] and not data.startswith(b"version https://git-lfs")
            self._contents[entry.id] = data if is_text else None
            self._cached_bytes += len(data)
        return self._contents[entry.id]

    def source_with(self, name: str, path: str, entry: Entry | None) -> Source | None:
        """The file, if it is text that has the name anywhere."""
        if name.encode(errors="replace") not in (self.content(entry) or b""):
            return None
        return self._source(path, entry)

    def paths_ending(self, commit: str, ending: str) -> list[str]:
        """Files, folders and submodules whose last parts are these."""
        ending = _composed(f"/{ending}")
        named = self._paths_by_name(commit).get(ending.rpartition("/")[2], [])
        return [path for path in named if _composed(f"/{path}").endswith(ending)]

    def files_under(self, commit: str, folder: str) -> list[str]:
        changes = self._compare(folder, None, self.entry(commit, folder))
        return [change.path for change in changes]

    def _files_with(self, commit: str, name: str) -> list[str]:
        options = ("-I", "-F", "-w", "-l", "-z", "--full-name", "--no-recurse-submodules")
        listing = self._git.run(
            "grep", *options, "--no-color", "-e", name, commit, "--", ":/", fine=(0, 1)
        )
        return [line.removeprefix(f"{commit}:") for line in listing.split("\0") if line]

    def _changes(self, before: str, after: str) -> list[Change]:
        old, new = (Entry("40000", self._commit(commit)[0]) for commit in (before, after))
        return list(self._compare("", old, new))

    def _compare(self, root: str, old: Entry | None, new: Entry | None) -> Iterator[Change]:
        pending = [Change(root, old, new)]
        while pending:
            path, *sides = pending.pop()
            leaves = [None if side and side.is_folder else side for side in sides]
            if any(leaves):
                yield Change(path, *leaves)
            was, now = (self._tree(side.id) if side and side.is_folder else {} for side in sides)
            for name in sorted({name for name, _ in was.items() ^ now.items()}, reverse=True):
                child = f"{path}/{os.fsdecode(name)}".removeprefix("/")
                pending.append(Change(child, _entry(was.get(name)), _entry(now.get(name))))

    def _list_paths(self, commit: str) -> dict[str, list[str]]:
        listing = self._git.run("ls-tree", "-rtz", "--name-only", "--full-tree", commit)
        paths = defaultdict(list)
        for path in listing.split("\0")[:-1]:
            paths[_composed(path.rpartition("/")[2])].append(path)
        return paths

    def _read_commit(self, commit: str) -> list[str]:
        """Its tree, then its parents."""
        header = self._batch.read(commit, "commit", _MOST_TREE_BYTES).partition(b"\nauthor ")[0]
        return header.decode(errors="replace").split()[1::2]

    def _read_tree(self, tree: str) -> dict[bytes, tuple[bytes, bytes]]:
        entries = _TREE_ENTRY[len(tree)].findall(self._batch.read(tree, "tree", _MOST_TREE_BYTES))
        return {name: (mode, object_id) for mode, name, object_id in entries}

    def _read_source(self, path: str, entry: Entry | None) -> Source:
        text = (self.content(entry) or b"").decode("utf-8-sig", errors="replace")
        return Source(text, dialect_of(path))


def _entry(raw: tuple[bytes, bytes] | None) -> Entry | None:
    return Entry(raw[0].decode().lstrip("0"), raw[1].hex()) if raw else None


def _composed(path: str) -> str:
    """macOS may have committed an accent apart from its letter."""
    return unicodedata.normalize("NFC", path)
