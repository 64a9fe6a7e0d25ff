"""Which files a folder or glob of notes stands for. Hooks import this, so it stays light."""

import os
import re
import stat
from collections.abc import Iterator
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path

MAX_NOTE_BYTES = 2 * 1024 * 1024
MAX_NOTE_LINES = 100_000

_SUFFIXES = (".md", ".markdown", ".mdx")
_INSTALLED = frozenset({"node_modules", "site-packages", "venv"})
_WILDCARD = re.compile(r"[*?]")
_SET = re.compile(r"\[.+\]")
_UNDECODABLE = re.compile(r"[\ud800-\udfff]")

# How many parts of the glob a path has used up. `**` allows several answers at once.
_Progress = frozenset[int]


def is_markdown(name: str) -> bool:
    return name.lower().endswith(_SUFFIXES)


@dataclass(frozen=True, slots=True)
class NoteFiles:
    """The markdown at or below whatever `glob` matches in `top`.

    No link below `top` is followed: one that leads out could pull in private files, and one
    that stays in would only give a note twice.
    """

    top: Path
    glob: tuple[str, ...] = ()

    @classmethod
    def at(cls, base: Path, pattern: str = "") -> "NoteFiles":
        """A folder, file or glob, which need not exist yet."""
        top, parts = base, list(Path(pattern).parts)
        if pattern.startswith("~"):
            top /= os.path.expanduser(parts.pop(0))
        while parts and _is_literal(top, parts[0]):
            top /= parts.pop(0)
        return cls(Path(os.path.realpath(top)), tuple(parts))

    def holds(self, path: Path) -> bool:
        """Going by its name alone."""
        if not (is_markdown(path.name) and path.is_relative_to(self.top)):
            return False
        progress = self._past_stars({0})
        for name in path.relative_to(self.top).parts:
            progress = self._advance(progress, name)
        return len(self.glob) in progress

    def walk(self, under: Path | None = None) -> Iterator[tuple[Path, os.stat_result]]:
        """The part of a full walk that lies at or below `under`."""
        if under is None or self.top.is_relative_to(under):
            under = self.top
        if not under.is_relative_to(self.top):
            return
        route = under.relative_to(self.top).parts
        waiting = [(self.top, 0, self._past_stars({0}))]
        while waiting:
            path, depth, progress = waiting.pop()
            try:
                status = path.lstat()
            except OSError:
                continue
            if stat.S_ISREG(status.st_mode):
                if depth >= len(route) and len(self.glob) in progress and is_markdown(path.name):
                    yield path, status
            elif stat.S_ISDIR(status.st_mode) and (depth == 0 or self._may_enter(path)):
                for name in route[depth : depth + 1] or _folders_and_markdown(path):
                    if further := self._advance(progress, name):
                        waiting.append((path / name, depth + 1, further))

    def _may_enter(self, folder: Path) -> bool:
        is_environment = os.path.lexists(folder / "pyvenv.cfg") and folder.name not in self.glob
        return not is_environment and os.access(folder, os.R_OK)

    def _advance(self, progress: _Progress, name: str) -> _Progress:
        if name == ".." or _UNDECODABLE.search(name):
            return frozenset()
        reached = set()
        for used in progress:
            part = self.glob[used] if used < len(self.glob) else "**"
            if _matches(name, part):
                reached.add(used if part == "**" else used + 1)
        return self._past_stars(reached)

    def _past_stars(self, reached: set[int]) -> _Progress:
        for used, part in enumerate(self.glob):
            if part == "**" and used in reached:
                reached.add(used + 1)
        return frozenset(reached)


def _is_literal(folder: Path, part: str) -> bool:
    if _WILDCARD.search(part):
        return False
    return not _SET.search(part) or os.path.lexists(folder / part)


def _matches(name: str, part: str) -> bool:
    if name == part:
        return True
    if name in _INSTALLED or (name.startswith(".") and not part.startswith(".")):
        return False
    return fnmatchcase(name, part)


def _folders_and_markdown(folder: Path) -> list[str]:
    """Last name first, as a stack needs them."""
    try:
        with os.scandir(folder) as entries:
            names = [
                entry.name
                for entry in entries
                if is_markdown(entry.name) or entry.is_dir(follow_symlinks=False)
            ]
    except OSError:
        return []
    return sorted(names, reverse=True)
