"""Decide what the LLM does next, for the daemon and for commands alike."""

import logging
import os
import time
from collections.abc import Callable, Collection, Iterator

from hook_plugin.errors import StoreError
from hook_plugin.learn.learner import Learner
from hook_plugin.learn.llm.extractor import Extractor
from hook_plugin.learn.llm.replies import CUT_OFF, UNREADABLE
from hook_plugin.learn.llm.summariser import summarise
from hook_plugin.learn.metered import MeteredLLM
from hook_plugin.memory.consent import projects_open_to_llm
from hook_plugin.memory.sections import retract_from_sections
from hook_plugin.records import Project

# The last reply can reach the transcript just after the conversation has ended.
_SECONDS_AFTER_THE_END = 2
_SECONDS_OF_SKEW = 60

log = logging.getLogger(__name__)


class LLMWork:
    """Its methods raise ProviderError. Each request holds a lock, so none is ever made twice."""

    def __init__(self, learner: Learner) -> None:
        # When the next conversation that is still going will count as quiet.
        self.next_due: float | None = None
        self._config = learner.config
        self._stores = learner.stores
        self._consent = learner.stores.registry.consent
        self._choice = self._consent.choice().number
        self._lock = self._stores.home.lock("llm")
        self.llm = MeteredLLM(self._stores.registry, self._config)
        self._extractor = Extractor(learner, self.llm, self._choice)

    def projects(self) -> list[Project]:
        flagged = self._consent.projects_with_work()
        return [each for each in flagged if not self._config.excludes_project(each)]

    def backlog(self) -> int:
        total = 0
        for project in self.projects():
            with self._stores.unit():
                total += self._stores.of(project).outbox.count_waiting(self._choice)
        return total

    def retry_bad_replies(self, paths: Collection[str] | None) -> None:
        """A refusal would only be repeated."""
        for project in projects_open_to_llm(self._stores, self._config):
            with self._stores.unit():
                if self._stores.of(project).outbox.retry([CUT_OFF, UNREADABLE], paths):
                    self._consent.set_has_work(project, True)

    def extract(self, at_once: Callable[[str], bool] = lambda _: False) -> Iterator[int]:
        """Conversations that have ended or gone quiet, and those that are wanted `at_once`."""
        for project in self.projects():
            try:
                with self._stores.unit():
                    waiting = self._stores.of(project).outbox.transcripts_waiting(self._choice)
                for transcript in waiting:
                    while at_once(transcript) or self._is_quiet(transcript):
                        with self._lock:
                            done = self._extractor.step(project, transcript)
                        if done is None:
                            break
                        retract_from_sections(self._stores.home, self._stores.registry, project)
                        yield done
            except StoreError as error:  # the stages without an LLM meet it too, and report it
                log.error("%s", error)

    def summarise_all(self) -> Iterator[int]:
        """Only where no more cells are on their way, or a summary would be paid for twice."""
        for project in self.projects():
            try:
                with self._stores.unit():
                    store = self._stores.of(project)
                    if store.outbox.count_waiting(self._choice) or store.topics.has_work():
                        continue
                    if not store.outbox.topics_waiting(self._choice):
                        self._consent.set_has_work(project, False)
                yield from self.summarise(project)
            except StoreError as error:
                log.error("%s", error)

    def summarise(self, project: Project) -> Iterator[int]:
        tried: set[str] = set()
        while True:
            with self._lock:
                with self._stores.unit():
                    waiting = self._stores.of(project).outbox.topics_waiting(self._choice)
                topic_id = next((each for each in waiting if each not in tried), None)
                if topic_id is None:
                    return
                tried.add(topic_id)
                summarise(self._stores, self.llm, project, topic_id)
            yield 1

    def _is_quiet(self, transcript: str) -> bool:
        try:
            written_at = os.stat(transcript).st_mtime
        except OSError:
            return True
        due = written_at + self._config["llm.quiet_seconds"]
        ended = self._consent.ended_at(transcript) + _SECONDS_AFTER_THE_END
        if written_at < ended:
            due = min(due, ended)
        if due <= time.time() or written_at > time.time() + _SECONDS_OF_SKEW:
            return True
        self.next_due = min(due, self.next_due or due)
        return False
