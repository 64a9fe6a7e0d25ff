"""Whether a branch's work has reached another branch as a copy: squashed, rebased or picked."""

from collections.abc import Sequence

from hook_plugin.git import Git
from hook_plugin.sources.history.commits import Commit, share_taken_in
from hook_plugin.sources.history.messages import parts_of
from hook_plugin.store.branches import Branch
from hook_plugin.store.commits import Commits
from hook_plugin.words import content_words

# A review changes some of a branch's lines unseen. Its deletion is the other half of the proof.
_ENOUGH_IF_DELETED = 0.6


def was_copied(
    git: Git, commits: Commits, branch: Branch, into: Branch, new: Sequence[Commit]
) -> bool:
    """`new` are the commits that have just come to the other one."""
    own = commits.on(branch)
    patches = [patch for patch in own.values() if patch]
    if any(commits.with_patch(each, into) for each in branch.patches.split()) or (
        patches and all(commits.with_patch(each, into) for each in patches)
    ):
        return True
    files = branch.files.splitlines()
    touching = [commit for commit in new if not set(files).isdisjoint(commit.files)]
    # A squash that had conflicts has another patch, but lists the commits behind it.
    subjects = [part.subject for each in commits.subjects(own) for part in parts_of(each)]
    is_telling = len(content_words(" ".join(subjects))) > 2
    if any(
        f"\ncommit {branch.tip}" in commit.message
        or (is_telling and all(subject in commit.message for subject in subjects))
        for commit in touching
    ):
        return True
    return bool(touching) and has_its_lines(git, branch, into)


def has_its_lines(git: Git, branch: Branch, into: Branch) -> bool:
    files, enough = branch.files.splitlines(), _ENOUGH_IF_DELETED if branch.is_gone else 1
    return bool(files) and any(
        share_taken_in(git, branch.tip, tip, files) >= enough for tip in into.tips
    )


def squash_among(new: Sequence[Commit], branch: Branch) -> str | None:
    """The first that has all of its files."""
    files = set(branch.files.splitlines())
    return next((commit.id for commit in new if files and files.issubset(commit.files)), None)
