"""Which project here is meant by each project id in the remote."""

import os
import shutil
from dataclasses import asdict
from pathlib import Path

from hook_plugin.home import Home, real_path
from hook_plugin.memory.syncing.files import FORMAT, Header
from hook_plugin.project import Identity
from hook_plugin.records import EVERYWHERE, Project
from hook_plugin.store import places
from hook_plugin.store.registry import Registry
from hook_plugin.sync.state import State


class Projects:
    def __init__(self, home: Home, registry: Registry, state: State) -> None:
        self._home = home
        self._registry = registry
        self._state = state

    def known_as(self, remote_id: str) -> Project | None:
        if remote_id == EVERYWHERE.id:
            return EVERYWHERE
        project = self._registry.project(self._state.projects.get(remote_id, remote_id))
        return project if project.root else None

    def meet(self, remote_id: str, header: Header) -> None:
        """One that is not on this machine is kept until its clone appears."""
        registry, state = self._registry, self._state
        if remote_id == EVERYWHERE.id:
            return
        state.repositories[remote_id] = asdict(header.repository) | {"same_as": header.same_as}
        if not self.known_as(remote_id):
            root = os.path.expanduser(header.root or "/")
            project = (
                next(filter(None, map(self.known_as, self._aliases(remote_id))), None)
                or places.clone_of(registry, header.repository)
                or places.project_like(registry, root, header.repository, EVERYWHERE)
            )
            state.projects[remote_id] = project.id

    def header(self, project: Project) -> Header:
        if project == EVERYWHERE:
            return Header(FORMAT, None, Identity(), ())
        root, users = Path(project.root), real_path(Path.home())
        spelled = Path("~", root.relative_to(users)) if root.is_relative_to(users) else root
        identity = places.identity_of(self._registry, project)
        return Header(FORMAT, str(spelled), identity, self.other_ids(project))

    def other_ids(self, project: Project) -> tuple[str, ...]:
        return tuple(sorted(key for key, own in self._state.projects.items() if own == project.id))

    def clone_for(self, project: Project) -> Project | None:
        """For one that waits, where its clone was not recognised when it appeared."""
        registry = self._registry
        if not places.is_awaiting_clone(registry, project):
            return None
        for remote_id in self.other_ids(project):
            told = self._state.repositories[remote_id]
            identity = Identity(told["remote"], told["root_commit"], told["head"])
            for other in (
                *map(self.known_as, self._aliases(remote_id)),
                places.clone_of(registry, identity),
            ):
                if other and not places.is_awaiting_clone(registry, other):
                    return other
        return None

    def give_up(self, project: Project, clone: Project) -> None:
        """All that it holds is in the remote, and is now read into the clone's store."""
        state = self._state
        state.repositories.setdefault(project.id, state.repositories[self.other_ids(project)[0]])
        state.projects |= dict.fromkeys([project.id, *self.other_ids(project)], clone.id)
        shutil.rmtree(self._home.database(project.id).parent, ignore_errors=True)
        state.save(self._registry)
        places.drop_project(self._registry, project)

    def _aliases(self, remote_id: str) -> list[str]:
        told = self._state.repositories.get(remote_id, {})
        return [each for each in told.get("same_as", ()) if each != EVERYWHERE.id]
