"""Which cells still hold.

What is recorded is that two statements conflict, not which one won. A cell's status follows from
that and from when each was last said. So the order of learning does not matter, a rewind brings
back what it had replaced, and saying the old thing again turns the two around.
"""

import json
from collections.abc import Iterable
from typing import NamedTuple

from hook_plugin.records import CellType, Item, Speaker, Status, may_retire
from hook_plugin.store.database import Database
from hook_plugin.store.topics import Topics

_RIVALS = (
    " FROM evidence AS ours JOIN conflicts ON one = ours.id"
    " JOIN evidence AS theirs ON theirs.id = other JOIN cells ON number = theirs.cell"
    " WHERE ours.cell = ?1 AND theirs.cell != ?1"
)
# Each gives a time, a successor and its unmerged branch, for cell ?1 and times after ?2.
_RETIREMENTS = (
    "SELECT made_at, coalesce(cells.id, iif(value IN withdrawn_evidence, '', value)), unmerged"
    " FROM evidence AS ours JOIN changes ON ours.id = evidence"
    " LEFT JOIN evidence AS theirs ON theirs.id = value"
    " LEFT JOIN cells ON cells.number = theirs.cell"
    " WHERE ours.cell = ?1 AND field = 'retired' AND made_at > ?2"
)
_COMPLETIONS = (
    "SELECT passages.said_at, passages.id, unmerged FROM evidence"
    " JOIN completions ON evidence = evidence.id JOIN passages ON passages.id = completions.passage"
    " WHERE cell = ?1 AND passages.said_at > ?2 AND NOT withdrawn"
)


class Challenge(NamedTuple):
    """A later cell or passage that speaks against a cell."""

    said_at: str
    id: str  # empty if it was retired with nothing in its place
    outcome: Status  # current if it is not sure
    only_on: str  # the unmerged branch that it comes from, unless the cell does too


