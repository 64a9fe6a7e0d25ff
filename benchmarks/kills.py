"""Kill the daemon at random moments while it learns, and compare its stores with an unbroken run's.

The work is copies of the real transcripts, of which some are captured and the rest swept up, with
this repository's commits and manual. When it runs out, the stores are compared and it starts anew.
"""

import argparse
import os
import random
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

from benchmarks.copies import write_copies
from benchmarks.scratch import hookmem, scratch_home
from hook_plugin import client
from hook_plugin.home import Home
from hook_plugin.memory import daemon_control
from tests.killing import contents, has_work

CHECKOUT = Path(__file__).parent.parent


def prepare(root: Path, data: Path, megabytes: int) -> None:
    home, project = Home.locate(), root / "project"
    subprocess.run(["git", "clone", "-q", "--depth=60", CHECKOUT.as_uri(), project], check=True)
    hookmem("index", "--project", root)  # fetches the model
    hookmem("config", "set", "notes.paths", "[docs/privacy.md]")
    paths = write_copies(data, root / ".claude" / "projects" / "copies", megabytes, cwd=project)
    for path in paths[::5]:
        client.enqueue(str(home.path), "capture", transcript=str(path), cwd=str(project))
    client.enqueue(str(home.path), "sweep", cwd=str(project))


def learn(home: Home, chance: random.Random, most_kills: int, longest_life: float) -> int:
    """Gives how many kills came while there was work."""
    kills = 0
    while has_work(home):
        pid = daemon_control.start(home)["pid"]
        time.sleep(chance.uniform(0, longest_life))
        if kills < most_kills:
            os.kill(pid, signal.SIGKILL)
            os.waitpid(pid, 0)
            kills += has_work(home)
    daemon_control.stop(home)
    return kills


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--kills", type=int, default=200)
    parser.add_argument("--megabytes", type=int, default=10)
    parser.add_argument("--embedder", default="local")
    parser.add_argument("--longest-life", type=float, default=3, help="in seconds")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()

    with scratch_home(options.embedder) as root:
        home, chance = Home.locate(), random.Random(options.seed)
        prepare(root, options.data, options.megabytes)
        shutil.copytree(home.path, root / "unlearned")
        learn(home, chance, 0, options.longest_life)
        wanted = contents(home)
        print("Unbroken:", *(f"{len(rows)} {kind}" for (_, kind), rows in wanted.items() if rows))
        left, is_same = options.kills, True
        while left:
            shutil.rmtree(home.path)
            shutil.copytree(root / "unlearned", home.path)
            kills = learn(home, chance, left, options.longest_life)
            left -= kills
            found = contents(home)
            differences = {
                key[1]: len(set(found.get(key, [])) ^ set(wanted.get(key, [])))
                for key in wanted | found
                if found.get(key, []) != wanted.get(key, [])
            }
            print(f"After {kills} kills, rows that differ: {differences or 'none'}", flush=True)
            is_same &= not differences
    sys.exit(not is_same)


if __name__ == "__main__":
    main()
