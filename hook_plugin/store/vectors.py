"""The vector index, and the cache of embeddings that it is built from."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import astuple, dataclass
from functools import cached_property
from importlib.util import find_spec
from pathlib import Path

import apsw

from hook_plugin.store.database import Database

# sqlite-vec's limit on neighbours.
_MAX_NEIGHBOURS = 4096
_FLOAT_BYTES = 4
# The signs of a vector's values, of as many as fill whole bytes.
_SKETCH = "vec_quantize_binary(vec_slice({0}, 0, vec_length({0}) / 8 * 8))"


@dataclass(frozen=True, slots=True)
class Space:
    """What makes vectors comparable (`model`), and how the text was cut for them."""

    model: str
    chunk_tokens: int
    chunk_overlap: int

    def __str__(self) -> str:
        return json.dumps([self.model, self.chunk_tokens, self.chunk_overlap])


@dataclass(frozen=True, slots=True)
class Chunk:
    start: int
    end: int
    hash: str


@dataclass(frozen=True, slots=True)
class Scale:
    """Models spread their cosines differently. This maps one's onto those of the default model."""

    factor: float = 1.0
    offset: float = 0.0

    def __call__(self, cosine: float) -> float:
        return min(1.0, cosine * self.factor + self.offset)


class Vectors:
    def __init__(self, database: Database) -> None:
        self._db = database

    @cached_property
    def usable(self) -> bool:
        """Loads sqlite-vec by its path, because importing the package pulls in numpy."""
        package = find_spec("sqlite_vec")
        if package is None or package.origin is None:
            return False
        try:
            self._db.connection.enable_load_extension(True)
            self._db.connection.load_extension(str(Path(package.origin).with_name("vec0")))
            self._db.connection.enable_load_extension(False)
        except apsw.Error:
            return False
        return True

    def missing(self, model: str) -> int:
        """How many items have no vectors of this model yet."""
        done = "embedded" if self._model() == model else "0"
        return int(self._db.value(f"SELECT count(*) FROM items WHERE {done} = 0"))

    def enter(self, space: Space) -> None:
        """Start afresh if the index was built another way. The cache is kept."""
        if self._space() != str(space):
            with self._db.transaction():
                self._db.run(
                    "DROP TABLE IF EXISTS chunk_vectors; DROP TABLE IF EXISTS chunk_sketches;"
                    "DELETE FROM chunks; DELETE FROM dropped_chunks; UPDATE items SET embedded = 0"
                )
                self._db.run("INSERT OR REPLACE INTO meta VALUES ('space', ?)", str(space))
        elif self._has("chunk_vectors") and not self._has("chunk_sketches"):
            with self._db.transaction():
                self._add_sketches(self.width(space.model) or 0)

    def waiting(self, limit: int) -> list[tuple[int, str]]:
        """Items without vectors, cells first."""
        sql = "SELECT number, text FROM items WHERE embedded = 0 ORDER BY kind LIMIT ?"
        return self._db.run(sql, limit)

    def cached(self, model: str, text_hash: str) -> bytes | None:
        sql = "SELECT vector FROM embeddings WHERE model = ? AND hash = ?"
        vector: bytes | None = self._db.value(sql, model, text_hash)
        return vector

    def of(self, model: str, item_ids: Iterable[str]) -> dict[str, bytes]:
        """The vector of each item's first chunk, where it has one."""
        rows = self._db.run(
            "SELECT id, vector, min(start) FROM items CROSS JOIN chunks ON item = items.number"
            " CROSS JOIN embeddings ON model = ? AND embeddings.hash = chunks.hash"
            " WHERE id IN (SELECT value FROM json_each(?)) GROUP BY id",
            *(model, json.dumps(list(item_ids))),
        )
        return {item_id: vector for item_id, vector, _ in rows}

    def cells_near(self, item_id: str, limit: int) -> list[str]:
        """The current cells that are nearest in meaning to the start of an item."""
        model = self._model() or ""
        vector = self.of(model, [item_id]).get(item_id)
        if vector is None or not self.usable:
            return []
        return self._db.column(
            "SELECT cells.id FROM cells CROSS JOIN items ON items.id = cells.id"
            " CROSS JOIN chunks ON item = items.number"
            " CROSS JOIN embeddings ON model = ? AND embeddings.hash = chunks.hash"
            " WHERE status = 'current' ORDER BY vec_distance_cosine(vector, ?) LIMIT ?",
            *(model, vector, limit),
        )

    def scale(self, model: str) -> Scale | None:
        stored = self._db.value("SELECT value FROM meta WHERE key = ?", f"scale of {model}")
        return Scale(*json.loads(stored)) if stored else None

    def set_scale(self, model: str, scale: Scale) -> None:
        sql = "INSERT OR REPLACE INTO meta VALUES (?, ?)"
        self._db.run(sql, f"scale of {model}", json.dumps(astuple(scale)))

    def width(self, model: str) -> int | None:
        """The size in bytes of the model's vectors, if it has made any."""
        sql = "SELECT length(vector) FROM embeddings WHERE model = ? LIMIT 1"
        width: int | None = self._db.value(sql, model)
        return width

    def cache(self, model: str, text_hash: str, vector: bytes) -> None:
        self._db.run("INSERT OR IGNORE INTO embeddings VALUES (?, ?, ?)", model, text_hash, vector)

    def put(self, item: int, space: Space, chunks: Sequence[Chunk]) -> None:
        """Index those that are cached, unless the item or the space went in the meantime."""
        waits = self._db.value("SELECT 1 FROM items WHERE number = ? AND NOT embedded", item)
        if not waits or self._space() != str(space):
            return
        for chunk in chunks:
            if not (vector := self.cached(space.model, chunk.hash)):
                continue
            if not self._has("chunk_vectors"):
                self._db.run(
                    "CREATE VIRTUAL TABLE chunk_vectors USING vec0 (chunk_size=128, embedding "
                    f"float[{len(vector) // _FLOAT_BYTES}] distance_metric=cosine)"
                )
                self._add_sketches(len(vector))
            number = self._db.value(
                "INSERT INTO chunks (item, start, end, hash) VALUES (?, ?, ?, ?) RETURNING number",
                *(item, chunk.start, chunk.end, chunk.hash),
            )
            sql = "INSERT INTO chunk_vectors (rowid, embedding) VALUES (?, ?)"
            self._db.run(sql, number, vector)
            if self._has("chunk_sketches"):
                sql = (
                    f"INSERT INTO chunk_sketches (rowid, signs) VALUES (?1, {_SKETCH.format('?2')})"
                )
                self._db.run(sql, number, vector)
        self._db.run("UPDATE items SET embedded = 1 WHERE number = ?", item)

    def purge_dropped(self) -> None:
        """Call once nothing is waiting, so that a grown passage could reuse its old chunks."""
        with self._db.transaction():
            for number, text_hash in self._db.run("DELETE FROM dropped_chunks RETURNING *"):
                for table in filter(self._has, ("chunk_vectors", "chunk_sketches")):
                    self._db.run(f"DELETE FROM {table} WHERE rowid = ?", number)
                self._db.run(
                    "DELETE FROM embeddings WHERE model = ?1 AND hash = ?2"
                    " AND NOT EXISTS (SELECT 1 FROM chunks WHERE hash = ?2)",
                    *(self._model(), text_hash),
                )

    def nearest(self, model: str, vector: bytes, limit: int) -> list[int]:
        if not self._comparable(model, vector):
            return []
        return self._db.column(
            "WITH near AS MATERIALIZED"
            " (SELECT rowid FROM chunk_vectors WHERE embedding MATCH ? AND k = ?)"
            " SELECT DISTINCT item FROM near JOIN chunks ON chunks.number = near.rowid",
            *(vector, min(limit, _MAX_NEIGHBOURS)),
        )

    def roughly_nearest(self, model: str, vector: bytes, limit: int) -> list[int]:
        """By signs alone, which takes a tenth of the time. `closeness` then tells the truth."""
        if not self._comparable(model, vector) or not self._has("chunk_sketches"):
            return self.nearest(model, vector, limit)
        return self._db.column(
            "WITH near AS MATERIALIZED (SELECT rowid FROM chunk_sketches"
            f"  WHERE signs MATCH {_SKETCH.format('?1')} AND k = ?2)"
            " SELECT DISTINCT item FROM near JOIN chunks ON chunks.number = near.rowid",
            *(vector, min(limit, _MAX_NEIGHBOURS)),
        )

    def closeness(
        self, model: str, vector: bytes, items: Iterable[int]
    ) -> dict[int, tuple[float, int]]:
        """For each item that has vectors: its best cosine, and where that chunk starts."""
        if not self._comparable(model, vector):
            return {}
        rows = self._db.run(
            "SELECT item, max(1 - vec_distance_cosine(vector, ?)), start"
            " FROM chunks CROSS JOIN embeddings ON model = ? AND embeddings.hash = chunks.hash"
            " WHERE item IN (SELECT value FROM json_each(?)) GROUP BY item",
            *(vector, model, json.dumps(list(items))),
        )
        scale = self.scale(model) or Scale()
        return {item: (scale(cosine or 0.0), start) for item, cosine, start in rows}

    def _add_sketches(self, width: int) -> None:
        bits = width // _FLOAT_BYTES // 8 * 8
        if bits and not self._has("chunk_sketches"):
            self._db.run(
                f"CREATE VIRTUAL TABLE chunk_sketches USING vec0 (signs bit[{bits}]);"
                "INSERT INTO chunk_sketches (rowid, signs)"
                f" SELECT rowid, {_SKETCH.format('embedding')} FROM chunk_vectors"
            )

    def _comparable(self, model: str, vector: bytes) -> bool:
        fits = self._model() == model and self.width(model) == len(vector)
        return fits and self.usable and self._has("chunk_vectors")

    def _space(self) -> str | None:
        space: str | None = self._db.value("SELECT value FROM meta WHERE key = 'space'")
        return space

    def _model(self) -> str | None:
        space = self._space()
        return json.loads(space)[0] if space else None

    def _has(self, table: str) -> bool:
        return bool(self._db.connection.table_exists("main", table))
