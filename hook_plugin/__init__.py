"""hookmem: long-term memory for Claude Code. The names in `__all__` are the public Python API."""

__version__ = "0.4.0"

# Every hook imports this package, so it loads nothing, not even `typing`, until a name is used.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from hook_plugin.calls import (
        LLM,
        Embedder,
        Embeddings,
        InputRejected,
        ProviderError,
        Reply,
        TryAgain,
    )
    from hook_plugin.errors import HookmemError
    from hook_plugin.memory.facade import Memory
    from hook_plugin.plugins import hookimpl
    from hook_plugin.records import Turn, TurnKind

__all__ = [
    "LLM",
    "Embedder",
    "Embeddings",
    "HookmemError",
    "InputRejected",
    "Memory",
    "ProviderError",
    "Reply",
    "TryAgain",
    "Turn",
    "TurnKind",
    "hookimpl",
]

_MODULES = {
    **dict.fromkeys(("LLM", "Reply", "Embedder", "Embeddings"), "calls"),
    **dict.fromkeys(("ProviderError", "TryAgain", "InputRejected"), "calls"),
    "HookmemError": "errors",
    "Memory": "memory.facade",
    "Turn": "records",
    "TurnKind": "records",
    "hookimpl": "plugins",
}


def __getattr__(name: str) -> object:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from importlib import import_module

    return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)
