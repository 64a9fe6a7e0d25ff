"""Calls to providers. Each attempt is reserved under the cap first, and few are made."""

import json
import math
import os
import time
from array import array
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import ClassVar, Generic, TypeVar

from hook_plugin.calls import (
    LLM,
    Embedder,
    Embeddings,
    Prompt,
    Provider,
    ProviderError,
    ProviderSettings,
    Reply,
    TryAgain,
)
from hook_plugin.config import Config
from hook_plugin.plugins import providers
from hook_plugin.sources.scrub import REDACTED, scrub
from hook_plugin.store.database import Database
from hook_plugin.store.ledger import FAILURES_IN_A_ROW, Ledger

ATTEMPTS = 3

_BACKOFF_SECONDS = 0.5
# A longer Retry-After pauses the service instead of holding up the caller.
_LONGEST_WAIT_SECONDS = 30
_QUERY_SECONDS = 3
# What a service adds of its own: roles, a chat template, a prefix.
_TOKENS_AROUND_A_PROMPT = 300
_TOKENS_AROUND_A_TEXT = 16
_MAX_DIMENSIONS = 8192  # sqlite-vec's limit
_ERROR_CHARS = 400

_Provider = TypeVar("_Provider", bound=Provider)
_Result = TypeVar("_Result", Reply, Embeddings)


class CapReached(ProviderError):
    """Work waits until older calls are more than a day old."""


def most_tokens(text: str) -> int:
    """No tokenizer makes more than one token of a byte."""
    return len(text.encode())


class Metered(Generic[_Provider]):
    service: ClassVar[str]

    def __init__(self, registry: Database, config: Config) -> None:
        self.ledger = Ledger(registry, self.service)
        self._config = config[self.service]
        self.provider: _Provider = providers(self.service)[self._config["provider"]]
        self.model: str | None = self._config["model"] or self.provider.default_model
        self.cap: int = self._config["daily_tokens"]
        self.key_variable: str | None = self._config["api_key_env"]

    def settings(self) -> ProviderSettings:
        """Raises ProviderError if a call cannot be made with them."""
        name, service = self.provider.name, self.service
        if not self.model:
            raise ProviderError(
                f"{name} has no default model. Run `hookmem config set {service}.model NAME`."
            )
        if not self.key_variable and self.provider.needs_key and not self._config["base_url"]:
            raise ProviderError(
                f"{name} needs a key. Export it in a variable, and name that with "
                f"`hookmem config set {service}.api_key_env NAME`."
            )
        if self.key_variable and not is_a_variable(self.key_variable):
            raise ProviderError(
                f"{service}.api_key_env must be the name of a variable, and never the key itself. "
                "Correct it in config.yaml."
            )
        key = self._key()
        if self.key_variable and not key:
            raise ProviderError(
                f"The key's variable {self.key_variable} is not set. Export it where you start "
                "Claude Code, and run `hookmem daemon stop`: the next hook starts one that has it."
            )
        if key and not (key.isascii() and key.isprintable()):
            raise ProviderError(f"{self.key_variable} holds characters that no key has. Reset it.")
        return ProviderSettings(
            model=self.model, base_url=self._config["base_url"], api_key=key, config=self._config
        )

    def _key(self) -> str | None:
        return os.environ.get(self.key_variable or "", "").strip() or None

    def _tokens_left(self) -> int:
        return self.cap - self.ledger.used()

    def _call(
        self, attempt: Callable[[ProviderSettings], _Result], most: int, attempts: int = ATTEMPTS
    ) -> _Result:
        made = 0
        while True:
            made += 1
            try:
                return self._attempt(attempt, most)
            except TryAgain as error:
                wait = (
                    _BACKOFF_SECONDS * 2 ** (made - 1) if error.seconds is None else error.seconds
                )
                if made == attempts or wait > _LONGEST_WAIT_SECONDS or most > self._tokens_left():
                    raise
            time.sleep(max(wait, 0))

    def _attempt(self, attempt: Callable[[ProviderSettings], _Result], most: int) -> _Result:
        settings = self.settings()
        entry = self.ledger.reserve(most, self.cap)
        if entry is None and most > self.cap:
            raise CapReached(
                f"The cap of {self.cap:,} tokens is too low for the next call, which may take "
                f"{most:,}. Work waits until you raise {self.service}.daily_tokens."
            )
        if entry is None:
            raise CapReached(
                f"The cap is reached: {self.ledger.used():,} of {self.cap:,} tokens were used in "
                f"the last 24 hours, and the next call may take {most:,}. Work waits; to go on "
                f"now, raise {self.service}.daily_tokens."
            )
        try:
            result = attempt(settings)
            if type(result.tokens) is int and result.tokens > 0:
                self.ledger.settle(entry, result.tokens)
        except ProviderError as error:
            if not (isinstance(error, TryAgain) and error.billed):
                self.ledger.settle(entry, 0)
            error.args = (self._safe(str(error)),)
            raise error from None
        except Exception as error:  # a plugin may raise anything
            failure = self._safe(f"The {self.provider.name} provider failed: {error!r}")
            raise ProviderError(failure) from None
        return result

    def _safe(self, message: str) -> str:
        """Services quote the key that they refuse."""
        key = self._key()
        scrubbed = scrub(message.replace(key, REDACTED) if key else message)
        return " ".join(scrubbed.split())[:_ERROR_CHARS]


