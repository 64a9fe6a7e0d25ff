"""One request's passages with the cells nearest to them, and what the reply means for the store."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain, islice, zip_longest

from hook_plugin.calls import Prompt, Reply
from hook_plugin.learn.findings import Findings
from hook_plugin.learn.llm import merging
from hook_plugin.learn.llm.excerpts import Excerpt
from hook_plugin.learn.llm.merging import Extraction
from hook_plugin.learn.llm.prompts import Draft, extraction_prompt
from hook_plugin.learn.llm.replies import Proposed, proposed_cells
from hook_plugin.learn.llm.support import Support
from hook_plugin.learn.pairs import PairJudge
from hook_plugin.learn.settling import Settling
from hook_plugin.records import Cell, CellType, Speaker, Statement, Status
from hook_plugin.store.evidence import evidence_id
from hook_plugin.store.store import Store
from hook_plugin.words import content_words, gist_of

_MAX_KNOWN = 20
_MAX_TOPICS = 30
_NEAREST_PER_PASSAGE = 8
_QUERY_WORDS = 120
# The share of a draft's words that the LLM must have been sent for it to be shown the draft.
_SHOWN = 0.8


class Batch:
    def __init__(
        self, store: Store, settling: Settling, choice: int, excerpts: Sequence[Excerpt]
    ) -> None:
        self.excerpts = {f"p{at}": each for at, each in enumerate(excerpts, start=1)}
        nearest = _nearest_cells(store, choice, excerpts)
        self._known = {f"c{at}": cell for at, cell in enumerate(nearest, start=1)}
        # A draft may rest on words that were cut, or that an earlier request held.
        sent = content_words(" ".join(each.text for each in excerpts))
        shown = [
            Draft(label, draft)
            for label, each in self.excerpts.items()
            for draft in settling.drafts(each.passage.id)
            if _is_among(draft, sent)
        ]
        self._drafts = {f"d{at}": draft for at, draft in enumerate(shown, start=1)}
        self._offered = {label: cell.text for label, cell in self._known.items()}
        self._offered |= {label: draft.statement.text for label, draft in self._drafts.items()}
        topics = store.outbox.topic_names(choice, _MAX_TOPICS)
        self.prompt: Prompt = extraction_prompt(self.excerpts, self._drafts, self._known, topics)

    def apply(self, reply: Reply, store: Store, settling: Settling, judge: PairJudge) -> None:
        """Raises BadReply, having stored nothing."""
        answer = proposed_cells(reply, list(self.excerpts), self._offered)
        ids = {label: each.passage.id for label, each in self.excerpts.items()}
        supports = {label: self._support(label, store, settling) for label in ids}
        cells = [self._checked(cell, supports) for cell in answer.cells]

        extractions, new = {}, []
        for label, passage_id in ids.items():
            before = Extraction.from_json(store.outbox.extraction(passage_id))
            extractions[label] = self._extraction(label, before, cells, answer.is_whole)
            statements = merging.merged(settling.drafts(passage_id), extractions[label])
            own = [each for each in statements if each.by_llm and not supports[label].borrows(each)]
            new.append((self.excerpts[label].passage, own))

        settling.compare(new, judge)
        for cell in cells:
            ours = evidence_id(ids[cell.passage], cell.statement.text)
            settling.links.add_conflict([ours], list(self._replaced(cell, store)), sure=True)
        for label, passage in answer.finished:
            task = self._known.get(label)
            if (
                task
                and task.type is CellType.TASK
                and supports[passage].bears_out_finish(task.text)
            ):
                settling.links.add_completion(store.evidence.of(task.id), ids[passage])
        with settling.transaction():
            for label, extraction in extractions.items():
                store.outbox.record(ids[label], extraction.to_json(), extraction.steps)
                settling.include(ids[label])

    def _support(self, label: str, store: Store, settling: Settling) -> Support:
        """A yes to a proposal comes in the exchange after it."""
        passage = self.excerpts[label].passage
        later = (found for _, found in store.passages.findings_after(passage.id, 1))
        nearby = [said for found in later for said in Findings.from_json(found).statements]
        return Support(passage, [*settling.drafts(passage.id), *nearby])

    def _checked(self, cell: Proposed, supports: dict[str, Support]) -> Proposed:
        """Under the passage of the draft that it restates, with the speaker that fits."""
        named = [self._drafts[each] for each in cell.rewords if each in self._drafts]
        said = replace(cell.statement, rewords=tuple(draft.statement.text for draft in named))
        restated = [
            draft.passage
            for label, draft in self._drafts.items()
            if label not in cell.replaces and merging.restates(said, draft.statement)
        ]
        passage = cell.passage if cell.passage in restated else next(iter(restated), cell.passage)
        support = supports[passage]
        said = replace(said, said_by=support.speaker(said))
        replaced = (self._offered[label] for label in cell.replaces)
        if not all(support.bears_out_change(said, text) for text in replaced):
            said = replace(said, said_by=Speaker.ASSISTANT)
        return replace(cell, statement=said, passage=passage)

    def _extraction(
        self, label: str, before: Extraction, cells: list[Proposed], is_whole: bool
    ) -> Extraction:
        own = [cell for cell in cells if cell.passage == label]
        drafts = {
            key: each.statement for key, each in self._drafts.items() if each.passage == label
        }
        # Within one passage there are no dates to settle a conflict.
        overruled = [
            drafts[key]
            for cell in own
            for key in cell.replaces
            if key in drafts
            and cell.statement.said_by is not Speaker.ASSISTANT
            and not merging.restates(cell.statement, drafts[key])
            and content_words(cell.statement.text) & content_words(drafts[key].text)
        ]
        statements = (*before.statements, *(cell.statement for cell in own))
        return Extraction(
            len(self.excerpts[label].passage.steps),
            tuple({said.text: said for said in statements}.values()),
            tuple(dict.fromkeys([*before.reviewed, *(drafts.values() if is_whole else ())])),
            (*before.overruled, *overruled),
        )

    def _replaced(self, cell: Proposed, store: Store) -> Iterator[str]:
        for label in cell.replaces:
            if draft := self._drafts.get(label):
                yield evidence_id(self.excerpts[draft.passage].passage.id, draft.statement.text)
            else:
                yield from store.evidence.of(self._known[label].id)


def _nearest_cells(store: Store, choice: int, excerpts: Sequence[Excerpt]) -> list[Cell]:
    """Each passage gets its turn, by words and by meaning. Its own drafts are left out."""
    own = {cell.id for each in excerpts for cell in store.cells.in_passage(each.passage.id)}
    passages = {each.passage.id for each in excerpts}
    reach = _NEAREST_PER_PASSAGE + len(own)
    rankings = []
    for each in excerpts:
        alike = store.cells.alike(gist_of(each.text).words[:_QUERY_WORDS], reach)
        rankings += [[cell.id for cell in alike], store.vectors.cells_near(each.passage.id, reach)]
    in_turn = dict.fromkeys(filter(None, chain(*zip_longest(*rankings))))
    found = (
        cell
        for cell in map(store.cells.get, in_turn)
        if cell and cell.status is Status.CURRENT and store.outbox.may_show(choice, cell.id)
        if not passages.issuperset(said.id for said in store.cells.evidence(cell.id))
    )
    return list(islice(found, min(_MAX_KNOWN, _NEAREST_PER_PASSAGE * len(excerpts))))


def _is_among(draft: Statement, sent: set[str]) -> bool:
    words = content_words(draft.text)
    return len(words & sent) >= _SHOWN * len(words)
