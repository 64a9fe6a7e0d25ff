"""Learning without an LLM, in stages that each commit their own progress.

They are read, distil, embed and organise. Each call does one small unit of work.
"""

import os
import stat
from collections.abc import Iterable, Sequence
from itertools import chain
from pathlib import Path

from hook_plugin.config import Config
from hook_plugin.errors import StoreError, TranscriptError
from hook_plugin.home import Home
from hook_plugin.learn import embedding, summaries
from hook_plugin.learn.classifier import Judge
from hook_plugin.learn.code.statements import examine_commit
from hook_plugin.learn.conflicts import Claim
from hook_plugin.learn.filing import Filing
from hook_plugin.learn.findings import REACH, Findings, examine
from hook_plugin.learn.models import Models
from hook_plugin.learn.notes.judging import judge_chunks
from hook_plugin.learn.pairs import PairJudge
from hook_plugin.learn.reading import Reading, clearance_for
from hook_plugin.learn.settling import Settling
from hook_plugin.learn.stores import Stores
from hook_plugin.providers.embedder import DEFAULT_MODEL
from hook_plugin.records import IndexReport, Origin, Passage, Project
from hook_plugin.sources.scrub import printable, scrub
from hook_plugin.sources.transcript import Transcript
from hook_plugin.store.places import Place, place_of
from hook_plugin.store.registry import Registry, stamp_of
from hook_plugin.store.store import Store
from hook_plugin.store.tombstones import Tombstones
from hook_plugin.store.vectors import Space

_PASSAGES_PER_UNIT = 16
_ITEMS_PER_UNIT = 16
_HOSTED_ITEMS_PER_UNIT = 128
_CELLS_PER_UNIT = 32


class Learner:
    def __init__(self, home: Home, registry: Registry) -> None:
        self.report = IndexReport()
        self.config = Config.load(home.config)
        self.models = Models(home, registry, self.config)
        self.stores = Stores(home, registry)
        self._registry = registry

    def read(
        self, path: Path, cwd: str | None = None, into: Place | None = None, whole: bool = False
    ) -> set[Project]:
        """Store what is new in a transcript, and give the projects that it went to.

        `cwd` serves if the transcript names no folder. `whole` goes back past the watermark.
        A transcript that cannot be read is set aside, with its reason.
        """
        path = Path(os.path.realpath(path))
        stamp = None
        with self.stores.unit():
            try:
                stamp = stamp_of(path)
                if not whole and self._registry.was_seen(path, stamp):
                    return set()
                return self._read(path, stamp, cwd, into, whole)
            except FileNotFoundError:
                return set()  # a conversation that ended before its first prompt has no file
            except StoreError:
                raise
            except Exception as error:  # a plugin's reader may raise anything
                is_explained = isinstance(error, OSError | TranscriptError)
                reason = getattr(error, "strerror", None) or str(error)
                reason = reason if is_explained else scrub(f"its reader failed: {error!r}")[:300]
                self.report.skipped[str(path)] = reason
                self._registry.record_read(path, stamp, problem=reason)
                return set()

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
            for judge_them, own in ((judge_chunks, chunks), (_judge_exchanges, exchanges)):
                if own:
                    judge_them(store, Settling(self.stores, project), own, judge, judged_by)
            self.report.cells += store.cells.count() - before
            return len(passages)

    def compare(self, project: Project) -> int:
        """Find the conflicts of statements that were stored without a look for any."""
        with self.stores.unit():
            store = self.stores.of(project)
            if passages := store.passages.uncompared(_PASSAGES_PER_UNIT):
                settling = Settling(self.stores, project)
                drafts = [(each, settling.drafts(each.id)) for each in passages]
                claims = (claim for each in passages for claim in _other_claims(store, each))
                settling.compare(drafts, PairJudge(self.models.embedder()), claims)
                with settling.transaction():
                    for passage in passages:
                        store.passages.record_compared(passage.id)
            return len(passages)

    def embed(self, project: Project) -> int:
        """Give some waiting items their vectors. Gives how many it took: 0 once none is left."""
        hosted, local = self.models.hosted, self.models.local
        # Not the learning lock, since a hosted model may be slow to answer.
        with self.stores.lock("embed"), Store(self.stores.home, project) as store:
            if not (space := self._space_of(store)):
                return 0
            store.vectors.enter(space)
            items = store.vectors.waiting(_HOSTED_ITEMS_PER_UNIT if hosted else _ITEMS_PER_UNIT)
            if items and (encoder := hosted or self.models.embedder()):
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
                self._registry.mark(project, settled_for=self._setup())

    def _read(
        self, path: Path, stamp: str, cwd: str | None, into: Place | None, whole: bool
    ) -> set[Project]:
        status = path.stat()
        if not stat.S_ISREG(status.st_mode):
            raise TranscriptError("it is not a regular file")
        watermark = 0 if whole else self._registry.watermark(path)
        if watermark > status.st_size:
            watermark = status.st_size
            self._registry.set_watermark(path, watermark)

        projects: set[Project] = set()
        with path.open("rb") as stream:
            transcript = Transcript(path, stream)
            opening = transcript.opening()
            folder = printable((opening and opening.cwd) or cwd or "")
            if opening and (into or folder) and not self.config.excludes(folder or str(path)):
                began_in = into or place_of(self._registry, folder)
                if not self.config.excludes(began_in.project.root):
                    reading = Reading(
                        *(transcript, began_in, self._registry, self.config, self.stores.of),
                        follow_cwd=into is None,
                        clearance=clearance_for(self._registry, self.config, path, whole),
                        forgotten=Tombstones.load(self.stores.home),
                    )
                    reading.run(watermark)
                    projects = reading.projects
                    self.report.passages += reading.new_passages
        skipped = (transcript.broken_lines, transcript.unknown_records)
        if not projects and self._registry.was_seen(path, stamp):
            skipped = (0, 0)
        self._registry.record_read(path, stamp, *skipped)
        self.report.transcripts += 1
        self.report.broken_lines += skipped[0]
        self.report.unknown_records += skipped[1]
        self.report.projects = sorted({*self.report.projects, *(each.root for each in projects)})
        return projects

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
    stored = store.passages.findings(passage.id)
    return (
        Claim.near_misses(passage.id, passage.said_at, Findings.from_json(stored)) if stored else ()
    )
