"""Find what a statement's mentions stand for in one commit."""

import re
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from hook_plugin.git import GitFailed
from hook_plugin.sources.code.dialects import Standing, standing_of, stem_of
from hook_plugin.sources.code.mentions import Mention, mentions_in
from hook_plugin.sources.code.objects import Objects
from hook_plugin.sources.code.records import ANY_DEFINITION, ANY_SCOPE, ANY_USE, Anchor, Unreadable
from hook_plugin.sources.code.source import Role, Site, Source
from hook_plugin.sources.code.terms import Name
from hook_plugin.sources.code.values import agrees
from hook_plugin.words import content_words, index_text

_MOST_FILES_READ = 300
_MODULE_ENDINGS = ("", ".py", ".ts", ".js", ".java", ".kt", ".rs", ".rb")


class _Candidate(NamedTuple):
    path: str
    site: Site
    source: Source


def anchors_of(text: str, commit: str, objects: Objects, root: Path) -> list[Anchor]:
    mentions = mentions_in(text)
    if not mentions:
        return []
    tying = _Tying(text, commit, objects, root)
    anchors: list[Anchor | None] = []
    names = []
    for mention in mentions:
        with suppress(GitFailed, Unreadable):
            paths = tying.paths(mention)
            tying.named_paths += paths
            if len(paths) == 1:
                anchors.append(Anchor("path", paths[0]))
            elif not paths:
                names.append(mention)
    for mention in names:
        with suppress(GitFailed, Unreadable):
            anchors.append(tying.name(mention))
    return list(dict.fromkeys(filter(None, anchors)))


