"""Give items their vectors, from the cache where it has them."""

from collections.abc import Iterable, Sequence
from typing import Protocol

from hook_plugin.calls import ProviderError
from hook_plugin.learn import calibration
from hook_plugin.learn.chunking import chunk_spans
from hook_plugin.records import content_id
from hook_plugin.store.store import Store
from hook_plugin.store.vectors import Chunk, Space


class Encoder(Protocol):
    max_tokens: int

    def token_spans(self, text: str) -> list[tuple[int, int]]: ...

    def embed_all(self, texts: Sequence[str]) -> Iterable[bytes]: ...


def calibrate(store: Store, model: str, encoder: Encoder) -> None:
    if store.vectors.scale(model) is None:
        vectors = list(encoder.embed_all(calibration.SENTENCES))
        store.vectors.set_scale(model, calibration.scale_of(vectors))


def embed(store: Store, space: Space, items: Sequence[tuple[int, str]], encoder: Encoder) -> None:
    size = min(space.chunk_tokens, encoder.max_tokens)
    texts: dict[str, str] = {}
    chunks: dict[int, list[Chunk]] = {}
    for item, text in items:
        chunks[item] = []
        for start, end in chunk_spans(encoder.token_spans(text), size, space.chunk_overlap):
            chunks[item].append(Chunk(start, end, content_id(text[start:end])))
            texts[chunks[item][-1].hash] = text[start:end]

    wanted = [text_hash for text_hash in texts if not store.vectors.cached(space.model, text_hash)]
    made: dict[str, bytes] = {}
    try:
        vectors = encoder.embed_all([texts[text_hash] for text_hash in wanted])
        for text_hash, vector in zip(wanted, vectors, strict=True):
            made[text_hash] = vector
    finally:
        # Also when a later call fails, since these are paid for.
        _cache(store, space.model, {key: vector for key, vector in made.items() if vector})
    with store.transaction():
        for item, own in chunks.items():
            store.vectors.put(item, space, own)


def _cache(store: Store, model: str, vectors: dict[str, bytes]) -> None:
    if len({store.vectors.width(model), *map(len, vectors.values())} - {None}) > 1:
        raise ProviderError(
            "The embedding service now gives vectors of another size, so it runs another model. "
            "Put that model's name in embedder.model, and all is embedded again."
        )
    with store.transaction():
        for text_hash, vector in vectors.items():
            store.vectors.cache(model, text_hash, vector)
