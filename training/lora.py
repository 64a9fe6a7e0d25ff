"""Fit a low-rank adapter that turns the default embedding model into a classifier."""

import hashlib
import random
from collections.abc import Callable

import numpy as np
import onnx
import torch
from torch import nn
from transformers import AutoModel, AutoTokenizer

from hook_plugin.config import Config
from hook_plugin.home import Home
from hook_plugin.learn.adapter import file_of, without_full_stop
from hook_plugin.providers.embedder import Model

# The same weights as the default model's, before they were quantised.
BASE = "sentence-transformers/all-MiniLM-L6-v2"
BATCH = 32
LEARNING_RATE = 2.5e-3
LABEL_SMOOTHING = 0.03

# A label, and then one sentence or a pair.
Example = tuple[str, ...]


class Adapted(nn.Module):
    def __init__(self, labels: dict[str, list[str]], rank: int) -> None:
        super().__init__()
        self.base = AutoModel.from_pretrained(BASE).requires_grad_(False)
        self.tokenizer = AutoTokenizer.from_pretrained(BASE)
        self.layers = [each for each in self.base.encoder.modules() if isinstance(each, nn.Linear)]
        self.downs = nn.ParameterList(
            torch.randn(layer.in_features, rank) / layer.in_features**0.5 for layer in self.layers
        )
        self.ups = nn.ParameterList(torch.zeros(rank, layer.out_features) for layer in self.layers)
        for at, layer in enumerate(self.layers):
            layer.register_forward_hook(self._adapt(at))
        width = self.base.config.hidden_size
        self.heads = nn.ModuleDict({who: nn.Linear(width, len(labels[who])) for who in labels})

    def _adapt(self, at: int) -> Callable[..., torch.Tensor]:
        return lambda _, given, output: output + given[0] @ self.downs[at] @ self.ups[at]

    def forward(self, head: str, batch: list[Example]) -> torch.Tensor:
        sides = [list(map(without_full_stop, side)) for side in list(zip(*batch, strict=True))[1:]]
        tokens = self.tokenizer(*sides, padding=True, truncation=True, return_tensors="pt")
        mask = tokens["attention_mask"].unsqueeze(-1)
        states = self.base(**tokens).last_hidden_state
        pooled = nn.functional.normalize((states * mask).sum(1))
        return self.heads[head](pooled * 10)


def batches(examples: dict[str, list[Example]]) -> list[tuple[str, list[Example]]]:
    """Of like lengths, to spare padding."""
    found = []
    for head, own in examples.items():
        ordered = sorted(own, key=lambda example: len("".join(example[1:])) + random.uniform(0, 25))
        found += [(head, ordered[at : at + BATCH]) for at in range(0, len(ordered), BATCH)]
    random.shuffle(found)
    return found


def fit(
    model: Adapted,
    examples: dict[str, list[Example]],
    labels: dict[str, list[str]],
    epochs: int,
    bfloat16: bool,
) -> None:
    plan = [batch for _ in range(epochs) for batch in batches(examples)]
    optimiser = torch.optim.AdamW([p for p in model.parameters() if p.requires_grad], LEARNING_RATE)
    schedule = torch.optim.lr_scheduler.LambdaLR(
        optimiser, lambda step: min((step + 1) / (0.06 * len(plan)), 1 - step / len(plan))
    )
    model.train()
    for head, batch in plan:
        wanted = torch.tensor([labels[head].index(example[0]) for example in batch])
        with torch.autocast("cpu", enabled=bfloat16):
            scores = model(head, batch).float()
        optimiser.zero_grad()
        nn.functional.cross_entropy(scores, wanted, label_smoothing=LABEL_SMOOTHING).backward()
        nn.utils.clip_grad_norm_(model.parameters(), 1.0)
        optimiser.step()
        schedule.step()
    model.eval().requires_grad_(False)


def export(model: Adapted, labels: dict[str, list[str]], head: str) -> None:
    """Each change is stored in the units of its quantised matrix, with that matrix's place."""
    default = Model.configured(Home.locate(), Config({}))
    assert default is not None
    default.fetch()
    data = default.load().weights.read_bytes()
    tensors = {
        tensor.name: onnx.numpy_helper.to_array(tensor)
        for tensor in onnx.load_from_string(data).graph.initializer
    }
    names = [name for name in tensors if "MatMul" in name and name.endswith("_quantized")]
    arrays = {"base": hashlib.sha256(data).hexdigest()}
    offsets = []
    for at, (name, layer) in enumerate(zip(names, model.layers, strict=True)):
        scale = tensors[name.replace("_quantized", "_scale")]
        assert np.allclose(tensors[name] * scale, layer.weight.numpy().T, atol=scale.max())
        offsets.append(data.index(tensors[name].tobytes()))
        arrays[f"down{at}"] = model.downs[at].numpy().astype(np.float16)
        arrays[f"up{at}"] = (model.ups[at].numpy() / scale).astype(np.float16)
    arrays[f"{head}_labels"] = labels[head]
    arrays[f"{head}_weights"] = model.heads[head].weight.numpy().T * 10
    arrays[f"{head}_bias"] = model.heads[head].bias.numpy()
    np.savez_compressed(file_of(head), offsets=offsets, **arrays)
