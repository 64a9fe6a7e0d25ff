"""Plain retrieval over a list of texts: what the product is measured against."""

import re

import apsw
import numpy as np

from hook_plugin.config import Config
from hook_plugin.home import Home
from hook_plugin.providers.embedder import Model

_KEYWORD_SHARE = 0.4


class Plain:
    """BM25 over every word of the query, one vector a text, and a weighted sum of the two."""

    def __init__(self, texts: list[str]) -> None:
        model = Model.configured(Home.locate(), Config({"embedder.provider": "local"}))
        assert model is not None
        model.fetch()
        self._embedder = model.load()
        self._vectors = np.array([self._vector(text) for text in texts])
        self._index = apsw.Connection(":memory:")
        self._index.execute("CREATE VIRTUAL TABLE texts USING fts5 (text, tokenize = porter)")
        self._index.executemany("INSERT INTO texts (rowid, text) VALUES (?, ?)", enumerate(texts))

    def ranked(self, query: str) -> dict[str, list[int]]:
        """Indexes into the texts, best first. BM25 leaves out those with no word of the query."""
        bm25, cosines = self._bm25(query), self._cosines(query)
        fused = _KEYWORD_SHARE * bm25 / (bm25.max(initial=0) or 1) + (1 - _KEYWORD_SHARE) * cosines
        return {
            "BM25": _best_first(bm25)[: np.count_nonzero(bm25)],
            "vectors": _best_first(cosines),
            "fusion": _best_first(fused),
        }

    def best_cosine(self, query: str) -> float:
        return float(max(self._cosines(query), default=0))

    def _bm25(self, query: str) -> np.ndarray:
        scores = np.zeros(len(self._vectors))
        if words := " OR ".join(f'"{word}"' for word in re.findall(r"\w+", query)):
            for at, score in self._index.execute("SELECT rowid, -rank FROM texts(?)", (words,)):
                scores[at] = score
        return scores

    def _cosines(self, query: str) -> np.ndarray:
        return self._vectors @ self._vector(query) if len(self._vectors) else np.zeros(0)

    def _vector(self, text: str) -> np.ndarray:
        return np.frombuffer(self._embedder.embed(text), dtype="<f4")


def _best_first(scores: np.ndarray) -> list[int]:
    return [int(at) for at in np.argsort(-scores, kind="stable")]
