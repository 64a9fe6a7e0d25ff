"""What spans projects: which there are, what may be read, and where sections were written."""

import json
import os
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from hook_plugin.home import Home
from hook_plugin.records import Project
from hook_plugin.store.consent import Consent
from hook_plugin.store.database import Database
from hook_plugin.store.schema import REGISTRY_MIGRATIONS


@dataclass(frozen=True, slots=True)
class Placement:
    """A file that holds a memory section, with all that was added for its sake."""

    path: Path
    root: Path
    project_id: str
    created: tuple[str, ...] = ()
    exclude_file: str | None = None
    exclude_line: str | None = None
    # The last few that were written, newest first: each line's checksum under its cell's id.
    versions: tuple[dict[str, str], ...] = ()


def stamp_of(transcript: Path) -> str:
    status = transcript.stat()
    return f"{status.st_size}:{status.st_mtime_ns}"


class Registry(Database):
    def __init__(self, home: Home, draft: Path | None = None) -> None:
        self._home = home
        super().__init__(draft or home.registry, REGISTRY_MIGRATIONS)
        self.consent = Consent(self)

    def project(self, project_id: str) -> Project:
        return Project(project_id, self.value("SELECT root FROM projects WHERE id = ?", project_id))

    def projects(self) -> list[Project]:
        """Those that have ever had anything to learn."""
        sql = "SELECT id, root FROM projects WHERE settled_for IS NOT NULL ORDER BY root"
        return [Project(*row) for row in self.run(sql)]

    def projects_with_a_store(self) -> list[Project]:
        return [each for each in self.projects() if self._home.database(each.id).exists()]

    def unsettled(self, setup: str) -> list[Project]:
        sql = "SELECT id, root FROM projects WHERE settled_for != ? ORDER BY rowid"
        return [Project(*row) for row in self.run(sql, setup)]

    def mark_unsettled(self, project: Project) -> None:
        """It has something to learn, and is among `projects` from now on.

        Call before a write, in case of a crash. Without the learning lock, call after it too, in
        case a learner found nothing to do meanwhile.
        """
        self.mark_settled(project, "")

    def mark_settled(self, project: Project, setup: str) -> None:
        """Nothing is left to learn, for as long as the embedder is set up this way."""
        self.run(
            "INSERT INTO projects (id, root, settled_for) VALUES (?1, ?2, ?3)"
            " ON CONFLICT DO UPDATE SET settled_for = ?3 WHERE settled_for IS NOT ?3",
            *(project.id, project.root, setup),
        )

    def announced(self, project: Project) -> int:
        return int(self.value("SELECT announced FROM projects WHERE id = ?", project.id) or 0)

    def set_announced(self, project: Project, mark: int) -> None:
        self.run("UPDATE projects SET announced = ? WHERE id = ?", mark, project.id)

    def accounts(self) -> dict[Path, bool]:
        """Claude Code's folders that we are installed in, and whether history was allowed."""
        rows = self.run("SELECT folder, history FROM accounts")
        return {Path(folder): bool(history) for folder, history in rows}

    def add_account(self, folder: Path, history: bool, off_limits: Iterable[Path]) -> None:
        """What these transcripts hold today will be read only when asked for by name."""
        with self.transaction():
            self.run("INSERT OR REPLACE INTO accounts VALUES (?, ?)", str(folder), history)
            for transcript in off_limits:
                with suppress(FileNotFoundError):  # Claude Code deletes old ones at any time
                    self.set_watermark(transcript, transcript.stat().st_size)

    def forget_accounts(self) -> None:
        self.run("DELETE FROM accounts")

    def watermark(self, transcript: Path) -> int:
        sql = "SELECT watermark FROM transcripts WHERE path = ?"
        return int(self.value(sql, str(transcript)) or 0)

    def set_watermark(self, transcript: Path, offset: int) -> None:
        self.run(
            "INSERT INTO transcripts (path, watermark, seen) VALUES (?1, ?2, ?3)"
            " ON CONFLICT DO UPDATE SET watermark = ?2, seen = ?3",
            *(str(transcript), offset, stamp_of(transcript)),
        )

    def seen(self) -> dict[str, str]:
        return dict(self.run("SELECT path, seen FROM transcripts"))

    def read_before(self) -> list[Path]:
        sql = "SELECT path FROM transcripts WHERE read_at NOT NULL"
        return list(map(Path, self.column(sql)))

    def unsee(self, transcripts: Iterable[Path]) -> None:
        self.run(
            "UPDATE transcripts SET seen = NULL, broken_lines = 0, unknown_records = 0"
            " WHERE path IN (SELECT value FROM json_each(?))",
            json.dumps(list(map(str, transcripts))),
        )

    def was_seen(self, transcript: Path, stamp: str) -> bool:
        sql = "SELECT 1 FROM transcripts WHERE path = ? AND seen = ? AND problem IS NULL"
        return bool(self.value(sql, str(transcript), stamp))

    def record_read(
        self,
        transcript: Path,
        stamp: str | None,
        broken_lines: int = 0,
        unknown_records: int = 0,
        problem: str | None = None,
    ) -> None:
        self.run(
            "INSERT INTO transcripts (path, seen, broken_lines, unknown_records, problem, read_at)"
            " VALUES (?1, ?2, ?3, ?4, ?5, strftime('%Y-%m-%dT%H:%M:%SZ'))"
            " ON CONFLICT DO UPDATE SET seen = ?2, broken_lines = broken_lines + ?3,"
            " unknown_records = unknown_records + ?4, problem = ?5, read_at = excluded.read_at",
            *(str(transcript), stamp, broken_lines, unknown_records, problem),
        )

    def problems(self) -> dict[str, str]:
        """Transcripts that were set aside and still exist, each with the reason."""
        rows = self.run("SELECT path, problem FROM transcripts WHERE problem IS NOT NULL")
        return {path: problem for path, problem in rows if os.path.lexists(path)}

    def reading_totals(self) -> dict[str, int | str | None]:
        row = self.run(
            "SELECT count(read_at), max(read_at), coalesce(sum(broken_lines), 0),"
            " coalesce(sum(unknown_records), 0) FROM transcripts WHERE problem IS NULL"
        )[0]
        names = ("read", "last_read_at", "broken_lines", "unknown_records")
        return dict(zip(names, row, strict=True))

    def sync_state(self) -> dict[str, Any]:
        return {key: json.loads(value) for key, value in self.run("SELECT key, value FROM sync")}

    def set_sync_state(self, state: dict[str, Any]) -> None:
        self.run(
            "INSERT OR REPLACE INTO sync SELECT key, value FROM json_each(?)",
            json.dumps({key: json.dumps(value) for key, value in state.items()}),
        )

    def placements(self, project: Project | None = None) -> list[Placement]:
        rows = self.run(
            "SELECT * FROM sections WHERE ?1 IS NULL OR project = ?1", project and project.id
        )
        return [
            Placement(
                *(Path(path), Path(root), project_id, tuple(json.loads(created))),
                *(exclude_file, exclude_line, tuple(json.loads(versions))),
            )
            for path, root, project_id, created, exclude_file, exclude_line, versions in rows
        ]

    def add_placement(self, placement: Placement) -> None:
        self.run(
            "INSERT OR REPLACE INTO sections VALUES (?, ?, ?, ?, ?, ?, ?)",
            *(str(placement.path), str(placement.root), placement.project_id),
            *(json.dumps(placement.created), placement.exclude_file, placement.exclude_line),
            json.dumps(placement.versions),
        )

    def move_project(self, project: Project, root: str) -> None:
        """Its sections moved with it, and must still be found to be taken out."""

        def moved(path: str | Path) -> str:
            inside = Path(path).is_relative_to(project.root)
            return str(root / Path(path).relative_to(project.root) if inside else path)

        self.run("UPDATE projects SET root = ? WHERE id = ?", root, project.id)
        for old in self.placements(project):
            self.drop_placement(old)
            self.add_placement(
                replace(
                    old,
                    path=Path(moved(old.path)),
                    root=Path(moved(old.root)),
                    created=tuple(map(moved, old.created)),
                    exclude_file=old.exclude_file and moved(old.exclude_file),
                )
            )

    def drop_placement(self, placement: Placement) -> None:
        self.run("DELETE FROM sections WHERE path = ?", str(placement.path))

    def _has_existed(self) -> bool:
        has_stores = any(self._home.projects.glob("*/memory.db"))
        return self.path == self._home.registry and (has_stores or super()._has_existed())
