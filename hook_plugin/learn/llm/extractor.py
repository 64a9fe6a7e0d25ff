"""Have the LLM read one conversation's waiting passages, in bounded requests."""

from dataclasses import replace

from hook_plugin.calls import InputRejected, ProviderError
from hook_plugin.errors import StoreError
from hook_plugin.learn.learner import Learner
from hook_plugin.learn.llm.batch import Batch
from hook_plugin.learn.llm.excerpts import MAX_REQUEST_BYTES, Excerpt
from hook_plugin.learn.llm.merging import Extraction
from hook_plugin.learn.llm.replies import BadReply
from hook_plugin.learn.metered import MeteredLLM
from hook_plugin.learn.pairs import PairJudge
from hook_plugin.learn.settling import Settling
from hook_plugin.records import Project
from hook_plugin.store.store import Store

MAX_PASSAGES = 12


class Extractor:
    def __init__(self, learner: Learner, llm: MeteredLLM, choice: int) -> None:
        self._report = learner.report
        self._stores = learner.stores
        self._models = learner.models
        self._llm = llm
        self._choice = choice
        self._most_passages = MAX_PASSAGES

    def step(self, project: Project, transcript: str) -> int | None:
        """Make at most one request. Gives how many passages are done with: None if none waited."""
        with self._stores.unit():
            batch = self._next_batch(self._stores.of(project), transcript)
        if batch is None:
            return None
        try:
            self._send(project, batch)
        except (BadReply, InputRejected) as error:
            return self._narrow_down(project, batch, str(error))
        except StoreError as error:  # so that the reply is not paid for again and again
            raise ProviderError(f"A reply could not be stored. {error}") from error
        self._llm.ledger.record_success()
        self._most_passages = min(self._most_passages * 2, MAX_PASSAGES)
        self._report.llm_passages += len(batch.excerpts)
        return len(batch.excerpts)

    def _next_batch(self, store: Store, transcript: str) -> Batch | None:
        excerpts: list[Excerpt] = []
        while not excerpts:
            waiting = store.outbox.waiting(self._choice, transcript, self._most_passages)
            if not waiting:
                return None
            size = 0
            for passage in filter(None, map(store.passages.get, waiting)):
                before = Extraction.from_json(store.outbox.extraction(passage.id))
                excerpt = Excerpt.of(passage, before.steps)
                size += len(excerpt.text.encode())
                if not excerpt.text:
                    read = replace(before, steps=len(passage.steps))
                    store.outbox.record(passage.id, read.to_json(), read.steps)
                elif size <= MAX_REQUEST_BYTES:
                    excerpts.append(excerpt)
        settling = Settling(self._stores, store.project)
        batch = Batch(store, settling, self._choice, excerpts)
        while len(excerpts) > 1 and not self._llm.can_afford(batch.prompt):
            excerpts = excerpts[: len(excerpts) // 2]
            batch = Batch(store, settling, self._choice, excerpts)
        return batch

    def _send(self, project: Project, batch: Batch) -> None:
        reply = self._llm.complete(batch.prompt)
        roomier = replace(batch.prompt, max_tokens=batch.prompt.max_tokens * 3)
        if reply.cut_off and len(batch.excerpts) == 1 and self._llm.can_afford(roomier):
            reply = self._llm.complete(roomier)
        with self._stores.unit():
            store = self._stores.of(project)
            before = store.cells.count()
            batch.apply(
                reply, store, Settling(self._stores, project), PairJudge(self._models.embedder())
            )
            self._report.cells = max(self._report.cells + store.cells.count() - before, 0)

    def _narrow_down(self, project: Project, batch: Batch, reason: str) -> int:
        """Halve the request until the passage at fault is alone, and set that one aside."""
        self._llm.ledger.record_error(f"A request gave nothing: {reason}.", stalls=False)
        self._most_passages = max(len(batch.excerpts) // 2, 1)
        if len(batch.excerpts) > 1:
            return 0
        with self._stores.unit():
            self._stores.of(project).outbox.set_aside(batch.excerpts["p1"].passage.id, reason)
        self._llm.give_up_on_one(reason)
        return 1
