"""Find what new statements contradict, and which tasks an exchange finishes, without an LLM.

Either side may be the one that is learned first, so each new statement looks both ways in time.
All of it is worked out before the transaction that stores the statements.

Rules settle the plain cases, and a classifier the rest. The earlier statement stays if the later
says "also" or "except", has a subject of its own, says nothing new or shares a single word. It is
retired if the later names it as left behind, reverses its very words or changes only its number. An
implied change needs a surer classifier than an announced one.

A short message can fail to make a cell and still conflict with one. If it is the earlier, it
becomes a superseded cell, so that its passage is marked. If it is the later and announces a change,
it becomes the successor.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace

from hook_plugin.learn.alignment import aligned
from hook_plugin.learn.cues import announces_a_change, has_cue
from hook_plugin.learn.findings import Findings
from hook_plugin.learn.markdown import reply_sentences
from hook_plugin.learn.pairs import PairJudge
from hook_plugin.records import (
    Cell,
    CellType,
    Origin,
    Passage,
    Said,
    Source,
    Speaker,
    Statement,
    TurnKind,
    may_retire,
)
from hook_plugin.sources.prose import sentences_of, typed_lines
from hook_plugin.store.evidence import evidence_id
from hook_plugin.store.store import Store
from hook_plugin.words import STOP_WORDS, content_words, gist_of, split_words

# A wrong retirement hides a true memory. A missed one only leaves two, newest first.
SURE = 0.55
UNSURE = 0.03

_CANDIDATES = 8
_REPORTS_PER_TASK = 2
_MAX_REPORTS = 60


@dataclass(frozen=True, slots=True)
class Claim:
    """A cell, or a statement that is about to be stored."""

    evidence: tuple[str, ...]
    text: str
    type: CellType
    said_by: Speaker
    said_at: str
    # For a near miss: its passage, and whether it is likely enough to retire a cell.
    missed_in: str | None = None
    is_likely: bool = True
    # The note or commit that it stands in.
    document: str | None = None

    @classmethod
    def of(cls, passage_id: str, said_at: str, said: Statement) -> "Claim":
        own = (evidence_id(passage_id, said.text),)
        return cls(own, said.text, said.type, said.said_by, said_at)

    @classmethod
    def near_misses(cls, passage_id: str, said_at: str, findings: Findings) -> Iterator["Claim"]:
        for miss in findings.near_misses:
            claim = cls.of(passage_id, said_at, miss.statement)
            yield replace(claim, missed_in=passage_id, is_likely=miss.is_likely)

    @classmethod
    def stored_near_misses(cls, store: Store, passage_id: str) -> Iterator["Claim"]:
        origin, stored = store.passages.origin(passage_id), store.passages.findings(passage_id)
        if origin and stored:
            yield from cls.near_misses(passage_id, origin[0], Findings.from_json(stored))

    @classmethod
    def of_cell(cls, store: Store, cell: Cell) -> "Claim":
        own = tuple(store.evidence.of(cell.id))
        return cls(own, cell.text, cell.type, cell.said_by, cell.said_at).written_in(cell.source)

    @classmethod
    def of_evidence(cls, said: Said) -> "Claim":
        claim = cls.of(said.passage, said.said_at, said.statement)
        return replace(claim, evidence=(said.id,)).written_in(said.source)

    def written_in(self, source: Source) -> "Claim":
        documents: dict[str, str | None] = {Origin.FILE: source.path, Origin.COMMIT: source.commit}
        return replace(self, document=documents.get(source.kind))


@dataclass(slots=True)
class Links:
    conflicts: list[tuple[str, str, bool]] = field(default_factory=list)
    completions: list[tuple[str, str]] = field(default_factory=list)
    # Those with a near miss that is now a statement.
    passages: list[str] = field(default_factory=list)

    def add_conflict(self, ours: Iterable[str], theirs: Sequence[str], sure: bool) -> None:
        self.conflicts += [(one, other, sure) for one in ours for other in theirs]

    def add_completion(self, task: Iterable[str], passage_id: str) -> None:
        self.completions += [(evidence, passage_id) for evidence in task]

    def save(self, store: Store) -> None:
        for conflict in self.conflicts:
            store.supersession.add_conflict(*conflict)
        for completion in self.completions:
            store.supersession.add_completion(*completion)


def links_of(
    store: Store, claims: Sequence[Claim], passages: Sequence[Passage], judge: PairJudge
) -> Links:
    links = Links()
    for at, claim in enumerate(claims):
        stored = store.cells.alike(gist_of(claim.text).words, _CANDIDATES)
        others = [*(Claim.of_cell(store, cell) for cell in stored), *claims[:at]]
        for other in (*others, *_near_misses_like(store, claim)):
            earlier, later = sorted((claim, other), key=lambda each: each.said_at)
            _link(earlier, later, judge, links)
    for task, passage in _tasks_with_later_passages(store, claims, passages):
        if passage.said_at > task.said_at and _finishes(passage, task, judge):
            links.add_completion(task.evidence, passage.id)
    return links


def _query(claim: Claim) -> list[str]:
    return [word for word in split_words(claim.text.lower()) if word not in STOP_WORDS]


def _near_misses_like(store: Store, claim: Claim) -> Iterator[Claim]:
    found = [] if claim.missed_in else store.keywords.best_passages(_query(claim), _CANDIDATES)
    for passage_id in found:
        yield from Claim.stored_near_misses(store, passage_id)


def _link(earlier: Claim, later: Claim, judge: PairJudge, links: Links) -> None:
    odds = 0 if earlier.missed_in and later.missed_in else _odds_of_conflict(earlier, later, judge)
    # A bug report can sound like a fact, so a near miss retires a cell only by announcing a change.
    if odds >= SURE and (
        not later.missed_in
        or (later.is_likely and announces_a_change(*aligned(earlier.text, later.text)))
    ):
        links.add_conflict(earlier.evidence, later.evidence, sure=True)
        links.passages += filter(None, (earlier.missed_in, later.missed_in))
    elif odds >= UNSURE:
        one, other = (
            [each.missed_in] if each.missed_in else each.evidence for each in (earlier, later)
        )
        links.add_conflict(one, other, sure=False)


def _odds_of_conflict(earlier: Claim, later: Claim, judge: PairJudge) -> float:
    if earlier.said_at == later.said_at or set(earlier.evidence) & set(later.evidence):
        return 0
    # Notes and commits stand side by side, unless a later one says that it changes something.
    if earlier.document and later.document:
        # Within one, another number is mostly another case, so it must say so in words.
        changes = has_cue if earlier.document == later.document else announces_a_change
        if not changes(*aligned(earlier.text, later.text)):
            return 0
    if not may_retire(later.said_by, later.type, earlier.said_by, earlier.type):
        return 0
    labels = ("replaces", "finishes") if earlier.type is CellType.TASK else ("replaces",)
    return judge.verdict(earlier.text, later.text).of(*labels)


def _tasks_with_later_passages(
    store: Store, claims: Sequence[Claim], passages: Sequence[Passage]
) -> Iterator[tuple[Claim, Passage]]:
    for task in claims:
        if task.type is CellType.TASK and not task.missed_in:
            found = store.keywords.best_passages(_query(task), _CANDIDATES, task.said_at)
            yield from ((task, each) for each in map(store.passages.get, found) if each)
    for passage in passages if store.cells.has_tasks() else ():
        words = gist_of(" ".join(_reports_in(passage))).words
        for cell in store.cells.alike(words, _CANDIDATES, CellType.TASK):
            yield Claim.of_cell(store, cell), passage


def _finishes(passage: Passage, task: Claim, judge: PairJudge) -> bool:
    words = content_words(task.text)
    shared = {text: len(words & content_words(text)) for text in _reports_in(passage)}
    nearest = sorted(shared, key=shared.__getitem__, reverse=True)[:_REPORTS_PER_TASK]
    return any(
        shared[text] >= 2 and judge.verdict(task.text, text)["finishes"] >= SURE for text in nearest
    )


def _reports_in(passage: Passage) -> list[str]:
    """What the person says, and the assistant's last word if it did more than talk."""
    steps = passage.events
    prompts = (step.text for step in steps if step.kind is TurnKind.PROMPT)
    lines = (line for prompt in prompts for line in typed_lines(prompt))
    reports = [sentence for line in lines for sentence in sentences_of(line)]
    if passage.has_deeds and steps[-1].kind is TurnKind.REPLY:
        reports += reply_sentences(steps[-1].text)
    return reports[:_MAX_REPORTS]
