"""Which of a chunk's candidates become cells, and of what type."""

from collections.abc import Sequence

from hook_plugin.learn.classifier import Judge
from hook_plugin.learn.conflicts import Claim
from hook_plugin.learn.notes.candidates import evidence_for, statement_of
from hook_plugin.learn.pairs import PairJudge
from hook_plugin.learn.settling import Settling
from hook_plugin.learn.stated import LASTING, type_of
from hook_plugin.records import Passage, Said, Statement
from hook_plugin.store.notes import Candidate
from hook_plugin.store.store import Store

# Whoever writes into a notes folder wants it remembered. In a document, little is worth a cell.
_KEEP_IN_A_NOTE = 0.1
_KEEP_IN_A_DOCUMENT = 0.9
_MOST_FROM_A_DOCUMENTS_CHUNK = 2


def judge_chunks(
    store: Store, settling: Settling, chunks: Sequence[Passage], judge: Judge, judged_by: str
) -> None:
    judged = {chunk.id: _kept(store.notes.candidates(chunk.id), judge) for chunk in chunks}

    def evidence(chunk: Passage) -> list[Said]:
        kept = judged[chunk.id]
        candidates = (each for each in store.notes.candidates(chunk.id) if each.id in kept)
        return [evidence_for(chunk, each, kept[each.id]) for each in candidates]

    claims = [Claim.of_evidence(said) for chunk in chunks for said in evidence(chunk)]
    settling.compare([], PairJudge(judge.embedder), claims)
    with settling.transaction():
        # Read again, since the note may have been saved again meanwhile.
        for chunk in filter(None, (store.passages.get(each.id) for each in chunks)):
            held = store.evidence.in_passage(chunk.id)
            store.evidence.withdraw([said.id for said in held if said.id not in judged[chunk.id]])
            for said in evidence(chunk):
                if said not in held:
                    store.evidence.put(said)
            store.notes.record_judged(chunk.id, judged_by)


def _kept(candidates: Sequence[Candidate], judge: Judge) -> dict[str, Statement]:
    kept, in_documents = {}, {}
    for candidate in candidates:
        verdict = judge.person(candidate.words)
        odds = verdict.of(*LASTING)
        statement = statement_of(candidate, type_of(candidate.words, verdict), odds)
        if candidate.is_certain or (candidate.is_for_memory and odds >= _KEEP_IN_A_NOTE):
            kept[candidate.id] = statement
        elif odds >= _KEEP_IN_A_DOCUMENT:
            in_documents[candidate.id] = statement
    best = sorted(in_documents.items(), key=lambda entry: -entry[1].salience)
    return kept | dict(best[:_MOST_FROM_A_DOCUMENTS_CHUNK])
