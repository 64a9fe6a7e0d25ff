"""One store's side of a sync: what it has changed, and taking in what others have."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

from hook_plugin.learn.notes.scanning import scan_to_the_end
from hook_plugin.learn.notes.shelf import Shelf
from hook_plugin.learn.stores import Stores
from hook_plugin.memory.syncing import notes
from hook_plugin.memory.syncing.files import Line, digest_of, name_of
from hook_plugin.records import Project
from hook_plugin.store.journal import Version
from hook_plugin.store.receiving import Receiving
from hook_plugin.store.replica import STAYS_HOME, EvidenceRecord, Replica
from hook_plugin.store.tombstones import Tombstone, Tombstones, bury
from hook_plugin.sync.merging import checksums

# `remember` must not wait for a whole store to be looked through.
_KEYS_PER_COMMIT = 500


class Unsent(NamedTuple):
    line: Line
    mark: int
    # False if it is as it was shared, and only the remote's copy is gone.
    is_changed: bool


class Side:
    """Within one unit of work."""

    def __init__(
        self, stores: Stores, project: Project, is_withheld: Callable[[str], bool]
    ) -> None:
        self.project = project
        self.store = stores.of(project)
        self.shelf = Shelf.of(stores.home, stores.registry, project)
        self.replica = Replica(self.store, self.shelf.ours.top, is_withheld)
        self.journal = self.replica.journal
        self._stores = stores
        self._leaving: set[str] = set()

    def tombstones(self) -> dict[str, Tombstone]:
        entries = Tombstones.load(self._stores.home).of(self.project).entries
        return {f"forgotten:{name_of(each)}": replace(each, project="") for each in entries}

    def unsent_tombstones(self) -> dict[str, Tombstone]:
        every = self.tombstones().items()
        return {key: each for key, each in every if not self._is_held(self.journal.version(key))}

    def unsent(self) -> Iterator[Unsent]:
        """All that differs from what the remote has. Marks that prove idle are dropped."""
        journal, tombstones = self.journal, self.unsent_tombstones()
        with self.store.transaction():
            if not journal.is_kept:
                journal.start()
            journal.mark(tombstones)
        for evidence in _batches(names_of("evidence", journal.edits())):
            with self.store.transaction():
                self.replica.label_cells(evidence)
                self.replica.settle_predecessors(evidence)
        edits, clock = journal.edits(), journal.clock + 1
        for keys in _batches(edits):
            with self.store.transaction():
                found = [self._line(key, clock, tombstones) for key in keys]
                pairs = list(zip(keys, found, strict=True))
                journal.unmark(edits[key] for key, line in pairs if not line)
            yield from (
                Unsent(line, edits[key], line.clock == clock) for key, line in pairs if line
            )

    def resend(self, paths: Collection[str]) -> None:
        """What still stands in these files is to go into new ones, for they will be removed."""
        self._leaving = set(paths)
        with self.store.transaction():
            self.journal.mark(self.journal.keys_in(paths))

    def receive(self, files: Mapping[str, list[Line]], blobs: Mapping[str, str]) -> int:
        """Gives how many records were news. `blobs` has all the files that the remote holds."""
        store, journal, stores = self.store, self.journal, self._stores
        unsent = {each.line.key for each in self.unsent() if each.is_changed}
        latest: dict[str, tuple[Line, Version]] = {}
        for path, lines in files.items():
            for line in lines:
                version = version_of(line, path)
                if line.key not in latest or latest[line.key][1][:2] < version[:2]:
                    latest[line.key] = line, version
        news: dict[str, dict[str, Any]] = defaultdict(dict)
        versions: dict[str, Version] = {}
        bases: dict[str, list[str]] = {}
        for key, (line, theirs) in latest.items():
            ours, (kind, _, name) = journal.version(key), key.partition(":")
            is_news = theirs.digest != ours.digest
            if kind == "note" and line.value and is_news and line.clock <= journal.clock:
                # Its writer had not read all of ours: the remote was lost, or the project was
                # taken for two. With no common version, all lines of both are kept.
                versions[key] = theirs._replace(clock=max(theirs.clock, ours.clock), digest="")
                news[kind][name], bases[key] = line.value, []
            elif theirs[:2] >= ours[:2]:
                versions[key] = theirs._replace(label=theirs.label or ours.label)
                if is_news:
                    news[kind][name], bases[key] = line.value, (ours.lines or "").split()
        stores.registry.mark_unsettled(self.project)
        self._take_in_files(news, bases, latest, unsent)
        with store.transaction():
            Receiving(self.replica, unsent).put(news, versions)
            journal.mark(bases)
            journal.add_arrivals(bases)
            if news["forgotten"]:
                journal.set_must_clean(True)
            for path, lines in files.items():
                journal.add_file(path, blobs[path], max((each.clock for each in lines), default=0))
        return len(bases)

    def was_shared(self, tombstone: Tombstone) -> bool:
        """Evidence has a label here only if this machine had it."""
        return any(self.journal.version(f"evidence:{each}").label for each in tombstone.ids)

    def _take_in_files(
        self,
        news: Mapping[str, Mapping[str, Any]],
        bases: Mapping[str, list[str]],
        told: Collection[str],
        unsent: Collection[str],
    ) -> None:
        """Tombstones and notes. If the records do not follow, doing this again is harmless."""
        home, known = self._stores.home, self.tombstones()
        theirs = list(news["forgotten"].values())
        new = (each for each in theirs if f"forgotten:{name_of(each)}" not in known)
        ours = [each for key, each in self.unsent_tombstones().items() if key not in told]
        bury(home, (replace(each, project=self.project.id) for each in new))
        here, there = (
            notes.Forgotten(own, list(filter(self.was_shared, own))) for own in (ours, theirs)
        )
        texts: dict[str, str | None] = dict.fromkeys(names_of("note", unsent) if theirs else ())
        texts |= {name: text or "" for name, text in news["note"].items()}
        paths = []
        for name, text in texts.items():
            if path := notes.path_of(self.shelf, name):
                notes.take_in(path, name, bases.get(f"note:{name}", []), text, here, there)
                paths.append(path)
        # Notes that are not ours are read again, without what was forgotten.
        for path in map(Path, self.store.notes.under() if theirs else ()):
            if not self.shelf.ours.holds(path):
                self.store.notes.outdate(str(path))
                paths.append(path)
        self._scan_keeping_corrections(paths)

    def _scan_keeping_corrections(self, paths: list[Path]) -> None:
        """A scan drops them with their sentence. Here, only a record that deletes one may."""
        store, evidence = self.store, self.store.evidence
        chunks = (chunk for path in paths for chunk in store.notes.chunks(str(path)))
        sentences = (said for chunk in chunks for said in evidence.in_passage(chunk))
        cells = [[each for each in evidence.behind(said.id) if each.corrects] for said in sentences]
        scan_to_the_end(self._stores.home, self._stores.registry, self.shelf, paths)
        with store.transaction():
            for corrections in cells:
                for said in (each for each in corrections if not evidence.get(each.id)):
                    evidence.put(said, beside=corrections[0].id, may_repeat=False)

    def _line(self, key: str, clock: int, tombstones: Mapping[str, Tombstone]) -> Line | None:
        kind, _, name = key.partition(":")
        version = self.journal.version(key)
        value: object
        if kind == "forgotten":
            value = tombstones.get(key, STAYS_HOME)
        elif kind == "note":
            value = notes.text_to_share(self.shelf, name)
        else:
            value = self.replica.value(kind, name)
        if value is STAYS_HOME:
            self.journal.outdate_file(version.file if kind == "topic" else None)
            return None
        # What it had retired has no successor on any machine, if all know that it is gone.
        was_known = version.clock or (kind == "evidence" and self.replica.was_withdrawn(name))
        if value is None and not was_known:
            return None
        if digest_of(value) != version.digest:
            return Line(key, clock, value)
        return None if self._is_held(version) else Line(key, version.clock, value)

    def _is_held(self, version: Version) -> bool:
        return bool(version.file) and version.file not in self._leaving


def version_of(line: Line, path: str) -> Version:
    label = line.value.label if isinstance(line.value, EvidenceRecord) else None
    lines = " ".join(checksums(line.value)) if isinstance(line.value, str) else None
    return Version(line.clock, digest_of(line.value), path, label, lines)


def names_of(kind: str, keys: Iterable[str]) -> list[str]:
    return [key.partition(":")[2] for key in keys if key.startswith(f"{kind}:")]


def _batches(keys: Iterable[str]) -> Iterator[list[str]]:
    rest = iter(keys)
    while batch := list(islice(rest, _KEYS_PER_COMMIT)):
        yield batch
