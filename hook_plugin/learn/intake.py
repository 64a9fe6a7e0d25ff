"""A unit of reading: one transcript, or many that share its open stores and its commits."""

import stat
from dataclasses import dataclass, field
from pathlib import Path

from hook_plugin.config import Config
from hook_plugin.errors import StoreError, TranscriptError, reason_of
from hook_plugin.learn.reading import Reading, clearance_for, commit
from hook_plugin.learn.stores import Stores
from hook_plugin.learn.whereabouts import Whereabouts
from hook_plugin.records import IndexReport, Project
from hook_plugin.sources.scrub import printable, scrub
from hook_plugin.sources.transcript import BUFFER_BYTES, MAX_TRANSCRIPT_BYTES, Transcript
from hook_plugin.store.places import Place
from hook_plugin.store.registry import stamp_of
from hook_plugin.store.tombstones import Tombstones


@dataclass(frozen=True, slots=True)
class Visit:
    path: Path
    stamp: str
    transcript: Transcript
    reading: Reading | None


@dataclass(slots=True)
class Intake:
    """`Learner.read` explains `cwd`, `into` and `whole`. Nothing is sure before `finish`."""

    stores: Stores
    config: Config
    report: IndexReport
    whereabouts: Whereabouts
    cwd: str | None
    into: Place | None
    whole: bool
    projects: set[Project] = field(default_factory=set)
    # Those whose last part waits for a commit, under the project where they began.
    _unsaved: dict[Project, list[Visit]] = field(default_factory=dict)
    _outcomes: list[tuple[Path, str | None, int, int, str | None]] = field(default_factory=list)

    def read(self, path: Path, may_wait: bool = True) -> None:
        path = self.whereabouts.real_file(path)
        stamp = None
        try:
            stamp = stamp_of(path)
            if self.whole or not self.stores.registry.was_seen(path, stamp):
                self._read(path, stamp, may_wait)
        except FileNotFoundError:
            pass  # a conversation that ended before its first prompt has no file
        except StoreError:
            raise
        except Exception as error:  # a plugin's reader may raise anything
            is_explained = isinstance(error, OSError | TranscriptError)
            reason = (
                reason_of(error) if is_explained else scrub(f"its reader failed: {error!r}")[:300]
            )
            self.report.skipped[str(path)] = reason
            self._outcomes.append((path, stamp, 0, 0, reason))

    def finish(self) -> None:
        """A store that fails holds up no other. Its transcripts stay unseen."""
        failure = None
        while self._unsaved:
            try:
                self._save(next(iter(self._unsaved)))
            except StoreError as error:
                failure = failure or error
        if self._outcomes:
            with self.stores.registry.transaction():
                for outcome in self._outcomes:
                    self.stores.registry.record_read(*outcome)
        if failure:
            raise failure

    def _read(self, path: Path, stamp: str, may_wait: bool) -> None:
        registry = self.stores.registry
        status = path.stat()
        if not stat.S_ISREG(status.st_mode):
            raise TranscriptError("it is not a regular file")
        if status.st_size > MAX_TRANSCRIPT_BYTES:
            raise TranscriptError(f"it is larger than {MAX_TRANSCRIPT_BYTES >> 30} GB")
        watermark = 0 if self.whole else registry.watermark(path)
        if watermark > status.st_size:
            watermark = status.st_size
            registry.set_watermark(path, watermark)

        with path.open("rb", BUFFER_BYTES) as stream:
            transcript = Transcript(path, stream)
            visit = Visit(path, stamp, transcript, reading := self._reading_of(transcript))
            if reading:
                for is_last in reading.parts(watermark):
                    destinations = reading.destinations
                    if may_wait and is_last and len(destinations) == 1:
                        self._unsaved.setdefault(reading.home, []).append(visit)
                        return
                    for project in destinations:  # so that passages are stored in the order read
                        self._save(project)
                    commit([reading], self.stores)
        self._count(visit)

    def _reading_of(self, transcript: Transcript) -> Reading | None:
        """None if it has no turns, or took place nowhere or in an excluded folder."""
        config, path = self.config, transcript.path
        if (opening := transcript.opening()) is None:
            return None
        folder = printable(opening.cwd or self.cwd or "")
        if not (self.into or folder) or config.excludes(folder or str(path)):
            return None
        began_in = self.into or self.whereabouts.place(folder, None)
        if config.excludes(began_in.project.root):
            return None
        return Reading(
            *(transcript, began_in, self.stores, config, self.whereabouts),
            follow_cwd=self.into is None,
            clearance=clearance_for(self.stores.registry, config, path, self.whole),
            forgotten=Tombstones.load(self.stores.home),
        )

    def _save(self, project: Project) -> None:
        visits = self._unsaved.pop(project, [])
        try:
            commit([visit.reading for visit in visits if visit.reading], self.stores)
        except StoreError:
            raise
        except Exception:  # one of them has turns that cannot be stored, and must fail alone
            for visit in visits:
                self.read(visit.path, may_wait=False)
        else:
            for visit in visits:
                self._count(visit)

    def _count(self, visit: Visit) -> None:
        report = self.report
        projects = visit.reading.projects if visit.reading else set()
        skipped = (visit.transcript.broken_lines, visit.transcript.unknown_records)
        if any(skipped) and not projects and self.stores.registry.was_seen(visit.path, visit.stamp):
            skipped = (0, 0)
        self._outcomes.append((visit.path, visit.stamp, *skipped, None))
        self.projects |= projects
        report.transcripts += 1
        report.passages += visit.reading.new_passages if visit.reading else 0
        report.broken_lines += skipped[0]
        report.unknown_records += skipped[1]
        if projects:
            report.projects = sorted({*report.projects, *(each.root for each in projects)})