class Supersession:
    def __init__(self, database: Database, topics: Topics) -> None:
        self._db = database
        self._topics = topics

    def add_conflict(self, one: str, other: str, sure: bool) -> None:
        """Between pieces of evidence, which need not be stored yet. If not sure, a passage too."""
        for pair in ((one, other), (other, one)):
            self._db.run(
                "INSERT INTO conflicts VALUES (?1, ?2, ?3)"
                " ON CONFLICT DO UPDATE SET sure = max(sure, ?3)",
                *(*pair, sure),
            )
        self.settle(self._db.column("SELECT cell FROM evidence WHERE id IN (?, ?)", one, other))

    def add_completion(self, evidence: str, passage_id: str) -> None:
        self._db.run("INSERT OR IGNORE INTO completions VALUES (?, ?)", evidence, passage_id)
        self.settle(self._db.column("SELECT cell FROM evidence WHERE id = ?", evidence))

    def reconsider_completions(self, passage_id: str) -> None:
        """The passage may have been rewound, or its note changed."""
        sql = "SELECT cell FROM completions JOIN evidence ON id = evidence"
        self.settle(self._db.column(f"{sql} WHERE completions.passage = ?", passage_id))

    def cell_of(self, evidence: str) -> int:
        """The number of the cell that it belongs to, or 0 if it is not stored."""
        return int(self._db.value("SELECT cell FROM evidence WHERE id = ?", evidence) or 0)

    def rivals(self, number: int, sure: bool = False) -> list[int]:
        return self._db.column(f"SELECT DISTINCT number {_RIVALS} AND sure >= ?2", number, sure)

    def has_sure_conflict(self, evidence: str) -> bool:
        return bool(self._db.value("SELECT 1 FROM conflicts WHERE one = ? AND sure", evidence))

    def contradicted_by(self, evidence: str) -> set[int]:
        sql = "SELECT cell FROM conflicts JOIN evidence ON id = other WHERE one = ? AND sure"
        return set(self._db.column(sql, evidence))

    def challenged(self, item_ids: Iterable[str]) -> list[str]:
        """The cells and passages among these that anything may have outdated."""
        return self._db.column(
            "SELECT item.value FROM json_each(?) AS item"
            " WHERE item.value IN (SELECT one FROM conflicts) OR EXISTS (SELECT 1 FROM evidence"
            " WHERE cell IN"
            "  (SELECT cell FROM evidence WHERE id = item.value OR passage = item.value)"
            " AND (id IN (SELECT one FROM conflicts) OR id IN (SELECT evidence FROM completions)"
            "  OR id IN (SELECT evidence FROM changes) OR corrects"
            "  OR cell IN (SELECT cell FROM anchors)"
            "  OR passage IN (SELECT reverted FROM reverts)))",
            json.dumps(list(item_ids)),
        )

    def doubts_about(self, item: Item) -> list[str]:
        """The later cells and passages that may have replaced a cell or passage, newest first."""
        number = self.cell_of(item.id)
        unsure = (each for each in self._challenges(number) if each.outcome is Status.CURRENT)
        found = [each[:2] for each in unsure]
        if number:
            found += self._db.run(
                "SELECT passages.said_at, other FROM evidence JOIN conflicts ON one = evidence.id"
                " JOIN passages ON passages.id = other WHERE cell = ?",
                number,
            )
        else:
            found += self._db.run(
                "SELECT cells.said_at, cells.id FROM conflicts JOIN evidence ON evidence.id = other"
                " JOIN cells ON number = cell WHERE one = ? AND cells.said_by != 'assistant'",
                item.id,
            )
        return [later for said_at, later in sorted(found, reverse=True) if said_at > item.said_at]

    def last_challenged_at(self, cell_id: str) -> str:
        return max((each.said_at for each in self._challenges(self.cell_of(cell_id))), default="")

    def drop_open_conflicts(self, number: int) -> None:
        """Those with cells that still hold. They were about a wording that the cell has lost."""
        for pair in self._db.run(f"SELECT one, other {_RIVALS} AND status = 'current'", number):
            sql = "DELETE FROM conflicts WHERE (one, other) IN (VALUES (?1, ?2), (?2, ?1))"
            self._db.run(sql, *pair)

    def safe_until(self, number: int) -> str:
        """Only what comes later can retire the cell."""
        said_at = self._db.value("SELECT said_at FROM cells WHERE number = ?", number)
        return max(said_at or "", self._restored_until(number))

    def settle(self, numbers: Iterable[int]) -> None:
        for number in numbers:
            sure = [each for each in self._challenges(number) if each.outcome is not Status.CURRENT]
            first = next((each for each in sure if not each.only_on), None)
            status = first.outcome if first else Status.CURRENT
            was = self._db.value("SELECT status FROM cells WHERE number = ?", number)
            self._db.run(
                "UPDATE cells SET status = ?, successor = ? WHERE number = ?",
                *(status, (first and first.id) or None, number),
            )
            self._db.run("DELETE FROM branch_outcomes WHERE cell = ?", number)
            for each in (each for each in sure if each.only_on):
                self._db.run(
                    "INSERT INTO branch_outcomes VALUES (?, ?, ?, ?, ?)",
                    *(number, each.only_on, each.said_at, each.outcome, each.id or None),
                )
            if was != status:
                self._topics.outdate(number)

    def _challenges(self, number: int) -> list[Challenge]:
        """Oldest first."""
        rows = self._db.run("SELECT type, said_by, unmerged FROM cells WHERE number = ?", number)
        if not rows:
            return []
        kind, speaker, own_branch = CellType(rows[0][0]), Speaker(rows[0][1]), rows[0][2]
        safe_until = self.safe_until(number)
        found = [
            (*row, Status.SUPERSEDED)
            for row in (*self._db.run(_RETIREMENTS, number, safe_until), *self._reverts(number))
        ]
        if kind is CellType.TASK:
            found += [(*row, Status.DONE) for row in self._db.run(_COMPLETIONS, number, safe_until)]
        for *row, rival_kind, rival_speaker, sure in self._db.run(
            "SELECT cells.said_at, cells.id, unmerged, cells.type, cells.said_by, max(sure)"
            f" {_RIVALS} AND cells.said_at > ?2 GROUP BY number",
            *(number, safe_until),
        ):
            if may_retire(Speaker(rival_speaker), CellType(rival_kind), speaker, kind):
                ends_a_task = kind is CellType.TASK and rival_kind != CellType.TASK
                outcome = Status.DONE if ends_a_task else Status.SUPERSEDED
                found.append((*row, outcome if sure else Status.CURRENT))
        return sorted(
            Challenge(said_at, rival, outcome, "" if branch in (None, own_branch) else branch)
            for said_at, rival, branch, outcome in found
        )

    def _reverts(self, number: int) -> list[tuple[str, str, str | None]]:
        """Only if all that says so is commits, and each was reverted."""
        reverts = [
            self._revert_of(passage)
            for passage in self._db.column("SELECT passage FROM evidence WHERE cell = ?", number)
        ]
        if not reverts or None in reverts:
            return []
        last = max(filter(None, reverts), key=lambda revert: (bool(revert[2]), revert[0]))
        return [last] if last[0] > self._restored_until(number) else []

    def _revert_of(self, passage_id: str, depth: int = 8) -> tuple[str, str, str | None] | None:
        """A revert that was itself reverted does not count."""
        rows = self._db.run(
            "SELECT said_at, id, unmerged FROM reverts JOIN passages ON id = passage"
            " WHERE reverted = ? ORDER BY unmerged NOT NULL, said_at",
            passage_id,
        )
        for said_at, revert, branch in rows if depth else ():
            undone = self._revert_of(revert, depth - 1)
            if not undone or undone[2] not in (None, branch):
                return said_at, revert, branch
        return None

    def _restored_until(self, number: int) -> str:
        until = self._db.value(
            "SELECT max(value) FROM changes JOIN evidence ON id = evidence"
            " WHERE cell = ? AND field = 'restored'",
            number,
        )
        return str(until or "")
