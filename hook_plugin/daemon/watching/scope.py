"""What is worth watching, and what a source of events has to offer."""

import os
import unicodedata
from collections.abc import Callable, Set
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

# Other hidden folders are watched, since a glob may name them.
UNWATCHED = frozenset({".git", "node_modules", "site-packages"})


@dataclass(frozen=True, slots=True)
class Listener:
    changed: Callable[[Path], None]
    lost: Callable[[], None]  # events went missing, so their source must be replaced


class Events(Protocol):
    def follow(self, roots: Set[Path]) -> set[Path]:
        """Report on these from now on. Gives back those for which that cannot be done."""

    def close(self) -> None: ...


def is_covered(path: Path, roots: Set[Path]) -> bool:
    for each in (path, *path.parents):
        if each in roots:
            return True
        if each.name in UNWATCHED:
            break
    return False


def caseless(path: Path) -> str:
    """The same for all spellings that a Mac's or Windows's disk takes for one name."""
    return unicodedata.normalize("NFC", str(path)).casefold()


def entries_of(folder: Path | str) -> list[os.DirEntry[str]]:
    try:
        with os.scandir(folder) as entries:
            return [entry for entry in entries if entry.name not in UNWATCHED]
    except OSError:
        return []


def is_folder(entry: os.DirEntry[str]) -> bool:
    try:
        return entry.is_dir(follow_symlinks=False)
    except OSError:
        return False
