"""Work out from the refs alone what has happened to each branch. No hook has to tell."""

import os
from dataclasses import replace

from hook_plugin.git import Git
from hook_plugin.learn.code.commits import CommitReader
from hook_plugin.project import Checkout
from hook_plugin.sources.history.commits import Commit, squashed_patch
from hook_plugin.sources.history.messages import parts_of
from hook_plugin.sources.history.refs import Past, Refs, existing, only_in
from hook_plugin.store.branches import Branch
from hook_plugin.store.store import Store
from hook_plugin.words import content_words

# Besides those that are checked out or were spoken on.
_RECENT_BRANCHES = 10
# In place of the tip of a branch that was deleted with nothing of its own left to merge.
_GONE = "gone"


class BranchTracker:
    """Each branch is stored by itself, so a pass that runs out of time loses nothing."""

    def __init__(self, git: Git, checkout: Checkout, store: Store, reader: CommitReader) -> None:
        self._git = git
        self._store = store
        self._reader = reader
        self._clone = str(checkout.git_folder)
        self._detached = f"detached at {checkout.root.name.encode(errors='replace').decode()}"
        self._is_rebasing = checkout.is_rebasing
        self.refs = Refs.read(git)

    def follow(self) -> set[str]:
        """Gives the unmerged branches whose work this working tree holds."""
        store, refs = self._store, self.refs
        spoken_on = store.branches.spoken_on()
        self._take_over_moved_clones()
        trunk, arrivals = self._follow_trunk()
        if arrivals:
            # Before its new tip is read, since a branch is often reset once it is merged.
            self._find_merged(trunk, arrivals)
        here = refs.current or ("" if self._is_rebasing else self._detached)
        wanted = [here, *spoken_on, *list(refs.local)[:_RECENT_BRANCHES], *self._known()]
        for name in dict.fromkeys(wanted):
            tip = refs.tip_of(name)
            if name == self._detached:
                tip = refs.head if name == here else trunk.tip
            if tip and name != trunk.name:
                self._follow_branch(name, tip, trunk)
        self._find_merged(trunk, arrivals)
        with store.transaction():
            store.branches.place(spoken_on)
        return {here, *self._held(here, trunk)} - {""}

    def _known(self) -> dict[str, Branch]:
        return self._store.branches.of(self._clone)

    def _take_over_moved_clones(self) -> None:
        for clone in () if self._known() else self._store.branches.clones():
            if not os.path.isdir(clone):
                with self._store.transaction():
                    self._store.branches.move_clone(clone, self._clone)

    def _follow_trunk(self) -> tuple[Branch, list[Commit]]:
        """Gives it, and the commits that have come to it."""
        branches, known = self._store.branches, self._known()
        before = next((each for each in known.values() if each.is_trunk), None)
        name, tip = self.refs.trunk(self._git, before.name if before else "")
        trunk = before or Branch(self._clone, name, is_trunk=True)
        new, left = self._reader.changes(trunk, tip, "") if tip else ([], [])
        if before != (after := replace(trunk, name=name, tip=tip)):
            with self._store.transaction():
                if name in known and not known[name].is_trunk:
                    branches.merge(known[name])
                if name != trunk.name:
                    branches.rename(trunk, name)
                self._reader.store(after, new, left)
                branches.put(after)
        return after, new

    def _follow_branch(self, name: str, tip: str, trunk: Branch) -> None:
        known = self._known()
        branch = known.get(name)
        if branch and branch.tip == tip:
            return
        past = Past.of(self._git, name)
        former = (known.get(each) for each in past.former_names if each not in self.refs.local)
        if not branch and (old := next(filter(None, former), None)) and not old.is_trunk:
            with self._store.transaction():
                branch = self._store.branches.rename(old, name)
        branch = branch or Branch(self._clone, name)
        new, left = self._reader.changes(branch, tip, trunk.tip)
        is_ahead = bool(only_in(self._git, [tip], [trunk.tip], 1))
        # After a squash it may go on from there, and be squashed again.
        bases = filter(None, (trunk.tip, branch.merged_tip)) if is_ahead else ()
        patches = " ".join(squashed_patch(self._git, base, tip) for base in bases)
        # Within the trunk, it was either merged since we last looked, or is new, or was reset.
        had_commits = past.ends_with_a_commit if branch.merged_tip else past.had_commits
        was_merged = (
            (branch.has_own or had_commits)
            and name in self.refs.local
            and not past.ends_with_a_reset
        )
        with self._store.transaction():
            self._reader.store(branch, new, left)
            has_own = is_ahead or bool(was_merged)
            self._store.branches.put(replace(branch, tip=tip, has_own=has_own, patches=patches))

    def _find_merged(self, trunk: Branch, arrivals: list[Commit]) -> None:
        """A deleted one that was never merged stays as it is: its merge may yet be pulled."""
        store = self._store
        branches = [each for each in self._known().values() if not each.is_trunk]
        tips = existing(self._git, {each.tip for each in branches if each.has_own})
        ahead = set(only_in(self._git, tips, [trunk.tip])) if tips else set()
        merged = [
            each
            for each in branches
            if each.has_own
            and (
                each.tip in tips - ahead
                or self._was_copied(each, trunk)
                or self._is_named_by(each, arrivals)
            )
        ]
        # A branch that another was built on goes along with that.
        carried = {commit for each in merged for commit in store.commits.on(each)}
        for branch in branches:
            is_gone = not self.refs.tip_of(branch.name) and not branch.name.startswith(
                "detached at "
            )
            is_merged = branch in merged or (branch.has_own and branch.tip in carried)
            if is_merged or (is_gone and not branch.has_own and branch.merged_tip != _GONE):
                with store.transaction():
                    store.branches.merge(branch if is_merged else replace(branch, tip=_GONE))

    def _was_copied(self, branch: Branch, into: Branch) -> bool:
        """As one squashed commit, or commit by commit."""
        commits = self._store.commits
        own = [patch for patch in commits.on(branch).values() if patch]
        return any(commits.has_patch(into, each) for each in branch.patches.split()) or (
            bool(own) and all(commits.has_patch(into, each) for each in own)
        )

    def _is_named_by(self, branch: Branch, arrivals: list[Commit]) -> bool:
        """A squash that had conflicts has another patch, but lists the commits behind it."""
        store = self._store
        found = map(store.passages.get, map(store.commits.passage_of, store.commits.on(branch)))
        own = [each for each in found if each and each.steps] if arrivals else []
        subjects = [part.subject for each in own for part in parts_of(each.steps[0].text)[:1]]
        files = {file for each in own for file in each.files}
        return any(
            f"\ncommit {branch.tip}" in commit.message
            or (
                len(content_words(" ".join(subjects))) > 2
                and files.issubset(commit.files)
                and all(subject in commit.message for subject in subjects)
            )
            for commit in arrivals
        )

    def _held(self, here: str, trunk: Branch) -> list[str]:
        known = self._known()
        own = set(only_in(self._git, [self.refs.head], [trunk.tip])) if self.refs.head else set()
        return [
            branch.name
            for branch in known.values()
            if branch.has_own
            and own
            and (branch.tip in own or (here in known and self._was_copied(branch, known[here])))
        ]
