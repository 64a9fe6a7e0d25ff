"""The index of notes: each file as it was last read, and its chunks, which are passages."""

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path

from hook_plugin.records import CellType, Passage
from hook_plugin.store.database import Database
from hook_plugin.store.keywords import Keywords
from hook_plugin.store.passages import encode


@dataclass(frozen=True, slots=True)
class Candidate:
    """A sentence of a note that may become a cell. Its id does not depend on its chunk."""

    id: str
    heading: str
    words: str
    lines: tuple[int, int]
    said_at: str
    is_for_memory: bool  # in a notes folder, rather than among documents
    is_certain: bool
    type: CellType | None
    topic: str
    pinned: bool

    @property
    def text(self) -> str:
        return f"{self.heading}: {self.words}" if self.heading else self.words


@dataclass(frozen=True, slots=True)
class Entry:
    path: str
    name: str
    stamp: str
    digest: str = ""
    problem: str | None = None


class Notes:
    def __init__(self, database: Database, keywords: Keywords) -> None:
        self._db = database
        self._keywords = keywords

    def under(self, path: Path | None = None) -> dict[str, Entry]:
        """The note at this path or those below it, or with None all."""
        top = str(path or "").rstrip("/")
        sql = "SELECT * FROM notes WHERE path = ?1 OR (path > ?1 || '/' AND path < ?1 || '0')"
        return {row[0]: Entry(*row) for row in self._db.run(sql, top)}

    def named(self, name: str) -> str | None:
        path: str | None = self._db.value("SELECT path FROM notes WHERE ?1 IN (name, path)", name)
        return path

    def count(self) -> int:
        return int(self._db.value("SELECT count(*) FROM notes WHERE digest != ''"))

    def problems(self) -> list[Entry]:
        return [Entry(*row) for row in self._db.run("SELECT * FROM notes WHERE problem NOT NULL")]

    def chunk_counts(self) -> dict[str, int]:
        sql = "SELECT path, count(*) FROM passages WHERE kind = 'file' GROUP BY path"
        return dict(self._db.run(sql))

    def record(self, entry: Entry) -> None:
        self._db.run("INSERT OR REPLACE INTO notes VALUES (?, ?, ?, ?, ?)", *asdict(entry).values())

    def drop(self, path: str) -> None:
        self._db.run("DELETE FROM notes WHERE path = ?", path)

    def outdate(self, path: str) -> None:
        self._db.run("UPDATE notes SET stamp = '' WHERE path = ?", path)

    def chunks(self, path: str) -> list[str]:
        return self._db.column("SELECT id FROM passages WHERE kind = 'file' AND path = ?", path)

    def candidates(self, passage_id: str) -> list[Candidate]:
        stored = self._db.value("SELECT candidates FROM passages WHERE id = ?", passage_id)
        return [
            replace(
                each, lines=(each.lines[0], each.lines[1]), type=each.type and CellType(each.type)
            )
            for each in (Candidate(**fields) for fields in json.loads(stored or "[]"))
        ]

    def put_chunk(self, chunk: Passage, candidates: Sequence[Candidate], also: str) -> bool:
        """False if it is stored already, at the same place. One that only moved keeps its date."""
        placed = (chunk.source.path, json.dumps(chunk.source.lines))
        changed = self._db.run(
            "INSERT INTO passages (path, lines, candidates, id, said_at, steps, kind, files,"
            " awaits_llm) VALUES (?1, ?2, ?3, ?4, ?5, ?6, 'file', '[]', 0)"
            " ON CONFLICT DO UPDATE SET (path, lines, candidates) = (?1, ?2, ?3)"
            " WHERE (path, lines, candidates) != (?1, ?2, ?3) RETURNING 1",
            *(*placed, _encode(candidates)),
            *(chunk.id, chunk.said_at, encode(chunk.steps)),
        )
        self._keywords.put(chunk.id, "passage", chunk.text, also)
        return bool(changed)

    def redate(self, passage_id: str, candidate_id: str, said_at: str) -> None:
        dated = [
            replace(each, said_at=said_at) if each.id == candidate_id else each
            for each in self.candidates(passage_id)
        ]
        self._db.run("UPDATE passages SET candidates = ? WHERE id = ?", _encode(dated), passage_id)

    def record_judged(self, passage_id: str, judge: str) -> None:
        self._db.run("UPDATE passages SET judged_by = ? WHERE id = ?", judge, passage_id)

    def drop_chunk(self, passage_id: str) -> None:
        self._db.run("DELETE FROM passages WHERE id = ?", passage_id)
        self._keywords.drop(passage_id)


def _encode(candidates: Sequence[Candidate]) -> str:
    return json.dumps([asdict(each) for each in candidates], ensure_ascii=False)
