"""What a file has to say about one anchored name."""

import re
from dataclasses import dataclass
from typing import NamedTuple

from hook_plugin.sources.code.dialects import Standing, standing_of
from hook_plugin.sources.code.objects import Entry, Objects
from hook_plugin.sources.code.records import ANY_SCOPE, ANY_USE, Anchor, Unreadable
from hook_plugin.sources.code.source import Role, Site, Source
from hook_plugin.sources.code.values import agrees, spelled_out


class Place(NamedTuple):
    path: str
    scope: str


class Sighting(NamedTuple):
    place: Place
    value: str
    holds: bool
    role: Role


@dataclass(frozen=True, slots=True)
class Lookout:
    objects: Objects
    anchor: Anchor

    def at(self, commit: str, place: Place) -> list[Sighting]:
        entry = self.objects.entry(commit, place.path)
        if entry and not entry.is_folder and self.objects.content(entry) is None:
            raise Unreadable(place.path)
        seen = self.in_file(place.path, entry)
        return [each for each in seen if place.scope in (ANY_SCOPE, each.place.scope)]

    def in_file(self, path: str, entry: Entry | None) -> list[Sighting]:
        anchor = self.anchor
        if standing_of(path) is Standing.PROSE and path != anchor.path:
            return []
        source = self.objects.source_with(anchor.name, path, entry)
        if source is None:
            return []
        sites = source.sites(anchor.name)
        if anchor.kind == "value":
            return [self._of_value(path, site, source) for site in sites if site.role > Role.USE]
        if anchor.held_by != ANY_USE:
            sites = [site for site in sites if self._defines(site, source)]
        return [Sighting(Place(path, anchor.scope), "", True, Role.DEFINITION)] if sites else []

    def may_hold(self, path: str) -> bool:
        """A copy in a test does not stand in for the real thing."""
        return standing_of(path) <= standing_of(self.anchor.path)

    def _of_value(self, path: str, site: Site, source: Source) -> Sighting:
        holds = agrees(self.anchor.value, site.value, source) is not False
        return Sighting(Place(path, site.scope), spelled_out(site.value, source), holds, site.role)

    def _defines(self, site: Site, source: Source) -> bool:
        if site.role is not Role.DEFINITION:
            return False
        owner, scopes = self.anchor.scope, site.scope.split(".")
        if owner == ANY_SCOPE or owner in scopes:
            return True
        # A method that moved to a base class is still the class's own.
        bases = {word for line in source.lines_with(owner) for word in re.findall(r"\w+", line)}
        return scopes[0] in bases and any(each.role for each in source.sites(owner))
