"""A query's vector, from whichever embedder is configured."""

from contextlib import suppress

from hook_plugin import client
from hook_plugin.config import Config
from hook_plugin.errors import HookmemError
from hook_plugin.home import Home
from hook_plugin.learn.hosted import HostedModel
from hook_plugin.providers.embedder import DEFAULT_MODEL, Model
from hook_plugin.recall.prompts.lexicon import is_foreign
from hook_plugin.records import Meaning
from hook_plugin.store.registry import Registry

_DAEMON_SECONDS = 5
# Embedding is the largest part of the prompt hook's time, and grows with the text.
_PROMPT_TOKENS = 64
_PROMPT_CHARS = 600


def configured_model(home: Home, registry: Registry, config: Config) -> HostedModel | Model | None:
    return HostedModel.configured(registry, config) or Model.configured(home, config)


def meaning_of(query: str, home: Home, registry: Registry, config: Config) -> Meaning | None:
    """The daemon is asked first: it has the model, or the key."""
    model = configured_model(home, registry, config)
    if model is None or not query.strip() or (isinstance(model, Model) and not model.present):
        return None
    vector = client.request(str(home.path), "embed", query.encode(), _DAEMON_SECONDS)
    vector = vector or vector_of(query, home, config)
    return (model.key, vector) if vector else None


def meaning_of_a_prompt(prompt: str, home: Home, config: Config) -> Meaning | None:
    """As the prompt hook has it, from the daemon if there is one."""
    model = Model.configured(home, config)
    vector = model and client.request(
        str(home.path), "embed-prompt", prompt.encode(), _DAEMON_SECONDS
    )
    return (model.key, vector) if model and vector else meaning_at_hand(prompt, home, config)


def meaning_at_hand(prompt: str, home: Home, config: Config) -> Meaning | None:
    """From the local model alone: no prompt is sent to a provider, and no hook waits for one."""
    with suppress(HookmemError):
        if (model := Model.configured(home, config)) and model.present:
            if model.name == DEFAULT_MODEL and is_foreign(prompt):
                return None  # it finds any two texts of another language alike
            embedder = model.load()
            spans = embedder.token_spans(prompt[:_PROMPT_CHARS])[:_PROMPT_TOKENS]
            return model.key, embedder.embed(prompt[: spans[-1][1]] if spans else prompt)
    return None


def vector_of(query: str, home: Home, config: Config) -> bytes:
    """Made in this process. Empty if that fails, since keywords still serve."""
    with suppress(HookmemError):
        if model := Model.configured(home, config):
            return model.load().embed(query)
        with Registry(home) as registry:
            if hosted := HostedModel.configured(registry, config):
                return hosted.service.embed_query(query)
    return b""
