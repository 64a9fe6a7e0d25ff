"""Put each cell in a topic: by name, else with the cell it conflicts with, else by similarity."""

from collections.abc import Sequence
from functools import partial
from itertools import chain, count, takewhile

import numpy as np

from hook_plugin.learn.calibration import JOINS_TOPIC
from hook_plugin.learn.naming import CELLS_READ, key_of, name_for
from hook_plugin.store.store import Store
from hook_plugin.store.topics import Unfiled
from hook_plugin.store.vectors import Scale
from hook_plugin.words import gist_of

# Without vectors: the share of the shorter cell's words that two cells must have in common.
_SHARED_WORDS = 0.5
_CANDIDATES = 8
# Each change to a topic costs as much as it has cells, and no summary could cover more.
_FULL = 100


class Filing:
    def __init__(self, store: Store, model: str | None) -> None:
        self._store = store
        self._topics = store.topics
        self._model = model
        self._centres: dict[str, np.ndarray] = {}
        for topic_id, centre in self._topics.centres(model).items() if model else ():
            if centre:
                self._centres[topic_id] = np.frombuffer(centre, "<f4")
            else:
                self._recentre(topic_id)

    def file(self, cell: Unfiled) -> None:
        rivals = partial(self._store.supersession.rivals, cell.number)
        hint = cell.hint if key_of(cell.hint) else ""
        name = hint or name_for([cell.text])
        topic_id = (
            (hint and self._topics.keyed(key_of(hint)))
            # A note's topic is the person's own choice. An LLM's may be another name for one.
            or (hint and cell.is_noted and self._topics.start(hint, key_of(hint), True, cell.id))
            or next(filter(None, map(self._topics.of_cell, rivals(sure=True))), None)
            or self._similar(cell)
            or self._named(name, bool(hint), cell)
        )
        self._topics.add(cell.number, topic_id)
        # A summary that holds one side of a conflict must not be served without the other.
        for rival in rivals():
            if self._topics.of_cell(rival) == topic_id:
                self._topics.outdate(rival)
        # Of the cells that hold, so that a topic is not named after what was replaced.
        hints = [each for each in self._topics.hints(topic_id) if key_of(each)]
        if not any(self._topics.keyed(key_of(each)) == topic_id for each in hints):
            name = hints[0] if hints else name_for(self._texts(topic_id))
            self._topics.rename(topic_id, name, key_of(name), bool(hints))
        self._recentre(topic_id)

    def _named(self, name: str, by_llm: bool, cell: Unfiled) -> str:
        """The topic of this name, or if that is full the first of its sequels that is not."""
        for each in chain([name], (f"{name} {number}" for number in count(2))):
            topic_id = self._topics.keyed(key_of(each))
            if not topic_id or self._has_room(topic_id):
                break
        return topic_id or self._topics.start(each, key_of(each), by_llm, cell.id)

    def _has_room(self, topic_id: str) -> bool:
        return self._topics.size(topic_id) < _FULL

    def _texts(self, topic_id: str) -> Sequence[str]:
        current = self._topics.current_texts(topic_id, CELLS_READ)
        return current or list(self._topics.members(topic_id).values())

    def _similar(self, cell: Unfiled) -> str | None:
        if self._model is None:
            return self._similar_in_words(cell)
        vector = self._store.vectors.of(self._model, [cell.id]).get(cell.id)
        if vector is None or not self._centres:
            return None
        # The mean cosine with a topic's cells, which unlike the nearest does not grow with it.
        cosines = np.array(list(self._centres.values())) @ np.frombuffer(vector, "<f4")
        scale = self._store.vectors.scale(self._model) or Scale()
        topic_ids = list(self._centres)
        near = takewhile(
            lambda at: scale(float(cosines[at])) >= JOINS_TOPIC, (-cosines).argsort(kind="stable")
        )
        return next(filter(self._has_room, (topic_ids[at] for at in near)), None)

    def _similar_in_words(self, cell: Unfiled) -> str | None:
        words = set(gist_of(cell.text).words)
        for other in self._store.cells.alike(words, _CANDIDATES):
            theirs = set(gist_of(other.text).words)
            enough = max(2, _SHARED_WORDS * min(len(words), len(theirs)))
            name = key_of(other.topic or "")
            if name and (len(words & theirs) >= enough or words.issuperset(name.split())):
                topic_id = self._topics.keyed(name)
                if topic_id and self._has_room(topic_id):
                    return topic_id
        return None

    def _recentre(self, topic_id: str) -> None:
        if self._model is None:
            return
        vectors = self._store.vectors.of(self._model, self._topics.members(topic_id)).values()
        if vectors:
            centre = np.mean([np.frombuffer(vector, "<f4") for vector in vectors], axis=0)
            self._centres[topic_id] = centre
            self._topics.set_centre(topic_id, self._model, centre.astype("<f4").tobytes())
