"""Commits as passages. A change has one passage, however often it is amended, rebased or picked."""

import json
from collections.abc import Collection, Iterable

from hook_plugin.records import Passage, content_id
from hook_plugin.store.branches import Branch, Branches
from hook_plugin.store.database import Database
from hook_plugin.store.evidence import Evidence
from hook_plugin.store.keywords import Keywords
from hook_plugin.store.passages import encode

_LISTED = "(SELECT value FROM json_each(?))"


class Commits:
    """Its methods that write are called inside a transaction."""

    def __init__(
        self, database: Database, keywords: Keywords, evidence: Evidence, branches: Branches
    ) -> None:
        self._db = database
        self._keywords = keywords
        self._evidence = evidence
        self._branches = branches

    def on(self, branch: Branch) -> dict[str, str]:
        """The patch id of each commit that was read on it, and for a branch is not merged."""
        sql = "SELECT id, patch FROM commits WHERE clone = ? AND branch = ? AND merged = ?"
        return dict(self._db.run(sql, branch.clone, branch.name, branch.is_trunk))

    def with_patch(self, patch: str, branch: Branch) -> list[str]:
        rows = self._db.run(
            "SELECT id, clone, branch FROM commits WHERE patch = nullif(?, '')", patch
        )
        return [own for own, *on in rows if on == [branch.clone, branch.name]]

    def is_another_branchs(self, branch: Branch, commit_id: str) -> bool:
        sql = (
            "SELECT 1 FROM commits INDEXED BY commits_by_id WHERE id = ? AND clone = ?"
            " AND branch != ?"
        )
        return bool(self._db.value(sql, commit_id, branch.clone, branch.name))

    def subjects(self, commit_ids: Iterable[str]) -> list[str]:
        messages = self._db.column(
            "SELECT DISTINCT steps ->> '$[0].text' FROM commits"
            " JOIN passages ON passages.id = passage"
            f" WHERE commits.id IN {_LISTED}",
            json.dumps(list(commit_ids)),
        )
        return [message.partition("\n")[0] for message in messages if message]

    def take_off(self, branch: Branch, commit_ids: Collection[str]) -> list[str]:
        """They are no longer on it. Gives their passages, for `settle` once the new ones are in."""
        return self._db.column(
            "DELETE FROM commits WHERE clone = ? AND branch = ? AND (? OR NOT merged)"
            f" AND id IN {_LISTED} RETURNING passage",
            *(branch.clone, branch.name, branch.is_trunk, json.dumps(list(commit_ids))),
        )

    def identify(self, branch: Branch, commit_id: str, patch: str, fingerprint: str) -> str:
        """A copy has the same patch or fingerprint, and lies on another branch or replaces it.

        So a change that is made again after a revert is a new one.
        """
        alike = [
            *self._db.column("SELECT passage FROM commits WHERE id = ?", commit_id),
            *self._db.column("SELECT id FROM passages WHERE fingerprint = ?", fingerprint),
            content_id("commit", patch or fingerprint),
            content_id("commit", patch, fingerprint),
        ]
        sql = "SELECT 1 FROM commits WHERE passage = ? AND clone = ? AND branch = ? AND id != ?"
        beside = (branch.clone, branch.name, commit_id)
        free = (each for each in alike if each and not self._db.value(sql, each, *beside))
        return next(free, content_id("commit", commit_id))

    def add(
        self, branch: Branch, commit_id: str, patch: str, passage_id: str, undoes: list[str]
    ) -> None:
        self._db.run(
            "INSERT OR REPLACE INTO commits VALUES (?, ?, ?, ?, ?, ?, ?, NULL)",
            *(branch.clone, branch.name, commit_id, patch, passage_id, branch.is_trunk),
            json.dumps(undoes) if undoes else None,
        )

    def save(self, passage: Passage, fingerprint: str, is_merged: bool) -> bool:
        """True if it is new. A copy on a branch does not rewrite the trunk's.

        Nor does a shorter message: a squash often says less than the commit that it stands for.
        """
        rows = self._db.run(
            "SELECT sealed, steps ->> '$[0].text', EXISTS (SELECT 1 FROM commits"
            " WHERE id = commit_id),"
            " unmerged IS NULL FROM passages WHERE id = ?",
            passage.id,
        )
        for is_sealed, message, still_exists, was_merged in rows:
            says_less = len(passage.steps[0].text) < len(message or "")
            if is_sealed or (still_exists and (says_less or (was_merged and not is_merged))):
                return False
        self._db.run(
            "INSERT INTO passages (steps, files, branch, commit_id, fingerprint, id, said_at, kind,"
            " awaits_llm, placed) VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, 'commit', 0, 1)"
            " ON CONFLICT DO UPDATE SET placed = 1, judged_by = '',"
            " (steps, files, branch, commit_id, fingerprint) = (?1, ?2, ?3, ?4, ?5)"
            " WHERE (steps, commit_id) != (?1, ?4)",
            *(encode(passage.steps), json.dumps(passage.files), passage.source.branch),
            *(passage.source.commit, fingerprint, passage.id, passage.said_at),
        )
        self._keywords.put(passage.id, "passage", passage.text)
        return not rows

    def link_reverts(self) -> None:
        """Reverting a squash reverts the commits behind it, which may be found out only later."""
        for reverted, passage_id in self._db.run(
            "SELECT target.passage, revert.passage FROM commits AS revert, json_each(revert.undoes)"
            " JOIN commits AS target ON target.id = value OR target.squashed_as = value"
            " WHERE revert.undoes NOT NULL AND revert.passage != ''"
            " AND target.passage NOT IN ('', revert.passage) EXCEPT SELECT * FROM reverts"
        ):
            self.add_revert(reverted, passage_id)

    def add_revert(self, reverted: str, passage_id: str) -> None:
        self._db.run("INSERT OR IGNORE INTO reverts VALUES (?, ?)", reverted, passage_id)
        self._evidence.reconsider(passage_id)

    def settle(self, passage_ids: Iterable[str]) -> None:
        """Bring each in line with the commits that stand for it. With none left, it goes."""
        for passage_id in filter(None, dict.fromkeys(passage_ids)):
            sql = "SELECT branch, merged FROM commits WHERE passage = ? ORDER BY merged DESC, rowid"
            if rows := self._db.run(sql, passage_id):
                self._branches.scope(passage_id, None if rows[0][1] else rows[0][0])
                continue
            self._evidence.withdraw([said.id for said in self._evidence.in_passage(passage_id)])
            self._db.run("DELETE FROM passages WHERE id = ?", passage_id)
            self._keywords.drop(passage_id)
            self._evidence.reconsider(passage_id)
            self._db.run("DELETE FROM reverts WHERE passage = ?", passage_id)