class _Tying:
    def __init__(self, text: str, commit: str, objects: Objects, root: Path) -> None:
        self._text, self._commit, self._objects, self._root = text, commit, objects, root
        self.named_paths: list[str] = []

    def paths(self, mention: Mention) -> list[str]:
        for spelling in mention.paths:
            path = spelling.removeprefix(f"{self._root}/").removeprefix("@").removeprefix("./")
            is_rooted = path.startswith("/") or spelling.startswith(f"{self._root}/")
            path = path.strip("/")
            if self._objects.entry(self._commit, path):
                # "/health" is more likely a route than the folder of that name.
                return [] if spelling == f"/{path}" and path.isalpha() else [path]
            if not is_rooted and (found := self._objects.paths_ending(self._commit, path)):
                return found
        return []

    def name(self, mention: Mention) -> Anchor | None:
        name = mention.name
        if name is None:
            return None
        candidates = self._candidates(name, self.named_paths)
        is_clear = mention.is_marked or name.is_distinctive or name.owner or name.word.isupper()
        may_be_anywhere = is_clear or re.search(rf"{re.escape(name.word)} ?=", self._text)
        # Searching a whole commit is the one slow step, and a named file saves it.
        is_found = any(each.site.role is Role.DEFINITION for each in candidates)
        if not is_found and (may_be_anywhere or self._names_folder()):
            candidates = self._candidates(name, self._files_with(name))
        if not may_be_anywhere:
            candidates = [each for each in candidates if self._is_named(each.path)]
        for value in mention.values:
            if anchor := self._value(name, value, candidates):
                return anchor
        defined = [each for each in candidates if each.site.role is Role.DEFINITION]
        fitting = [each for each in defined if self._may_be_meant(mention, name, each)]
        # A script or an example file only sets an environment variable; the code gives it meaning.
        is_only_set = name.word.isupper() and not any(
            self._is_named(each.path) or not each.source.dialect.has_bare_values for each in fitting
        )
        if fitting and not (is_only_set and name.is_distinctive):
            return self._symbol(name, fitting)
        if module := self._module(mention, name):
            return module
        is_unmistakable = "_" in name.word or (name.is_distinctive and mention.is_marked)
        if candidates and is_unmistakable and not name.owner:
            path = self._likeliest(name, candidates)[0].path
            return Anchor("symbol", path, name.word, held_by=ANY_USE)
        return None

    def _names_folder(self) -> bool:
        entries = (self._objects.entry(self._commit, path) for path in self.named_paths)
        return any(entry and entry.is_folder for entry in entries)

    def _files_with(self, name: Name) -> list[str]:
        paths = self._objects.files_with(self._commit, name.word)
        if len(paths) <= _MOST_FILES_READ:
            return paths
        stems = (name.owner, name.word)
        return [path for path in paths if self._is_named(path) or stem_of(path) in stems]

    def _candidates(self, name: Name, paths: list[str]) -> list[_Candidate]:
        paths = [path for path in paths if standing_of(path) is not Standing.PROSE]
        candidates = []
        for path in paths[:_MOST_FILES_READ]:
            with suppress(Unreadable):
                entry = self._objects.entry(self._commit, path)
                if source := self._objects.source_with(name.word, path, entry):
                    candidates += [_Candidate(path, s, source) for s in source.sites(name.word)]
        if not name.owner:
            return candidates
        return [
            each
            for each in candidates
            if name.owner in (*each.site.scope.split("."), stem_of(each.path))
            or (name.owner in each.path.split("/")[-2:-1] and not each.site.scope)
        ]

    def _is_named(self, path: str) -> bool:
        return any(f"{path}/".startswith(f"{named}/") for named in self.named_paths)

    def _may_be_meant(self, mention: Mention, name: Name, candidate: _Candidate) -> bool:
        """A word that is also English, or a tool's name, needs more than a namesake."""
        is_named = self._is_named(candidate.path)
        is_config = candidate.source.dialect.is_config
        if name.is_distinctive or name.owner:
            return "_" in name.word or mention.is_marked or is_named or not is_config
        if not (mention.is_marked or name.word.isupper()):
            return False
        if is_named or (mention.is_key and mention.is_marked and is_config):
            return True
        is_other_kind = mention.is_key and not candidate.site.value
        if is_config or is_other_kind or standing_of(candidate.path) is not Standing.SOURCE:
            return False
        return name.is_call or not candidate.site.scope

    def _value(self, name: Name, value: str, candidates: list[_Candidate]) -> Anchor | None:
        # Chosen before the values are compared, or a test's copy would stand in for the real one.
        valued = [each for each in candidates if each.site.value and each.site.role > Role.ALIAS]
        best = min((self._rank(each) for each in valued), default=None)
        matching = [
            each
            for each in valued
            if self._rank(each) == best and agrees(value, each.site.value, each.source)
        ]
        if not matching:
            return None
        first, *others = self._likeliest(name, matching)
        if any(each.path != first.path for each in others):
            return Anchor("value", first.path, name.word, value, held_by=ANY_DEFINITION)
        is_single = all(each.site.scope == first.site.scope for each in others)
        scope = first.site.scope if is_single else ANY_SCOPE
        return Anchor("value", first.path, name.word, value, scope)

    def _symbol(self, name: Name, candidates: list[_Candidate]) -> Anchor | None:
        first, *others = self._likeliest(name, candidates)
        scope = name.owner if name.owner in first.site.scope.split(".") else ""
        is_shared = any(each.path != first.path for each in others)
        if is_shared and not (name.is_distinctive or name.owner or name.is_call):
            return None
        held_by = ANY_DEFINITION if is_shared else ""
        return Anchor("symbol", first.path, name.word, "", scope or ANY_SCOPE, held_by)

    def _module(self, mention: Mention, name: Name) -> Anchor | None:
        """`billing.tax_rules` and `hook_plugin` may be a file or a folder."""
        if not (mention.is_marked or "_" in name.word) or name.is_call:
            return None
        if not (name.owner or name.is_distinctive):
            return None
        path = f"{name.owner}/{name.word}".lstrip("/")
        for ending in _MODULE_ENDINGS:
            if len(found := self._objects.paths_ending(self._commit, path + ending)) == 1:
                return Anchor("path", found[0])
        return None

    def _rank(self, candidate: _Candidate) -> tuple[bool, Standing, int]:
        return not self._is_named(candidate.path), standing_of(candidate.path), -candidate.site.role

    def _likeliest(self, name: Name, candidates: list[_Candidate]) -> list[_Candidate]:
        """Those that fit equally well, by where they are and by the statement's other words."""
        said = content_words(index_text(self._text.replace(name.word, " ")))

        def misfit(candidate: _Candidate) -> tuple[tuple[bool, Standing, int], int]:
            place = f"{candidate.path.rpartition('.')[0]} {candidate.site.scope}"
            return self._rank(candidate), -len(said & content_words(index_text(place)))

        misfits = [misfit(each) for each in candidates]
        best = min(misfits)
        return [each for each, its in zip(candidates, misfits, strict=True) if its == best]
