"""Carry a forgetting over to what its machine had not seen.

What that machine had, it erased itself, and those changes arrive as records. Left are what this
machine has yet to send, for their tombstones, and what has just arrived, for ours. All else was
said by a machine that knew of the forgetting, so it was said again on purpose.
"""

from collections.abc import Collection, Sequence
from dataclasses import replace

from hook_plugin.memory.forgetting.erasing import carry_out
from hook_plugin.memory.forgetting.plan import Plan
from hook_plugin.memory.forgetting.wording import Wording
from hook_plugin.memory.syncing.side import Side, names_of
from hook_plugin.memory.workspace import Workspace
from hook_plugin.records import EVERYWHERE, Origin, Passage, Said, Step, TurnKind
from hook_plugin.store.erasure import Erasure
from hook_plugin.store.journal import Journal
from hook_plugin.store.store import Store
from hook_plugin.store.tombstones import Phrases, Tombstone, Tombstones

_END_OF_TIME = "9000-01-01T00:00:00Z"


class Forgetting:
    """Made within a unit of work, and carried out after it."""

    def __init__(self, side: Side) -> None:
        self._project = side.project
        arrivals, known = side.journal.arrivals(), side.tombstones()
        self._arrived = [key for key in arrivals if key in known]
        theirs = [known[key] for key in self._arrived]
        ours = list(side.unsent_tombstones().values()) if arrivals else []
        unsent = [each.line.key for each in side.unsent()] if theirs else []
        self._cases = [
            _Case(side, tombstones, keys)
            for tombstones, keys in ((theirs, unsent), (ours, arrivals))
            if tombstones
        ]

    @property
    def is_needed(self) -> bool:
        return bool(self._cases)

    def carry_out(self, workspace: Workspace) -> None:
        """Even with nothing left to erase, the bytes of what the records replaced must go."""
        store = workspace.store_to_write(self._project)
        plan = Plan(Wording(Phrases(each for case in self._cases for each in case.tombstones)))
        plan.part(store)
        for case in self._cases:
            case.add_to(plan, workspace, store)
        carry_out(workspace, plan)
        with store.transaction():
            Journal(store).drop_arrivals(self._arrived)


class _Case:
    """Some tombstones, and the records that were made without knowing of them."""

    def __init__(self, side: Side, tombstones: Sequence[Tombstone], keys: Collection[str]):
        journal = side.journal
        # A search erases what it showed. What else has its words, nobody agreed to lose.
        self.tombstones = [
            replace(each, project=side.project.id) for each in tombstones if not each.is_a_search
        ]
        self._passages, self._evidence = names_of("passage", keys), names_of("evidence", keys)
        self._named = Tombstones(self.tombstones)
        # While both machines had it, either may have quoted it, whatever its clock said.
        self._timeless = Tombstones(
            replace(each, at=_END_OF_TIME) if side.was_shared(each) else each
            for each in self.tombstones
        )
        labels = {journal.version(f"evidence:{each}").label for each in self._named.ids}
        self._beside = {each for label in filter(None, labels) for each in journal.labelled(label)}

    def add_to(self, plan: Plan, workspace: Workspace, store: Store) -> None:
        part = plan.part(store)
        for passage in filter(None, map(store.passages.get, self._passages)):
            if passage.source.kind == Origin.FILE or not passage.steps:
                continue
            is_sealed = Erasure(store).is_sealed(passage.id)
            keys = Erasure(store).keys_of(passage.id)
            # One that is sealed is named because it was trimmed.
            named = replace(passage, id="") if is_sealed else passage
            if self._named.cover(store.project, named, None if is_sealed else keys[-1]):
                plan.add_passage(store, passage, workspace.store(EVERYWHERE))
            elif self._quotes(store, passage.said_at, Erasure(store).all_words_of(passage)):
                if passage.source.kind == Origin.REMEMBERED:
                    plan.add_passage(store, passage, None)
                else:
                    part.trimmed.setdefault(passage.id, set())
        evidence = list(filter(None, map(store.evidence.get, self._evidence)))
        for said in sorted(evidence, key=lambda each: each.corrects):
            if said.source.kind != Origin.FILE and self._goes(store, said, part.evidence):
                plan.add_evidence(store, [said], workspace.where_said(store, [said.passage]))

    def _goes(self, store: Store, said: Said, going: Collection[str]) -> bool:
        if self._named.cover(store.project, Passage(said.id, said.said_at, said.source, ())):
            return True
        if said.id in self._beside:
            rest = (each for each in store.evidence.behind(said.id) if each.id not in going)
            if said.passage in self._named.ids or all(each.corrects for each in rest):
                return True
        return self._quotes(store, said.said_at, said.statement.text)

    def _quotes(self, store: Store, said_at: str, text: str) -> bool:
        steps = (Step(TurnKind.PROMPT, text),)
        return self._timeless.cleansed(store.project, said_at, steps) != steps
