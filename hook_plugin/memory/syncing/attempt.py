"""One attempt at a sync, on the remote as it was just fetched.

A machine pushes only on top of all that it has read. So the pushes are in one order, which the
records' clocks count, and no wall clock decides between two versions.

- If another machine pushed first, its push is read and the attempt is made again.
- Of two statements that conflict, the machine that syncs later judges the pair, for all.
- A damaged file leaves only its project out, until the machine that wrote it writes it again.
- If files were deleted or the remote is new, any machine that has their records sends them again.
- What one machine forgets takes with it another's edit of it, and whatever quotes it word for word.
- A remote of a newer format changes nothing, and a home that was copied takes a new machine name.
"""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from hook_plugin.errors import HookmemError, SyncError
from hook_plugin.learn.learner import Learner
from hook_plugin.learn.notes.scanning import scan_to_the_end
from hook_plugin.learn.notes.shelf import Shelf
from hook_plugin.memory.sections import retract_from_sections, rewrite_sections
from hook_plugin.memory.syncing import files, notes
from hook_plugin.memory.syncing.comparing import compare_with_arrivals
from hook_plugin.memory.syncing.forgetting import Forgetting
from hook_plugin.memory.syncing.outgoing import (
    Outgoing,
    files_with_forgotten_text,
    note_as_sent,
    small_files,
)
from hook_plugin.memory.syncing.projects import Projects
from hook_plugin.memory.syncing.side import Side, names_of, version_of
from hook_plugin.memory.workspace import Workspace
from hook_plugin.records import EVERYWHERE, Project, content_id
from hook_plugin.store.journal import Journal
from hook_plugin.store.places import Place, identity_on_record, is_awaiting_clone
from hook_plugin.sync.remote import PushLost, Remote
from hook_plugin.sync.state import State


@dataclass(slots=True)
class Report:
    remote: str
    machine: str = ""
    # Records. One statement is a few: its passage, its evidence and its topic.
    sent: int = 0
    received: int = 0
    # Projects that changed here, and those of them that wait for a clone.
    projects: list[str] = field(default_factory=list)
    without_clone: list[str] = field(default_factory=list)
    # This machine's own damaged files, which it wrote again.
    repaired: list[str] = field(default_factory=list)
    # Other machines whose files keep what was forgotten here, until they sync.
    still_with: list[str] = field(default_factory=list)


