"""The branches of a clone, and how commits stand to each other."""

import re
from collections.abc import Collection, Iterable
from dataclasses import dataclass

from hook_plugin.git import Git, GitFailed

_USUAL_TRUNKS = ("main", "master", "trunk", "develop")
_LOCAL, _REMOTE = "refs/heads/", "refs/remotes/origin/"
_MADE_A_COMMIT = re.compile(r"^(?:commit|cherry-pick|revert|am)\b", re.MULTILINE)
_RESET = re.compile(r"reset:|branch: Reset")
_RENAMED = re.compile(r"^Branch: renamed refs/heads/(\S+) to ", re.MULTILINE)


@dataclass(frozen=True, slots=True)
class Refs:
    head: str  # empty before the first commit
    current: str  # empty if HEAD is detached
    local: dict[str, str]  # each branch's tip, the one last committed to first
    remote: dict[str, str]
    remote_default: str

    @classmethod
    def read(cls, git: Git) -> "Refs":
        listing = git.run(
            *("for-each-ref", "--sort=-committerdate", _LOCAL, _REMOTE),
            "--format=%(refname) %(objectname) %(symref)",
        )
        local, remote, default = {}, {}, ""
        for ref, tip, target in (line.split(" ") for line in _lines(listing)):
            if ref.startswith(_LOCAL):
                local[ref.removeprefix(_LOCAL)] = tip
            elif target:
                default = target.removeprefix(_REMOTE)
            else:
                remote[ref.removeprefix(_REMOTE)] = tip
        current = "".join(_lines(git.run("symbolic-ref", "-q", "HEAD", fine=(0, 1))))
        current = current.removeprefix(_LOCAL)
        head = local.get(current) or git.run("rev-parse", "-q", "--verify", "HEAD", fine=(0, 1))
        return cls(head.strip(), current, local, remote, default)

    def tip_of(self, name: str) -> str:
        return self.local.get(name) or self.remote.get(name, "")

    def trunk(self, git: Git, known_as: str) -> tuple[str, str]:
        """Its name and tip. The remote's tip counts if it is ahead, since merges happen there."""
        names = (self.remote_default, *_USUAL_TRUNKS, known_as, *reversed(self.local))
        name = next(filter(self.tip_of, names), self.current or "HEAD")
        tip, theirs = self.tip_of(name) or self.head, self.remote.get(name)
        is_behind = theirs and theirs != tip and not only_in(git, [tip], [theirs], 1)
        return name, theirs if theirs and is_behind else tip


@dataclass(frozen=True, slots=True)
class Past:
    """What a branch's reflog tells."""

    had_commits: bool
    ends_with_a_commit: bool
    ends_with_a_reset: bool
    former_names: list[str]

    @classmethod
    def of(cls, git: Git, name: str) -> "Past":
        try:
            log = git.run("log", "-g", "-n200", "--format=%gs", f"{_LOCAL}{name}", "--")
        except GitFailed:
            log = ""
        return cls(
            had_commits=bool(_MADE_A_COMMIT.search(log)),
            ends_with_a_commit=bool(_MADE_A_COMMIT.match(log)),
            ends_with_a_reset=bool(_RESET.match(log)),
            former_names=_RENAMED.findall(_text(log)),
        )


def only_in(git: Git, tips: Iterable[str], others: Iterable[str], limit: int = -1) -> list[str]:
    """The commits that the tips lead to and the others do not, children first."""
    given = "".join(f"{line}\n" for line in (*tips, *(f"^{each}" for each in others if each)))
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


def timeline(git: Git, head: str) -> list[tuple[int, str]]:
    """The time and id of the latest commits on the line of HEAD, newest first."""
    listing = git.run("rev-list", "--first-parent", "--timestamp", "-n5000", head, "--")
    return [(int(seconds), commit) for seconds, commit in map(str.split, listing.splitlines())]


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
