"""First indexing of copies of the real transcripts, each copy with its own ids, times and words.

Reading is timed beside `json.loads` over the same lines, which are already in memory. Embedding is
timed beside the bare ONNX model on the same chunks, which are already tokenised.
"""

import argparse
import json
import shutil
import statistics
import subprocess
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
from tokenizers import Tokenizer

from benchmarks.copies import write_copies
from benchmarks.scratch import index, report_ratio, scratch_home, seconds
from hook_plugin import Memory
from hook_plugin.home import Home
from hook_plugin.memory.history import transcripts_under
from hook_plugin.memory.indexing import Indexing, threads
from hook_plugin.memory.learning import Learning
from hook_plugin.store.registry import Registry
from hook_plugin.store.store import Store
from tests.conversations import Conversation


class AllRead(Exception):
    """Ends `index` when its first stage does."""


def read(folder: Path) -> None:
    def stop_after_reading(stage: str, done: int, total: int | None) -> None:
        if stage == "Reading" and done == total:
            raise AllRead

    home = Home.locate()
    with Registry(home) as registry:
        try:
            Indexing(home, registry, stop_after_reading).learn(transcripts_under([folder]))
        except AllRead:
            return


def parse(lines: list[str]) -> None:
    for line in lines:
        json.loads(line)


def forget_everything() -> None:
    home = Home.locate()
    shutil.rmtree(home.projects, ignore_errors=True)
    home.registry.unlink(missing_ok=True)


def warm_up(root: Path) -> None:
    """Imports, compiled patterns and loaded models are start-up."""
    chat = Conversation(root / "warm-up.jsonl", root).user("We always deploy on Tuesdays.")
    index([chat.assistant("The cause was a missing index.").save()])
    forget_everything()


def make_repository(folder: Path) -> Path:
    git = ["git", "-c", "user.name=B", "-c", "user.email=b@example.com", "-C", str(folder)]
    folder.mkdir()
    subprocess.run([*git, "init", "-q", "-b", "main"], check=True)
    subprocess.run([*git, "commit", "-q", "--allow-empty", "-m", "Start"], check=True)
    return folder


def measure_reading(data: Path, megabytes: int, runs: int, whole: bool) -> None:
    with scratch_home("none") as root:
        warm_up(root)
        repository = make_repository(root / "repository")
        for files, cwd in ((None, None), (None, repository), (3, None), (3, repository)):
            folder = root / "transcripts"
            paths = write_copies(data, folder, megabytes, files, cwd)
            lines = [line.decode() for path in paths for line in path.read_bytes().splitlines()]
            ours, floor = [], []
            for _ in range(runs):
                forget_everything()
                floor.append(seconds(partial(parse, lines)))
                ours.append(seconds(partial(read, folder)))
            with Memory.open(cwd or root) as memory:
                assert memory.search("commit", all_projects=True)
            report_ratio(
                f"{len(paths)} files, {'in' if cwd else 'no'} git: searchable", ours, floor
            )
            if whole:
                forget_everything()
                report_ratio("  the whole of `index`", [seconds(partial(index, paths))], floor)
            shutil.rmtree(folder)


def stored_chunks(home: Home, registry: Registry) -> Iterator[str]:
    for project in registry.projects():
        with Store(home, project) as store:
            yield from store.column(
                "SELECT substr(text, start + 1, end - start) FROM chunks"
                " JOIN items ON item = items.number GROUP BY hash"
            )


def bare_seconds(weights: Path, chunks: list[str], size: int) -> float:
    """With the runtime's own settings on every core, and sorted so that little is padding."""
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads()
    session = onnxruntime.InferenceSession(weights, options, providers=["CPUExecutionProvider"])
    tokenizer = Tokenizer.from_file(str(weights.with_name("tokenizer.json")))
    tokenizer.no_padding()
    tokenizer.no_truncation()
    rows = sorted((each.ids for each in tokenizer.encode_batch(chunks)), key=len)
    feeds = []
    for at in range(0, len(rows), size):
        batch = rows[at : at + size]
        ids = np.array([row + [0] * (len(batch[-1]) - len(row)) for row in batch], np.int64)
        mask = (ids > 0).astype(np.int64)
        feeds.append({"input_ids": ids, "attention_mask": mask, "token_type_ids": ids * 0})
    session.run(None, feeds[-1])
    return seconds(lambda: [len(session.run(None, feed)) for feed in feeds])


def measure_embedding(data: Path, megabytes: int, runs: int) -> None:
    with scratch_home() as root:
        warm_up(root)
        home = Home.locate()
        write_copies(data, root / "transcripts", megabytes)
        ours: list[float] = []
        bare: dict[int, list[float]] = {1: [], 8: [], 32: []}
        for _ in range(runs):
            forget_everything()
            read(root / "transcripts")
            with Registry(home) as registry:
                learning = Learning(home, registry, threads())
                start = time.perf_counter()
                sum(learning.embed())
                ours.append(time.perf_counter() - start)
                chunks = list(stored_chunks(home, registry))
                weights = learning.learner.models.embedder().weights
            for size, times in bare.items():
                times.append(bare_seconds(weights, chunks, size))
        rate = len(chunks) / statistics.median(ours)
        for size, times in bare.items():
            theirs = len(chunks) / statistics.median(times)
            print(
                f"Embedding / batches of {size:<11} {rate / theirs:6.0%}"
                f"  ({rate:.0f} / {theirs:.0f} a second, {len(chunks)} chunks)"
            )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--megabytes", type=int, default=100)
    parser.add_argument("--embedded-megabytes", type=int, default=10)
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--only", choices=("reading", "whole", "embedding"))
    options = parser.parse_args()
    if options.only != "embedding":
        measure_reading(options.data, options.megabytes, options.runs, options.only != "reading")
    if options.only in (None, "embedding"):
        measure_embedding(options.data, options.embedded_megabytes, options.runs)


if __name__ == "__main__":
    main()
