"""Drive the learner through the queue and the backlog, for the daemon and `hookmem index` alike."""

import logging
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from hook_plugin.errors import StoreError
from hook_plugin.home import Home
from hook_plugin.learn.learner import Learner
from hook_plugin.memory import history
from hook_plugin.memory.jobs import BadJob, Job, set_aside, waiting_jobs
from hook_plugin.memory.session import retract_from_sections
from hook_plugin.records import IndexReport, Project
from hook_plugin.sources.scrub import scrub
from hook_plugin.store.places import Place
from hook_plugin.store.registry import Registry

# Takes the stage's name, the units done and their total.
Progress = Callable[[str, int, int | None], None]

# A capture jumps the backlog, but only for about as much as one conversation holds.
_UNITS_PER_CAPTURE = 4

log = logging.getLogger(__name__)


class Learning:
    """One project's damaged or locked store never holds up the others: see `stalled`."""

    def __init__(self, home: Home, registry: Registry) -> None:
        self.learner = Learner(home, registry)
        self.stalled: list[StoreError] = []
        self.wants_sweep = False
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
            for _ in range(_UNITS_PER_CAPTURE):
                if not self.learner.distil(project, transcript):
                    break
            retract_from_sections(self._home, self._registry, project)

    def read(
        self,
        transcripts: Sequence[Path],
        cwd: str | None = None,
        into: Place | None = None,
        whole: bool = False,
    ) -> Iterator[int]:
        for path in transcripts:
            with self._past_a_stalled_store():
                self.learner.read(path, cwd, into, whole)
            yield 1

    def digest(self) -> Iterator[int]:
        """Distil and embed all that waits. Cells come first, since the brief needs no vectors."""
        for stage in (self.learner.distil, self.learner.embed):
            for project in self.learner.unsettled():
                with self._past_a_stalled_store():
                    yield from self._run(stage, project)

    def backlog(self) -> int:
        total = 0
        for project in self.learner.unsettled():
            with self._past_a_stalled_store():
                total += self.learner.backlog(project)
        return total

    def _run(self, stage: Callable[[Project], int], project: Project) -> Iterator[int]:
        while done := stage(project):
            yield done
        retract_from_sections(self._home, self._registry, project)

    def _do(self, job: Job) -> list[tuple[Path, str | None]]:
        captured = []
        try:
            kind, fields = job.read()
            if kind == "sweep":
                self.wants_sweep = True
            elif kind == "capture" and "transcript" in fields:
                captured.append((Path(fields["transcript"]).expanduser(), fields.get("cwd")))
                self.capture(*captured[0])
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


def index(
    home: Home,
    registry: Registry,
    transcripts: Sequence[Path] | None,
    into: Place | None,
    progress: Progress,
) -> tuple[IndexReport, str | None]:
    """Learn these transcripts whole, or with None all that is pending.

    Gives the report and, if the model could not be had, the reason.
    """
    learning = Learning(home, registry)
    if (model := learning.learner.model) and not model.present:
        progress("Fetching the model", 0, None)
        learning.learner.fetch_model()
        progress("Fetching the model", 1, 1)
    if transcripts is None:
        learning.take_jobs()
        pending = list(dict.fromkeys([*history.unread(registry), *map(Path, registry.problems())]))
        reading = learning.read(pending)
    else:
        pending = list(transcripts)
        reading = learning.read(pending, str(Path.cwd()), into, whole=True)
    _follow("Reading", reading, len(pending), progress)
    _follow("Learning", learning.digest(), learning.backlog(), progress)
    if learning.stalled:
        raise StoreError("\n".join(map(str, learning.stalled)))
    home.stall.unlink(missing_ok=True)
    return learning.learner.report, learning.learner.model_problem


def _follow(stage: str, units: Iterator[int], total: int, progress: Progress) -> None:
    done = 0
    for count in units:
        done += count
        progress(stage, done, max(total, done))
    if done:
        progress(stage, done, done)
