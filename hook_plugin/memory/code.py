"""Follow a project's repository, from the caller's working tree or from all of them."""

import math
import os
from pathlib import Path

from hook_plugin.config import Config
from hook_plugin.home import Home
from hook_plugin.learn.code.following import Followed, follow
from hook_plugin.memory.workspace import Workspace
from hook_plugin.project import Checkout
from hook_plugin.records import EVERYWHERE, Project
from hook_plugin.store.places import place_of
from hook_plugin.store.registry import Registry
from hook_plugin.store.store import Store


def follow_here(workspace: Workspace, seconds: float = math.inf, begin: bool = False) -> Followed:
    """Only `begin` gives a project with no memory yet a store."""
    place = workspace.place
    if not place.checkout or workspace.is_excluded:
        return Followed()
    store = (workspace.store_to_write if begin else workspace.store)(place.project)
    if store is None:
        return Followed()
    followed = follow(workspace.home, workspace.registry, store, place.checkout, seconds)
    store.view.move_to(str(place.root))
    return followed


def follow_if_moved(workspace: Workspace, seconds: float) -> None:
    """For a hook in mid-conversation: a commit or a switch of branch, but no backlog of anchors."""
    checkout, store = workspace.place.checkout, workspace.store(workspace.place.project)
    if (
        checkout
        and store
        and not store.anchors.was_seen_at(str(checkout.root), checkout.refs_stamp)
    ):
        follow_here(workspace, seconds)


def follow_everywhere(home: Home, registry: Registry, config: Config, project: Project) -> Followed:
    if project == EVERYWHERE or config.excludes_project(project):
        return Followed()
    done = []
    with Store(home, project) as store:
        for root in dict.fromkeys([project.root, *store.anchors.roots()]):
            checkout = _checkout_at(registry, project, root)
            if checkout and not config.excludes(root):
                done.append(follow(home, registry, store, checkout))
            elif root != project.root:
                store.anchors.drop_view(root)
    return Followed(sum(each.new_commits for each in done), any(each.has_more for each in done))


def _checkout_at(registry: Registry, project: Project, root: str) -> Checkout | None:
    """None if it is gone, or another repository has taken its place."""
    place = place_of(registry, root) if os.path.lexists(Path(root, ".git")) else None
    return place.checkout if place and place.project.id == project.id else None
