"""What a sync of 10 changes costs over 100,000 items and over 1,000, or with --stories whether
three homes that make random changes end the same."""

import argparse
import json
import os
import random
import shutil
import tempfile
from collections import defaultdict
from pathlib import Path

from benchmarks.scratch import hookmem, report_ratio, scratch_home, seconds
from hook_plugin import Memory
from hook_plugin.home import Home
from hook_plugin.memory.workspace import Workspace
from hook_plugin.records import Passage, Source, Step, TurnKind, content_id
from hook_plugin.store.passages import FINAL
from tests.conftest import git, make_repository
from tests.fleet import Fleet, Story

SIZES = (1_000, 100_000)
CELLS_PER_TOPIC = 20


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--stories", type=int, nargs=2, metavar=("FIRST_SEED", "COUNT"))
    parser.add_argument("--steps", type=int, default=80, help="of each story")
    options = parser.parse_args()
    if options.stories:
        first, count = options.stories
        for seed in range(first, first + count):
            with tempfile.TemporaryDirectory() as folder:
                os.environ["HOME"] = folder
                story = Story(Fleet(Path(folder).resolve()), seed)
                story.play(options.steps)
                story.check()
            print(f"seed {seed}: all end the same", flush=True)
    else:
        measure(options.rounds)


def measure(rounds: int) -> None:
    times = defaultdict(lambda: defaultdict(list))
    chance = random.Random(0)
    with scratch_home("none") as root:
        for size in SIZES:
            prepare(root / str(size), size, chance)
        for _ in range(rounds):
            for size in SIZES:
                folder = root / str(size)
                use(folder, "sender")
                change(folder / "project", chance)
                exchange(folder, "10 changes", times)
        for size in SIZES:
            use(root / str(size), "sender")
            with Memory.open() as memory:
                hookmem("forget", memory.cells(limit=300)[-1].id)
            exchange(root / str(size), "a forgetting", times)
        os.chdir("/")
    for label, by_size in times.items():
        report_ratio(label, *(by_size[str(size)] for size in reversed(SIZES)))


def exchange(folder: Path, what: str, times) -> None:
    for machine, side in (("sender", "sending"), ("receiver", "receiving")):
        use(folder, machine)
        times[f"{side} {what}"][folder.name].append(seconds(lambda: hookmem("sync")))
    assert newest(folder, "sender") == newest(folder, "receiver")


def use(folder: Path, machine: str) -> None:
    os.environ["HOOKMEM_HOME"] = str(folder / machine)
    os.chdir(folder / "project")


def newest(folder: Path, machine: str) -> list[tuple[str, str]]:
    use(folder, machine)
    with Memory.open() as memory:
        return [(cell.id, cell.text) for cell in memory.cells(limit=10)]


def prepare(folder: Path, size: int, chance: random.Random) -> None:
    """The second home is a copy of the first, after that has sent everything."""
    make_repository(folder / "project")
    git(folder, "init", "-q", "--bare", "remote.git")
    use(folder, "sender")
    hookmem("config", "set", "embedder.provider", "none")
    fill(folder / "project", size // 2, chance)
    took = seconds(lambda: hookmem("sync", "--remote", folder / "remote.git", "--yes"))
    print(f"first sync of {size:,} items: {took:.1f} s", flush=True)
    shutil.copytree(folder / "sender", folder / "receiver")


def sentence(chance: random.Random, words: int) -> str:
    return " ".join(f"w{int(chance.paretovariate(0.25)) % 50_000}" for _ in range(words)) + "."


def fill(project: Path, count: int, chance: random.Random) -> None:
    """So many passages, each with a cell, as they are when learning has finished."""
    with Workspace.at(Home.locate(), project) as workspace:
        workspace.registry.mark_unsettled(workspace.place.project)
        store = workspace.store_to_write(workspace.place.project)
        with store.transaction():
            for number in range(1, count + 1):
                text, at = sentence(chance, 12), "2026-01-01T00:00:00.000Z"
                steps = (Step(TurnKind.PROMPT, text), Step(TurnKind.REPLY, sentence(chance, 40)))
                source = Source(path="/transcript.jsonl", session=str(number // 20))
                passage = Passage(content_id(str(number)), at, source, steps)
                store.passages.save(passage, None)
                cell = content_id(passage.id, text)
                topic = content_id("topic", str(number // CELLS_PER_TOPIC))
                said = (text, "fact", "user", 0.7, at, json.dumps(source.to_json()))
                store.run(
                    "INSERT OR IGNORE INTO topics (id, name, key, named_by_llm)"
                    " VALUES (?1, ?1, ?1, 0)",
                    topic,
                )
                store.run(
                    "INSERT INTO cells (number, id, text, type, said_by, salience, said_at, source,"
                    " topic, repeats, anchored) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, 1, 1)",
                    *(number, cell, *said, topic),
                )
                store.run(
                    "INSERT INTO evidence (id, cell, passage, text, type, said_by, salience,"
                    " said_at, source, fullness) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, 12)",
                    *(cell, number, passage.id, *said),
                )
                store.run("INSERT INTO cell_gists (rowid, words) VALUES (?, ?)", number, text)
                store.keywords.put(cell, "cell", text)
            store.run("UPDATE passages SET judged_by = ?, placed = 1", FINAL)


def change(project: Path, chance: random.Random) -> None:
    """Five new statements and a note, and of old cells two edited, one pinned and one retired."""

    def fresh() -> str:
        return " ".join(f"n{chance.getrandbits(24):x}" for _ in range(8)) + "."

    with Memory.open(project) as memory:
        old = [each for each in memory.cells(limit=200) if each.source.session and not each.pinned]
        for _ in range(5):
            memory.remember(fresh())
        memory.write_note(fresh(), "log.md")
        for cell in old[:2]:
            memory.edit(cell.id, fresh())
        memory.pin(old[2].id)
        memory.retire(old[3].id)


if __name__ == "__main__":
    main()
