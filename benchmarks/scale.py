"""The prompt and file hooks in large stores: their time beside `python -c pass`, and the gate."""

import argparse
import statistics
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from benchmarks.client import Client, bare_python
from benchmarks.decisions import apart_by_family, past_of
from benchmarks.filling import Filler
from benchmarks.pasts import json_lines
from benchmarks.scoring import Tally
from benchmarks.scratch import report_ratio, scratch_home, seconds
from hook_plugin import client as daemon
from hook_plugin.home import Home
from hook_plugin.memory import daemon_control
from hook_plugin.memory.workspace import Workspace
from hook_plugin.sources.prose import sentences_of
from tests.conversations import Conversation

PAUSE_SECONDS = 0.05
BACKLOG_CONVERSATIONS = 300


def sentences_in(decoys: list[Any]) -> list[str]:
    turns = (turn["text"] for decoy in decoys for turn in decoy["turns"])
    return sorted({each for turn in turns for each in sentences_of(turn) if 30 < len(each) < 250})


def compare(label: str, actions: list[Callable[[], object]]) -> None:
    ours, floor = [], []
    for action in actions:
        for times, each in ((floor, bare_python), (ours, action)):
            time.sleep(PAUSE_SECONDS)
            times.append(seconds(each))
    report_ratio(label, ours, floor)
    report_ratio("  the 90th percentile", statistics.quantiles(ours, n=10)[-1:], floor)


def time_hooks(client: Client, project: Path, tasks: list[Any], quiet: list[Any]) -> None:
    prompt, read = partial(client.prompt, project), partial(client.read, project)
    worded = [each for each in quiet if each["kind"] != "trivial"]
    compare(
        "Prompt that is given a memory", [partial(prompt, each["prompt"]) for each in tasks * 3]
    )
    compare("Prompt that is given none", [partial(prompt, each["prompt"]) for each in worded])
    assert read("src/module_0.py")
    compare("File with memories", [partial(read, f"src/module_{2 * at}.py") for at in range(40)])


def queue_a_backlog(root: Path, project: Path, filler: Filler, name: str) -> None:
    for number in range(BACKLOG_CONVERSATIONS):
        chat = Conversation(
            root / ".claude" / "projects" / name / f"{name}-{number}.jsonl", project
        )
        for _ in range(10):
            prompt, reply, _ = filler.exchange()
            chat.user(prompt).assistant(reply)
        chat.save()
    daemon.enqueue(str(Home.locate().path), "sweep")
    daemon.wake(str(Home.locate().path))
    time.sleep(3)


def unlearned(project: Path) -> int:
    with Workspace.at(Home.locate(), project) as workspace:
        store = workspace.store_to_write(workspace.place.project)
        return int(store.value("SELECT count(*) FROM items WHERE NOT embedded"))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--items", type=int, default=10_000)
    options = parser.parse_args()
    tasks, decoys, quiet = (
        json_lines(options.data / "decisions" / f"{name}.jsonl")
        for name in ("tasks", "decoys", "quiet")
    )
    tasks = apart_by_family(tasks)[1]

    with scratch_home() as root:
        project = past_of(root, "project", tasks, []).project
        filler = Filler(sentences_in(decoys))
        daemon_control.stop(Home.locate())
        filler.fill(project, options.items)
        client, tally = Client(), Tally()
        for case in [*tasks, *quiet]:
            tally.add(case, client.prompt(project, case["prompt"]))
        print(f"With {options.items:,} items, hookmem {tally}")
        time_hooks(client, project, tasks, quiet)
        queue_a_backlog(root, project, filler, "backlog")
        print("While the daemon learns a backlog in the same project")
        time_hooks(client, project, tasks, quiet)
        assert unlearned(project), "the backlog was too short"


if __name__ == "__main__":
    main()
