"""Tie a statement to the code that it names, and check later whether that still holds."""

import json
from contextlib import suppress
from dataclasses import replace
from typing import Self

from hook_plugin.git import Git, GitFailed
from hook_plugin.sources.code.dialects import stem_of
from hook_plugin.sources.code.history import History
from hook_plugin.sources.code.names import NameSearch
from hook_plugin.sources.code.objects import Change, Objects
from hook_plugin.sources.code.paths import PathSearch
from hook_plugin.sources.code.places import Lookout, Place
from hook_plugin.sources.code.records import Anchor, Finding, Unreadable
from hook_plugin.sources.code.tying import anchors_of

__all__ = ["Anchor", "Code", "Finding"]

_MOST_EDITS_READ = 1000


class Code:
    """Reads only what is committed. What cannot be read is never a reason for doubt."""

    def __init__(self, git: Git) -> None:
        self._git = git
        self._objects = Objects(git)
        self._history = History(git, self._objects)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._objects.close()

    def anchors_in(self, text: str, commit: str) -> list[Anchor]:
        return anchors_of(text, commit, self._objects, self._git.folder) if commit else []

    def check(
        self, anchor: Anchor, said_in: str, head: str, previous: Finding | None = None
    ) -> Finding:
        """`said_in` is a commit. `previous`, an earlier finding for the two, only saves work."""
        try:
            return (
                self._in_place(anchor, head, previous)
                or self._unchanged(anchor, said_in, head, previous)
                or self._followed(anchor, said_in, head)
            )
        except (GitFailed, Unreadable):
            return Finding(anchor.path)

    def _in_place(self, anchor: Anchor, head: str, previous: Finding | None) -> Finding | None:
        entry = self._objects.entry(head, anchor.path)
        if entry is None:
            return None
        if anchor.kind == "path":
            return Finding(anchor.path)
        holding = Finding(anchor.path, memo=entry.id)
        if previous == holding:
            return holding
        seen = Lookout(self._objects, anchor).at(head, Place(anchor.path, anchor.scope))
        return holding if any(each.holds for each in seen) else None

    def _unchanged(
        self, anchor: Anchor, said_in: str, head: str, previous: Finding | None
    ) -> Finding | None:
        """The previous finding, if no commit since has touched what it rests on."""
        if previous is None:
            return None
        with suppress(GitFailed, Unreadable, ValueError, TypeError):
            checked_at, since, trail, is_by_content = json.loads(previous.memo)
            if since != self._known(said_in):
                return None
            edits = [] if checked_at == head else self._history.edits_between(checked_at, head)
            if edits is None or len(edits) > _MOST_EDITS_READ:
                return None
            if not any(self._bears_on(anchor, trail, is_by_content, edit) for edit in edits):
                return replace(previous, memo=json.dumps([head, since, trail, is_by_content]))
        return None

    def _bears_on(
        self, anchor: Anchor, trail: list[str], is_by_content: bool, edit: Change
    ) -> bool:
        path, old, new = edit
        if anchor.kind != "path":
            return Lookout(self._objects, anchor).notices(edit, is_on_trail=path in trail)
        if old and new and not is_by_content:
            return False
        return any(
            stem_of(path) == stem_of(each) or (path.startswith(f"{each}/") and not (old and new))
            for each in trail
        )

    def _followed(self, anchor: Anchor, said_in: str, head: str) -> Finding:
        since = self._known(said_in)
        if anchor.kind == "path":
            outcome = PathSearch(self._objects, self._history, since, head).follow(anchor.path)
        else:
            outcome = NameSearch(self._objects, self._history, anchor, since, head).follow()
        memo = json.dumps([head, since, outcome.trail, outcome.is_by_content])
        return Finding(outcome.trail[-1], outcome.reason, outcome.commit, memo)

    def _known(self, commit: str) -> str:
        return commit if self._objects.has_commit(commit) else ""
