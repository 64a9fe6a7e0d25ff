"""A query's vector, from whichever embedder is configured."""

from contextlib import suppress

from hook_plugin import client
from hook_plugin.config import Config
from hook_plugin.errors import HookmemError
from hook_plugin.home import Home
from hook_plugin.learn.hosted import HostedModel
from hook_plugin.providers.embedder import Model
from hook_plugin.store.registry import Registry

_DAEMON_SECONDS = 5


def configured_model(home: Home, registry: Registry, config: Config) -> HostedModel | Model | None:
    return HostedModel.configured(registry, config) or Model.configured(home, config)


def meaning_of(
    query: str, home: Home, registry: Registry, config: Config
) -> tuple[str, bytes] | None:
    """The model's key and the vector. The daemon is asked first: it has the model, or the key."""
    model = configured_model(home, registry, config)
    if model is None or not query.strip() or (isinstance(model, Model) and not model.present):
        return None
    vector = client.request(str(home.path), "embed", query.encode(), _DAEMON_SECONDS)
    vector = vector or vector_of(query, home, config)
    return (model.key, vector) if vector else None


def vector_of(query: str, home: Home, config: Config) -> bytes:
    """Made in this process. Empty if that fails, since keywords still serve."""
    with suppress(HookmemError):
        if model := Model.configured(home, config):
            return model.load().embed(query)
        with Registry(home) as registry:
            if hosted := HostedModel.configured(registry, config):
                return hosted.service.embed_query(query)
    return b""
