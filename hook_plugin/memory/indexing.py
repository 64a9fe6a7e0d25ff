"""`hookmem index` and `hookmem consolidate`: the daemon's work, done now and to its end."""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from hook_plugin.calls import ProviderError
from hook_plugin.config import Config
from hook_plugin.errors import HookmemError, StoreError
from hook_plugin.home import Home
from hook_plugin.learn.notes.shelf import Shelf
from hook_plugin.memory import consent, history
from hook_plugin.memory.consent import Estimate
from hook_plugin.memory.learning import Learning
from hook_plugin.memory.llm_work import LLMWork
from hook_plugin.memory.sections import retract_from_sections
from hook_plugin.records import EVERYWHERE, IndexReport, Project
from hook_plugin.store.ledger import Ledger
from hook_plugin.store.places import Place
from hook_plugin.store.registry import Registry

# Takes the stage's name, the units done and their total.
Progress = Callable[[str, int, int | None], None]

# Each unit opens, flushes and closes the store of every project that it meets.
_SECONDS_PER_READING = 1
_MOST_THREADS = 8


def threads() -> int:
    """Someone waits for this work, so it takes the cores that the daemon leaves to the hooks."""
    allowed = os.sched_getaffinity(0) if hasattr(os, "sched_getaffinity") else ()
    return min(len(allowed) or os.cpu_count() or 1, _MOST_THREADS)


class Indexing:
    def __init__(
        self, home: Home, registry: Registry, progress: Progress = lambda *_: None
    ) -> None:
        self._learning = Learning(home, registry, threads())
        self._learner = self._learning.learner
        self._home = home
        self.registry = registry
        self._progress = progress
        self._paths: set[str] | None = None
        self._has_llm = self._learner.config.calls_a_provider("llm")
        self.report: IndexReport = self._learner.report

    @property
    def model_problem(self) -> str | None:
        return self._learner.models.problem

    def learn(self, transcripts: Sequence[Path] | None, into: Place | None = None) -> None:
        """These transcripts whole, or with None all that is pending, notes too. Calls no LLM.

        `into` takes the transcripts wherever they took place. With None, its notes and commits
        are read.
        """
        learning, registry = self._learning, self.registry
        if (model := self._learner.models.local) and not model.present:
            self._progress("Fetching the model", 0, None)
            self._learner.models.fetch()
            self._progress("Fetching the model", 1, 1)
        if transcripts is None:
            learning.take_jobs()
            learning.retry()
            set_aside = map(Path, registry.problems())
            pending = list(dict.fromkeys([*history.unread(registry), *set_aside]))
            reading = learning.read(pending, seconds=_SECONDS_PER_READING)
        else:
            pending = list(transcripts)
            self._paths = set(map(os.path.realpath, pending)) if self._has_llm else None
            reading = learning.read(
                pending, str(Path.cwd()), into, whole=True, seconds=_SECONDS_PER_READING
            )
        self._follow("Reading", reading, len(pending))
        if transcripts is None:
            if into:
                learning.read_commits(into.root)
            self._follow("Reading notes", self._read_notes(into), 0)
        self.digest()
        self._home.stall.unlink(missing_ok=True)

    def relearn(self, transcripts: Sequence[Path]) -> None:
        """As the daemon would have: nothing that the user held back is read."""
        reading = self._learning.read(transcripts, seconds=_SECONDS_PER_READING)
        self._follow("Reading", reading, len(transcripts))
        self.digest()
        self._home.stall.unlink(missing_ok=True)

    def older_history(self) -> Estimate | None:
        """What the LLM may not be shown without consent, among all that `learn` was given."""
        stores, config = self._learner.stores, self._learner.config
        return consent.estimate(stores, config, self._paths) if self._has_llm else None

    def allow_older_history(self) -> None:
        consent.allow(self._learner.stores, self._learner.config, self._paths)

    def ask_llm(self) -> None:
        """Until all is done, or the cap or an error stops it."""
        if not self._has_llm:
            return
        work = LLMWork(self._learner)
        work.retry_bad_replies(self._paths)
        with self._until_it_must_wait("llm"):
            extraction = work.extract(lambda path: self._paths is None or path in self._paths)
            self._follow("Asking the LLM", extraction, work.backlog())
            self.digest()
            self._follow("Summarising", work.summarise_all(), 0)
            work.llm.ledger.end_stall()
        self.digest()

    def consolidate(self, project: Project) -> list[str]:
        """Gives the ids of the topics that were rewritten."""
        stores, config = self._learner.stores, self._learner.config
        self.digest()
        rewritten: list[str] = []
        for each in filter(stores.exists, (project, EVERYWHERE)):
            with stores.unit():
                stores.registry.mark_unsettled(each)
                rewritten += stores.of(each).topics.make_all_due()
        self.digest()
        if self._has_llm and stores.exists(project) and not config.excludes_project(project):
            with self._until_it_must_wait("llm"):
                self._follow("Summarising", LLMWork(self._learner).summarise(project), 0)
            self.digest()
        return rewritten

    def _read_notes(self, also: Place | None) -> Iterator[int]:
        projects = [*([also.project] if also else []), EVERYWHERE, *self.registry.projects()]
        for project in dict.fromkeys(projects):
            yield from self._learning.read_notes(Shelf.of(self._home, self.registry, project))
            retract_from_sections(self._home, self.registry, project)

    def digest(self) -> None:
        self._follow("Learning", self._digestion(), self._learning.backlog())
        if self._learning.stalled:
            raise StoreError("\n".join(map(str, self._learning.stalled)))

    def _digestion(self) -> Iterator[int]:
        yield from self._learning.digest()
        # Twice: cells need their vectors to join topics, and then the summaries need theirs.
        for _ in range(2 if self._learner.models.hosted else 0):
            if "embedder" not in self.report.waiting:
                with self._until_it_must_wait("embedder"):
                    yield from self._learning.embed()
                yield from self._learning.digest()

    @contextmanager
    def _until_it_must_wait(self, service: str) -> Iterator[None]:
        try:
            yield
        except ProviderError as error:
            Ledger(self.registry, service).record_error(str(error), stalls=True)
            self.report.waiting[service] = str(error)

    def _follow(self, stage: str, units: Iterator[int], total: int) -> None:
        done = 0
        self._progress(stage, 0, total)
        try:
            for count in units:
                done += count
                self._progress(stage, done, max(total, done + 1))
                if Config.load(self._home.config) != self._learner.config:
                    raise HookmemError(
                        "The settings changed, so this stopped. What was learned is kept; "
                        "run the command again to go on."
                    )
        finally:
            self._progress(stage, done, done)
