"""Break the daemon at random moments while it learns, and compare with an unbroken run.

The work is copies of the real transcripts, of which some are captured and the rest swept up, with
this repository's commits and manual. When it runs out, the stores are compared and it starts anew.
`--fault full-disk` mounts a tmpfs in the scratch HOME, so run it under `unshare -rm`.
"""

import argparse
import os
import random
import shutil
import signal
import subprocess
import sys
import time
from contextlib import ExitStack
from pathlib import Path

from benchmarks.copies import write_copies
from benchmarks.scratch import hookmem, scratch_home
from hook_plugin import client
from hook_plugin.home import Home
from hook_plugin.memory import daemon_control
from tests.killing import contents, has_work

CHECKOUT = Path(__file__).parent.parent
ROOMY_BYTES = 1 << 30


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


def learn_on_a_full_disk(home: Home, chance: random.Random, most: int, longest_life: float) -> int:
    """Each time there is a little more room. Gives how often the daemon ran out of it."""
    faults = 0
    while faults < most and has_work(home):
        resize(home, shutil.disk_usage(home.path).used + int(2 ** chance.uniform(12, 21)))
        client.wake(str(home.path))
        time.sleep(longest_life)
        faults += home.stall.exists() or shutil.disk_usage(home.path).free == 0
        resize(home, ROOMY_BYTES)
    learn(home, chance, 0, longest_life)
    return faults


def resize(home: Home, size: int) -> None:
    """It fails if the daemon has just written more than that."""
    subprocess.run(["mount", "-o", f"remount,size={size}", home.path.parent], capture_output=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--fault", choices=("kill", "full-disk"), default="kill")
    parser.add_argument("--times", type=int, default=200)
    parser.add_argument("--megabytes", type=int, default=10)
    parser.add_argument("--embedder", default="local")
    parser.add_argument("--longest-life", type=float, default=3, help="in seconds")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()

    with scratch_home(options.embedder) as root, ExitStack() as undo:
        broken_run = learn
        if options.fault == "full-disk":
            broken_run, disk = learn_on_a_full_disk, root / "disk"
            disk.mkdir()
            subprocess.run(["mount", "-t", "tmpfs", "tmpfs", disk], check=True)
            undo.callback(subprocess.run, ["umount", "--lazy", disk])
            os.environ["HOOKMEM_HOME"] = shutil.move(str(Home.locate().path), disk)
        home, chance = Home.locate(), random.Random(options.seed)
        prepare(root, options.data, options.megabytes)
        shutil.copytree(home.path, root / "unlearned")
        learn(home, chance, 0, options.longest_life)
        wanted = contents(home)
        print("Unbroken:", *(f"{len(rows)} {kind}" for (_, kind), rows in wanted.items() if rows))
        left, is_same = options.times, True
        while left:
            shutil.rmtree(home.path)
            shutil.copytree(root / "unlearned", home.path)
            faults = broken_run(home, chance, left, options.longest_life)
            left -= faults
            found = contents(home)
            differences = {
                key[1]: len(set(found.get(key, [])) ^ set(wanted.get(key, [])))
                for key in wanted | found
                if found.get(key, []) != wanted.get(key, [])
            }
            print(f"After {faults} faults, rows that differ: {differences or 'none'}", flush=True)
            # Work that met a full disk is done later, and grouping depends on the order.
            is_same &= differences.keys() <= ({"topics"} if options.fault == "full-disk" else set())
    sys.exit(not is_same)


if __name__ == "__main__":
    main()
