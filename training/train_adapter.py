"""Train the low-rank adapter that turns the default embedding model into a sentence classifier."""

import argparse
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
from hook_plugin.learn.adapter import ADAPTER, without_full_stop
from hook_plugin.providers.embedder import Model
from training import dataset

# The same weights as the default model's, before they were quantised.
BASE = "sentence-transformers/all-MiniLM-L6-v2"
RANK = 8
EPOCHS = 4
BATCH = 32
LEARNING_RATE = 2.5e-3
LABEL_SMOOTHING = 0.03


class Adapted(nn.Module):
    def __init__(self, labels: dict[str, list[str]]) -> None:
        super().__init__()
        self.base = AutoModel.from_pretrained(BASE).requires_grad_(False)
        self.tokenizer = AutoTokenizer.from_pretrained(BASE)
        self.layers = [each for each in self.base.encoder.modules() if isinstance(each, nn.Linear)]
        self.downs = nn.ParameterList(
            torch.randn(layer.in_features, RANK) / layer.in_features**0.5 for layer in self.layers
        )
        self.ups = nn.ParameterList(torch.zeros(RANK, layer.out_features) for layer in self.layers)
        for at, layer in enumerate(self.layers):
            layer.register_forward_hook(self._adapt(at))
        width = self.base.config.hidden_size
        self.heads = nn.ModuleDict({who: nn.Linear(width, len(labels[who])) for who in labels})

    def _adapt(self, at: int) -> Callable[..., torch.Tensor]:
        return lambda _, given, output: output + given[0] @ self.downs[at] @ self.ups[at]

    def forward(self, speaker: str, sentences: list[str]) -> torch.Tensor:
        texts = [without_full_stop(sentence) for sentence in sentences]
        tokens = self.tokenizer(texts, padding=True, truncation=True, return_tensors="pt")
        mask = tokens["attention_mask"].unsqueeze(-1)
        states = self.base(**tokens).last_hidden_state
        pooled = nn.functional.normalize((states * mask).sum(1))
        return self.heads[speaker](pooled * 10)


def batches(examples: dict[str, list[dataset.Example]]) -> list[tuple[str, list[dataset.Example]]]:
    """Of like lengths, to spare padding."""
    found = []
    for speaker, own in examples.items():
        ordered = sorted(own, key=lambda example: len(example.sentence) + random.uniform(0, 25))
        found += [(speaker, ordered[at : at + BATCH]) for at in range(0, len(ordered), BATCH)]
    random.shuffle(found)
    return found


def fit(
    model: Adapted,
    examples: dict[str, list[dataset.Example]],
    labels: dict[str, list[str]],
    bfloat16: bool,
) -> None:
    plan = [batch for _ in range(EPOCHS) for batch in batches(examples)]
    optimiser = torch.optim.AdamW([p for p in model.parameters() if p.requires_grad], LEARNING_RATE)
    schedule = torch.optim.lr_scheduler.LambdaLR(
        optimiser, lambda step: min((step + 1) / (0.06 * len(plan)), 1 - step / len(plan))
    )
    model.train()
    for speaker, batch in plan:
        wanted = torch.tensor([labels[speaker].index(example.label) for example in batch])
        with torch.autocast("cpu", enabled=bfloat16):
            scores = model(speaker, [example.sentence for example in batch]).float()
        optimiser.zero_grad()
        nn.functional.cross_entropy(scores, wanted, label_smoothing=LABEL_SMOOTHING).backward()
        nn.utils.clip_grad_norm_(model.parameters(), 1.0)
        optimiser.step()
        schedule.step()
    model.eval().requires_grad_(False)


def export(model: Adapted, labels: dict[str, list[str]]) -> None:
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
    for speaker, head in model.heads.items():
        arrays[f"{speaker}_labels"] = labels[speaker]
        arrays[f"{speaker}_weights"] = head.weight.numpy().T * 10
        arrays[f"{speaker}_bias"] = head.bias.numpy()
    np.savez_compressed(ADAPTER, offsets=offsets, **arrays)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--check", action="store_true", help="test on held-out files; write nothing"
    )
    parser.add_argument("--bfloat16", action="store_true", help="faster, if the processor has it")
    options = parser.parse_args()
    check = options.check
    random.seed(0)
    torch.manual_seed(0)
    sets = {speaker: dataset.load(speaker, check) for speaker in dataset.SPEAKERS}
    examples = {speaker: training for speaker, (training, _) in sets.items()}
    labels = {speaker: sorted({each.label for each in own}) for speaker, own in examples.items()}
    model = Adapted(labels)
    fit(model, examples, labels, options.bfloat16)
    if not check:
        export(model, labels)
        return
    for speaker, (_, held_out) in sets.items():
        odds = [model(speaker, [each.sentence]).softmax(1)[0].tolist() for each in held_out]
        verdicts = [dict(zip(labels[speaker], row, strict=True)) for row in odds]
        dataset.report(speaker, held_out, verdicts)


if __name__ == "__main__":
    main()
