"""A unit of reading: one transcript, or many that share its open stores and its waits for disk."""

import stat
from pathlib import Path

from hook_plugin.config import Config
from hook_plugin.errors import StoreError, TranscriptError
from hook_plugin.learn.reading import Reading, clearance_for
from hook_plugin.learn.stores import Stores
from hook_plugin.learn.whereabouts import Whereabouts
from hook_plugin.records import IndexReport, Project
from hook_plugin.sources.scrub import printable, scrub
from hook_plugin.sources.transcript import BUFFER_BYTES, Transcript
from hook_plugin.store.places import Place
from hook_plugin.store.registry import stamp_of
from hook_plugin.store.tombstones import Tombstones


class Intake:
    def __init__(
        self, stores: Stores, config: Config, report: IndexReport, whereabouts: Whereabouts
    ) -> None:
        self._stores = stores
        self._registry = stores.registry
        self._config = config
        self._report = report
        self._whereabouts = whereabouts
        self._outcomes: list[tuple[Path, str | None, int, int, str | None]] = []

    def read(self, path: Path, cwd: str | None, into: Place | None, whole: bool) -> set[Project]:
        """See `Learner.read`."""
        path = self._whereabouts.real_file(path)
        stamp = None
        try:
            stamp = stamp_of(path)
            if not whole and self._registry.was_seen(path, stamp):
                return set()
            return self._read(path, stamp, cwd, into, whole)
        except FileNotFoundError:
            return set()  # a conversation that ended before its first prompt has no file
        except StoreError:
            raise
        except Exception as error:  # a plugin's reader may raise anything
            is_explained = isinstance(error, OSError | TranscriptError)
            reason = getattr(error, "strerror", None) or str(error)
            reason = reason if is_explained else scrub(f"its reader failed: {error!r}")[:300]
            self._report.skipped[str(path)] = reason
            self._outcomes.append((path, stamp, 0, 0, reason))
            return set()

    def finish(self) -> None:
        """A file counts as seen only once its passages would outlast a power cut."""
        self._stores.sync()
        if self._outcomes:
            with self._registry.transaction():
                for outcome in self._outcomes:
                    self._registry.record_read(*outcome)

    def _read(
        self, path: Path, stamp: str, cwd: str | None, into: Place | None, whole: bool
    ) -> set[Project]:
        registry, config, report = self._registry, self._config, self._report
        status = path.stat()
        if not stat.S_ISREG(status.st_mode):
            raise TranscriptError("it is not a regular file")
        watermark = 0 if whole else registry.watermark(path)
        if watermark > status.st_size:
            watermark = status.st_size
            registry.set_watermark(path, watermark)

        projects: set[Project] = set()
        with path.open("rb", BUFFER_BYTES) as stream:
            transcript = Transcript(path, stream)
            opening = transcript.opening()
            folder = printable((opening and opening.cwd) or cwd or "")
            if opening and (into or folder) and not config.excludes(folder or str(path)):
                began_in = into or self._whereabouts.place(folder, None)
                if not config.excludes(began_in.project.root):
                    with self._stores.of(began_in.project).syncing_later():
                        reading = Reading(
                            *(transcript, began_in, self._stores, config, self._whereabouts),
                            follow_cwd=into is None,
                            clearance=clearance_for(registry, config, path, whole),
                            forgotten=Tombstones.load(self._stores.home),
                        )
                        reading.run(watermark)
                    projects = reading.projects
                    report.passages += reading.new_passages
        skipped = (transcript.broken_lines, transcript.unknown_records)
        if any(skipped) and not projects and registry.was_seen(path, stamp):
            skipped = (0, 0)
        self._outcomes.append((path, stamp, *skipped, None))
        report.transcripts += 1
        report.broken_lines += skipped[0]
        report.unknown_records += skipped[1]
        if projects:
            report.projects = sorted({*report.projects, *(each.root for each in projects)})
        return projects
