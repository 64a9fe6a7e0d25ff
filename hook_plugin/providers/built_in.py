"""The providers that come with hookmem. They register as anyone's do."""

from hook_plugin.calls import LLM, Embedder
from hook_plugin.plugins import hookimpl


@hookimpl
def hookmem_llms() -> list[LLM]:
    return []


@hookimpl
def hookmem_embedders() -> list[Embedder]:
    return []
