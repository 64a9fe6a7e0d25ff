"""Learning, in three stages that each commit their own progress: read, distil, embed.

Work comes in small units. Each holds the learning lock, so a daemon and `hookmem index` can run
side by side, and either can be killed at any moment.
"""

import logging
import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from filelock import FileLock

from hook_plugin.config import Config
from hook_plugin.errors import ModelUnavailable, StoreError, TranscriptError
from hook_plugin.home import Home, make_private_folder
from hook_plugin.learn.adapter import adapted
from hook_plugin.learn.chunking import chunk_spans
from hook_plugin.learn.classifier import Judge
from hook_plugin.learn.findings import REACH, Findings, examine, standing
from hook_plugin.learn.reading import Reading
from hook_plugin.providers.embedder import Model
from hook_plugin.records import EVERYWHERE, IndexReport, Project, content_id
from hook_plugin.sources.scrub import printable, scrub
from hook_plugin.sources.transcript import Transcript
from hook_plugin.store.places import Place, place_of
from hook_plugin.store.registry import Registry, stamp_of
from hook_plugin.store.store import Store
from hook_plugin.store.vectors import Chunk, Space

if TYPE_CHECKING:
    from hook_plugin.providers.local import LocalEmbedder

_PASSAGES_PER_UNIT = 16
_ITEMS_PER_UNIT = 16

log = logging.getLogger(__name__)


class Learner:
    def __init__(self, home: Home, registry: Registry) -> None:
        self.report = IndexReport()
        self.config = Config.load(home.config)
        self.model = Model.configured(home, self.config)
        self.model_problem: str | None = None
        self._home = home
        self._registry = registry
        self._stores: dict[str, Store] = {}
        self._lock = FileLock(make_private_folder(home.run) / "learn.lock", mode=0o600)

    def fetch_model(self) -> None:
        try:
            if self.model:
                self.model.fetch()
        except ModelUnavailable as error:
            self._go_on_without_model(error)

    def read(
        self, path: Path, cwd: str | None = None, into: Place | None = None, whole: bool = False
    ) -> set[Project]:
        """Store what is new in a transcript, and give the projects that it went to.

        `cwd` serves if the transcript names no folder. `whole` goes back past the watermark.
        A transcript that cannot be read is set aside, with its reason.
        """
        path = Path(os.path.realpath(path))
        stamp = None
        with self._unit():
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
        with self._unit():
            store = self._store(project)
            waiting = store.passages.count_unjudged(self._outdated_judges())
            if model := self._usable_model():
                waiting += store.vectors.missing(model.key)
            return waiting

    def distil(self, project: Project, transcript: Path | None = None) -> int:
        """Turn some waiting passages into cells. Gives how many it took: 0 once none is left."""
        with self._unit():
            store = self._store(project)
            only = os.path.realpath(transcript) if transcript else None
            passages = store.passages.unjudged(self._outdated_judges(), _PASSAGES_PER_UNIT, only)
            if not passages:
                return 0
            embedder = self._embedder()
            judge = Judge(adapted(embedder) if embedder else None)
            examined = [
                (passage.id, *examine(passage, store.passages.get(passage.parent), judge))
                for passage in passages
            ]
            with store.transaction():
                before = store.cells.count()
                affected: dict[str, None] = {}
                for passage_id, subject, findings in examined:
                    judged_by = "model" if embedder else "words"
                    store.passages.record_findings(
                        passage_id, judged_by, subject, findings.to_json()
                    )
                    affected |= dict.fromkeys(
                        [*store.passages.before(passage_id, REACH), passage_id]
                    )
                for passage_id in affected:
                    self._settle(store, passage_id)
                self.report.cells += store.cells.count() - before
            return len(passages)

    def embed(self, project: Project) -> int:
        """Give some waiting items their vectors. Gives how many it took: 0 once none is left."""
        with self._unit():
            store = self._store(project)
            if (model := self._usable_model()) and store.vectors.usable:
                space = self._space(model)
                store.vectors.enter(space)
                waiting = store.vectors.waiting(_ITEMS_PER_UNIT)
                if waiting and (embedder := self._embedder()):
                    chunked = [
                        (item, list(_chunks(text, embedder, space, store)))
                        for item, text in waiting
                    ]
                    with store.transaction():
                        for item, chunks in chunked:
                            store.vectors.put(item, space.model, chunks)
                    return len(waiting)
                store.vectors.purge_dropped()
            if not store.passages.count_unjudged(self._outdated_judges()):
                self._registry.mark(project, settled_for=self._setup())
            return 0

    @contextmanager
    def _unit(self) -> Iterator[None]:
        with self._lock:
            try:
                yield
            finally:
                while self._stores:
                    self._stores.popitem()[1].close()

    def _store(self, project: Project) -> Store:
        if project.id not in self._stores:
            self._stores[project.id] = Store(self._home, project)
        return self._stores[project.id]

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
                        *(transcript, began_in, self._registry, self.config, self._store),
                        follow_cwd=into is None,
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

    def _settle(self, store: Store, passage_id: str) -> None:
        origin, stored = store.passages.origin(passage_id), store.passages.findings(passage_id)
        if origin is None or stored is None:
            return
        later = store.passages.findings_after(passage_id, REACH)
        statements = standing(
            Findings.from_json(stored),
            [(distance, Findings.from_json(found)) for distance, found in later],
        )
        shared = [statement for statement in statements if statement.everywhere]
        local = [statement for statement in statements if not statement.everywhere]
        store.cells.set_evidence(passage_id, *origin, local)
        if shared or self._home.database(EVERYWHERE.id).exists():
            everywhere = self._store(EVERYWHERE)
            if shared:
                self._registry.mark(EVERYWHERE, settled_for="")
            with everywhere.transaction():
                everywhere.cells.set_evidence(passage_id, *origin, shared)

    def _usable_model(self) -> Model | None:
        usable = self.model is not None and self.model.present and self.model_problem is None
        return self.model if usable else None

    def _embedder(self) -> "LocalEmbedder | None":
        try:
            return model.load() if (model := self._usable_model()) else None
        except ModelUnavailable as error:
            self._go_on_without_model(error)
            return None

    def _go_on_without_model(self, error: ModelUnavailable) -> None:
        self.model_problem = str(error)
        log.warning("Working from keywords. %s", error)

    def _outdated_judges(self) -> tuple[str, ...]:
        """Passages judged from words alone are judged again once a model is here."""
        return ("", "words") if self._usable_model() else ("",)

    def _space(self, model: Model) -> Space:
        sizes = (self.config["embedder.chunk_tokens"], self.config["embedder.chunk_overlap"])
        return Space(model.key, *sizes)

    def _setup(self) -> str:
        return str(self._space(model)) if (model := self._usable_model()) else "keywords"


def _chunks(text: str, embedder: "LocalEmbedder", space: Space, store: Store) -> Iterator[Chunk]:
    size = min(space.chunk_tokens, embedder.max_tokens)
    for start, end in chunk_spans(embedder.token_spans(text), size, space.chunk_overlap):
        text_hash = content_id(text[start:end])
        vector = store.vectors.cached(space.model, text_hash) or embedder.embed(text[start:end])
        yield Chunk(start, end, text_hash, vector)
