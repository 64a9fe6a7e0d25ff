"""What the benchmarks share: a throwaway HOME, and timing in alternation."""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from hook_plugin.home import Home
from hook_plugin.memory import daemon_control
from hook_plugin.memory.indexing import Indexing
from hook_plugin.store.registry import Registry


@contextmanager
def scratch_home(embedder: str = "local") -> Iterator[Path]:
    """Points this process and its children at an empty HOME."""
    with tempfile.TemporaryDirectory(prefix="hookmem-benchmark-") as folder:
        root = Path(folder).resolve()
        os.environ["HOME"] = str(root)
        for name in ("HOOKMEM_HOME", "CLAUDE_CONFIG_DIR"):
            os.environ.pop(name, None)
        hookmem("config", "set", "embedder.provider", embedder)
        try:
            yield root
        finally:
            daemon_control.stop(Home.locate())


def hookmem(*arguments: object) -> None:
    command = [Path(sys.executable).with_name("hookmem"), *map(str, arguments)]
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)


def index(transcripts: list[Path]) -> None:
    home = Home.locate()
    with Registry(home) as registry:
        work = Indexing(home, registry)
        work.learn(transcripts)
        if work.older_history():
            work.allow_older_history()
        work.ask_llm()
    if problem := work.model_problem or " ".join(work.report.waiting.values()):
        sys.exit(problem)


def seconds(action: Callable[[], object]) -> float:
    start = time.perf_counter()
    action()
    return time.perf_counter() - start


def report_ratio(label: str, ours: list[float], floor: list[float]) -> None:
    mine, theirs = statistics.median(ours), statistics.median(floor)
    print(f"{label:<34} {mine / theirs:5.2f}x  ({mine * 1000:.1f} ms / {theirs * 1000:.1f} ms)")