class MeteredLLM(Metered[LLM]):
    service = "llm"

    def worst_case(self, prompt: Prompt) -> int:
        asked = most_tokens(prompt.system + prompt.text + json.dumps(prompt.schema))
        return (asked + _TOKENS_AROUND_A_PROMPT + prompt.max_tokens) * self.provider.requests

    def give_up_on_one(self, reason: str) -> None:
        """A model that fails on everything must not be paid to fail on the whole backlog."""
        if (failures := self.ledger.count_failure()) >= FAILURES_IN_A_ROW:
            raise ProviderError(
                f"{failures} requests in a row gave nothing: {reason}. "
                "If this goes on, set llm.model to another."
            )

    def can_afford(self, prompt: Prompt) -> bool:
        return self.worst_case(prompt) <= self._tokens_left()

    def complete(self, prompt: Prompt) -> Reply:
        return self._call(
            lambda settings: self.provider.complete(prompt, settings), self.worst_case(prompt)
        )


class MeteredEmbedder(Metered[Embedder]):
    service = "embedder"

    def embed(self, texts: Sequence[str]) -> Iterator[bytes]:
        """Unit vectors of 32-bit floats, in as many calls as the service's limits ask for."""
        batch: list[str] = []
        size = 0
        room = min(self.provider.max_bytes, self._tokens_left())
        for text in map(self._cut, texts):
            cost = most_tokens(text) + _TOKENS_AROUND_A_TEXT
            if batch and (len(batch) == self.provider.max_texts or size + cost > room):
                yield from self._embed(batch, is_query=False)
                batch, size = [], 0
            batch.append(text)
            size += cost
        if batch:
            yield from self._embed(batch, is_query=False)

    def embed_query(self, query: str) -> bytes:
        """One short attempt, since a person is waiting."""
        return self._embed([self._cut(scrub(query))], is_query=True)[0]

    def _cut(self, text: str) -> str:
        """Some services refuse an empty text."""
        cut = text.encode()[: self.provider.max_text_bytes].decode(errors="ignore")
        return cut if cut.strip() else "-"

    def _embed(self, texts: list[str], is_query: bool) -> list[bytes]:
        def attempt(settings: ProviderSettings) -> Embeddings:
            limited = replace(settings, seconds=_QUERY_SECONDS if is_query else None)
            return self.provider.embed(texts, is_query, limited)

        most = sum(most_tokens(text) + _TOKENS_AROUND_A_TEXT for text in texts)
        result = self._call(attempt, most, attempts=1 if is_query else ATTEMPTS)
        try:
            vectors = [_unit(vector) for vector in result.vectors]
        except (TypeError, ValueError, OverflowError):
            vectors = []
        if len(vectors) != len(texts) or len(set(map(len, vectors))) > 1:
            raise ProviderError(
                f"{self.provider.name} did not give one usable vector for each text. "
                "Check that embedder.model is an embedding model."
            )
        return vectors


def is_a_variable(name: str) -> bool:
    """Some keys are valid names too."""
    return name.isascii() and name.isidentifier() and scrub(name) == name


def _unit(vector: Sequence[float]) -> bytes:
    length = math.hypot(*vector)
    if not 0 < length < math.inf or len(vector) > _MAX_DIMENSIONS:
        raise ValueError
    return array("f", (value / length for value in vector)).tobytes()
