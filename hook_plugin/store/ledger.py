"""What calls to providers have cost, over all projects, and how each provider is doing."""

import time
from dataclasses import dataclass
from datetime import date, timedelta

from hook_plugin.store.database import Database

# A window that slides, so that midnight cannot double a day's spend.
DAY_SECONDS = 86_400
FAILURES_IN_A_ROW = 3

_KEPT_SECONDS = 90 * DAY_SECONDS


@dataclass(frozen=True, slots=True)
class Health:
    last_success_at: float | None = None
    last_error: str | None = None
    last_error_at: float | None = None
    stalled_since: float | None = None


class Ledger:
    """One service's account: that of the `llm` or of the `embedder`."""

    def __init__(self, database: Database, service: str) -> None:
        self._db = database
        self._service = service

    def used(self) -> int:
        sql = "SELECT total(tokens) FROM spending WHERE service = ? AND at > ?"
        return int(self._db.value(sql, self._service, time.time() - DAY_SECONDS))

    def by_day(self, days: int) -> dict[date, int]:
        """For each of the last local days, oldest first. Entries are kept for 90."""
        rows = self._db.run(
            "SELECT date(at, 'unixepoch', 'localtime'), sum(tokens) FROM spending"
            " WHERE service = ? AND at > ? GROUP BY 1",
            *(self._service, time.time() - (days + 1) * DAY_SECONDS),
        )
        spent, today = dict(rows), date.today()
        span = (today - timedelta(days=ago) for ago in reversed(range(days)))
        return {day: spent.get(day.isoformat(), 0) for day in span}

    def reserve(self, tokens: int, cap: int) -> int | None:
        """The entry's number, or None if it does not fit. After a crash it counts in full."""
        with self._db.transaction():
            if self.used() + tokens > cap:
                return None
            self._db.run("DELETE FROM spending WHERE at < ?", time.time() - _KEPT_SECONDS)
            sql = "INSERT INTO spending (service, at, tokens) VALUES (?, ?, ?) RETURNING number"
            return int(self._db.value(sql, self._service, time.time(), tokens))

    def settle(self, entry: int, tokens: int) -> None:
        self._db.run("UPDATE spending SET tokens = ? WHERE number = ?", tokens, entry)

    def health(self) -> Health:
        rows = self._db.run(
            "SELECT last_success_at, last_error, last_error_at, stalled_since FROM services"
            " WHERE name = ?",
            self._service,
        )
        return Health(*rows[0]) if rows else Health()

    def record_success(self) -> None:
        self._db.run(
            "INSERT INTO services (name, last_success_at) VALUES (?1, ?2)"
            " ON CONFLICT DO UPDATE SET last_success_at = ?2, stalled_since = NULL, failures = 0",
            *(self._service, time.time()),
        )

    def record_error(self, message: str, stalls: bool) -> None:
        self._db.run(
            "INSERT INTO services (name, last_error, last_error_at, stalled_since)"
            " VALUES (?1, ?2, ?3, ?4) ON CONFLICT DO UPDATE SET last_error = ?2,"
            " last_error_at = ?3, stalled_since = coalesce(stalled_since, ?4)",
            *(self._service, message, time.time(), time.time() if stalls else None),
        )

    def count_failure(self) -> int:
        """How many jobs in a row were given up."""
        sql = "INSERT INTO services (name, failures) VALUES (?, 1) ON CONFLICT DO UPDATE"
        return int(
            self._db.value(f"{sql} SET failures = failures + 1 RETURNING failures", self._service)
        )

    def end_stall(self) -> None:
        """Nothing waits any longer. That does not count if it is because all was given up."""
        self._db.run(
            "UPDATE services SET stalled_since = NULL"
            " WHERE name = ? AND stalled_since NOT NULL AND failures < ?",
            *(self._service, FAILURES_IN_A_ROW),
        )
