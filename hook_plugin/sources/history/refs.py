"""The branches of a clone, and how commits stand to each other."""

import re
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from itertools import dropwhile, takewhile

from hook_plugin.git import REMOTES, Git, GitFailed

_USUAL_TRUNKS = ("main", "master", "trunk", "develop")
_LOCAL = "refs/heads/"
_REFLOG_ENTRIES = 2000
_MADE_A_COMMIT = re.compile(r"(?:commit|cherry-pick|revert|am)\b")
_RENAMED = re.compile(r"Branch: renamed refs/heads/(\S+) to ")


@dataclass(frozen=True, slots=True)
class Refs:
    head: str  # empty before the first commit
    current: str  # empty if HEAD is detached
    local: dict[str, str]  # each branch's tip, the one last committed to first
    remote: dict[str, list[str]]
    remote_default: str

    @classmethod
    def read(cls, git: Git, rebased: str) -> "Refs":
        """While a branch is being rebased, it counts as checked out, as it was before."""
        remotes = [f"refs/remotes/{each}/" for each in REMOTES]
        form = "--format=%(refname) %(objectname) %(symref)"
        listing = git.run("for-each-ref", "--sort=-committerdate", form, _LOCAL, *remotes)
        local, default = {}, ""
        remote: dict[str, list[str]] = {}
        for ref, tip, target in (line.split(" ") for line in _lines(listing)):
            if ref.startswith(_LOCAL):
                local[ref.removeprefix(_LOCAL)] = tip
            elif target:
                default = default or target.split("/", 3)[-1]
            else:
                remote.setdefault(ref.split("/", 3)[-1], []).append(tip)
        current = rebased or git.current_branch()
        head = local.get(current) or git.run("rev-parse", "-q", "--verify", "HEAD", fine=(0, 1))
        return cls(head.strip(), current, local, remote, default)

    def tips_of(self, name: str) -> list[str]:
        """Ours first."""
        return list(dict.fromkeys(filter(None, [self.local.get(name), *self.remote.get(name, ())])))

    def trunk(self, chosen: str | None, known_as: str) -> str:
        """A remote's default can be out of date, so a usual name that is in use here goes first."""
        usual = (self.remote_default, *_USUAL_TRUNKS)
        names = (chosen or "", *filter(self.local.get, usual), *usual, known_as, self.current)
        return next(filter(self.tips_of, (*names, *reversed(self.local))), self.current or "HEAD")


@dataclass(frozen=True, slots=True)
class Past:
    """A ref's reflog, newest first: where each entry left it, and what was done."""

    entries: list[tuple[str, str]]

    @classmethod
    def of(cls, git: Git, branch: str | None) -> "Past":
        """With None, that of HEAD."""
        ref = f"{_LOCAL}{branch}" if branch else "HEAD"
        try:
            log = git.run("log", "-g", f"-n{_REFLOG_ENTRIES}", "--format=%H %gs", ref, "--")
        except GitFailed:
            log = ""
        return cls([line.partition(" ")[::2] for line in _lines(log)])

    def base(self, name: str) -> str:
        """The commit that it was branched off, unless it began as a copy of a remote's branch."""
        commit, action = self.entries[-1] if self.entries else ("", "")
        is_new = action.startswith("branch: Created") and not action.endswith(
            (f"/{name}", "FETCH_HEAD")
        )
        return commit if is_new else ""

    def began_after(self, tip: str) -> bool:
        """Whether all of its life is here, and it never stood at this commit."""
        is_whole = bool(self.entries) and self.entries[-1][1].startswith("branch: Created")
        return is_whole and all(commit != tip for commit, _ in self.entries)

    def had_commits_since(self, tip: str) -> bool:
        since = takewhile(lambda entry: entry[0] != tip, self.entries)
        return any(_MADE_A_COMMIT.match(action) for _, action in since)

    @property
    def ends_with_a_reset(self) -> bool:
        return any(action.startswith(("reset:", "branch: Reset")) for _, action in self.entries[:1])

    @property
    def former_names(self) -> list[str]:
        return [found[1] for _, action in self.entries if (found := _RENAMED.match(action))]

    def stay_on(self, name: str) -> "Past":
        """Of HEAD's: its last stay on a branch. It outlives the branch's own reflog."""
        left = f"checkout: moving from {name} to "
        entries = list(dropwhile(lambda entry: not entry[1].startswith(left), self.entries))[1:]
        own = list(takewhile(lambda entry: not entry[1].startswith("checkout: "), entries))
        return Past(entries[: len(own) + 1])


def only_in(git: Git, tips: Collection[str], others: Iterable[str], limit: int = -1) -> list[str]:
    """The commits that the tips lead to and the others do not, children first."""
    given = "".join(f"{line}\n" for line in (*tips, *(f"^{each}" for each in others if each)))
    if not tips:
        return []
    options = ("--ignore-missing", f"--max-count={limit}", "--stdin")
    return git.run("rev-list", "--date-order", *options, given=given).split()


def existing(git: Git, commits: Collection[str]) -> set[str]:
    """Those that have not been collected as garbage, or cut off a shallow clone."""
    listing = (
        git.run("cat-file", "--batch-check", given="".join(f"{each}\n" for each in commits))
        if commits
        else ""
    )
    return {line.partition(" ")[0] for line in listing.splitlines() if " commit " in line}


def unreachable(git: Git, commits: Collection[str], tips: Collection[str]) -> list[str]:
    """Those that the tips do not lead to, or that are no more."""
    there = existing(git, commits)
    beside = set(only_in(git, there, tips))
    return [commit for commit in commits if commit not in there or commit in beside]


def is_cut_off(git: Git, old: Collection[str], tips: Collection[str]) -> bool:
    """Whether a shallow clone merely cannot see how a tip came from the old ones."""
    if not git.is_shallow():
        return False
    return not all(git.run("merge-base", tip, *old, fine=(0, 1, 128)) for tip in tips)


def first_to_change(git: Git, files: Collection[str], since: str, head: str) -> str | None:
    """The first commit on the way from `since` to HEAD that changes any of the files."""
    line = ("rev-list", "--ancestry-path", "--topo-order", "--reverse", f"{since}..{head}")
    try:
        return git.run("--literal-pathspecs", *line, "--", *files).partition("\n")[0] or None
    except GitFailed:  # a path may lead out of the repository
        return None


def _text(output: str) -> str:
    """A name need not be UTF-8."""
    return output.encode(errors="replace").decode()


def _lines(output: str) -> list[str]:
    return [line for line in _text(output).split("\n") if line]
