"""Read what is new on a branch, and take out what has left it."""

from collections.abc import Callable

from hook_plugin.git import Git
from hook_plugin.records import Origin, Passage, Source, Step, TurnKind, content_id
from hook_plugin.sources.history import messages
from hook_plugin.sources.history.commits import Commit, read_commits
from hook_plugin.sources.history.refs import existing, only_in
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


class CommitReader:
    def __init__(
        self, git: Git, store: Store, forgotten: Tombstones, on_new: Callable[[Passage], None]
    ) -> None:
        self._git = git
        self._store = store
        self._forgotten = forgotten
        self._on_new = on_new

    def changes(self, branch: Branch, tip: str, trunk_tip: str) -> tuple[list[Commit], list[str]]:
        """The commits that have come to it, oldest first, and the ids of those that have left."""
        if tip == branch.tip:
            return [], []
        is_known = bool(branch.tip and existing(self._git, [branch.tip]))
        before = [branch.tip] * is_known + [trunk_tip] * (not branch.is_trunk)
        new = only_in(self._git, [tip], before, MOST_COMMITS if is_known else FIRST_COMMITS)
        left = only_in(self._git, [branch.tip], [tip]) if is_known else []
        return read_commits(self._git, new[::-1]), left

    def store(self, branch: Branch, new: list[Commit], left: list[str]) -> None:
        """Inside a transaction."""
        commits = self._store.commits
        touched = commits.take_off(branch, left)
        for commit in new:
            passage_id = self._save(branch, commit)
            commits.add(branch, commit.id, commit.patch, passage_id)
            touched.append(passage_id)
            for reverted in map(commits.passage_of, messages.reverted_by(commit.message)):
                if reverted and passage_id not in ("", reverted):
                    commits.add_revert(reverted, passage_id)
        commits.settle(touched)

    def _save(self, branch: Branch, commit: Commit) -> str:
        """Gives its passage's id, or nothing if it says nothing."""
        store = self._store
        text = messages.cleaned(scrub(commit.message))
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
