"""Learning without an LLM, in stages that each commit their own progress.

They are read, distil, embed and organise. Each call does one small unit of work.
"""

import logging
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from itertools import chain
from pathlib import Path

from hook_plugin.config import Config
from hook_plugin.errors import FLAWS
from hook_plugin.home import Home
from hook_plugin.learn import embedding, summaries
from hook_plugin.learn.classifier import Judge
from hook_plugin.learn.code.statements import examine_commit
from hook_plugin.learn.conflicts import Claim
from hook_plugin.learn.filing import Filing
from hook_plugin.learn.findings import REACH, examine
from hook_plugin.learn.intake import Intake
from hook_plugin.learn.models import Models
from hook_plugin.learn.notes.judging import judge_chunks
from hook_plugin.learn.pairs import PairJudge
from hook_plugin.learn.settling import Settling
from hook_plugin.learn.stores import Stores
from hook_plugin.learn.whereabouts import Whereabouts
from hook_plugin.providers.embedder import DEFAULT_MODEL
from hook_plugin.records import IndexReport, Origin, Passage, Project
from hook_plugin.store.places import Place
from hook_plugin.store.registry import Registry
from hook_plugin.store.store import Store
from hook_plugin.store.vectors import Space

_PASSAGES_PER_UNIT = 16
_ITEMS_PER_UNIT = 16
_HOSTED_ITEMS_PER_UNIT = 128
_CELLS_PER_UNIT = 32

log = logging.getLogger(__name__)


class Learner:
    def __init__(self, home: Home, registry: Registry, threads: int = 1) -> None:
        """`threads` is how many texts the local model may embed at once."""
        self.report = IndexReport()
        self.config = Config.load(home.config)
        self.models = Models(home, registry, self.config)
        self.stores = Stores(home, registry)
        self._registry = registry
        self._threads = threads
        self._whereabouts = Whereabouts(registry)

    def read(
        self, path: Path, cwd: str | None = None, into: Place | None = None, whole: bool = False
    ) -> set[Project]:
        """Store what is new in a transcript, and give the projects that it went to.

        `cwd` serves if the transcript names no folder. `whole` goes back past the watermark.
        A transcript that cannot be read is set aside, with its reason.
        """
        with self.intake(cwd, into, whole) as intake:
            intake.read(path)
        return intake.projects

    @contextmanager
    def intake(self, cwd: str | None, into: Place | None, whole: bool) -> Iterator[Intake]:
        """One unit in which to read several transcripts."""
        with self.stores.unit():
            self._whereabouts.look_again()
            intake = Intake(
                self.stores, self.config, self.report, self._whereabouts, cwd, into, whole
            )
            yield intake
            intake.finish()

    def unsettled(self) -> list[Project]:
        return self._registry.unsettled(self._setup())

    def backlog(self, project: Project) -> int:
        """How many passages wait to be distilled, plus items that wait for vectors."""
        with self.stores.unit():
            store = self.stores.of(project)
            return store.passages.count_unjudged(self._outdated_judges()) + self._unembedded(store)

    def distil(self, project: Project, only: str | None = None) -> int:
        """Turn some waiting passages, `only` of one path or kind, into cells. Gives how many."""
        with self.stores.unit():
            store = self.stores.of(project)
            passages = store.passages.unjudged(self._outdated_judges(), _PASSAGES_PER_UNIT, only)
            if not passages:
                return 0
            judge = Judge(self.models.embedder())
            judged_by = "model" if self.models.has_local else "words"
            before = store.cells.count()
            chunks = [each for each in passages if each.source.kind == Origin.FILE]
            exchanges = [each for each in passages if each.source.kind != Origin.FILE]

            def judge_with(work: Callable[..., None], own: Sequence[Passage]) -> None:
                work(store, Settling(self.stores, project), own, judge, judged_by)

            for work, own in ((judge_chunks, chunks), (_judge_exchanges, exchanges)):
                _past_a_flaw(partial(judge_with, work), own, give_up=store.passages.set_aside)
            self.report.cells += store.cells.count() - before
            return len(passages)

    def compare(self, project: Project) -> int:
        """Find the conflicts of statements that were stored without a look for any."""
        with self.stores.unit():
            store = self.stores.of(project)

            def compare_them(passages: Sequence[Passage]) -> None:
                settling = Settling(self.stores, project)
                drafts = [(each, settling.drafts(each.id)) for each in passages]
                claims = (claim for each in passages for claim in _other_claims(store, each))
                settling.compare(drafts, PairJudge(self.models.embedder()), claims)
                with settling.transaction():
                    for passage in passages:
                        store.passages.record_compared(passage.id)

            waiting = store.passages.uncompared(_PASSAGES_PER_UNIT)
            _past_a_flaw(compare_them, waiting, give_up=store.passages.record_compared)
            return len(waiting)

    def retry(self, project: Project) -> None:
        """The passages that were set aside, in case this version can judge them."""
        with self.stores.unit():
            if (store := self.stores.of(project)).passages.paths_set_aside():
                self._registry.mark_unsettled(project)
                store.passages.retry()

    def embed(self, project: Project) -> int:
        """Give some waiting items their vectors. Gives how many it took: 0 once none is left."""
        hosted, local = self.models.hosted, self.models.local
        # Not the learning lock, since a hosted model may be slow to answer.
        with self.stores.home.lock("embed"), Store(self.stores.home, project) as store:
            if not (space := self._space_of(store)):
                return 0
            store.vectors.enter(space)
            limit = _HOSTED_ITEMS_PER_UNIT if hosted else _ITEMS_PER_UNIT * self._threads
            items = store.vectors.waiting(limit)
            if items and (encoder := hosted or self._local_encoder()):
                if not local or local.name != DEFAULT_MODEL:
                    embedding.calibrate(store, space.model, encoder)
                embedding.embed(store, space, items, encoder)
                return len(items)
            store.vectors.purge_dropped()
            return 0

    def organise(self, project: Project) -> int:
        """File some cells in topics, or else rewrite some summaries. 0 once nothing is left."""
        with self.stores.unit():
            store = self.stores.of(project)
            space = self._space_of(store)
            if space:
                store.vectors.enter(space)
            if cells := store.topics.unfiled(_CELLS_PER_UNIT, with_vectors=bool(space)):
                with store.transaction():
                    filing = Filing(store, space.model if space else None)
                    for cell in cells:
                        filing.file(cell)
            return len(cells) or summaries.summarise_due(store, self._registry)

    def conclude(self, project: Project) -> None:
        """Note that the project needs no further look, if that is so."""
        with self.stores.unit():
            store = self.stores.of(project)
            unjudged = store.passages.count_unjudged(self._outdated_judges())
            unjudged += len(store.passages.uncompared(1))
            if not (unjudged or self._unembedded(store) or store.topics.has_work()):
                self._registry.mark_settled(project, self._setup())

    def _local_encoder(self) -> embedding.Encoder | None:
        embedder = self.models.embedder()
        return embedder.with_threads(self._threads) if embedder else None

    def _unembedded(self, store: Store) -> int:
        return store.vectors.missing(space.model) if (space := self._space_of(store)) else 0

    def _space_of(self, store: Store) -> Space | None:
        """None if its items get no vectors. Those of an excluded project are sent nowhere."""
        is_barred = self.models.hosted and self.config.excludes_project(store.project)
        space = None if is_barred else self.models.space
        return space if space and store.vectors.usable else None

    def _outdated_judges(self) -> tuple[str, ...]:
        """Passages judged from words alone are judged again once a model is here."""
        return ("", "words") if self.models.has_local else ("",)

    def _setup(self) -> str:
        return str(self.models.space or "keywords")


