"""What reading asks of the disk and of git, which a whole history asks again and again."""

import os
from functools import cache, lru_cache
from pathlib import Path

from hook_plugin.project import Checkout
from hook_plugin.sources.scrub import printable, scrub
from hook_plugin.store.places import Place, place_of
from hook_plugin.store.registry import Registry


class Whereabouts:
    """Its answers stand for one unit of reading. Those of git stand until a ref moves."""

    def __init__(self, registry: Registry) -> None:
        self._registry = registry
        self._timeline = lru_cache(maxsize=32)(_timeline)
        self.look_again()

    def look_again(self) -> None:
        self._places: dict[tuple[str, Place | None, int], Place] = {}
        self._refs_stamp = cache(lambda checkout: checkout.refs_stamp)
        self._real_folder = cache(os.path.realpath)
        self.kept_path = cache(self._kept_path)

    def place(self, folder: str, began_in: Place | None) -> Place:
        # A project that has been registered since may claim the folder.
        key = (folder, began_in, self._registry.connection.total_changes())
        if key not in self._places:
            self._places[key] = place_of(self._registry, folder, began_in)
        return self._places[key]

    def commit_at(self, checkout: Checkout, branch: str | None, seconds: float) -> str | None:
        """The commit that the branch stood at then."""
        timeline = self._timeline(checkout, branch, self._refs_stamp(checkout))
        return next((commit for made, commit in timeline if made <= seconds), None)

    def real_file(self, path: Path) -> Path:
        real = self._real(str(path))
        return path if real == str(path) else Path(real)

    def _kept_path(self, path: str, root: str) -> str:
        """Those below `root` become relative to it."""
        inside = self._real(path) if os.path.isabs(path) else path
        return scrub(inside.removeprefix(f"{root}/") if inside.startswith(f"{root}/") else path)

    def _real(self, path: str) -> str:
        folder, name = os.path.split(path)
        if name in ("", ".", "..") or "\0" in name:
            return os.path.realpath(path)
        path = os.path.join(self._real_folder(folder), name)
        return os.path.realpath(path) if os.path.islink(path) else path


def _timeline(checkout: Checkout, branch: str | None, _refs_stamp: str) -> list[tuple[int, str]]:
    return checkout.recent_commits(printable(branch or ""))
