"""One request's passages with the cells nearest to them, and what the reply means for the store."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain, zip_longest

from hook_plugin.calls import Prompt, Reply
from hook_plugin.learn.llm import merging
from hook_plugin.learn.llm.excerpts import Excerpt
from hook_plugin.learn.llm.merging import Extraction
from hook_plugin.learn.llm.prompts import extraction_prompt
from hook_plugin.learn.llm.replies import Proposed, proposed_cells
from hook_plugin.learn.pairs import PairJudge
from hook_plugin.learn.prose import sentences_of
from hook_plugin.learn.settling import Settling
from hook_plugin.records import Cell, CellType, Speaker, Statement, Status, TurnKind
from hook_plugin.store.evidence import evidence_id
from hook_plugin.store.store import Store
from hook_plugin.words import content_words, gist_of

_MAX_KNOWN = 20
_MAX_TOPICS = 30
_NEAREST_PER_PASSAGE = 8
_QUERY_WORDS = 120
# The share of a draft's words that the LLM must have been sent for its silence to count.
_SHOWN = 0.8
_PERSONS_TURNS = (TurnKind.PROMPT, TurnKind.ANSWER, TurnKind.REJECTION)


class Batch:
    def __init__(self, store: Store, choice: int, excerpts: Sequence[Excerpt]) -> None:
        self.excerpts = {f"p{at}": each for at, each in enumerate(excerpts, start=1)}
        nearest = _nearest_cells(store, choice, excerpts)
        self._known = {f"c{at}": cell for at, cell in enumerate(nearest, start=1)}
        topics = store.outbox.topic_names(choice, _MAX_TOPICS)
        self.prompt: Prompt = extraction_prompt(self.excerpts, self._known, topics)

    def apply(self, reply: Reply, store: Store, settling: Settling, judge: PairJudge) -> None:
        """Raises BadReply, having stored nothing."""
        proposed, finished = proposed_cells(reply, list(self.excerpts), self._known)
        passages = {label: each.passage for label, each in self.excerpts.items()}
        drafts = {label: settling.drafts(passage.id) for label, passage in passages.items()}
        cells = [self._checked(cell, drafts, store) for cell in proposed]
        sent = content_words(" ".join(each.text for each in self.excerpts.values()))

        extractions, new = {}, []
        for label, passage in passages.items():
            before = Extraction.from_json(store.outbox.extraction(passage.id))
            own = [cell.statement for cell in cells if cell.passage == label]
            shown = [draft for draft in drafts[label] if _is_among(draft, sent)]
            extractions[passage.id] = Extraction(
                len(passage.steps),
                tuple({said.text: said for said in (*before.statements, *own)}.values()),
                tuple(dict.fromkeys([*before.reviewed, *shown])),
            )
            statements = merging.merged(drafts[label], extractions[passage.id])
            new.append((passage, [said for said in statements if said.by_llm]))

        settling.compare(new, judge)
        for cell in cells:
            ours = evidence_id(passages[cell.passage].id, cell.statement.text)
            settling.links.add_conflict([ours], list(self._replaced(cell, drafts, store)), True)
        for task, label in finished:
            if self._known[task].type is CellType.TASK:
                evidence = store.evidence.of(self._known[task].id)
                settling.links.add_completion(evidence, passages[label].id)
        with settling.transaction():
            for passage_id, extraction in extractions.items():
                store.outbox.record(passage_id, extraction.to_json(), extraction.steps)
                settling.include(passage_id)

    def _checked(
        self, cell: Proposed, drafts: dict[str, list[Statement]], store: Store
    ) -> Proposed:
        """Under the passage whose draft it plainly rewords, and with the speaker that fits."""
        covered = [
            label
            for label in (cell.passage, *drafts)
            if label not in cell.replaces
            and any(merging.covers(cell.statement, draft) for draft in drafts[label])
        ]
        label = next(iter(covered), cell.passage)
        speaker = _speaker(cell.statement, self.excerpts[label], store)
        return Proposed(replace(cell.statement, said_by=speaker), label, cell.replaces)

    def _replaced(
        self, cell: Proposed, drafts: dict[str, list[Statement]], store: Store
    ) -> Iterator[str]:
        words = content_words(cell.statement.text)
        for label in cell.replaces:
            if label in self._known:
                yield from store.evidence.of(self._known[label].id)
            elif label != cell.passage and drafts[label]:
                shared = {
                    each.text: len(words & content_words(each.text)) for each in drafts[label]
                }
                if shared[nearest := max(shared, key=shared.__getitem__)]:
                    yield evidence_id(self.excerpts[label].passage.id, nearest)


def _nearest_cells(store: Store, choice: int, excerpts: Sequence[Excerpt]) -> list[Cell]:
    """Each passage gets its turn, by words and by meaning. Its own drafts are left out."""
    own = {cell.id for each in excerpts for cell in store.cells.in_passage(each.passage.id)}
    passages = {each.passage.id for each in excerpts}
    reach = _NEAREST_PER_PASSAGE + len(own)
    rankings = []
    for each in excerpts:
        alike = store.cells.alike(gist_of(each.text).words[:_QUERY_WORDS], reach)
        rankings += [[cell.id for cell in alike], store.vectors.cells_near(each.passage.id, reach)]
    found = []
    for cell_id in dict.fromkeys(filter(None, chain(*zip_longest(*rankings)))):
        cell = store.cells.get(cell_id)
        if cell and cell.status is Status.CURRENT and store.outbox.may_show(choice, cell_id):
            said_in = {said.id for said in store.cells.evidence(cell_id)}
            if not said_in <= passages:
                found.append(cell)
    return found[: min(_MAX_KNOWN, _NEAREST_PER_PASSAGE * len(excerpts))]


def _is_among(draft: Statement, sent: set[str]) -> bool:
    words = content_words(draft.text)
    return len(words & sent) >= _SHOWN * len(words)


def _speaker(statement: Statement, excerpt: Excerpt, store: Store) -> Speaker:
    """Only the person can retire their own rule, so an LLM's word for who spoke is not enough."""
    if statement.said_by is Speaker.ASSISTANT:
        return Speaker.ASSISTANT
    steps = excerpt.passage.steps
    lines = (
        line for step in steps if step.kind in _PERSONS_TURNS for line in step.text.split("\n")
    )
    sentences = (sentence for line in lines for sentence in sentences_of(line))
    stated = content_words(" ".join(each for each in sentences if not each.endswith(("?", "？"))))
    replied = content_words(" ".join(s.text for s in steps if s.kind not in _PERSONS_TURNS))
    words = content_words(statement.text)
    if statement.said_by is Speaker.USER and len(words & stated) > len(words & replied - stated):
        return Speaker.USER

    passage_id = excerpt.passage.id
    nearby = [store.passages.findings(passage_id)]
    nearby += [found for _, found in store.passages.findings_after(passage_id, 1)]
    consents = any(step.kind in (TurnKind.ANSWER, TurnKind.PLAN) for step in steps)
    consents = consents or any(found and found.get("agrees") for found in nearby)
    return Speaker.AGREED if consents else Speaker.ASSISTANT
