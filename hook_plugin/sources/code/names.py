"""Follow a symbol or value from file to file, and find the commit that broke it."""

from contextlib import suppress

from hook_plugin.sources.code.history import History
from hook_plugin.sources.code.moves import Moves
from hook_plugin.sources.code.objects import Objects
from hook_plugin.sources.code.places import Lookout, Place
from hook_plugin.sources.code.reasons import Outcome, differs, gone
from hook_plugin.sources.code.records import Anchor, Unreadable
from hook_plugin.sources.code.values import Literal, essence

_MOST_STEPS = 30


class NameSearch:
    def __init__(
        self, objects: Objects, history: History, anchor: Anchor, said_in: str, head: str
    ) -> None:
        """`said_in` is empty if that commit is lost."""
        self._objects, self._history, self._anchor = objects, history, anchor
        self._said_in, self._head = said_in, head
        self._lookout = Lookout(objects, anchor)
        self._moves = Moves(objects, history, self._lookout)

    def follow(self) -> Outcome:
        trail = [Place(self._anchor.path, self._anchor.scope)]
        if self._anchor.held_by and (other := self._any_holder()):
            return Outcome((self._anchor.path, other))
        while not (seen := self._lookout.at(self._head, trail[-1])):
            place = trail[-1]
            commit = self._departure(place)
            if not (commit or self._said_in) or len(trail) > _MOST_STEPS:
                raise Unreadable(place.path)
            moved = self._successor(trail, commit)
            if moved is None:
                if self._lookout.has_alias(place.path, self._objects.entry(self._head, place.path)):
                    return Outcome(_paths(trail))
                return Outcome(_paths(trail), gone(self._anchor, place.path, commit), commit)
            trail.append(moved)
        if any(each.holds for each in seen):
            return Outcome(_paths(trail))
        commit = self._change_of_value(trail)
        if not (commit or self._said_in):
            raise Unreadable(trail[-1].path)
        written = max(seen, key=lambda each: each.role).value
        return Outcome(
            _paths(trail), differs(self._anchor, trail[-1].path, written, commit), commit
        )

    def _any_holder(self) -> str:
        for path in self._objects.files_with(self._head, self._anchor.name):
            if self._lookout.may_hold(path):
                seen = self._lookout.in_file(path, self._objects.entry(self._head, path))
                if any(each.holds for each in seen):
                    return path
        return ""

    def _departure(self, place: Place) -> str:
        def is_absent(commit: str) -> bool:
            return not self._lookout.at(commit, place)

        return self._history.turning_point(self._said_in, self._head, [place.path], is_absent)

    def _change_of_value(self, trail: list[Place]) -> str:
        def values(commit: str) -> set[tuple[bool, tuple[Literal, ...]]]:
            found = (self._lookout.at(commit, place) for place in reversed(trail))
            return {(each.holds, essence(each.value)) for each in next(filter(None, found), [])}

        now = values(self._head)
        with suppress(Unreadable):  # that it differs is known all the same
            commit = self._history.turning_point(
                self._said_in, self._head, _paths(trail), lambda commit: values(commit) == now
            )
            if commit and (self._said_in or self._once_held(trail, commit)):
                return commit
        return ""

    def _once_held(self, trail: list[Place], before: str) -> bool:
        def fails(commit: str) -> bool:
            return not any(each.holds for at in trail for each in self._lookout.at(commit, at))

        return bool(self._history.turning_point("", before, _paths(trail), fails))

    def _successor(self, trail: list[Place], commit: str) -> Place | None:
        """Where it went in the commit that took it, before that, or since."""
        if not commit:  # the move lies on a branch that the checkout lacks
            return self._moves.heir(trail, self._said_in, self._head)
        parent = self._objects.parents(commit)[0]
        return (
            self._moves.heir(trail, parent, commit, is_one_step=True)
            or self._moves.heir(trail, self._said_in or parent, parent)
            or self._moves.imported(trail, commit)
            or self._moves.heir(trail, commit, self._head)
        )


def _paths(trail: list[Place]) -> tuple[str, ...]:
    return tuple(place.path for place in trail)
