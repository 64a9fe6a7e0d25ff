"""A clone's branches as last seen, and which passages belong to one that is not merged yet."""

from dataclasses import astuple, dataclass, replace
from enum import StrEnum

from hook_plugin.records import moment_after
from hook_plugin.store.database import Database
from hook_plugin.store.evidence import Evidence


class State(StrEnum):
    TRUNK = "trunk"
    # No commit of its own yet, or none since its merge. Its tip cannot tell it from a merged one.
    EMPTY = "empty"
    AHEAD = "ahead"
    # It had commits, and they were thrown away.
    RESET = "reset"


@dataclass(frozen=True, slots=True)
class Branch:
    clone: str
    name: str
    # The trunk has one here and one on each remote, with spaces between them.
    tip: str = ""
    state: State = State.EMPTY
    is_gone: bool = False
    # The patch ids that a squash of it would have, and some of its files, one to a line.
    patches: str = ""
    files: str = ""
    # Its tip when it was last found merged. All that was said on it until then went along.
    merged_tip: str = ""
    merged_until: str = ""

    @property
    def tips(self) -> list[str]:
        return self.tip.split()

    @property
    def is_trunk(self) -> bool:
        return self.state == State.TRUNK

    @property
    def is_ahead(self) -> bool:
        return self.state == State.AHEAD


class Branches:
    """Its methods that write are called inside a transaction."""

    def __init__(self, database: Database, evidence: Evidence) -> None:
        self._db = database
        self._evidence = evidence

    def of(self, clone: str) -> dict[str, Branch]:
        """In the order in which they were first seen."""
        rows = self._db.run("SELECT * FROM branches WHERE clone = ? ORDER BY rowid", clone)
        return {row[1]: Branch(*row) for row in rows}

    def clones(self) -> list[str]:
        return self._db.column("SELECT DISTINCT clone FROM branches")

    def put(self, branch: Branch) -> Branch:
        self._db.run(
            "INSERT INTO branches VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9) ON CONFLICT DO UPDATE"
            " SET (tip, state, is_gone, patches, files, merged_tip, merged_until)"
            " = (?3, ?4, ?5, ?6, ?7, ?8, ?9)",
            *astuple(branch),
        )
        return branch

    def hand_over(self, branch: Branch, heir: Branch) -> None:
        """Its commits and what was said on it become the other's, and it is no more."""
        self._db.run("DELETE FROM branches WHERE clone = ? AND name = ?", branch.clone, branch.name)
        self._db.run(
            "UPDATE OR REPLACE commits SET clone = ?, branch = ? WHERE clone = ? AND branch = ?",
            *(heir.clone, heir.name, branch.clone, branch.name),
        )
        for passage_id in self._on(branch.name):
            self.scope(passage_id, None if heir.is_trunk else heir.name)

    def rename(self, branch: Branch, name: str) -> Branch:
        self.hand_over(branch, renamed := replace(branch, name=name))
        return self.put(renamed)

    def merge(self, branch: Branch, squashed_as: str | None = None) -> None:
        last_said = self._db.value(
            "SELECT max(said_at) FROM passages WHERE unmerged = ?1 OR (branch = ?1 AND NOT placed)",
            branch.name,
        )
        merged = replace(branch, merged_tip=branch.tip, merged_until=moment_after(last_said or ""))
        self.put(replace(merged, state=State.EMPTY, patches="", files=""))
        self._db.run(
            "UPDATE commits SET merged = 1, squashed_as = ?"
            " WHERE clone = ? AND branch = ? AND NOT merged",
            *(squashed_as, branch.clone, branch.name),
        )
        for passage_id in self._on(branch.name):
            self.scope(passage_id, None)

    def spoken_on(self) -> list[str]:
        """The branches of the passages that are still to be placed."""
        sql = "SELECT DISTINCT branch FROM passages WHERE NOT placed AND branch NOT NULL"
        return self._db.column(sql)

    def place(self, name: str, now_called: str = "") -> None:
        """A branch of which git has no trace counts as merged, since most are."""
        unmerged = self._db.column(
            "SELECT id FROM passages WHERE NOT placed AND branch = ? AND said_at >"
            " (SELECT max(merged_until) FROM branches WHERE name = ?"
            "  HAVING NOT max(state = 'trunk'))",
            *(name, now_called or name),
        )
        self._db.run("UPDATE passages SET placed = 1 WHERE NOT placed AND branch = ?", name)
        for passage_id in unmerged:
            self.scope(passage_id, now_called or name)

    def scope(self, passage_id: str, unmerged: str | None) -> None:
        if self._db.run(
            "UPDATE passages SET unmerged = ?1 WHERE id = ?2 AND unmerged IS NOT ?1 RETURNING 1",
            *(unmerged, passage_id),
        ):
            self._evidence.reconsider(passage_id)

    def _on(self, name: str) -> list[str]:
        return self._db.column("SELECT id FROM passages WHERE unmerged = ?", name)
