"""One project's database."""

import os
from collections.abc import Iterable
from pathlib import Path

from hook_plugin.home import Home
from hook_plugin.records import Item, Project
from hook_plugin.store.anchors import Anchors
from hook_plugin.store.branches import Branches
from hook_plugin.store.cells import Cells
from hook_plugin.store.commits import Commits
from hook_plugin.store.conversations import Conversations
from hook_plugin.store.database import Database, backups_of
from hook_plugin.store.evidence import Evidence
from hook_plugin.store.keywords import Keywords
from hook_plugin.store.lookups import Lookups
from hook_plugin.store.notes import Notes
from hook_plugin.store.outbox import Outbox
from hook_plugin.store.passages import Passages
from hook_plugin.store.schema import PROJECT_MIGRATIONS
from hook_plugin.store.searching import Searching
from hook_plugin.store.supersession import Supersession
from hook_plugin.store.topics import Topics
from hook_plugin.store.vectors import Vectors
from hook_plugin.store.viewpoint import Viewpoint
from hook_plugin.textfile import write_atomically

_ROOT_FILE = "project"


def recorded_root(database: Path) -> str | None:
    try:
        return os.fsdecode(database.with_name(_ROOT_FILE).read_bytes())
    except OSError:
        return None


def has_existed(database: Path) -> bool:
    return bool(recorded_root(database) or backups_of(database))


class Store(Database):
    def __init__(self, home: Home, project: Project) -> None:
        super().__init__(home.database(project.id), PROJECT_MIGRATIONS)
        self.project = project
        self.view = Viewpoint(self)
        self.keywords = Keywords(self)
        self.lookups = Lookups(self)
        self.searching = Searching(self)
        self.vectors = Vectors(self)
        self.passages = Passages(self, self.keywords, self.view)
        self.conversations = Conversations(self, self.view)
        self.cells = Cells(self, project, self.view)
        self.topics = Topics(self, self.keywords, project, self.view)
        self.supersession = Supersession(self, self.topics)
        self.evidence = Evidence(self, self.keywords, self.topics, self.supersession)
        self.outbox = Outbox(self)
        self.notes = Notes(self, self.keywords)
        self.branches = Branches(self, self.evidence)
        self.commits = Commits(self, self.keywords, self.evidence, self.branches)
        self.anchors = Anchors(self)

    def record_root(self) -> None:
        """In a file beside it, which shows a repair that there was a store, and for what."""
        if self.project.root not in (recorded_root(self.path), None):
            with self._explained():
                write_atomically(self.path.with_name(_ROOT_FILE), os.fsencode(self.project.root))

    def item(self, item_id: str) -> Item | None:
        numbers = self.column("SELECT number FROM items WHERE id = ?", item_id)
        return next(iter(self.items(numbers).values()), None)

    def items(self, numbers: Iterable[int]) -> dict[int, Item]:
        """The cells, topics and passages behind these rows of the search index."""
        found: dict[int, Item] = {}
        for number, item_id, kind, text in self.keywords.rows(numbers):
            if kind == "passage":
                item = self._passage(item_id, text)
            else:
                item = (self.cells if kind == "cell" else self.topics).get(item_id)
            if item:
                found[number] = item
        return found

    def starting_with(self, prefix: str) -> list[Item]:
        """A few of the items whose id starts so. A cell answers to the ids that it once had."""
        rows = self.run(
            "SELECT id, text FROM items WHERE id >= ?1 AND id < ?1 || 'g' AND kind = 'passage'"
            " LIMIT 10",
            prefix,
        )
        passages = (self._passage(*row) for row in rows)
        cells, topics = self.cells.starting_with(prefix), self.topics.starting_with(prefix)
        return [*cells, *topics, *filter(None, passages)]

    def counts(self) -> dict[str, int]:
        kinds = dict(self.run("SELECT kind, count(*) FROM items GROUP BY kind"))
        return {
            "conversations": self.value("SELECT count(*) FROM conversations"),
            "passages": kinds.get("passage", 0),
            "cells": kinds.get("cell", 0),
            "notes": self.notes.count(),
            "commits": self.value(
                "SELECT count(DISTINCT passage) FROM commits WHERE passage != ''"
            ),
            "doubtful": len(self.cells.doubtful()),
            "retired": self.value("SELECT count(*) FROM cells WHERE status != 'current'"),
        }

    def _has_existed(self) -> bool:
        return has_existed(self.path)

    def _passage(self, passage_id: str, text: str) -> Item | None:
        origin = self.passages.origin(passage_id)
        unmerged, elsewhere = self.passages.scope(passage_id)
        return origin and Item(
            id=passage_id,
            kind="passage",
            text=text,
            said_at=origin[0],
            source=origin[1],
            unmerged=unmerged,
            elsewhere=elsewhere,
            project=self.project.root,
        )
