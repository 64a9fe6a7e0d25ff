"""What passes between hookmem and a provider of an LLM or of embeddings.

A provider makes one attempt. Retries, the spend cap and scrubbing are hookmem's.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from hook_plugin.errors import HookmemError


class ProviderError(HookmemError):
    """No call can work until something is put right: a key, a quota, a model's name."""


class TryAgain(ProviderError):
    """This attempt failed and the next may work. `billed` if the service may have done the work."""

    def __init__(self, message: str, *, seconds: float | None = None, billed: bool = False) -> None:
        super().__init__(message)
        self.seconds = seconds
        self.billed = billed


class InputRejected(ProviderError):
    """The service will never take this input. Others may still work."""


@dataclass(frozen=True, slots=True, kw_only=True)
class ProviderSettings:
    model: str
    base_url: str | None = None
    api_key: str | None = field(default=None, repr=False)
    # Set when a person is waiting. Otherwise the provider's own limit applies.
    seconds: float | None = None
    # The whole `llm` or `embedder` group of config.yaml.
    config: Mapping[str, Any] = field(default_factory=dict, repr=False)


@dataclass(frozen=True, slots=True, kw_only=True)
class Prompt:
    system: str
    text: str
    schema: dict[str, Any]
    max_tokens: int


@dataclass(frozen=True, slots=True)
class Reply:
    text: str
    tokens: int | None = None  # input and output together, if the service says
    cut_off: bool = False
    refused: bool = False


@dataclass(frozen=True, slots=True)
class Embeddings:
    vectors: Sequence[Sequence[float]]
    tokens: int | None = None


@dataclass(frozen=True, slots=True, kw_only=True)
class Provider:
    name: str
    default_model: str | None = None
    # At its own address. With a `base_url`, the key is always optional.
    needs_key: bool = False


@dataclass(frozen=True, slots=True, kw_only=True)
class LLM(Provider):
    complete: Callable[[Prompt, ProviderSettings], Reply]
    # How many requests one attempt may make. Each is reserved under the cap.
    requests: int = 1


@dataclass(frozen=True, slots=True, kw_only=True)
class Embedder(Provider):
    # Takes the texts, whether they are search queries, and the settings.
    embed: Callable[[Sequence[str], bool, ProviderSettings], Embeddings]
    max_texts: int = 64
    # In one call, and in one text.
    max_bytes: int = 100_000
    max_text_bytes: int = 8000
