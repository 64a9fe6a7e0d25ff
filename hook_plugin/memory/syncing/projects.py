"""Which project here is meant by each project id in the remote."""

import os
import shutil
from collections.abc import Iterator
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

    def meet(self, machine: str, remote_id: str, header: Header) -> None:
        """One that is not on this machine is kept until its clone appears."""
        registry, state = self._registry, self._state
        if remote_id == EVERYWHERE.id:
            return
        told = {"same_as": header.same_as, "machine": machine}
        state.repositories[remote_id] = asdict(header.repository) | told
        if not self.known_as(remote_id):
            if os.path.isdir(root := os.path.expanduser(header.root or "/")):
                places.place_of(registry, root)
            project = next(self._matches(remote_id), None)
            state.projects[remote_id] = (
                project or places.project_at(registry, root, header.repository)
            ).id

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
        matches = (each for other in self.other_ids(project) for each in self._matches(other))
        return next(
            (each for each in matches if not places.is_awaiting_clone(registry, each)), None
        )

    def give_up(self, project: Project, clone: Project) -> None:
        """All that it holds is in the remote, and is now read into the clone's store."""
        state = self._state
        state.repositories.setdefault(project.id, state.repositories[self.other_ids(project)[0]])
        state.projects |= dict.fromkeys([project.id, *self.other_ids(project)], clone.id)
        shutil.rmtree(self._home.database(project.id).parent, ignore_errors=True)
        state.save(self._registry)
        places.drop_project(self._registry, project)

    def _matches(self, remote_id: str) -> Iterator[Project]:
        """What its machine keeps as two projects is not taken for one on the commits alone."""
        repositories = self._state.repositories
        told = repositories[remote_id]
        aliases = (each for each in told["same_as"] if each != EVERYWHERE.id)
        yield from filter(None, map(self.known_as, aliases))
        taken = [
            self.known_as(other)
            for other, its in repositories.items()
            if its["machine"] == told["machine"]
            and other != remote_id
            and remote_id not in its["same_as"]
        ]
        identity = Identity(told["remote"], told["root_commit"], told["head"])
        for project, is_sure in places.repositories_like(self._registry, identity):
            if is_sure or project not in taken:
                yield project
