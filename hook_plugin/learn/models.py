"""The models that learning has at hand. Without one it goes on from words."""

import logging
from typing import TYPE_CHECKING

from hook_plugin.config import Config
from hook_plugin.errors import ModelUnavailable
from hook_plugin.home import Home
from hook_plugin.learn.hosted import HostedModel
from hook_plugin.providers.embedder import Model
from hook_plugin.store.registry import Registry
from hook_plugin.store.vectors import Space

if TYPE_CHECKING:
    from hook_plugin.providers.local import LocalEmbedder

log = logging.getLogger(__name__)


class Models:
    def __init__(self, home: Home, registry: Registry, config: Config) -> None:
        self.local = Model.configured(home, config)
        self.hosted = HostedModel.configured(registry, config)
        self.problem: str | None = None
        self._config = config

    @property
    def has_local(self) -> bool:
        return self.local is not None and self.local.present and self.problem is None

    @property
    def space(self) -> Space | None:
        model = self.hosted or (self.local if self.has_local else None)
        sizes = (self._config["embedder.chunk_tokens"], self._config["embedder.chunk_overlap"])
        return Space(model.key, *sizes) if model else None

    def fetch(self) -> None:
        try:
            if self.local:
                self.local.fetch()
        except ModelUnavailable as error:
            self._go_on_without(error)

    def embedder(self) -> "LocalEmbedder | None":
        try:
            return self.local.load() if self.local and self.has_local else None
        except ModelUnavailable as error:
            self._go_on_without(error)
            return None

    def _go_on_without(self, error: ModelUnavailable) -> None:
        self.problem = str(error)
        log.warning("Working from keywords. %s", error)
