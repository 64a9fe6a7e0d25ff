"""git commands with our hooks, beside the same in a twin repository without, in alternation."""

import argparse
import statistics
import subprocess
import sys
import time
from pathlib import Path

from benchmarks.scratch import hookmem, scratch_home, seconds
from hook_plugin.home import Home
from hook_plugin.install.hook_blocks import HOOKS
from hook_plugin.memory import daemon_control
from hook_plugin.memory.jobs import waiting_jobs

PICKS = 100
# Lets the daemon finish what the last hook gave it, so that it slows neither side.
PAUSE_SECONDS = 0.2


def git(repository: Path, *arguments: object) -> None:
    settings = ["user.name=Benchmark", "user.email=benchmark@example.com", "gc.auto=0"]
    options = [word for setting in settings for word in ("-c", setting)]
    command = ["git", *options, *map(str, arguments)]
    subprocess.run(command, cwd=repository, check=True, capture_output=True)


def make_repository(folder: Path) -> Path:
    """The tag `series` is 100 commits that `main` lacks."""

    def commit(name: str) -> None:
        (folder / name).write_text(f"{name}\n")
        git(folder, "add", name)
        git(folder, "commit", "-m", f"Add {name}")

    git(folder.parent, "init", "-b", "main", folder)
    commit(f"{folder.name}.txt")
    git(folder, "branch", "topic")
    commit("main.txt")
    git(folder, "checkout", "topic")
    for number in range(PICKS):
        commit(f"{number}.txt")
    git(folder, "tag", "series")
    git(folder, "format-patch", f"--output={folder}.mbox", "main..series")
    return folder


def settle(home: Home) -> None:
    while waiting_jobs(home):
        time.sleep(0.01)
    time.sleep(PAUSE_SECONDS)


def report(label: str, ours: list[float], floor: list[float]) -> None:
    """The median of the pairs' ratios, which holds when the machine's speed drifts."""
    ratio = statistics.median(mine / theirs for mine, theirs in zip(ours, floor, strict=True))
    mine, theirs = (statistics.median(times) * 1000 for times in (ours, floor))
    print(f"{label:<34} {ratio:5.2f}x  (medians: {mine:.1f} ms and {theirs:.1f} ms)")


def compare_commits(home: Home, hooked: Path, bare: Path, runs: int, daemon_up: bool) -> None:
    added, floor = [], []
    for _ in range(runs):
        settle(home)
        if not daemon_up:
            daemon_control.stop(home)
        floor.append(seconds(lambda: subprocess.run([sys.executable, "-c", "pass"])))
        without = seconds(lambda: git(bare, "commit", "--allow-empty", "-m", "wip"))
        added.append(seconds(lambda: git(hooked, "commit", "--allow-empty", "-m", "wip")) - without)
    report(f"Added to a commit, {'daemon up' if daemon_up else 'no daemon'}", added, floor)


def compare_series(home: Home, hooked: Path, empty: Path, runs: int) -> None:
    def run(repository: Path, start: str, command: list[str]) -> float:
        git(repository, "reset", "--hard", start)
        settle(home)
        return seconds(lambda: git(repository, *(word.format(repository) for word in command)))

    for start, command in [
        ("series", ["rebase", "--merge", "main"]),
        ("series", ["rebase", "--apply", "main"]),
        ("main", ["cherry-pick", "main..series"]),
        ("main", ["am", "{}.mbox"]),  # runs none of the four hooks, so it shows the noise
    ]:
        times: dict[Path, list[float]] = {hooked: [], empty: []}
        for number in range(runs):
            for repository in (hooked, empty) if number % 2 else (empty, hooked):
                times[repository].append(run(repository, start, command))
        report(f"{' '.join(command[:-1])}, {PICKS} commits", times[hooked], times[empty])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--commits", type=int, default=40, help="runs of a single commit")
    parser.add_argument("--series", type=int, default=20, help="runs of each series")
    options = parser.parse_args()

    with scratch_home(embedder="none") as root:
        home = Home.locate()
        hooked, bare, empty = (make_repository(root / name) for name in ("ours", "bare", "empty"))
        hookmem("git", "install", "--yes", "--project", hooked)
        for name in HOOKS:
            (empty / ".git" / "hooks" / name).write_text("#!/bin/sh\n")
            (empty / ".git" / "hooks" / name).chmod(0o755)
        daemon_control.start(home)
        print("Beside `python -c pass`:")
        compare_commits(home, hooked, bare, options.commits, daemon_up=True)
        compare_commits(home, hooked, bare, options.commits, daemon_up=False)
        print("Beside empty shell hooks:")
        compare_series(home, hooked, empty, options.series)
        settle(home)


if __name__ == "__main__":
    main()
