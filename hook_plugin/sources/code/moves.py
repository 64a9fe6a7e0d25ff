"""Tell a definition that moved from a namesake."""

from dataclasses import dataclass

from hook_plugin.sources.code.dialects import stem_of
from hook_plugin.sources.code.history import History
from hook_plugin.sources.code.objects import Objects
from hook_plugin.sources.code.places import Lookout, Place, Sighting
from hook_plugin.sources.code.records import ANY_SCOPE, Oversized
from hook_plugin.sources.code.source import Role

# Beyond this, git finds the files that have a name sooner than we read them all.
_MOST_FILES_READ = 1500


@dataclass(frozen=True, slots=True)
class Moves:
    objects: Objects
    history: History
    lookout: Lookout

    def heir(
        self, trail: list[Place], before: str, after: str, *, is_one_step: bool = False
    ) -> Place | None:
        """The place that has the name anew, unless a namesake went there."""
        place = trail[-1]
        arrived, left = self._comings_and_goings(before, after)
        arrived = [each for each in arrived if each.place not in trail]
        rivals = {each for each in left if {each, Place(each.path, ANY_SCOPE)}.isdisjoint(trail)}
        is_plain = len(arrived) == 1 and not rivals and self.lookout.may_hold(arrived[0].place.path)
        needs_renames = is_one_step and arrived and not is_plain
        renames = self.history.renames(before, after) if needs_renames else {}
        has_spare = is_one_step or len({each.place for each in arrived}) > len(rivals)

        def is_heir(new: Sighting) -> bool:
            ours = _kinship(place, new.place, renames)
            theirs = max((_kinship(rival, new.place, renames) for rival in rivals), default=())
            if theirs > ours or (theirs == ours and not has_spare):
                return False
            is_same_file = new.place.path in (place.path, renames.get(place.path))
            return (is_one_step and is_same_file) or self._is_alike(place, new, is_one_step)

        def fitness(new: Sighting) -> tuple[tuple[bool, ...], bool]:
            return _kinship(place, new.place, renames), new.holds

        best = max(filter(is_heir, arrived), key=fitness, default=None)
        if best is None:
            if is_one_step and self._went_into_large_file(before, after):
                raise Oversized(place.path)
            return None
        return Place(best.place.path, ANY_SCOPE) if place.scope == ANY_SCOPE else best.place

    def imported(self, trail: list[Place], commit: str) -> Place | None:
        """The namesake that its file takes in its place, as when two copies become one."""
        place, name = trail[-1], self.lookout.anchor.name
        source = self.objects.source_with(name, place.path, self.objects.entry(commit, place.path))
        if source is None or not (words := source.words_near(name)):
            return None
        for path in self.objects.files_with(commit, name):
            if stem_of(path) in words and path != place.path and self.lookout.may_hold(path):
                for each in self.lookout.in_file(path, self.objects.entry(commit, path)):
                    if each.role is Role.DEFINITION and each.place not in trail:
                        return each.place
        return None

    def _is_alike(self, old: Place, new: Sighting, is_one_step: bool) -> bool:
        if not self.lookout.may_hold(new.place.path):
            return False
        is_same_scope = old.scope == ANY_SCOPE or _innermost(old) == _innermost(new.place)
        name = self.lookout.anchor.name
        is_word = name.isalpha() and name.islower()
        if is_one_step:
            return is_same_scope or (new.role is Role.DEFINITION and (new.holds or not is_word))
        # Some `run` or `close` is added to most projects every week.
        is_common = is_word and old.scope in ("", ANY_SCOPE)
        return is_same_scope and (not is_common or stem_of(old.path) == stem_of(new.place.path))

    def _went_into_large_file(self, before: str, after: str) -> bool:
        name, files_with = self.lookout.anchor.name, self.objects.files_with
        return any(
            path in files_with(after, name) and path not in files_with(before, name)
            for path, _, new in self.objects.changes(before, after)
            if new and new.id in self.objects.oversized and self.lookout.may_hold(path)
        )

    def _comings_and_goings(self, before: str, after: str) -> tuple[list[Sighting], list[Place]]:
        changes = self.objects.changes(before, after)
        if len(changes) > _MOST_FILES_READ:
            name = self.lookout.anchor.name
            paths = {path for at in (before, after) for path in self.objects.files_with(at, name)}
            changes = [change for change in changes if change.path in paths]
        arrived: list[Sighting] = []
        left: list[Place] = []
        for path, *entries in changes:
            old, new = (self.lookout.in_file(path, entry) for entry in entries)
            old_places, new_places = ({each.place for each in side} for side in (old, new))
            arrived += [each for each in new if each.place not in old_places]
            left += old_places - new_places
        return arrived, left


def _kinship(old: Place, new: Place, renames: dict[str, str]) -> tuple[bool, ...]:
    return (
        new.path in (old.path, renames.get(old.path)),
        stem_of(new.path) == stem_of(old.path),
        new.scope == old.scope,
        _innermost(new) == _innermost(old),
        new.path.split("/")[-2:] == old.path.split("/")[-2:],
    )


def _innermost(place: Place) -> str:
    return place.scope.rpartition(".")[2]
