"""Where Linux accepts a watch and then reports nothing: drives that another system writes to."""

import os
import re
from collections.abc import Set
from pathlib import Path

from hook_plugin.daemon.watching.scope import is_covered

MOUNTS = Path("/proc/self/mounts")

# 9p, drvfs and virtiofs are how WSL and virtual machines see their host's drives.
_REMOTE = re.compile(
    r"nfs4?|cifs|smb\w*|9p|drvfs|virtiofs|vboxsf|prl_fs|fakeowner|afs|ceph|lustre|gpfs|"
    r"fuse(?:\.(?!fuse-overlayfs).*)?"
)
_ESCAPE = re.compile(r"\\([0-3][0-7]{2})")


def on_remote_drives(roots: Set[Path]) -> set[Path]:
    """Those that lie on one, or have one mounted inside them."""
    is_remote = _mount_points()
    remote = [point for point in is_remote if is_remote[point]]
    if not remote:
        return set()
    return {
        root
        for root in roots
        if next((is_remote[each] for each in (root, *root.parents) if each in is_remote), False)
        or any(is_covered(point, {root}) for point in remote)
    }


def _mount_points() -> dict[Path, bool]:
    try:
        rows = [line.split(" ") for line in os.fsdecode(MOUNTS.read_bytes()).split("\n") if line]
    except OSError:
        return {}
    return {
        Path(_ESCAPE.sub(lambda code: chr(int(code[1], 8)), point)): bool(_REMOTE.fullmatch(kind))
        for _, point, kind, *_ in rows
    }
