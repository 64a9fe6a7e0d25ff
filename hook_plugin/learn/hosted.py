"""An embedding model behind a provider, as far as search and the index need to know it."""

import re
from collections.abc import Iterator, Sequence

from hook_plugin.calls import InputRejected, ProviderError
from hook_plugin.config import Config
from hook_plugin.learn.metered import MeteredEmbedder
from hook_plugin.records import content_id
from hook_plugin.store.database import Database
from hook_plugin.words import CJK

_MOST_REJECTED = 5
# A stand-in for the model's own tokenizer, which errs towards too many tokens.
_TOKEN = re.compile(rf"[{CJK}]|[A-Za-z]{{1,7}}|[^\W{CJK}A-Za-z]{{1,3}}|\S")


class HostedModel:
    max_tokens = 1000

    def __init__(self, registry: Database, config: Config) -> None:
        self.service = MeteredEmbedder(registry, config)
        self._rejected_in_a_row = 0
        self.name = f"{self.service.provider.name}: {self.service.model}"
        # Two servers may know different models by one name. An address may hold a password.
        self.key = f"{self.name} at {content_id(config['embedder.base_url'] or '')[:8]}"

    @classmethod
    def configured(cls, registry: Database, config: Config) -> "HostedModel | None":
        return cls(registry, config) if config.calls_a_provider("embedder") else None

    def token_spans(self, text: str) -> list[tuple[int, int]]:
        return [match.span() for match in _TOKEN.finditer(text)]

    def embed_all(self, texts: Sequence[str]) -> Iterator[bytes]:
        """Empty for a text that the service will not take, so that the rest go on."""
        done = 0
        try:
            for vector in self.service.embed(texts):
                done += 1
                self._rejected_in_a_row = 0
                yield vector
            if done:
                self.service.ledger.record_success()
        except InputRejected as error:
            rest = texts[done:]
            if len(rest) == 1:
                self._rejected_in_a_row += 1
                if self._rejected_in_a_row >= _MOST_REJECTED:  # the fault is not in the texts
                    raise ProviderError(f"Every text is rejected. {error}") from None
                self.service.ledger.record_error(str(error), stalls=False)
                yield b""
            else:
                yield from self.embed_all(rest[: len(rest) // 2])
                yield from self.embed_all(rest[len(rest) // 2 :])
