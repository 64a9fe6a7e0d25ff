"""Bring a store in line with one working tree. With nothing changed, this runs no git at all."""

import math
import time
from contextlib import suppress
from dataclasses import dataclass

from hook_plugin.config import Config
from hook_plugin.errors import FLAWS
from hook_plugin.git import Git, GitFailed, GitUnavailable
from hook_plugin.home import Home
from hook_plugin.project import Checkout
from hook_plugin.records import Passage
from hook_plugin.store.registry import Registry
from hook_plugin.store.store import Store


@dataclass(frozen=True, slots=True)
class Followed:
    new_commits: int = 0
    # Whether it paused with anchors left, so that captures and hooks get their turn.
    has_more: bool = False


def follow(
    home: Home, registry: Registry, store: Store, checkout: Checkout, seconds: float = math.inf
) -> Followed:
    """What git fails at, or has no time for, is left for later."""
    root, stamp = str(checkout.root), f"{checkout.refs_stamp} {_chosen_trunk(home, store)}"
    view = store.anchors.view(root)
    has_history = view.stamp != stamp or store.branches.spoken_on()
    if not has_history and not store.anchors.has_work(view):
        return Followed()
    # These are too slow to import for every hook.
    from filelock import Timeout

    from hook_plugin.learn.code.anchoring import check_anchors

    new: list[Passage] = []
    lock = home.lock(f"code-{store.project.id}")
    with suppress(Timeout), lock.acquire(timeout=-1 if seconds == math.inf else seconds / 2):
        if has_history:
            # One who cannot wait is not to fail either. The daemon meets the flaw, and reports it.
            with suppress(GitFailed, GitUnavailable, *(FLAWS if seconds < math.inf else ())):
                git = Git(checkout.root, time.monotonic() + seconds / 2)
                _follow_history(home, registry, store, checkout, git, stamp, new)
        with suppress(GitFailed, GitUnavailable):
            git = Git(checkout.root, time.monotonic() + seconds / 2)
            return Followed(len(new), check_anchors(git, store, root))
    return Followed(len(new))


def _follow_history(
    home: Home,
    registry: Registry,
    store: Store,
    checkout: Checkout,
    git: Git,
    stamp: str,
    new: list[Passage],
) -> None:
    from hook_plugin.learn.code.branches import BranchTracker
    from hook_plugin.learn.code.commits import CommitReader
    from hook_plugin.store.tombstones import Tombstones

    choice = registry.consent.choice()

    def on_new(passage: Passage) -> None:
        new.append(passage)
        if choice.provider != "none" and passage.said_at > choice.made_at:
            store.outbox.clear(choice.number, passage.id)

    reader = CommitReader(git, store, Tombstones.load(home), on_new)
    tracker = BranchTracker(git, checkout, store, reader)
    view, refs = store.anchors.view(str(checkout.root)), tracker.refs
    if view.head != refs.head:
        # At once, so that anchors and the branch's own cells are right even if time runs out.
        store.anchors.look_at(view, refs.head, [refs.current], "")
    registry.mark_unsettled(store.project)
    try:
        store.anchors.look_at(view, refs.head, tracker.follow(_chosen_trunk(home, store)), stamp)
    finally:
        registry.mark_unsettled(store.project)


def _chosen_trunk(home: Home, store: Store) -> str | None:
    config = Config.load(home.config, home.project_config(store.project.id))
    chosen: str | None = config["git.trunk"]
    return chosen
