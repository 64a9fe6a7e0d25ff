"""Read what is new on a branch, and take out what has left it.

An amended, rebased or cherry-picked commit keeps its passage and cell: it is known by its patch id,
or by its author's date and subject. A squash that lists its commits adds no cell, though `rebase
-i` loses their pins. The cell of a reworded commit follows its words, and that of one that is reset
away goes. A revert, of a merge or a squash too, retires the cells that rest on those commits alone,
until the revert is itself reverted.
"""

from collections.abc import Callable, Collection
from dataclasses import dataclass, field

from hook_plugin.git import Git
from hook_plugin.records import Origin, Passage, Source, Step, TurnKind, content_id
from hook_plugin.sources.history import messages
from hook_plugin.sources.history.commits import Commit, patch_between, read_commits
from hook_plugin.sources.history.refs import existing, is_cut_off, only_in, unreachable
from hook_plugin.sources.scrub import scrub
from hook_plugin.store.branches import Branch
from hook_plugin.store.store import Store
from hook_plugin.store.tombstones import Tombstones
from hook_plugin.words import content_words

FIRST_COMMITS = 200
MOST_COMMITS = 1000

_MAX_FILES = 20
# A squash or a pick can quote forgotten words at any later time.
_ALWAYS = "0001-01-01T00:00:00Z"


@dataclass(frozen=True, slots=True)
class Changes:
    new: list[Commit] = field(default_factory=list)  # oldest first
    left: list[str] = field(default_factory=list)
    undone: dict[str, tuple[list[str], str]] = field(default_factory=dict)


class CommitReader:
    def __init__(
        self, git: Git, store: Store, forgotten: Tombstones, on_new: Callable[[Passage], None]
    ) -> None:
        self._git = git
        self._store = store
        self._forgotten = forgotten
        self._on_new = on_new

    def changes(self, branch: Branch, tips: list[str], others: list[str]) -> Changes:
        """What has come to it that `others` do not have, and what has left it."""
        git, commits = self._git, self._store.commits
        if tips == branch.tips:
            return Changes()
        before = sorted(existing(git, branch.tips))
        new = only_in(git, tips, before + others, MOST_COMMITS if before else FIRST_COMMITS)
        if not branch.is_trunk:
            new = [each for each in new if not commits.is_another_branchs(branch, each)]
        is_whole = len(before) == len(branch.tips)
        left = (
            only_in(git, before, tips) if is_whole else unreachable(git, commits.on(branch), tips)
        )
        if left and is_cut_off(git, branch.tips, tips):
            left = []
        arrivals = read_commits(git, new[::-1])
        return Changes(arrivals, left, {each.id: self._undone_by(each) for each in arrivals})

    def store(self, branch: Branch, changes: Changes) -> None:
        """Inside a transaction."""
        commits = self._store.commits
        subjects = set(commits.subjects(changes.left))
        touched = commits.take_off(branch, changes.left)
        for commit in changes.new:
            passage_id = self._save(branch, commit, subjects)
            ids, patch = changes.undone[commit.id]
            commits.add(
                branch, commit.id, commit.patch, passage_id, ids + commits.with_patch(patch, branch)
            )
            touched.append(passage_id)
        commits.settle(touched)

    def _undone_by(self, commit: Commit) -> tuple[list[str], str]:
        """The commits that it names, with all that a merge among them brought, and its inverse.

        After a rebase or a squash, the name is of no use and only the patch tells.
        """
        named = messages.reverted_by(commit.message)
        ids = [
            each
            for name in named
            for each in only_in(self._git, [name], [f"{name}^"], MOST_COMMITS)
        ]
        is_a_revert = named or messages.is_a_revert(commit.message)
        return ids, patch_between(self._git, commit.id, f"{commit.id}^") if is_a_revert else ""

    def _save(self, branch: Branch, commit: Commit, squashed: Collection[str]) -> str:
        """Gives its passage's id, or nothing if it says nothing."""
        store = self._store
        text = messages.as_a_squash(messages.cleaned(scrub(commit.message)), squashed)
        if len(content_words(text)) < 2 or messages.is_by_a_bot(commit.author):
            return ""
        # Amending, rebasing and picking keep both.
        fingerprint = content_id("commit", commit.authored_at, text.partition("\n")[0])
        passage_id = store.commits.identify(branch, commit.id, commit.patch, fingerprint)
        said = self._forgotten.cleansed(store.project, _ALWAYS, [Step(TurnKind.PROMPT, text)])
        edits = (Step(TurnKind.EDIT, path=scrub(each)) for each in commit.files[:_MAX_FILES])
        source = Source(Origin.COMMIT, branch=branch.name, commit=commit.id)
        passage = Passage(passage_id, commit.authored_at, source, (*said, *edits))
        if self._forgotten.cover(store.project, passage, fingerprint):
            return passage_id if store.passages.origin(passage_id) else ""
        if store.commits.save(passage, fingerprint, branch.is_trunk):
            self._on_new(passage)
        return passage_id
