"""Drive the learner through the queue and the backlog, for the daemon and `hookmem index` alike."""

import logging
import os
import time
from collections import deque
from collections.abc import Callable, Collection, Generator, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from hook_plugin.errors import FLAWS, StoreError
from hook_plugin.home import Home, make_private_folder, real_path
from hook_plugin.learn.learner import Learner
from hook_plugin.learn.notes.scanning import scan
from hook_plugin.learn.notes.shelf import Shelf
from hook_plugin.memory.code import follow_everywhere, follow_here
from hook_plugin.memory.consent import note_choice
from hook_plugin.memory.jobs import BadJob, Job, set_aside, waiting_jobs
from hook_plugin.memory.sections import retract_from_sections
from hook_plugin.memory.workspace import Workspace
from hook_plugin.records import Project
from hook_plugin.sources.scrub import scrub
from hook_plugin.store.places import Place
from hook_plugin.store.registry import Registry

# A capture jumps the backlog, but only for about as much as one conversation holds.
_UNITS_PER_CAPTURE = 4
# The daemon takes new captures only between units.
_SECONDS_PER_READING = 0.1

log = logging.getLogger(__name__)


class Learning:
    """One project's damaged or locked store never holds up the others: see `stalled`."""

    def __init__(self, home: Home, registry: Registry, threads: int = 1) -> None:
        self.learner = Learner(home, registry, threads)
        note_choice(home, registry, self.learner.config)
        self.stalled: list[StoreError] = []
        self._home = home
        self._registry = registry
        self._postponed: set[Job] = set()

    def take_jobs(self) -> list[tuple[Path, str | None]]:
        """Do all that is queued. Gives each captured transcript with its folder."""
        captured = []
        for job in waiting_jobs(self._home):
            if job in self._postponed:
                continue
            self._postponed.add(job)
            with self._past_a_stalled_store():
                captured += self._do(job)
                self._postponed.remove(job)
        return captured

    def capture(self, transcript: Path, cwd: str | None) -> None:
        for project in self.learner.read(transcript, cwd):
            self._learn_now(project, os.path.realpath(transcript))

    def read_commits(self, folder: str | Path) -> None:
        """Of the working tree that holds this folder."""
        with self._past_a_stalled_store(), Workspace.at(self._home, folder) as workspace:
            self.learner.report.commits += follow_here(workspace, begin=True).new_commits
            retract_from_sections(self._home, self._registry, workspace.place.project)

    def read(
        self,
        transcripts: Sequence[Path],
        cwd: str | None = None,
        into: Place | None = None,
        whole: bool = False,
        seconds: float = _SECONDS_PER_READING,
    ) -> Iterator[int]:
        """In units of about so many seconds, or of one transcript if that takes longer."""
        waiting = deque(transcripts)
        while before := len(waiting):
            with self._past_a_stalled_store(), self.learner.intake(cwd, into, whole) as intake:
                deadline = time.monotonic() + seconds
                while True:
                    with self._past_a_stalled_store():
                        intake.read(waiting.popleft())
                    if not waiting or time.monotonic() > deadline:
                        break
            yield before - len(waiting)

    def read_notes(
        self, shelf: Shelf, hints: Collection[Path] | None = None
    ) -> Generator[int, None, bool]:
        """Returns whether it got to the end."""
        with self._past_a_stalled_store():
            for changed in scan(self._home, self._registry, shelf, hints):
                self.learner.report.notes += len(changed)
                yield len(changed)
            return True
        return False

    def follow_up(self, project: Project, sources: Sequence[str]) -> None:
        """Finish what a command has just stored from these paths or kinds, but not a backlog."""
        learner = self.learner
        embed = [] if learner.models.hosted else [learner.embed]
        stages = [learner.compare, *embed, learner.organise, *embed]
        self._learn_now(project, *sources[:_UNITS_PER_CAPTURE], then=stages)

    def digest(self) -> Iterator[int]:
        """All that waits and calls no provider. Cells come first: the brief needs no more."""
        learner = self.learner
        embed = [] if learner.models.hosted else [learner.embed]
        cells = (self._follow_code, self._distil, self._bring_up_to_date)
        for stage in (*cells, *embed, learner.organise, *embed):
            yield from self._run(stage)
        for project in learner.unsettled():
            with self._past_a_stalled_store():
                learner.conclude(project)

    def retry(self) -> None:
        for project in self._registry.projects_with_a_store():
            with self._past_a_stalled_store():
                self.learner.retry(project)

    def embed(self) -> Iterator[int]:
        """With a hosted embedder, which `digest` leaves alone. Raises ProviderError."""
        return self._run(self.learner.embed)

    def backlog(self) -> int:
        total = 0
        for project in self.learner.unsettled():
            with self._past_a_stalled_store():
                total += self.learner.backlog(project)
        return total

    def _run(self, stage: Callable[[Project], int]) -> Iterator[int]:
        for project in self.learner.unsettled():
            with self._past_a_stalled_store():
                try:
                    while done := stage(project):
                        yield done
                except FLAWS as error:
                    log.exception("Learning failed.")
                    raise StoreError(
                        f"Learning failed in {project.root} ({type(error).__name__}), by a fault "
                        f"in hookmem. Please report it, with {self._home.logs}/daemon.log."
                    ) from error

    def _learn_now(
        self, project: Project, *sources: str, then: Sequence[Callable[[Project], int]] = ()
    ) -> None:
        self._follow_code(project)
        stages: list[Callable[[Project], int]] = [
            partial(self.learner.distil, only=each) for each in sources
        ]
        for stage in (*stages, *then):
            for _ in range(_UNITS_PER_CAPTURE):
                if not stage(project):
                    break
        self._bring_up_to_date(project)

    def _follow_code(self, project: Project) -> int:
        """Before distilling, so that a branch's statement never retires the trunk's."""
        followed = follow_everywhere(self._home, self._registry, self.learner.config, project)
        self.learner.report.commits += followed.new_commits
        return int(followed.has_more)

    def _distil(self, project: Project) -> int:
        return self.learner.distil(project) or self.learner.compare(project)

    def _bring_up_to_date(self, project: Project) -> int:
        """New cells get their anchors, and sections lose what no longer holds."""
        has_more = self._follow_code(project)
        retract_from_sections(self._home, self._registry, project)
        return has_more

    def _do(self, job: Job) -> list[tuple[Path, str | None]]:
        captured = []
        try:
            kind, fields = job.read()
            if kind == "sweep" or (kind == "git" and "cwd" in fields):
                if kind == "sweep":
                    make_private_folder(self._home.run)
                    self._home.sweep_wanted.touch(mode=0o600)
                if "cwd" in fields:
                    self.read_commits(fields["cwd"])
            elif kind == "capture" and "transcript" in fields:
                captured.append((Path(fields["transcript"]).expanduser(), fields.get("cwd")))
                self.capture(*captured[0])
                if fields.get("event") == "SessionEnd":
                    self._registry.consent.record_end(real_path(captured[0][0]))
            else:
                raise BadJob("it is not a job that this version of hookmem knows")
            job.finish()
        except FileNotFoundError:
            pass  # another process finished it
        except StoreError:
            raise
        except Exception as error:  # one bad job must not stop the rest
            reason = scrub(str(error) if isinstance(error, BadJob) else repr(error))[:300]
            log.warning("Job %s was set aside: %s", job.file.name, reason)
            set_aside(self._home, job, reason)
            return []
        return captured

    @contextmanager
    def _past_a_stalled_store(self) -> Iterator[None]:
        try:
            yield
        except StoreError as error:
            if str(error) not in map(str, self.stalled):
                log.error("%s", error)
                self.stalled.append(error)
