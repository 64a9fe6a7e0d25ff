"""Work out from the refs and reflogs what has happened to each branch. No hook has to tell.

A branch is merged when the trunk, here or on `origin` or `upstream`, has its tip, its patches,
their squash, a commit that lists their subjects, or all the lines that it changed. One that is
squashed into another branch, such as `develop`, becomes part of that.

Cells follow a renamed branch. If it is deleted with unmerged commits, or after a reset threw them
away, they keep their label, even if the name is used again. If it is deleted without ever having
had a commit, or before the repository was first read, they count as merged.
"""

import os
from dataclasses import replace
from functools import cached_property
from itertools import count

from hook_plugin.git import Git
from hook_plugin.learn.code import merges
from hook_plugin.learn.code.commits import Changes, CommitReader
from hook_plugin.project import Checkout
from hook_plugin.records import content_id
from hook_plugin.sources.history.commits import Commit, own_files, patch_between
from hook_plugin.sources.history.refs import Past, Refs, existing, only_in, unreachable
from hook_plugin.store.branches import Branch, State
from hook_plugin.store.store import Store

# Besides those that are checked out or were spoken on.
_RECENT_BRANCHES = 10
_MOST_FILES = 50
# With a space, which no branch's name has.
_DETACHED = "detached HEAD"


