"""What happened between two commits."""

from collections.abc import Callable, Iterable
from functools import lru_cache

from hook_plugin.git import Git
from hook_plugin.sources.code.objects import Change, Objects

_MOST_COMMITS_READ = 2000
_MOST_RECENT_COMMITS = 100


class History:
    def __init__(self, git: Git, objects: Objects) -> None:
        self._git = git
        self._objects = objects
        self._touching = lru_cache(1024)(self._list_touching)
        self.renames = lru_cache(256)(self._renames)
        self.fork = lru_cache(1024)(self._fork)
        self.edits_between = lru_cache(16)(self._edits_between)

    def turning_point(
        self, since: str, head: str, paths: Iterable[str], is_so: Callable[[str], bool]
    ) -> str:
        """The latest commit of which something is so, while it is of none of its parents."""
        for commit in self._touching(since, head, tuple(sorted(set(paths)))):
            parents = self._objects.parents(commit)
            is_whole = parents and all(map(self._objects.has_commit, parents))
            if is_whole and is_so(commit) and not any(map(is_so, parents)):
                return commit
        return ""

    def is_shallow(self) -> bool:
        return self._git.is_shallow()

    def _list_touching(self, since: str, head: str, paths: tuple[str, ...]) -> list[str]:
        span = f"{since}..{head}" if since else head
        exact = (f":(top,literal){path}" for path in paths)
        options = ("--topo-order", f"-n{_MOST_COMMITS_READ}")
        return self._git.run("rev-list", *options, span, "--", *exact).split()

    def _renames(self, before: str, after: str) -> dict[str, str]:
        options = ("-r", "-z", "-M", "-l5000", "--diff-filter=R", "--ignore-submodules=none")
        fields = self._git.run("diff-tree", *options, "--name-status", before, after).split("\0")
        return dict(zip(fields[1::3], fields[2::3], strict=True))

    def _fork(self, one: str, other: str) -> str:
        return self._git.run("merge-base", one, other, fine=(0, 1)).strip()

    def _edits_between(self, one: str, other: str) -> list[Change] | None:
        """All that the commits on only one side did, even if undone since. None if too much."""
        listing = self._git.run("rev-list", f"-n{_MOST_RECENT_COMMITS}", f"{one}...{other}", "--")
        commits = listing.split()
        if len(commits) == _MOST_RECENT_COMMITS:
            return None
        steps = {(one, other)}
        for commit in commits:
            steps.update((parent, commit) for parent in self._objects.parents(commit)[:1])
        return list({change for step in steps for change in self._objects.changes(*step)})
