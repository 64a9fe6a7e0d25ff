"""What a home keeps between syncs, in its registry."""

import os
from collections.abc import Iterable
from dataclasses import asdict, dataclass, field
from typing import Any

from hook_plugin.home import Home
from hook_plugin.store.registry import Registry


@dataclass(slots=True)
class State:
    # The name of this machine's folder in the remote, and the inode of the home that it is for.
    machine: str = ""
    inode: int = 0
    # The size of each file that it has put there, and those whose push may not have been recorded.
    written: dict[str, int] = field(default_factory=dict)
    offered: list[str] = field(default_factory=list)
    # For each project id in the remote: the project that it is here, and its repository.
    projects: dict[str, str] = field(default_factory=dict)
    repositories: dict[str, dict[str, Any]] = field(default_factory=dict)
    # For each project here, a checksum of what the others were last told about it.
    introduced: dict[str, str] = field(default_factory=dict)
    synced_at: str | None = None
    error: str | None = None
    error_at: str | None = None

    @classmethod
    def load(cls, registry: Registry) -> "State":
        return cls(**registry.sync_state())

    def save(self, registry: Registry) -> None:
        registry.set_sync_state(asdict(self))

    def claim_a_name(self, home: Home, paths: Iterable[str]) -> None:
        """A copy of a home takes a new one.

        A copy of its files has another inode. One of the whole disk gives itself away later: a
        file that this home did not write stands under its name.
        """
        inode, written = home.path.stat().st_ino, self.written
        is_shared = any(
            each.startswith(f"{self.machine}/") and each not in written for each in paths
        )
        if not self.machine or inode != self.inode or is_shared:
            self.machine, self.inode = os.urandom(6).hex(), inode
            self.written = {}
