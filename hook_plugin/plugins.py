"""Extension points. Other packages join through the entry-point group `hookmem`."""

import logging
import re
from collections.abc import Callable, Iterable, Sequence
from functools import cache
from importlib import import_module, metadata
from typing import Any

import pluggy

from hook_plugin.calls import LLM, Embedder
from hook_plugin.records import Turn

hookspec = pluggy.HookspecMarker("hookmem")
hookimpl = pluggy.HookimplMarker("hookmem")

# Takes one record and a JSON-serialisable dict that is kept between reads of the same file.
# Gives the record's turns, or None for a kind of record that it does not know.
TranscriptReader = Callable[[dict[str, Any], dict[str, Any]], Iterable[Turn] | None]

_BUILT_IN = (
    "hook_plugin.sources.claude_code",
    "hook_plugin.sources.secrets",
    "hook_plugin.providers.built_in",
)

log = logging.getLogger(__name__)


class Hooks:
    @hookspec(firstresult=True)
    def hookmem_transcript_reader(self, head: Sequence[dict[str, Any]]) -> TranscriptReader | None:
        """A reader for the JSON Lines file that starts with these records, or None."""

    @hookspec
    def hookmem_scrub_rules(self) -> Iterable[re.Pattern[str]] | None:
        """Patterns to redact: the group named `secret` if there is one, else the whole match."""

    @hookspec
    def hookmem_llms(self) -> Iterable[LLM] | None:
        """Providers that `llm.provider` can name."""

    @hookspec
    def hookmem_embedders(self) -> Iterable[Embedder] | None:
        """Providers that `embedder.provider` can name."""


@cache
def providers(service: str) -> dict[str, Any]:
    """Those of the `llm` or the `embedder`, by name. A plugin cannot take a built-in's name."""
    found: dict[str, Any] = {}
    hook = hooks().hookmem_llms if service == "llm" else hooks().hookmem_embedders
    for plugin in hook.get_hookimpls():
        try:
            offered: Any = plugin.function()
            for provider in offered or ():
                found.setdefault(provider.name, provider)
        except Exception as error:  # someone else's code
            log.warning("Plugin %s offers no %s: %r", plugin.plugin_name, service, error)
    return found


@cache
def hooks() -> pluggy.HookRelay:
    manager = pluggy.PluginManager("hookmem")
    manager.add_hookspecs(Hooks)
    for name in _BUILT_IN:
        manager.register(import_module(name))
    for entry in metadata.entry_points(group="hookmem"):
        try:
            manager.register(entry.load(), name=entry.name)
        except Exception as error:  # someone else's code: it must not take memory down with it
            log.warning("Plugin %s was not loaded: %r", entry.name, error)
    return manager.hook