class BranchTracker:
    """Each branch is stored by itself, so a pass that runs out of time loses nothing."""

    def __init__(self, git: Git, checkout: Checkout, store: Store, reader: CommitReader) -> None:
        self._git = git
        self._store = store
        self._reader = reader
        self._clone = str(checkout.git_folder)
        self._detached = f"{_DETACHED} {content_id(str(checkout.root))[:4]}"
        self._arrivals: dict[str, list[Commit]] = {}
        self.refs = Refs.read(git, checkout.rebased_branch)

    def follow(self, chosen_trunk: str | None) -> set[str]:
        """Gives the unmerged branches whose work this working tree holds."""
        store, refs = self._store, self.refs
        spoken_on, is_first_use = store.branches.spoken_on(), not self._known()
        trunk = self._follow_trunk(chosen_trunk)
        self._take_over_lost_clones(trunk)
        # Before their new tips are read, since a branch is often reset once it is merged.
        self._find_merged(trunk)
        here = refs.current or self._detached
        # Known ones first, so that a commit belongs to the branch that had it first.
        for name in dict.fromkeys(
            [*self._known(), here, *spoken_on, *list(refs.local)[:_RECENT_BRANCHES]]
        ):
            if name == self._detached:
                self._follow_branch(name, refs.head if name == here else trunk.tip, trunk, Past([]))
            elif name != trunk.name and refs.tips_of(name):
                self._follow_living(name, trunk)
        for name in dict.fromkeys([*self._known(), *([] if is_first_use else spoken_on)]):
            if name != trunk.name and not name.startswith(_DETACHED) and not refs.tips_of(name):
                self._follow_deleted(name, trunk)
        self._find_merged(trunk)
        with store.transaction():
            for name in spoken_on:
                store.branches.place(name)
            store.commits.link_reverts()
        self._find_squashed_into_others(trunk)
        return {here, *self._held(refs.head, trunk)}

    def _known(self) -> dict[str, Branch]:
        return self._store.branches.of(self._clone)

    def _follow_trunk(self, chosen: str | None) -> Branch:
        branches, known = self._store.branches, self._known()
        before = next((each for each in known.values() if each.is_trunk), None)
        name = self.refs.trunk(chosen, before.name if before else "")
        tips = self.refs.tips_of(name) or self.refs.head.split()
        trunk = before or Branch(self._clone, name, state=State.TRUNK)
        after = replace(trunk, name=name, tip=" ".join(tips))
        if before != after:
            changes = self._reader.changes(trunk, tips, []) if tips else Changes()
            self._arrivals[name] = changes.new
            with self._store.transaction():
                if name in known and not known[name].is_trunk:
                    branches.merge(known[name])
                if name != trunk.name:
                    branches.hand_over(trunk, after)
                self._reader.store(after, changes)
                branches.put(after)
        return after

    def _take_over_lost_clones(self, trunk: Branch) -> None:
        """One that was moved or deleted, or that lies on the machine of an import."""
        store = self._store
        for clone in (each for each in store.branches.clones() if not os.path.isdir(each)):
            for branch in store.branches.of(clone).values():
                heir = trunk if branch.is_trunk else self._known().get(branch.name)
                ids = store.commits.on(branch) if branch.is_trunk else {}
                left = unreachable(self._git, ids, trunk.tips) if trunk.tip else []
                with store.transaction():
                    heir = heir or store.branches.put(replace(branch, clone=self._clone))
                    store.branches.hand_over(branch, heir)
                    self._reader.store(heir, Changes(left=left))

    def _follow_living(self, name: str, trunk: Branch) -> None:
        branches, known, tip = self._store.branches, self._known(), self.refs.tips_of(name)[0]
        branch = known.get(name)
        if branch and branch.tip == tip and not branch.is_gone:
            return
        past = Past.of(self._git, name)
        if branch and self._is_a_namesake(branch, tip, past):
            free = (f"{name} (deleted{f' {number}' * (number > 1)})" for number in count(1))
            with self._store.transaction():
                branches.rename(branch, next(each for each in free if each not in known))
        for former in () if branch else past.former_names:
            if former not in self.refs.local and former != trunk.name:
                with self._store.transaction():
                    branches.rename(known.get(former) or Branch(self._clone, former), name)
                    branches.place(former, now_called=name)
                break
        self._follow_branch(name, tip, trunk, past)

    def _is_a_namesake(self, branch: Branch, tip: str, past: Past) -> bool:
        """Whether an abandoned branch's name has been given to other work."""
        if branch.state == State.EMPTY or not (branch.is_gone or past.began_after(branch.tip)):
            return False
        return branch.state == State.RESET or bool(unreachable(self._git, [branch.tip], [tip]))

    def _follow_deleted(self, name: str, trunk: Branch) -> None:
        """With unmerged commits it keeps its label, since its merge may yet be pulled."""
        branch = self._known().get(name)
        if branch and branch.is_gone:
            return
        stay = self._heads_past.stay_on(name)
        # The stay may be older than what we saw of it in another worktree.
        if stay.entries and (not branch or branch.tip in dict(stay.entries)):
            self._follow_branch(name, stay.entries[0][0], trunk, stay)
        if branch := self._known().get(name):
            branch = replace(branch, is_gone=True)
            is_in = branch.is_ahead and merges.has_its_lines(self._git, branch, trunk)
            with self._store.transaction():
                self._store.branches.put(branch)
                if is_in or branch.state == State.EMPTY:
                    self._merge(branch, trunk)

    @cached_property
    def _heads_past(self) -> Past:
        return Past.of(self._git, None)

    def _follow_branch(self, name: str, tips: str, trunk: Branch, past: Past) -> None:
        git, tip = self._git, tips.partition(" ")[0]
        branch = replace(self._known().get(name) or Branch(self._clone, name), is_gone=False)
        if not tip:
            return
        others = [*trunk.tips, *filter(None, [self._base(name, past), branch.merged_tip])]
        changes = self._reader.changes(branch, [tip], others)
        if only_in(git, [tip], others, 1):
            # After a squash it may go on from there, and be squashed again.
            patches = " ".join(patch_between(git, f"{base}...{tip}") for base in others)
            files = min((own_files(git, tip, base) for base in others), key=len)
            branch = replace(
                branch, state=State.AHEAD, patches=patches, files="\n".join(files[:_MOST_FILES])
            )
        elif branch.is_ahead or past.had_commits_since(branch.merged_tip):
            # It has lost its own commits, or the trunk has gained them since we last looked.
            is_reset = past.ends_with_a_reset or name == self._detached
            branch = replace(
                branch, state=State.RESET if is_reset else State.AHEAD, patches="", files=""
            )
        self._arrivals[name] = changes.new
        with self._store.transaction():
            self._reader.store(branch, changes)
            self._store.branches.put(replace(branch, tip=tip))

    def _base(self, name: str, past: Past) -> str:
        """Where it left another branch. Commits that no other one has are its own."""
        base = past.base(name)
        others = [tip for other, tip in self.refs.local.items() if other != name]
        return base if base and not only_in(self._git, [base], others, 1) else ""

    def _find_merged(self, trunk: Branch) -> None:
        git, store = self._git, self._store
        branches = [each for each in self._known().values() if each.is_ahead]
        tips = existing(git, {each.tip for each in branches})
        contained = tips - set(only_in(git, tips, trunk.tips))
        new = self._arrivals.get(trunk.name, [])
        copied = [
            each
            for each in branches
            if each.tip not in contained and merges.was_copied(git, store.commits, each, trunk, new)
        ]
        # A branch that another was built on goes along with that.
        contained.update(only_in(git, [each.tip for each in copied], trunk.tips))
        for branch in (each for each in branches if each.tip in contained or each in copied):
            with store.transaction():
                self._merge(branch, trunk, is_a_copy=branch in copied)

    def _merge(self, branch: Branch, trunk: Branch, is_a_copy: bool = True) -> None:
        new = self._arrivals.get(trunk.name, []) if is_a_copy else []
        self._store.branches.merge(branch, merges.squash_among(new, branch))

    def _find_squashed_into_others(self, trunk: Branch) -> None:
        """As a feature into `develop`. It then reaches the trunk when that does."""
        store = self._store
        for name, new in self._arrivals.items():
            into = self._known().get(name)
            touched = {file for commit in new for file in commit.files}
            if not (into and into.is_ahead and touched):
                continue
            built_on = {name, self.refs.current, *self._held(into.tip, trunk)}
            for branch in self._known().values():
                may_be = branch.is_ahead and not touched.isdisjoint(branch.files.splitlines())
                if (
                    may_be
                    and branch.name not in built_on
                    and merges.has_its_lines(self._git, branch, into)
                ):
                    with store.transaction():
                        store.branches.hand_over(branch, into)
                        store.branches.merge(branch)

    def _held(self, head: str, trunk: Branch) -> list[str]:
        """The branches whose work it has, even if not the latest."""
        own = set(only_in(self._git, head.split(), trunk.tips))
        return [
            branch.name
            for branch in (self._known().values() if own else ())
            if branch.is_ahead and not own.isdisjoint([branch.tip, *self._store.commits.on(branch)])
        ]