class Attempt:
    """A project that fails is neither received nor sent, and holds up no other: see `problems`."""

    def __init__(
        self, learner: Learner, remote: Remote, state: State, report: Report, starts_over: bool
    ) -> None:
        """`starts_over` replaces the branch with one commit of what this machine has."""
        self.problems: list[str] = []
        self._learner = learner
        self._stores = learner.stores
        self._home, self._registry = learner.stores.home, learner.stores.registry
        self._remote = remote
        self._state = state
        self._report = report
        self._starts_over = starts_over
        self._projects = Projects(self._home, self._registry, state)
        self._failed: set[str] = set()
        self._excluded: list[Project] = []

    def receive(self) -> None:
        self._state.claim_a_name(self._home, self._remote.files)
        self._report.machine = self._state.machine
        while True:
            contents = self._unread()
            self._meet_projects(contents)
            paths = self._paths()
            for project in self._taking_part():
                with self._apart(project):
                    own = {each: contents[each] for each in paths[project.id] if each in contents}
                    self._receive(project, own)
            if not self._attach_clones():
                break
        for project in self._taking_part():
            with self._apart(project):
                self._reconcile(project)

    def send(self) -> None:
        remote, state, paths = self._remote, self._state, self._paths()
        parts: dict[Project, Outgoing] = {}
        removed: set[str] = set()
        introduced = {}
        for project in filter(self._stores.exists, self._taking_part()):
            with self._apart(project), self._side(project) as side:
                doomed = self._replaced(side, paths[project.id])
                header = partial(self._projects.header, project)
                part = Outgoing(remote, f"{state.machine}/{project.id}", header)
                introduced[project.id] = self._introduction(project)
                was_told = state.introduced.get(project.id, introduced[project.id])
                part.gather(side, even_if_empty=was_told != introduced[project.id])
                parts[project] = part
                removed |= doomed
        added = {path: blob for part in parts.values() for path, blob in part.added.items()}
        if self._starts_over:
            removed.update(paths[""])
        if added or removed or self._starts_over:
            # First, so that after a crash these files are known for ours.
            state.offered = [*state.offered, *added]
            state.written |= {
                path: part.sizes[path] for part in parts.values() for path in part.added
            }
            state.save(self._registry)
            remote.push(added, removed, f"Sync {state.machine}", not self._starts_over)
        for project, part in parts.items():
            with self._apart(project), self._stores.unit():
                part.conclude(self._stores.of(project))
                self._report.sent += part.changes
        state.introduced |= introduced
        state.written = {path: size for path, size in state.written.items() if path in remote.files}
        state.offered = state.offered if self.problems else []

    def _unread(self) -> dict[str, bytes]:
        """All are looked at before any is used, in case one is of a newer format."""
        paths = self._paths()
        wanted = paths[""]
        for project in self._taking_part():
            with self._apart(project), self._stores.unit():
                has_store = self._stores.exists(project)
                read = Journal(self._stores.of(project)).files() if has_store else {}
                listed = self._remote.files
                wanted += (
                    each for each in paths[project.id] if read.get(each) != listed[each].blob
                )
        if (contents := self._remote.read(wanted)) is None:
            tip = self._remote.tip
            self._remote.fetch_whole()
            if tip != self._remote.tip or (contents := self._remote.read(wanted)) is None:
                raise PushLost("The remote changed while it was read. Run `hookmem sync` again.")
        for content in contents.values():
            files.require_known_format(content)
        return contents

    def _meet_projects(self, contents: dict[str, bytes]) -> None:
        for path, content in contents.items():
            machine, remote_id, _ = path.split("/")
            try:
                self._projects.meet(machine, remote_id, files.header_of(path, content))
            except files.Damaged as damage:
                if not self._projects.known_as(remote_id) and not self._starts_over:
                    self.problems.append(str(self._damage(path, damage)))
        self._state.save(self._registry)

    def _receive(self, project: Project, contents: dict[str, bytes]) -> None:
        shelf = Shelf.of(self._home, self._registry, project)
        scan_to_the_end(self._home, self._registry, shelf, [shelf.ours.top])
        retract_from_sections(self._home, self._registry, project)
        if not contents:
            return
        lines = dict(self._parsed(shelf, contents))
        blobs = {path: entry.blob for path, entry in self._remote.files.items()}
        with self._side(project) as side:
            for path in set(lines).intersection(self._state.offered):
                versions = {each.key: version_of(each, path) for each in lines.pop(path)}
                with side.store.transaction():
                    note_as_sent(side.journal, path, blobs[path], versions)
                    side.journal.mark(versions)
            if lines and (news := side.receive(lines, blobs)):
                self._report.received += news
                self._report.projects = sorted({*self._report.projects, project.root})
                if is_awaiting_clone(self._registry, project):
                    self._report.without_clone.append(project.root)

    def _parsed(
        self, shelf: Shelf, contents: dict[str, bytes]
    ) -> Iterator[tuple[str, list[files.Line]]]:
        for path, content in contents.items():
            try:
                files.header_of(path, content)
                lines = files.lines_of(content)
                names = names_of("note", (each.key for each in lines))
                if not all(notes.path_of(shelf, name) for name in names):
                    raise files.Damaged(
                        "it names a note outside the notes folder, or behind a link"
                    )
            except files.Damaged as damage:
                if path in self._state.written:
                    self._report.repaired = sorted({*self._report.repaired, path})
                elif not self._starts_over:
                    raise self._damage(path, damage) from None
            else:
                yield path, lines

    def _reconcile(self, project: Project) -> None:
        if not self._stores.exists(project):
            return
        with self._side(project) as side:
            with side.store.transaction():
                side.journal.drop_files(set(side.journal.files()) - self._remote.files.keys())
            has_arrivals, forgetting = bool(side.journal.arrivals()), Forgetting(side)
        if forgetting.is_needed:
            with Workspace(self._home, lambda _: Place(project, Path(project.root))) as workspace:
                forgetting.carry_out(workspace)
        if has_arrivals:
            with self._side(project) as side:
                compare_with_arrivals(side, self._learner)
            rewrite_sections(self._home, self._registry, project)

    def _attach_clones(self) -> bool:
        for project in self._taking_part():
            if clone := self._projects.clone_for(project):
                with self._side(project) as side:
                    has_unsent = bool(list(side.unsent()))
                if not has_unsent:
                    self._projects.give_up(project, clone)
                    waiting = self._report.without_clone
                    self._report.without_clone = [each for each in waiting if each != project.root]
                    self._report.projects = sorted(set(self._report.projects) - {project.root})
                    return True
        return False

    def _replaced(self, side: Side, paths: list[str]) -> set[str]:
        """What they hold that still stands is sent again."""
        own = [path for path in paths if path in self._state.written]
        stale = files_with_forgotten_text(side).intersection(paths)
        doomed = set(paths) if self._starts_over else small_files(own, self._state.written)
        doomed.update(path for path in own if path in stale or path in self._report.repaired)
        if side.unsent_tombstones():
            machines = {path.partition("/")[0] for path in stale - doomed}
            self._report.still_with = sorted(machines.union(self._report.still_with))
        side.resend(doomed)
        return doomed

    def _introduction(self, project: Project) -> str:
        """When it changes, the others may recognise a project that they took for another."""
        remote = identity_on_record(self._registry, project).remote
        return content_id(remote, *self._projects.other_ids(project))

    def _paths(self) -> dict[str, list[str]]:
        """By the id of the project here, which is empty for one that has not been met."""
        folders: dict[str, list[str]] = defaultdict(list)
        for found in filter(None, map(files.PATH.fullmatch, self._remote.files)):
            if self._remote.files[found[0]].mode.startswith("100"):  # not a link or a submodule
                folders[found["project"]].append(found[0])
        paths: dict[str, list[str]] = defaultdict(list)
        for remote_id, own in folders.items():
            project = self._projects.known_as(remote_id)
            paths[project.id if project else ""] += own
        return paths

    def _taking_part(self) -> list[Project]:
        met = filter(None, map(self._projects.known_as, self._state.projects))
        noted = (
            self._registry.project(each.parent.name) for each in self._home.projects.glob("*/notes")
        )
        every = dict.fromkeys([EVERYWHERE, *self._registry.projects(), *met, *noted])
        self._excluded = [
            each for each in every if each.root and self._learner.config.excludes_project(each)
        ]
        return [
            each
            for each in every
            if each.root and each not in self._excluded and each.id not in self._failed
        ]

    @contextmanager
    def _side(self, project: Project) -> Iterator[Side]:
        stores = self._stores
        # A preference for all projects may have been stated in one that is excluded by now.
        private = list(filter(stores.exists, self._excluded)) if project == EVERYWHERE else []

        def is_withheld(passage_id: str) -> bool:
            return any(stores.of(each).passages.origin(passage_id) for each in private)

        with stores.unit():
            yield Side(stores, project, is_withheld)

    @contextmanager
    def _apart(self, project: Project) -> Iterator[None]:
        try:
            yield
        except HookmemError as error:
            if self._starts_over:
                raise
            self._failed.add(project.id)
            self.problems.append(str(error))

    def _damage(self, path: str, damage: files.Damaged) -> SyncError:
        return SyncError(
            f"{path} in {self._remote.name} is damaged: {damage}. Its project was not synced, and "
            f"your memory is whole. Run `hookmem sync` on machine {path.partition('/')[0]}, which "
            "writes the file again. If that machine is gone, run `hookmem sync --clear-history` "
            "on the one that synced last."
        )
