"""The default embedding model, tuned to tell what a sentence does, or how two relate.

For each of the two, the package holds only a low-rank change to the model's matrices, made by
`training/`. It is added to a copy of the model in memory.
"""

import hashlib
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

if TYPE_CHECKING:
    from hook_plugin.providers.local import LocalEmbedder

WEIGHTS = Path(__file__).with_name("weights")
SENTENCES = WEIGHTS / "adapter.npz"
PAIRS = WEIGHTS / "pairs-adapter.npz"
# The model is quantised to 7 bits, so that products cannot overflow on older processors.
_LARGEST_WEIGHT = 64


def without_full_stop(sentence: str) -> str:
    """Or the model would learn that a tidy sentence is a pasted one."""
    return sentence.rstrip(".。")


class AdaptedModel:
    def __init__(self, base: "LocalEmbedder", adapter: Path) -> None:
        data = bytearray(base.weights.read_bytes())
        with np.load(adapter) as stored:
            for at, offset in enumerate(stored["offsets"].tolist()):
                change = stored[f"down{at}"].astype("f4") @ stored[f"up{at}"].astype("f4")
                matrix = np.frombuffer(data, np.int8, change.size, offset)
                changed = np.round(matrix + change.ravel())
                matrix[:] = np.clip(changed, -_LARGEST_WEIGHT, _LARGEST_WEIGHT)
            self._heads = {name: stored[name] for name in stored if "_" in name}
        self._model = base.with_weights(bytes(data))

    def scores(self, head: str, *texts: str) -> np.ndarray:
        """Of a sentence or a pair: one for each of the head's labels, in alphabetical order."""
        vector = np.frombuffer(self._model.embed(*map(without_full_stop, texts)), "<f4")
        return np.asarray(vector @ self._heads[f"{head}_weights"] + self._heads[f"{head}_bias"])


@lru_cache(maxsize=2)
def adapted(base: "LocalEmbedder", adapter: Path) -> AdaptedModel | None:
    """None unless this is the very file that the adapter was made for."""
    with np.load(adapter) as stored, base.weights.open("rb") as stream:
        fits = hashlib.file_digest(stream, "sha256").hexdigest() == str(stored["base"])
    return AdaptedModel(base, adapter) if fits else None
