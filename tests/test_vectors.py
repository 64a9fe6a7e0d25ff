"""The vector index keeps within sqlite-vec's limits."""

from array import array

import pytest

from hook_plugin.memory.workspace import Workspace
from hook_plugin.store.store import Store
from hook_plugin.store.vectors import Chunk, Space
from tests.conversations import RULE


@pytest.mark.parametrize("dimensions", [7, 100, 8192])
def test_any_size_of_vector_and_any_number_of_neighbours(plain, dimensions):
    plain.remember(RULE)
    space, vector = Space("model", 200, 0), array("f", [1] * dimensions).tobytes()
    with (
        Workspace.at(plain.home, plain.repo) as workspace,
        Store(plain.home, workspace.place.project) as store,
    ):
        vectors = store.vectors
        assert vectors.usable
        vectors.enter(space)
        [(item, _)] = vectors.waiting(1)
        with store.transaction():
            vectors.cache(space.model, "hash", vector)
            vectors.put(item, space, [Chunk(0, 1, "hash")])

        for search in (vectors.nearest, vectors.roughly_nearest):
            assert search(space.model, vector, 5000) == [item]
