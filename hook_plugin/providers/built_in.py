"""The providers that come with hookmem. They register as anyone's do."""

from collections.abc import Callable
from importlib import import_module
from typing import Any

from hook_plugin.calls import LLM, Embedder
from hook_plugin.plugins import hookimpl


@hookimpl
def hookmem_llms() -> list[LLM]:
    return [
        LLM(
            name="claude-cli",
            default_model="haiku",
            complete=_later("claude_cli", "complete"),
            # Two turns, and the second reads what the first wrote.
            requests=3,
        ),
        LLM(
            name="anthropic",
            default_model="claude-haiku-5-5",
            needs_key=True,
            complete=_later("anthropic", "complete"),
        ),
        LLM(
            name="openai",
            default_model="gpt-6-luna",
            needs_key=True,
            complete=_later("openai", "complete"),
        ),
        LLM(
            name="gemini",
            default_model="gemini-3.5-flash-lite",
            needs_key=True,
            complete=_later("gemini", "complete"),
        ),
        LLM(name="ollama", complete=_later("ollama", "complete")),
    ]


@hookimpl
def hookmem_embedders() -> list[Embedder]:
    return [
        Embedder(
            name="openai",
            default_model="text-embedding-3-small",
            needs_key=True,
            embed=_later("openai", "embed"),
            # OpenAI takes 2,048, but each vector is tens of kilobytes of JSON.
            max_texts=128,
            max_bytes=250_000,
        ),
        Embedder(
            name="gemini",
            default_model="gemini-embedding-2",
            needs_key=True,
            embed=_later("gemini", "embed"),
            max_texts=100,
        ),
        Embedder(
            name="ollama",
            default_model="embeddinggemma",
            embed=_later("ollama", "embed"),
            # What a laptop's CPU gets through before the deadline.
            max_texts=32,
            max_bytes=50_000,
        ),
    ]


def _later(module: str, function: str) -> Callable[..., Any]:
    """Every process that loads plugins imports this file, and few of them need httpx."""

    def call(*arguments: Any) -> Any:
        return getattr(import_module(f"hook_plugin.providers.{module}"), function)(*arguments)

    return call
