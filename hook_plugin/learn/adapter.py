"""The default embedding model, tuned to tell what a sentence does, or how two relate.

For each head (`person`, `assistant`, `pairs`) the package holds only a low-rank change to the
model's matrices, made by `training/`. It is added to a copy of the model in memory.
"""

import ctypes
import hashlib
from collections.abc import Mapping
from contextlib import suppress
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
        with np.load(file_of(head)) as stored:
            self._weights, self._bias = stored[f"{head}_weights"], stored[f"{head}_bias"]
            self._model = base.with_weights(_changed(base.weights, stored))
        _release_free_memory()

    def scores(self, *texts: str) -> np.ndarray:
        """Of a sentence or a pair: one for each of the head's labels, in alphabetical order."""
        vector = np.frombuffer(self._model.embed(*map(without_full_stop, texts)), "<f4")
        return np.asarray(vector @ self._weights + self._bias)


def _changed(weights: Path, adapter: Mapping[str, np.ndarray]) -> bytes:
    data = np.fromfile(weights, np.int8)
    for at, offset in enumerate(adapter["offsets"].tolist()):
        change = adapter[f"down{at}"].astype("f4") @ adapter[f"up{at}"].astype("f4")
        matrix = data[offset : offset + change.size]
        matrix[:] = np.clip(np.round(matrix + change.ravel()), -_LARGEST_WEIGHT, _LARGEST_WEIGHT)
    return data.tobytes()


def _release_free_memory() -> None:
    """Loading makes several passing copies of the model, and glibc would keep their space."""
    with suppress(AttributeError):
        ctypes.CDLL(None).malloc_trim(0)


@lru_cache(maxsize=3)
def adapted(base: "LocalEmbedder | None", head: str) -> AdaptedModel | None:
    """None unless this is the very file that the adapter was made for."""
    if base is None:
        return None
    with np.load(file_of(head)) as stored, base.weights.open("rb") as stream:
        fits = hashlib.file_digest(stream, "sha256").hexdigest() == str(stored["base"])
    return AdaptedModel(base, head) if fits else None
