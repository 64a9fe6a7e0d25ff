"""Bring a passage's cells in line with all that is known of it, from rules and from an LLM."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager

from hook_plugin.learn.conflicts import Claim, Links, links_of
from hook_plugin.learn.findings import REACH, Findings, standing
from hook_plugin.learn.llm.merging import Extraction, merged
from hook_plugin.learn.pairs import PairJudge
from hook_plugin.learn.stores import Stores
from hook_plugin.records import EVERYWHERE, Passage, Project, Statement
from hook_plugin.store.evidence import evidence_id


class Settling:
    """Within one unit of work."""

    def __init__(self, stores: Stores, project: Project) -> None:
        self._stores = stores
        self._store = stores.of(project)
        self.links = Links()
        self._global_links = Links()
        self._affected: dict[str, None] = {}

    def drafts(self, passage_id: str) -> list[Statement]:
        """The statements made without an LLM that later exchanges have not taken back."""
        stored = self._store.passages.findings(passage_id)
        if not stored:
            return []
        later = self._store.passages.findings_after(passage_id, REACH)
        after = [(distance, Findings.from_json(found)) for distance, found in later]
        findings = Findings.from_json(stored)
        misses = (miss.statement for miss in findings.near_misses)
        conflicts = self._store.supersession.has_sure_conflict
        proven = [said for said in misses if conflicts(evidence_id(passage_id, said.text))]
        return standing(findings, after) + proven

    def compare(
        self,
        new: Sequence[tuple[Passage, Iterable[Statement]]],
        judge: PairJudge,
        more: Iterable[Claim] = (),
    ) -> None:
        """Call before `transaction`, since it runs a model."""
        claims: dict[bool, list[Claim]] = {False: list(more), True: []}
        for passage, statements in new:
            for said in statements:
                claim = Claim.of(passage.id, passage.said_at, said)
                claims[said.everywhere].append(claim.written_in(passage.source))
        self.links = links_of(self._store, claims[False], [each for each, _ in new], judge)
        if claims[True]:
            self._stores.registry.mark_unsettled(EVERYWHERE)
            self._global_links = links_of(self._stores.of(EVERYWHERE), claims[True], [], judge)

    def include(self, *passage_ids: str) -> None:
        self._affected |= dict.fromkeys(passage_ids)

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """What is recorded inside, the cells that it adds and those they retire: all or none."""
        self._stores.registry.mark_unsettled(self._store.project)
        with self._store.transaction():
            yield
            self.links.save(self._store)
            self.include(*self.links.passages)
            statements = {
                passage_id: self._statements(passage_id)
                for passage_id in self._affected
                if self._store.passages.follows_findings(passage_id)
            }
            for passage_id, own in statements.items():
                if origin := self._store.passages.origin(passage_id):
                    local = [said for said in own if not said.everywhere]
                    self._store.evidence.set(passage_id, *origin, local)
                    self._store.supersession.reconsider_completions(passage_id)
            self._save_global(statements)

    def _statements(self, passage_id: str) -> list[Statement]:
        drafts = self.drafts(passage_id)
        if stored := self._store.outbox.extraction(passage_id):
            touched = self._store.evidence.touched(passage_id)
            return merged(drafts, Extraction.from_json(stored), touched)
        return drafts

    def _save_global(self, statements: dict[str, list[Statement]]) -> None:
        """Rules for all projects commit first. A crash before the project's commit repeats them."""
        shared = {key: [said for said in own if said.everywhere] for key, own in statements.items()}
        is_needed = any(shared.values()) or self._stores.exists(EVERYWHERE)
        if not shared or not is_needed or self._store.project == EVERYWHERE:
            return
        everywhere = self._stores.of(EVERYWHERE)
        if any(shared.values()) or any(map(everywhere.cells.in_passage, shared)):
            self._stores.registry.mark_unsettled(EVERYWHERE)
        with everywhere.transaction():
            self._global_links.save(everywhere)
            for passage_id, own in shared.items():
                if origin := self._store.passages.origin(passage_id):
                    everywhere.evidence.set(passage_id, *origin, own)
