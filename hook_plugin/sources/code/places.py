"""What a file has to say about one anchored name."""

import re
from dataclasses import dataclass
from typing import NamedTuple

from hook_plugin.sources.code.dialects import Standing, standing_of
from hook_plugin.sources.code.objects import Change, Entry, Objects
from hook_plugin.sources.code.records import ANY_SCOPE, ANY_USE, Anchor, Oversized, Unreadable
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
        if entry and entry.is_file and self.objects.content(entry) is None:
            raise Unreadable(place.path)
        seen = self._sightings(place.path, entry)
        return [each for each in seen if place.scope in (ANY_SCOPE, each.place.scope)]

    def in_file(self, path: str, entry: Entry | None) -> list[Sighting]:
        """For any file: one that is full of the name is data, and must not end the search."""
        try:
            return self._sightings(path, entry)
        except Oversized:
            return []

    def _sightings(self, path: str, entry: Entry | None) -> list[Sighting]:
        anchor = self.anchor
        if standing_of(path) is Standing.PROSE and path != anchor.path:
            return []
        source = self.objects.source_with(anchor.name, path, entry)
        if source is None:
            return []
        sites = source.sites(anchor.name)
        if anchor.kind == "value":
            return self._values(path, [site for site in sites if site.role > Role.ALIAS], source)
        if anchor.held_by != ANY_USE:
            sites = [site for site in sites if self._defines(site, source)]
        return [Sighting(Place(path, anchor.scope), "", True, Role.DEFINITION)] if sites else []

    def notices(self, edit: Change, *, is_on_trail: bool) -> bool:
        path, old, new = edit
        if is_on_trail and any(each and self.objects.content(each) is None for each in (old, new)):
            return True
        if is_on_trail and self.has_alias(path, old) != self.has_alias(path, new):
            return True
        return self.in_file(path, old) != self.in_file(path, new)

    def has_alias(self, path: str, entry: Entry | None) -> bool:
        source = self.objects.source_with(self.anchor.name, path, entry)
        sites = source.sites(self.anchor.name) if source else []
        return any(site.role is Role.ALIAS for site in sites)

    def may_hold(self, path: str) -> bool:
        """A copy in a test does not stand in for the real thing."""
        return standing_of(path) <= standing_of(self.anchor.path)

    def _values(self, path: str, sites: list[Site], source: Source) -> list[Sighting]:
        """One that cannot be worked out is taken to hold, unless one beside it can be."""
        verdicts = {site: agrees(self.anchor.value, site.value, source) for site in sites}
        decided = {site.scope for site, verdict in verdicts.items() if verdict is not None}
        return [
            Sighting(Place(path, scope), spelled_out(value, source), verdict is not False, role)
            for (role, scope, value), verdict in verdicts.items()
            if verdict is not None or scope not in decided
        ]

    def _defines(self, site: Site, source: Source) -> bool:
        if site.role is not Role.DEFINITION:
            return False
        owner, scopes = self.anchor.scope, site.scope.split(".")
        if owner == ANY_SCOPE or owner in scopes:
            return True
        # A method that moved to a base class is still the class's own.
        bases = {word for line in source.lines_with(owner) for word in re.findall(r"\w+", line)}
        return scopes[0] in bases and any(each.role for each in source.sites(owner))
