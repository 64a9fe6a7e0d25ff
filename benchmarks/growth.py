"""What ten times the transcripts, items or projects cost, and what the daemon uses, on Linux.

Each figure is taken at both sizes in one run. A command's is that of its whole process.
"""

import argparse
import os
import statistics
import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

from benchmarks.client import Client
from benchmarks.copies import write_copies
from benchmarks.filling import Filler
from benchmarks.indexing import make_repository
from benchmarks.pasts import json_lines
from benchmarks.scale import sentences_in
from benchmarks.scratch import hookmem, scratch_home, seconds
from hook_plugin import client as daemon
from hook_plugin.home import Home
from hook_plugin.memory import daemon_control
from hook_plugin.memory.stalls import last_error
from tests.conversations import Conversation
from tests.killing import has_work

Figures = dict[str, float]

RUNS = 9
IDLE_SECONDS = 30
# A capture is looked at again for 20 seconds.
SETTLING_SECONDS = 25
PROMPT = "Add a retry to the database migration that runs on deploy."


def command(*arguments: object) -> tuple[float, float]:
    """Its seconds, and its peak megabytes."""
    start = time.perf_counter()
    words = [str(Path(sys.executable).with_name("hookmem")), *map(str, arguments)]
    quiet = [(os.POSIX_SPAWN_OPEN, 1, os.devnull, os.O_WRONLY, 0)]
    pid, peak = os.posix_spawn(words[0], words, os.environ, file_actions=quiet), 0.0
    # The kernel's own figure for a child starts at its parent's size.
    while not (ended := os.waitpid(pid, os.WNOHANG))[0]:
        peak = peak_megabytes(pid) or peak
        time.sleep(0.02)
    assert ended[1] == 0
    return time.perf_counter() - start, peak


def typical(action: Callable[[], object]) -> float:
    return statistics.median(seconds(action) for _ in range(RUNS))


def peak_megabytes(pid: int) -> float:
    status = Path(f"/proc/{pid}/status").read_text()
    return int(status.partition("VmHWM:")[2].split()[0]) * 1024 / 1e6 if "VmHWM" in status else 0


def processor_seconds(pid: int) -> float:
    threads = Path(f"/proc/{pid}/task").glob("*/schedstat")
    return sum(int(each.read_text().split()[0]) for each in threads) / 1e9


def daemon_pid() -> int:
    return int(daemon_control.start(Home.locate())["pid"])


def finish_learning(at_most: float = 3600) -> None:
    deadline = time.monotonic() + at_most
    daemon_pid()
    while has_work(Home.locate()) and time.monotonic() < deadline:
        assert not (problem := last_error(Home.locate())), problem
        time.sleep(0.1)


def sweep(at_most: float = 3600) -> None:
    daemon.enqueue(str(Home.locate().path), "sweep")
    finish_learning(at_most)


def in_use(client: Client, project: Path, root: Path) -> Figures:
    there = ("--project", project)
    chat = Conversation(root / "now.jsonl", project)
    client.hook("SessionStart", project)
    finish_learning()
    figures = {
        "SessionStart, s": typical(partial(client.hook, "SessionStart", project)),
        "Prompt hook, s": typical(partial(client.prompt, project, PROMPT)),
        "search, s": typical(partial(hookmem, "search", PROMPT, *there)),
        "search --all-projects, s": typical(partial(hookmem, "search", PROMPT, "--all-projects")),
        "status, s": typical(partial(hookmem, "status", *there)),
        "remember, s": typical(lambda: hookmem("remember", f"Job {time.time()} is due.", *there)),
        "doctor, s": seconds(partial(hookmem, "doctor", *there)),
    }
    chat.user("We always deploy on Tuesdays.").assistant("Noted.")
    client.hook("Stop", project, transcript_path=str(chat.save()))
    pid = daemon_pid()  # now, since asking wakes it
    time.sleep(SETTLING_SECONDS)
    assert not has_work(Home.locate())
    before = processor_seconds(pid)
    time.sleep(IDLE_SECONDS)
    figures[f"Daemon's CPU in {IDLE_SECONDS} idle s"] = processor_seconds(pid) - before
    figures["Daemon's peak, MB"] = peak_megabytes(pid)
    return figures


def transcripts(data: Path, scale: int) -> Figures:
    figures = {}
    for files in (None, 3):
        with scratch_home("none") as root:
            folder, shape = root / ".claude" / "projects" / "copies", f"{files or 'many'} files"
            write_copies(data, folder, 100 * scale, files)
            spent, peak = command("index", folder)
            figures |= {f"index, {shape}, s": spent, f"index, {shape}, MB": peak}
    with scratch_home() as root:
        hookmem("index")  # fetches the model
        write_copies(data, root / ".claude" / "projects" / "copies", 100 * scale, 3)
        sweep(at_most=240)
        figures["Daemon's peak in its first 4 minutes, MB"] = peak_megabytes(daemon_pid())
    return figures


def items(data: Path, scale: int) -> Figures:
    with scratch_home() as root:
        project = make_repository(root / "project")
        hookmem("index", "--project", project)
        filler = Filler(sentences_in(json_lines(data / "decisions" / "decoys.jsonl")))
        filler.fill(project, 10_000 * scale)
        figures = in_use(Client(), project, root)
        figures["forget, s"], _ = command("forget", "Tuesdays", "--yes", "--project", project)
        figures["export, s"], _ = command("export", root / "all.jsonl", "--project", project)
        return figures


def projects(data: Path, scale: int) -> Figures:
    with scratch_home() as root:
        hookmem("index")
        client = Client()
        filler = Filler(sentences_in(json_lines(data / "decisions" / "decoys.jsonl")))
        for number in range(20 * scale):
            project = make_repository(root / f"project-{number}")
            (project / ".hookmem" / "notes").mkdir(parents=True)
            (project / ".hookmem" / "notes" / "a.md").write_text(filler.exchange()[1])
            chat = Conversation(root / ".claude" / "projects" / "p" / f"{number}.jsonl", project)
            for prompt, reply, _ in (filler.exchange() for _ in range(8)):
                chat.user(prompt).assistant(reply)
            chat.save()
        daemon_control.stop(Home.locate())
        figures = {"Learning them all, s": seconds(sweep)}
        for each in root.glob("project-*"):
            client.hook("SessionStart", each)
        figures |= in_use(client, project, root)
        figures["Daemon's open files"] = len(os.listdir(f"/proc/{daemon_pid()}/fd"))
        return figures


def main() -> None:
    kinds = {each.__name__: each for each in (transcripts, items, projects)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--only", choices=kinds)
    options = parser.parse_args()
    for name in [options.only] if options.only else kinds:
        small, large = (kinds[name](options.data.resolve(), scale) for scale in (1, 10))
        print(f"Ten times the {name}")
        for label, figure in small.items():
            ratio = f"{large[label] / figure:5.2f}x" if figure else "      "
            print(f"  {label:<42} {ratio}  ({figure:.3f}, {large[label]:.3f})", flush=True)


if __name__ == "__main__":
    main()
