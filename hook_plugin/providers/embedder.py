"""The configured embedding model: where it is, how to get it, and loading it once."""

import os
import shutil
import tempfile
import threading
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from hook_plugin.config import Config
from hook_plugin.errors import ModelUnavailable
from hook_plugin.home import Home, make_private_folder

if TYPE_CHECKING:
    from hook_plugin.providers.local import LocalEmbedder

DEFAULT_MODEL = "Xenova/all-MiniLM-L6-v2"
# The sentence classifier's adapter fits these very weights.
_DEFAULT_REVISION = "751bff37182d3f1213fa05d7196b954e230abad9"

_WEIGHTS = ("onnx/model_quantized.onnx", "onnx/model.onnx", "model_quantized.onnx", "model.onnx")
_TOKENIZER = "tokenizer.json"
_LIMITS = ("sentence_bert_config.json", "tokenizer_config.json")

_loading = threading.Lock()
_loaded: dict[Path, "LocalEmbedder"] = {}


@dataclass(frozen=True, slots=True)
class Model:
    """A name on the Hugging Face hub, or a folder that holds the same files."""

    name: str
    folder: Path

    @classmethod
    def configured(cls, home: Home, config: Config) -> "Model | None":
        if config["embedder.provider"] != "local":
            return None
        name = config["embedder.model"] or DEFAULT_MODEL
        if name.startswith(("/", "~")):
            return cls(name, Path(name).expanduser())
        return cls(name, home.models / name.replace("/", "--"))

    @property
    def key(self) -> str:
        """Vectors are cached under this, and compared only with others that have it."""
        return f"local:{self.name}"

    @property
    def present(self) -> bool:
        return self._weights() is not None and (self.folder / _TOKENIZER).is_file()

    def load(self) -> "LocalEmbedder":
        weights = self._weights()
        if weights is None or not self.present:
            raise ModelUnavailable(self.why_absent())
        with _loading:
            if weights not in _loaded:
                try:
                    from hook_plugin.providers.local import LocalEmbedder

                    limits = [self.folder / name for name in _LIMITS]
                    embedder = LocalEmbedder(weights, self.folder / _TOKENIZER, limits)
                    embedder.embed("An import alone proves nothing.")
                except Exception as error:  # onnxruntime and tokenizers raise bare Exceptions
                    raise ModelUnavailable(
                        f"The model in {self.folder} does not load ({_first_line(error)}). "
                        "Delete that folder and run `hookmem index` to fetch it again."
                    ) from error
                _loaded.clear()
                _loaded[weights] = embedder
            return _loaded[weights]

    def why_absent(self) -> str:
        if self.name.startswith(("/", "~")):
            return (
                f"{self.folder} must hold {_TOKENIZER} and model.onnx. "
                "Put them there, or change embedder.model."
            )
        return f"{self.name} has not been fetched. Run `hookmem index` when online."

    def fetch(self) -> None:
        """Download the model unless it is here. It appears whole or not at all."""
        if self.present:
            return
        if self.name.startswith(("/", "~")):
            raise ModelUnavailable(self.why_absent())
        make_private_folder(self.folder.parent)
        with tempfile.TemporaryDirectory(dir=self.folder.parent) as scratch:
            draft = make_private_folder(Path(scratch, "model"))
            try:
                self._download(draft, Path(scratch, "cache"))
            except Exception as error:  # the hub's client passes on its transport's own errors
                raise ModelUnavailable(
                    f"{self.name} could not be fetched ({_first_line(error)}). Run `hookmem index` "
                    "when online, or set embedder.model to a folder that holds the model."
                ) from error
            if not self.present:
                shutil.rmtree(self.folder, ignore_errors=True)
                draft.rename(self.folder)

    def _download(self, draft: Path, own_cache: Path) -> None:
        # Leave nothing in ~/.cache, unless the user has named a cache for the hub.
        named = os.environ.get("HF_HOME") or os.environ.get("HF_HUB_CACHE")
        os.environ.setdefault("HF_HUB_DISABLE_XET", "1")
        os.environ.setdefault("HF_HUB_DISABLE_PROGRESS_BARS", "1")
        os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
        os.environ.setdefault("HF_HUB_VERBOSITY", "error")
        from huggingface_hub import errors, hf_hub_download, try_to_load_from_cache

        revision = _DEFAULT_REVISION if self.name == DEFAULT_MODEL else None
        cache = None if named else own_cache

        def copy(name: str, needed: bool) -> bool:
            found = try_to_load_from_cache(self.name, name, revision=revision)
            try:
                if not isinstance(found, str):
                    found = hf_hub_download(self.name, name, revision=revision, cache_dir=cache)
            except errors.EntryNotFoundError:
                if needed:
                    raise
                return False
            target = draft / Path(name).name
            shutil.copyfile(found, target)
            target.chmod(0o600)
            return True

        copy(_TOKENIZER, needed=True)
        any(copy(name, needed=name == _WEIGHTS[-1]) for name in _WEIGHTS)
        if self.name != DEFAULT_MODEL:
            any(copy(name, needed=False) for name in _LIMITS)

    def _weights(self) -> Path | None:
        return next((path for name in _WEIGHTS if (path := self.folder / name).is_file()), None)


def _first_line(error: Exception) -> str:
    return (str(error).strip() or type(error).__name__).splitlines()[0][:160].rstrip(".")
