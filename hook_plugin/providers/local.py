"""A sentence-embedding model in ONNX form, run on the CPU with mean pooling."""

import copy
import json
import os
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
from tokenizers import Tokenizer

from hook_plugin.priority import give_way

# What the default model was trained on. Larger windows also cost memory by the square.
_WINDOW = 256
_SPECIAL_TOKENS = 2


class LocalEmbedder:
    def __init__(self, weights: Path, tokenizer: Path, limits: Sequence[Path]) -> None:
        window = min([_WINDOW, *(_stated_window(file) for file in limits if file.is_file())])
        self.max_tokens = window - _SPECIAL_TOKENS
        self._tokenizer = Tokenizer.from_file(str(tokenizer))
        # The file may ask for every text to be cut and padded to 128 tokens.
        self._tokenizer.no_padding()
        self._tokenizer.no_truncation()
        self.weights = weights
        self._threads = 1
        self._session = _session_of(str(weights))
        self._inputs = {declared.name for declared in self._session.get_inputs()}

    def with_weights(self, weights: bytes) -> "LocalEmbedder":
        """The same tokenizer before another ONNX file of the same shape."""
        other = copy.copy(self)
        other._session = _session_of(weights)
        return other

    def with_threads(self, threads: int) -> "LocalEmbedder":
        """The same model, on several texts at once. That keeps cores busier than batches do."""
        other = copy.copy(self)
        other._threads = threads
        return other

    def token_spans(self, text: str) -> list[tuple[int, int]]:
        return list(self._tokenizer.encode(text, add_special_tokens=False).offsets)

    def embed_all(self, texts: Sequence[str]) -> Iterator[bytes]:
        if self._threads == 1:
            yield from map(self.embed, texts)
        else:
            with ThreadPoolExecutor(self._threads) as pool:
                yield from pool.map(self.embed, texts)

    def embed(self, text: str, second: str | None = None) -> bytes:
        """A unit vector of 32-bit floats, for a text or for a pair read together.

        One text at a time: a quantised model scales by the whole batch, so batching would make
        a text's vector depend on its neighbours.
        """
        give_way()
        encoded = self._tokenizer.encode(text, second)
        tokens, sides = (
            np.array([ids[:-1][: self.max_tokens + 1] + ids[-1:]], dtype=np.int64)
            for ids in (encoded.ids, encoded.type_ids)
        )
        feed = {
            "input_ids": tokens,
            "attention_mask": np.ones_like(tokens),
            "token_type_ids": sides,
        }
        output = self._session.run(None, {name: feed[name] for name in self._inputs})[0][0]
        vector = output.mean(axis=0) if output.ndim == 2 else output
        return bytes((vector / (np.linalg.norm(vector) or 1)).astype("<f4").tobytes())


def _session_of(model: str | bytes) -> Any:
    # Unless this is set before the import, it reports usage to its makers and keeps a device id.
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 2
    options.log_severity_level = 4
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    # The daemon holds up to four sessions, and each would keep its own largest buffers.
    options.enable_cpu_mem_arena = False
    session = onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])
    # And a second copy of its weights, only to fall back on another execution provider.
    session.disable_fallback()
    session._model_bytes = None
    return session


def _stated_window(file: Path) -> int:
    settings = json.loads(file.read_bytes())
    return int(settings.get("max_seq_length") or settings.get("model_max_length") or _WINDOW)
