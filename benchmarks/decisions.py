"""Whether the prompt hook gives a past decision among decoys, and only then: DATA/decisions."""

import argparse
import random
from collections import defaultdict
from pathlib import Path
from typing import Any

from benchmarks.client import Client
from benchmarks.pasts import Past, json_lines
from benchmarks.plain import Plain
from benchmarks.scoring import Tally, plain_answers
from benchmarks.scratch import scratch_home


def apart_by_family(tasks: list[Any]) -> list[list[Any]]:
    """Tasks of one family state the same decision, so they must not share a project."""
    families, projects = defaultdict(int), defaultdict(list)
    for task in tasks:
        projects[families[task["family"]]].append(task)
        families[task["family"]] += 1
    return list(projects.values())


def past_of(root: Path, name: str, tasks: list[Any], decoys: list[Any]) -> Past:
    past = Past(root, name)
    events = [*tasks, *({"chats": [each["turns"]], "commits": []} for each in decoys)]
    random.Random(0).shuffle(events)
    for number, event in enumerate(events):
        for place, chat in enumerate(event["chats"]):
            past.chat(f"{number}-{place}", [(turn["role"], turn["text"]) for turn in chat])
        for commit in event["commits"]:
            past.commit(**commit)
    past.learn()
    return past


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--embedder", default="local", choices=["local", "none"])
    parser.add_argument("--alone", action="store_true", help="each task in a project, no decoys")
    options = parser.parse_args()
    tasks, decoys, quiet = (
        json_lines(options.data / "decisions" / f"{name}.jsonl")
        for name in ("tasks", "decoys", "quiet")
    )

    tallies = defaultdict(Tally)
    with scratch_home(options.embedder) as root:
        groups = [[task] for task in tasks] if options.alone else apart_by_family(tasks)
        pasts = [
            past_of(root, f"project-{number}", group, [] if options.alone else decoys)
            for number, group in enumerate(groups)
        ]
        client = Client()
        for group, past in zip(groups, pasts, strict=True):
            plain = Plain(past.texts)
            for case in [*group, *quiet]:
                answers = plain_answers(plain, past.texts, case["prompt"])
                answers["hookmem"] = client.prompt(past.project, case["prompt"])
                for name, text in answers.items():
                    tallies[name].add(case, text)
    for name, tally in tallies.items():
        print(f"{name:<14} {tally}")


if __name__ == "__main__":
    main()
