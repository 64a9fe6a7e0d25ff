"""Follow a file, folder or submodule through renames."""

import re
from collections import Counter
from dataclasses import dataclass

from hook_plugin.sources.code.dialects import standing_of, stem_of
from hook_plugin.sources.code.history import History
from hook_plugin.sources.code.objects import Entry, Objects
from hook_plugin.sources.code.reasons import Outcome, deleted, not_here
from hook_plugin.sources.code.records import Unreadable

_MOST_STEPS = 30
_MOST_NAMESAKES = 100
_LEAST_SHARED = 0.4  # of their words
_WORD = re.compile(rb"\w+")


@dataclass(frozen=True, slots=True)
class PathSearch:
    objects: Objects
    history: History
    said_in: str  # empty if that commit is lost
    head: str

    def follow(self, path: str) -> Outcome:
        trail = [path]
        while not self.objects.entry(self.head, path):
            commit = self._removal(path)
            last_seen = self.objects.parents(commit)[0] if commit else self.said_in
            if not last_seen or len(trail) > _MOST_STEPS:
                raise Unreadable(path)
            moved = self._moved_in(commit, path) if commit else self._name_at_fork(path)
            if not moved or moved in trail:
                old = self.objects.entry(last_seen, path)
                if namesake := self._namesake(path, commit or last_seen, self.head, old):
                    return Outcome((*trail, namesake), is_by_content=True)
                reason = deleted(path, commit) if commit else not_here(path)
                return Outcome(tuple(trail), reason, commit, is_by_content=True)
            trail.append(path := moved)
        return Outcome(tuple(trail))

    def _removal(self, path: str) -> str:
        def is_absent(commit: str) -> bool:
            return self.objects.entry(commit, path) is None

        return self.history.turning_point(self.said_in, self.head, [path], is_absent)

    def _moved_in(self, commit: str, path: str) -> str:
        parent = self.objects.parents(commit)[0]
        moved = self._renamed(path, parent, commit) or self._namesake(path, parent, commit)
        if moved or not self.said_in:
            return moved
        # It may have been copied first, and deleted only now.
        copy = self._renamed(path, self.said_in, commit)
        is_older = copy and self.objects.entry(parent, copy)
        return copy if is_older and standing_of(copy) == standing_of(path) else ""

    def _name_at_fork(self, path: str) -> str:
        """For a checkout that does not have the commit that renamed it."""
        fork = self.history.fork(self.said_in, self.head)
        renamed = self._renamed(path, self.said_in, fork or self.head)
        if not (renamed or fork) and self.history.is_shallow():
            raise Unreadable(path)
        return renamed

    def _renamed(self, path: str, before: str, after: str) -> str:
        entry = self.objects.entry(before, path)
        if entry is None or all(change.old for change in self.objects.changes(before, after)):
            return ""
        renames = self.history.renames(before, after)
        if not entry.is_folder:
            if self.objects.content(entry) != b"":
                return renames.get(path, "")
            # git takes any two empty files for one, so such a file goes where its folder goes.
            folder, slash, name = path.rpartition("/")
            if folder and self.objects.entry(after, folder):
                return ""
            new = (folder and self._renamed(folder, before, after)) + slash + name
            return new if self.objects.entry(after, new) else ""
        files = self.objects.files_under(before, path)
        votes = Counter(
            renames[file].rsplit("/", file.count("/", len(path)))[0]
            for file in files
            if renames.get(file, "").count("/") >= file.count("/", len(path))
        )
        return next((new for new, count in votes.most_common(1) if 2 * count >= len(files)), "")

    def _namesake(self, path: str, before: str, after: str, old: Entry | None = None) -> str:
        """A new file of the same name, for a move that git does not see as one."""
        old = old or self.objects.entry(before, path)
        changes = self.objects.changes(before, after)
        alike = [each for each in changes if stem_of(each.path) == stem_of(path)][:_MOST_NAMESAKES]
        rivals = [each.old for each in alike if each.new is None and each.path != path]
        scores = [
            (score, each.path)
            for each in alike
            if each.old is None and standing_of(each.path) == standing_of(path)
            if (score := self._shared(old, each.new)) >= _LEAST_SHARED
            if all(self._shared(rival, each.new) < score for rival in rivals)
        ]
        return max(scores, default=(0, ""))[1]

    def _shared(self, old: Entry | None, new: Entry | None) -> float:
        if old and new and old.mode == new.mode == "160000":
            return 1
        if old == new and self.objects.content(old) != b"":
            return 1
        one, other = (set(_WORD.findall(self.objects.content(each) or b"")) for each in (old, new))
        return len(one & other) / max(len(one), len(other), 1)
