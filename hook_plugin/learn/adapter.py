"""The default embedding model, tuned to tell what a sentence does, or how two relate.

For each head (`person`, `assistant`, `pairs`) the package holds only a low-rank change to the
model's matrices, made by `training/`. It is added to a copy of the model in memory.
"""

import hashlib
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

if TYPE_CHECKING:
    from hook_plugin.providers.local import LocalEmbedder

WEIGHTS = Path(__file__).with_name("weights")
# The model is quantised to 7 bits, so that products cannot overflow on older processors.
_LARGEST_WEIGHT = 64


def without_full_stop(sentence: str) -> str:
    """Or the model would learn that a tidy sentence is a pasted one."""
    return sentence.rstrip(".。")


def file_of(head: str) -> Path:
    return WEIGHTS / f"{head}-adapter.npz"


class AdaptedModel:
    def __init__(self, base: "LocalEmbedder", head: str) -> None:
        data = bytearray(base.weights.read_bytes())
        with np.load(file_of(head)) as stored:
            for at, offset in enumerate(stored["offsets"].tolist()):
                change = stored[f"down{at}"].astype("f4") @ stored[f"up{at}"].astype("f4")
                matrix = np.frombuffer(data, np.int8, change.size, offset)
                changed = np.round(matrix + change.ravel())
                matrix[:] = np.clip(changed, -_LARGEST_WEIGHT, _LARGEST_WEIGHT)
            self._weights, self._bias = stored[f"{head}_weights"], stored[f"{head}_bias"]
        self._model = base.with_weights(bytes(data))

    def scores(self, *texts: str) -> np.ndarray:
        """Of a sentence or a pair: one for each of the head's labels, in alphabetical order."""
        vector = np.frombuffer(self._model.embed(*map(without_full_stop, texts)), "<f4")
        return np.asarray(vector @ self._weights + self._bias)


@lru_cache(maxsize=3)
def adapted(base: "LocalEmbedder | None", head: str) -> AdaptedModel | None:
    """None unless this is the very file that the adapter was made for."""
    if base is None:
        return None
    with np.load(file_of(head)) as stored, base.weights.open("rb") as stream:
        fits = hashlib.file_digest(stream, "sha256").hexdigest() == str(stored["base"])
    return AdaptedModel(base, head) if fits else None
