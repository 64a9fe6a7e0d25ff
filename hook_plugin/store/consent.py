"""When the LLM was chosen, and so which conversations are older and need consent."""

import time
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from hook_plugin.records import Project
from hook_plugin.store.database import Database


@dataclass(frozen=True, slots=True)
class Choice:
    number: int
    provider: str
    made_at: str


class Consent:
    """The registry's part in feeding an LLM."""

    def __init__(self, registry: Database) -> None:
        self._db = registry

    def choice(self) -> Choice:
        rows = self._db.run("SELECT * FROM llm_choices ORDER BY number DESC LIMIT 1")
        return Choice(*rows[0]) if rows else Choice(0, "none", "")

    def choose(self, provider: str, made_at: str, sizes: Mapping[Path, int]) -> None:
        """`sizes` is how much of each transcript was written by then."""
        with self._db.transaction():
            if self.choice().provider == provider:
                return  # another process has just done this
            sql = "INSERT INTO llm_choices (provider, made_at) VALUES (?, ?)"
            self._db.run(sql, provider, made_at)
            self._db.run("DELETE FROM services WHERE name = 'llm'")
            # For a transcript outside Claude Code's folders, the size at which it was last read.
            self._db.run("UPDATE transcripts SET llm_watermark = coalesce(CAST(seen AS INT), 0)")
            self.hold_back(sizes)

    def withdraw(self) -> None:
        """When past choices are lost. Passages hold their numbers, so none may be used again."""
        self._db.run("INSERT INTO llm_choices VALUES (?, 'none', '')", time.time_ns() // 1000)

    def hold_back(self, sizes: Mapping[Path, int]) -> None:
        for path, size in sizes.items():
            self._db.run(
                "INSERT INTO transcripts (path, llm_watermark) VALUES (?1, ?2)"
                " ON CONFLICT DO UPDATE SET llm_watermark = ?2",
                *(str(path), size),
            )

    def watermark(self, transcript: Path) -> int:
        sql = "SELECT llm_watermark FROM transcripts WHERE path = ?"
        return int(self._db.value(sql, str(transcript)) or 0)

    def record_end(self, transcript: Path) -> None:
        sql = "UPDATE transcripts SET ended_at = ? WHERE path = ?"
        self._db.run(sql, time.time(), str(transcript))

    def ended_at(self, transcript: str) -> float:
        sql = "SELECT ended_at FROM transcripts WHERE path = ?"
        return float(self._db.value(sql, transcript) or 0)

    def set_has_work(self, project: Project, has_work: bool) -> None:
        sql = "UPDATE projects SET has_llm_work = ?1 WHERE id = ?2 AND has_llm_work != ?1"
        self._db.run(sql, has_work, project.id)

    def projects_with_work(self) -> list[Project]:
        sql = "SELECT id, root FROM projects WHERE has_llm_work ORDER BY rowid"
        return [Project(*row) for row in self._db.run(sql)]
