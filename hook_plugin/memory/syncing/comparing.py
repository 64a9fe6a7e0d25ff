"""Find repeats and conflicts between what arrived and what this machine has yet to send.

No other machine has seen both. So each pair is judged once, by the one that pushes later, and the
verdict travels like any other record, whatever embedder the others have.
"""

from collections.abc import Collection
from dataclasses import replace

from hook_plugin.learn.conflicts import Claim
from hook_plugin.learn.learner import Learner
from hook_plugin.learn.pairs import PairJudge
from hook_plugin.learn.settling import Settling
from hook_plugin.memory.syncing.side import Side, names_of
from hook_plugin.records import Origin
from hook_plugin.store.store import Store


def compare_with_arrivals(side: Side, learner: Learner) -> None:
    store = side.store
    if not (arrived := set(side.journal.arrivals())):
        return
    ours = {each.line.key for each in side.unsent() if each.is_changed} - arrived
    # Either side finds the pairs, so the smaller one looks for them.
    fewer, more = sorted((_statements(store, ours), _statements(store, arrived)), key=len)
    if not fewer:
        return
    found = filter(None, map(store.passages.get, sorted(fewer)))
    passages = [each for each in found if each.source.kind != Origin.REMEMBERED]
    cells = {cell.id: cell for cell in map(store.cells.of_evidence, sorted(fewer)) if cell}
    claims = [Claim.of_cell(store, cell) for cell in cells.values()]
    for passage in passages:
        claims += Claim.stored_near_misses(store, passage.id)
    settling = Settling(learner.stores, side.project)
    judge = PairJudge(learner.models.embedder())
    settling.compare([(each, ()) for each in passages], judge, claims)

    def is_across(one: str, other: str, *_: object) -> bool:
        return (one in fewer and other in more) or (one in more and other in fewer)

    links = settling.links
    settling.links = replace(
        links,
        conflicts=[each for each in links.conflicts if is_across(*each)],
        completions=[each for each in links.completions if is_across(*each)],
    )
    with settling.transaction():
        pass  # leaving it saves the links
    with store.transaction():
        others = set(map(store.supersession.cell_of, more))
        for said in filter(None, map(store.evidence.get, sorted(fewer))):
            if not said.corrects:
                store.evidence.join_repeat(said, others)


def _statements(store: Store, keys: Collection[str]) -> set[str]:
    """The ids of the evidence and passages among these, and of what nearly became evidence."""
    ids = {*names_of("evidence", keys), *names_of("passage", keys)}
    for passage_id in names_of("passage", keys):
        for claim in Claim.stored_near_misses(store, passage_id):
            ids.update(claim.evidence)
    return ids
