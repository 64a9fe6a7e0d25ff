"""A clone's branches as last seen, and which passages belong to one that is not merged yet."""

from dataclasses import astuple, dataclass, replace

from hook_plugin.records import moment_after
from hook_plugin.store.database import Database
from hook_plugin.store.evidence import Evidence


@dataclass(frozen=True, slots=True)
class Branch:
    clone: str
    name: str
    tip: str = ""
    is_trunk: bool = False
    # Whether it has had commits of its own since it was last merged. A new branch lies wholly
    # within the trunk, just as a merged one does.
    has_own: bool = False
    # The patch ids that a squash of it would have, with spaces between them.
    patches: str = ""
    # Its tip when it was last found merged. All that was said on it until then went along.
    merged_tip: str = ""
    merged_until: str = ""


class Branches:
    """Its methods that write are called inside a transaction."""

    def __init__(self, database: Database, evidence: Evidence) -> None:
        self._db = database
        self._evidence = evidence

    def of(self, clone: str) -> dict[str, Branch]:
        rows = self._db.run("SELECT * FROM branches WHERE clone = ?", clone)
        return {row[1]: Branch(*row) for row in rows}

    def put(self, branch: Branch) -> None:
        sql = "INSERT OR REPLACE INTO branches VALUES (?, ?, ?, ?, ?, ?, ?, ?)"
        self._db.run(sql, *astuple(branch))

    def drop(self, branch: Branch) -> None:
        self._db.run("DELETE FROM branches WHERE clone = ? AND name = ?", branch.clone, branch.name)

    def move_clone(self, old: str, new: str) -> None:
        for table in ("branches", "commits"):
            self._db.run(f"UPDATE OR IGNORE {table} SET clone = ? WHERE clone = ?", new, old)
            self._db.run(f"DELETE FROM {table} WHERE clone = ?", old)

    def clones(self) -> list[str]:
        return self._db.column("SELECT DISTINCT clone FROM branches")

    def rename(self, branch: Branch, name: str) -> Branch:
        self.drop(branch)
        self.put(renamed := replace(branch, name=name))
        sql = "UPDATE OR REPLACE commits SET branch = ? WHERE clone = ? AND branch = ?"
        self._db.run(sql, name, branch.clone, branch.name)
        self._db.run(
            "UPDATE passages SET branch = ? WHERE branch = ? AND NOT placed", name, branch.name
        )
        for passage_id in self._on(branch.name):
            self.scope(passage_id, name)
        return renamed

    def merge(self, branch: Branch) -> None:
        sql = (
            "SELECT max(said_at) FROM passages WHERE unmerged = ?1 OR (branch = ?1 AND NOT placed)"
        )
        until = moment_after(self._db.value(sql, branch.name) or "")
        self.put(
            replace(branch, has_own=False, patches="", merged_tip=branch.tip, merged_until=until)
        )
        sql = "UPDATE commits SET merged = 1 WHERE clone = ? AND branch = ?"
        self._db.run(sql, branch.clone, branch.name)
        for passage_id in self._on(branch.name):
            self.scope(passage_id, None)

    def spoken_on(self) -> list[str]:
        """The branches of the passages that are still to be placed."""
        return self._db.column(
            "SELECT DISTINCT branch FROM passages WHERE NOT placed AND branch NOT NULL"
        )

    def place(self, names: list[str]) -> None:
        """A branch that was gone before we saw it counts as merged, since most are."""
        for name in names:
            unmerged = self._db.column(
                "SELECT id FROM passages WHERE NOT placed AND branch = ?1 AND said_at >"
                " (SELECT max(merged_until) FROM branches"
                " WHERE name = ?1 HAVING NOT max(is_trunk))",
                name,
            )
            self._db.run("UPDATE passages SET placed = 1 WHERE NOT placed AND branch = ?", name)
            for passage_id in unmerged:
                self.scope(passage_id, name)

    def scope(self, passage_id: str, unmerged: str | None) -> None:
        if self._db.run(
            "UPDATE passages SET unmerged = ?1 WHERE id = ?2 AND unmerged IS NOT ?1 RETURNING 1",
            *(unmerged, passage_id),
        ):
            self._evidence.reconsider(passage_id)

    def _on(self, name: str) -> list[str]:
        return self._db.column("SELECT id FROM passages WHERE unmerged = ?", name)