def _past_a_flaw(
    work: Callable[[Sequence[Passage]], None],
    passages: Sequence[Passage],
    give_up: Callable[[str], None],
) -> None:
    """A passage that raises an error would otherwise head the queue for ever."""
    try:
        if passages:
            work(passages)
    except FLAWS:
        if len(passages) == 1:
            log.exception("Passage %s was set aside.", passages[0].id)
            give_up(passages[0].id)
        else:
            for passage in passages:
                _past_a_flaw(work, [passage], give_up)


def _judge_exchanges(
    store: Store, settling: Settling, passages: Sequence[Passage], judge: Judge, judged_by: str
) -> None:
    examined = [
        (passage, "", examine_commit(passage, judge))
        if passage.source.kind == Origin.COMMIT
        else (passage, *examine(passage, store.passages.get(passage.parent), judge))
        for passage in passages
    ]
    new = [(passage, findings.candidates) for passage, _, findings in examined]
    misses = (Claim.near_misses(each.id, each.said_at, found) for each, _, found in examined)
    settling.compare(new, PairJudge(judge.embedder), chain(*misses))
    with settling.transaction():
        for passage, subject, found in examined:
            store.passages.record_findings(passage.id, judged_by, subject, found.to_json())
            settling.include(*store.passages.before(passage.id, REACH), passage.id)


def _other_claims(store: Store, passage: Passage) -> Iterable[Claim]:
    """Those that are not among its drafts."""
    if passage.source.kind == Origin.REMEMBERED:
        return map(Claim.of_evidence, store.evidence.in_passage(passage.id))
    return Claim.stored_near_misses(store, passage.id)
