"""Drives that another system writes to. Linux reports no changes there, and SQLite is unsafe."""

import os
import re
from pathlib import Path

MOUNTS = Path("/proc/self/mounts")

# 9p, drvfs and virtiofs are how WSL and virtual machines see their host's drives.
_REMOTE = re.compile(
    r"nfs4?|cifs|smb\w*|9p|drvfs|virtiofs|vboxsf|prl_fs|fakeowner|afs|ceph|lustre|gpfs|"
    r"fuse(?:\.(?!fuse-overlayfs).*)?"
)
_ESCAPE = re.compile(r"\\([0-3][0-7]{2})")


class Mounts:
    def __init__(self) -> None:
        self._is_remote = _mount_points()
        self.remote_points = [point for point, is_remote in self._is_remote.items() if is_remote]

    def is_remote(self, path: Path) -> bool:
        nearest = next((each for each in (path, *path.parents) if each in self._is_remote), None)
        return nearest in self.remote_points


def _mount_points() -> dict[Path, bool]:
    try:
        rows = [line.split(" ") for line in os.fsdecode(MOUNTS.read_bytes()).split("\n") if line]
    except OSError:
        return {}
    return {
        Path(_ESCAPE.sub(lambda code: chr(int(code[1], 8)), point)): bool(_REMOTE.fullmatch(kind))
        for _, point, kind, *_ in rows
    }
