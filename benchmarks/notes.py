"""One edit among 10,000 notes, beside the same among 100.

Each lies in a home of its own, with a real daemon. The time runs from the save until the new words
have their vector, less the fixed debounce. The daemon's processor time is shown too, on Linux.
"""

import argparse
import os
import random
import time
from pathlib import Path

from benchmarks.scratch import hookmem, report_ratio, scratch_home
from hook_plugin.home import Home
from hook_plugin.memory import daemon_control
from hook_plugin.memory.workspace import Workspace

DEBOUNCE_SECONDS = 0.5
SYLLABLES = ["ka", "lo", "mi", "ter", "sun", "ad", "re", "po", "vin", "el"]


def note(chance: random.Random) -> str:
    """Two chunks, and one rule that becomes a cell."""
    one, two, three = ("".join(chance.choices(SYLLABLES, k=5)) for _ in range(3))
    return (
        f"# {one}\n\nNever restart the {one} worker while {two} is running.\n\n"
        f"## Questions\n\nWho looks after {three}?\n"
    )


def processor_seconds(pid: int) -> float:
    threads = Path(f"/proc/{pid}/task").glob("*/schedstat")
    return sum(int(each.read_text().split()[0]) for each in threads) / 1e9


class Vault:
    def __init__(self, root: Path, size: int, chance: random.Random) -> None:
        self.home = Home(root / f"home-{size}")
        self.project = root / f"project-{size}"
        self.files = [
            self.project / ".hookmem" / "notes" / str(at % 50) / f"{at}.md" for at in range(size)
        ]
        self.waits: list[float] = []
        self.work: list[float] = []
        for file in self.files:
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_text(note(chance))
        self.home.path.mkdir()
        self.home.config.write_text("daemon: {idle_seconds: 7200}\n")
        os.environ["HOOKMEM_HOME"] = str(self.home.path)
        hookmem("index", "--project", self.project)
        self.pid = daemon_control.start(self.home)["pid"]

    def edit(self, chance: random.Random) -> None:
        text = note(chance)
        with Workspace.at(self.home, self.project) as workspace:
            store = workspace.own_stores()[0]
            last = store.value("SELECT max(number) FROM items")
            sql = "SELECT 1 FROM items WHERE number > ? AND kind = 'passage' AND embedded"
            start, used = time.perf_counter(), processor_seconds(self.pid)
            chance.choice(self.files).write_text(text)
            while not store.value(sql, last):
                time.sleep(0.002)
        self.waits.append(time.perf_counter() - start - DEBOUNCE_SECONDS)
        time.sleep(1)  # for topics and summaries
        self.work.append(processor_seconds(self.pid) - used)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=20)
    parser.add_argument("--notes", type=int, default=10_000)
    options = parser.parse_args()
    chance = random.Random(0)

    with scratch_home() as root:
        vaults: list[Vault] = []
        try:
            vaults += (Vault(root, size, chance) for size in (options.notes, 100))
            for _ in range(options.runs + 1):
                for vault in vaults:
                    vault.edit(chance)
        finally:
            for vault in vaults:
                daemon_control.stop(vault.home)
        large, small = vaults
        # The first edit loads the model.
        report_ratio(f"Wait, {options.notes:,} notes / 100", large.waits[1:], small.waits[1:])
        if small.work[-1]:
            report_ratio("The daemon's processor time", large.work[1:], small.work[1:])


if __name__ == "__main__":
    main()
