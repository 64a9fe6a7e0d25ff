"""Grow a store to any size, faster than learning could.

The text is real sentences, shuffled into exchanges and cells. A chunk's vector is the mean of its
sentences' real vectors.
"""

import json
import random
from datetime import UTC, datetime, timedelta
from pathlib import Path

import numpy as np

from hook_plugin.config import Config
from hook_plugin.home import Home
from hook_plugin.learn.models import Models
from hook_plugin.memory.workspace import Workspace
from hook_plugin.records import Passage, Source, Step, TurnKind, content_id
from hook_plugin.store.passages import FINAL
from hook_plugin.store.store import Store
from hook_plugin.store.vectors import Chunk

_EXCHANGES_PER_CONVERSATION = 12
_EXCHANGES_PER_CELL = 6
_FILES = 500
_START = datetime(2024, 1, 1, tzinfo=UTC)


class Filler:
    def __init__(self, sentences: list[str]) -> None:
        self.sentences = sentences
        self._chance = random.Random(0)
        self._count = 0
        home = Home.locate()
        with Workspace.at(home, home.path) as workspace:
            models = Models(home, workspace.registry, Config.load(home.config))
        self._space, embedder = models.space, models.embedder()
        vectors = embedder.embed_all(sentences) if embedder else ()
        self._vectors = np.array([np.frombuffer(each, "<f4") for each in vectors])

    def exchange(self) -> tuple[str, str, list[int]]:
        """A prompt, a reply, and the numbers of their sentences."""
        picked = self._chance.choices(range(len(self.sentences)), k=self._chance.randint(3, 8))
        texts = [self.sentences[each] for each in picked]
        return texts[0], " ".join(texts[1:]), picked

    def fill(self, project: Path, items: int) -> None:
        with Workspace.at(Home.locate(), project) as workspace:
            store = workspace.store_to_write(workspace.place.project)
            assert store.vectors.usable
            missing = items - store.keywords.size()
            with store.transaction():
                while missing > 0:
                    missing -= self._add(store)
                store.run(
                    f"UPDATE passages SET judged_by = '{FINAL}', placed = 1 WHERE judged_by = ''"
                )

    def _add(self, store: Store) -> int:
        self._count += 1
        prompt, reply, picked = self.exchange()
        said_at = (_START + timedelta(minutes=self._count)).strftime("%Y-%m-%dT%H:%M:%SZ")
        source = Source(session=f"filler-{self._count // _EXCHANGES_PER_CONVERSATION}")
        edit = Step(TurnKind.EDIT, path=f"src/module_{self._count % _FILES}.py")
        steps = (Step(TurnKind.PROMPT, prompt), edit, Step(TurnKind.REPLY, reply))
        passage = Passage(content_id("filler", str(self._count)), said_at, source, steps)
        store.passages.save(passage, None)
        self._embed(store, passage.id, passage.text, picked)
        if self._count % _EXCHANGES_PER_CELL:
            return 1
        cell_id, text = content_id(passage.id, "cell"), self.sentences[picked[1]]
        said = (text, "decision", "assistant", 0.5, said_at, json.dumps(source.to_json()))
        columns = "text, type, said_by, salience, said_at, source"
        number = store.value(
            f"INSERT INTO cells (id, {columns}, repeats, topic, anchored)"
            " VALUES (?, ?, ?, ?, ?, ?, ?, 1, 'none', 1) RETURNING number",
            *(cell_id, *said),
        )
        store.run(
            f"INSERT INTO evidence (id, cell, passage, {columns}, fullness)"
            " VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, 0)",
            *(cell_id, number, passage.id, *said),
        )
        store.run("INSERT INTO cell_gists (rowid, words) VALUES (?, ?)", number, text)
        store.keywords.put(cell_id, "cell", text)
        self._embed(store, cell_id, text, picked[1:2])
        return 2

    def _embed(self, store: Store, item_id: str, text: str, picked: list[int]) -> None:
        if self._space:
            vector = self._vectors[picked].sum(axis=0)
            chunk = Chunk(0, len(text), content_id(text))
            store.vectors.cache(
                self._space.model, chunk.hash, (vector / np.linalg.norm(vector)).tobytes()
            )
            store.vectors.put(store.lookups.numbers([item_id])[0], self._space, [chunk])
