"""The transcripts that lie on this machine."""

import os
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from hook_plugin.errors import HookmemError
from hook_plugin.home import claude_folder
from hook_plugin.sources.transcript import Transcript
from hook_plugin.store.places import top_folder
from hook_plugin.store.registry import Registry, stamp_of


def history_of(claude: Path) -> list[Path]:
    """An account's transcripts, newest first. Subagents' folders hold nothing that we keep."""
    return _newest_first((claude / "projects").glob("*/*.jsonl"))


def transcripts_under(paths: Iterable[Path]) -> list[Path]:
    found: list[Path] = []
    for path in paths:
        if not path.exists():
            raise HookmemError(f"{path} does not exist. Name a transcript, or a folder of them.")
        found += path.rglob("*.jsonl") if path.is_dir() else [path]
    return _newest_first(found)


def unread(registry: Registry) -> list[Path]:
    """The transcripts that changed since they were last looked at."""
    seen = registry.seen()
    changed = []
    for folder in registry.accounts() or [claude_folder()]:
        for path in history_of(folder):
            with suppress(OSError):
                if seen.get(str(path)) != stamp_of(path):
                    changed.append(path)
    return changed


def by_project(transcripts: Iterable[Path]) -> dict[Path, list[Path]]:
    """The conversations among these, under the project where each began. Stores nothing."""
    projects: dict[Path, list[Path]] = {}
    for path in transcripts:
        # One that cannot be read is reported when it is learned.
        with suppress(Exception), path.open("rb") as stream:
            opening = Transcript(path, stream).opening()
            if opening and opening.cwd:
                projects.setdefault(top_folder(opening.cwd), []).append(path)
    return projects


def _newest_first(paths: Iterable[Path]) -> list[Path]:
    modified = {}
    for path in paths:
        with suppress(OSError):  # Claude Code deletes old transcripts at any time
            if path.is_file():
                modified[Path(os.path.realpath(path))] = path.stat().st_mtime
    return sorted(modified, key=lambda path: (-modified[path], path))
