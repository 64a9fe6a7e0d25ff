"""What an LLM may be shown, what it has still to read, and what it made of the rest.

`choice` is the number of the user's choice of provider: see `consent.py`.
"""

import json
from collections.abc import Iterable
from typing import Any

from hook_plugin.store.database import Database

_WAITING = "FROM passages WHERE awaits_llm AND cleared_for = ?1"
# The drafts come first, so that the LLM's cells can take their place.
_READY = f"{_WAITING} AND judged_by != ''"
# Of a row of `cells`: whether the passage that its wording comes from may be shown.
_CLEARED = (
    "EXISTS (SELECT 1 FROM evidence JOIN passages ON passages.id = passage"
    " WHERE cell = cells.number AND evidence.text = cells.text AND cleared_for = ?1)"
)
_TOPIC_CLEARED = f"NOT EXISTS (SELECT 1 FROM cells WHERE topic = topics.id AND NOT {_CLEARED})"


class Outbox:
    def __init__(self, database: Database) -> None:
        self._db = database

    def clear(self, choice: int, passage_id: str) -> None:
        self._db.run("UPDATE passages SET cleared_for = ? WHERE id = ?", choice, passage_id)

    def clearances(self) -> list[tuple[int, str]]:
        return self._db.run("SELECT cleared_for, id FROM passages WHERE cleared_for")

    def clear_all(self, choice: int, paths: Iterable[str] | None) -> None:
        """Those from these transcripts, or with None all. Notes are never shown."""
        self._db.run(
            "UPDATE passages SET cleared_for = ?1"
            " WHERE kind != 'file' AND (?2 IS NULL OR path IN (SELECT value FROM json_each(?2)))",
            *(choice, _listed(paths)),
        )

    def held(self, choice: int, paths: Iterable[str] | None = None) -> list[tuple[str, str, bool]]:
        """The passages that need consent: id, transcript, and whether no LLM has read it."""
        return self._db.run(
            "SELECT id, path, awaits_llm FROM passages WHERE cleared_for != ?1"
            " AND kind = 'conversation' AND NOT (withdrawn OR sealed)"
            " AND (?2 IS NULL OR path IN (SELECT value FROM json_each(?2)))",
            *(choice, _listed(paths)),
        )

    def count_waiting(self, choice: int) -> int:
        return int(self._db.value(f"SELECT count(*) {_WAITING}", choice))

    def transcripts_waiting(self, choice: int) -> list[str]:
        """Oldest first, so that the LLM meets a statement before the one that replaces it."""
        sql = f"SELECT path {_READY} GROUP BY path ORDER BY min(said_at)"
        return self._db.column(sql, choice)

    def waiting(self, choice: int, path: str, limit: int) -> list[str]:
        sql = f"SELECT id {_READY} AND path = ?2 ORDER BY number LIMIT ?3"
        return self._db.column(sql, choice, path, limit)

    def extraction(self, passage_id: str) -> Any:
        stored = self._db.value("SELECT extraction FROM passages WHERE id = ?", passage_id)
        return stored and json.loads(stored)

    def record(self, passage_id: str, extraction: Any, steps_read: int) -> None:
        """It waits again if it grew while the LLM was reading."""
        self._db.run(
            "UPDATE passages SET extraction = ?, llm_problem = NULL,"
            " awaits_llm = json_array_length(steps) > ? WHERE id = ? AND NOT (withdrawn OR sealed)",
            *(json.dumps(extraction, ensure_ascii=False), steps_read, passage_id),
        )

    def set_aside(self, passage_id: str, reason: str) -> None:
        sql = "UPDATE passages SET awaits_llm = 0, llm_problem = ? WHERE id = ? AND NOT withdrawn"
        self._db.run(sql, reason, passage_id)

    def problems(self) -> dict[str, int]:
        """How many passages were set aside for each reason."""
        sql = "SELECT llm_problem, count(*) FROM passages WHERE llm_problem NOT NULL GROUP BY 1"
        return dict(self._db.run(sql))

    def retry(self, reasons: Iterable[str], paths: Iterable[str] | None) -> bool:
        """Let those that were set aside for these reasons wait again. False if there is none."""
        return bool(
            self._db.run(
                "UPDATE passages SET awaits_llm = 1, llm_problem = NULL"
                " WHERE llm_problem IN (SELECT value FROM json_each(?1))"
                " AND (?2 IS NULL OR path IN (SELECT value FROM json_each(?2))) RETURNING 1",
                *(_listed(reasons), _listed(paths)),
            )
        )

    def may_show(self, choice: int, cell_id: str) -> bool:
        return bool(self._db.value(f"SELECT {_CLEARED} FROM cells WHERE id = ?2", choice, cell_id))

    def topic_names(self, choice: int, limit: int) -> list[str]:
        """Those last spoken of first. A name that no LLM gave is made of its cells' words."""
        return self._db.column(
            f"SELECT name FROM topics WHERE {_TOPIC_CLEARED} ORDER BY named_by_llm DESC,"
            " (SELECT max(said_at) FROM cells WHERE topic = topics.id) DESC, name LIMIT ?2",
            *(choice, limit),
        )

    def topics_waiting(self, choice: int) -> list[str]:
        sql = f"SELECT id FROM topics WHERE awaits_llm AND NOT due AND {_TOPIC_CLEARED} ORDER BY id"
        return self._db.column(sql, choice)

    def keep_summary(self, topic_id: str) -> None:
        self._db.run("UPDATE topics SET awaits_llm = 0 WHERE id = ?", topic_id)


def _listed(paths: Iterable[str] | None) -> str | None:
    return None if paths is None else json.dumps(list(paths))
