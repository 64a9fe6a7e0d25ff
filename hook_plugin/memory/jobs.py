"""The queue on disk, as its reader sees it. `client.enqueue` writes it."""

import os
import time
from dataclasses import dataclass
from pathlib import Path

from hook_plugin.home import Home, make_private_folder

_MAX_JOB_BYTES = 1 << 16
_MAX_SET_ASIDE = 100
_REPORTED_SECONDS = 7 * 24 * 3600
_ABANDONED_DRAFT_SECONDS = 3600


class BadJob(Exception):
    """The job can never be done."""


@dataclass(frozen=True, slots=True)
class Job:
    file: Path

    def read(self) -> tuple[str, dict[str, str]]:
        """Its kind and fields."""
        with self.file.open("rb") as stream:
            kind, *fields = os.fsdecode(stream.read(_MAX_JOB_BYTES)).split("\0")
        return kind, dict(field.partition("=")[::2] for field in fields)

    def finish(self) -> None:
        self.file.unlink(missing_ok=True)


def waiting_jobs(home: Home) -> list[Job]:
    """Oldest first."""
    try:
        with os.scandir(home.queue) as entries:
            files = [Path(entry.path) for entry in entries if entry.is_file()]
    except FileNotFoundError:
        return []
    return [Job(file) for file in sorted(files) if file.suffix != ".draft"]


def set_aside(home: Home, job: Job, reason: str) -> None:
    folder = make_private_folder(home.set_aside)
    note = folder / f"{job.file.name}.reason"
    note.touch(mode=0o600)
    note.write_text(reason, encoding="utf-8", errors="replace")
    job.file.replace(folder / job.file.name)
    for old in sorted(folder.glob("*.reason"))[:-_MAX_SET_ASIDE]:
        old.unlink()
        old.with_suffix("").unlink(missing_ok=True)


def reasons_set_aside(home: Home) -> dict[str, str]:
    """Only recent ones, since sweeps make up for a job, and nothing else would end the warning."""
    since = time.time() - _REPORTED_SECONDS
    notes = sorted(each for each in home.set_aside.glob("*.reason") if each.stat().st_mtime > since)
    return {str(note.with_suffix("")): note.read_text(encoding="utf-8") for note in notes}


def drop_abandoned_drafts(home: Home) -> None:
    """Those of couriers that were killed while writing. The sweep makes up for them."""
    for draft in home.queue.glob("*.draft"):
        started = draft.name.partition("-")[0]
        if started.isdigit() and time.time() - int(started) / 1e9 > _ABANDONED_DRAFT_SECONDS:
            draft.unlink(missing_ok=True)
