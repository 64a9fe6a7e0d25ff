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
        Prompt,
        ProviderError,
        ProviderSettings,
        Reply,
        TryAgain,
    )
    from hook_plugin.errors import HookmemError
    from hook_plugin.memory.facade import Explanation, Memory
    from hook_plugin.memory.notebook import Note, NoteLines
    from hook_plugin.memory.previews import Brief, Recall
    from hook_plugin.plugins import hookimpl
    from hook_plugin.records import Cell, Conversation, Doubt, Item, Source, Topic, Turn, TurnKind

__all__ = [
    "LLM",
    "Brief",
    "Cell",
    "Conversation",
    "Doubt",
    "Embedder",
    "Embeddings",
    "Explanation",
    "HookmemError",
    "InputRejected",
    "Item",
    "Memory",
    "Note",
    "NoteLines",
    "Prompt",
    "ProviderError",
    "ProviderSettings",
    "Recall",
    "Reply",
    "Source",
    "Topic",
    "TryAgain",
    "Turn",
    "TurnKind",
    "hookimpl",
]

_MODULES = {
    **dict.fromkeys(("LLM", "Prompt", "Reply", "Embedder", "Embeddings"), "calls"),
    **dict.fromkeys(("ProviderSettings", "ProviderError", "TryAgain", "InputRejected"), "calls"),
    "HookmemError": "errors",
    **dict.fromkeys(("Memory", "Explanation"), "memory.facade"),
    **dict.fromkeys(("Note", "NoteLines"), "memory.notebook"),
    **dict.fromkeys(("Brief", "Recall"), "memory.previews"),
    "hookimpl": "plugins",
    **dict.fromkeys(("Item", "Cell", "Topic", "Source", "Doubt", "Conversation"), "records"),
    **dict.fromkeys(("Turn", "TurnKind"), "records"),
}


def __getattr__(name: str) -> object:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from importlib import import_module

    return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)
