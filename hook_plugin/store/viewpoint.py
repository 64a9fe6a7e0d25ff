"""How cells look from one working tree.

A cell's stored status is that on the trunk. What a branch has retired, and what the checked-out
code contradicts, is laid over it when it is read. The SQL here speaks of a row of `cells`.
"""

from hook_plugin.store.database import Database


class Viewpoint:
    """Until it is moved, it is no working tree's, and adds nothing. Learning reads that way."""

    def __init__(self, database: Database) -> None:
        self._db = database
        self.number = 0

    def move_to(self, root: str) -> None:
        self.number = self._db.value("SELECT number FROM views WHERE root = ?", root) or 0

    @property
    def outcome(self) -> str:
        """Its status and successor as a JSON list, if a branch of this working tree retired it."""
        return (
            "(SELECT json_array(outcome.status, outcome.successor) FROM branch_outcomes AS outcome"
            f" WHERE cell = cells.number AND outcome.branch IN {self._branches}"
            " ORDER BY outcome.said_at LIMIT 1)"
        )

    @property
    def doubt(self) -> str:
        """The reason and the commit as a JSON list, if one of its anchors fails here."""
        return (
            "(SELECT json_array(reason, checks.commit_id) FROM anchors"
            f" CROSS JOIN checks ON checks.anchor = anchors.number AND view = {self.number}"
            " WHERE cell = cells.number AND reason != '' ORDER BY anchors.number LIMIT 1)"
        )

    @property
    def holds(self) -> str:
        return (
            f"(cells.status = 'current' AND {self.outcome} IS NULL AND {self.doubt} IS NULL"
            f" AND (cells.pinned OR NOT {self.elsewhere('cells')}))"
        )

    def elsewhere(self, table: str) -> str:
        return f"({table}.unmerged NOT NULL AND {table}.unmerged NOT IN {self._branches})"

    @property
    def _branches(self) -> str:
        return f"(SELECT value FROM views, json_each(branches) WHERE views.number = {self.number})"
