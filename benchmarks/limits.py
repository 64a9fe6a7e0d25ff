"""The daemon's peak memory on the costliest input that is just within each limit. Linux only.

Each input meets a new daemon that has loaded every model, and is followed until it is learned.
"""

import argparse
import json
import random
import sys
import time
from collections.abc import Callable
from pathlib import Path

from benchmarks.scratch import scratch_home
from hook_plugin import client
from hook_plugin.home import Home
from hook_plugin.memory import daemon_control
from hook_plugin.recall.memory_file import MAX_FILE_BYTES
from hook_plugin.recall.query import MAX_QUERY_CHARS
from hook_plugin.sources.long_json import MAX_BYTES
from hook_plugin.sources.notes.files import MAX_NOTE_BYTES, MAX_NOTE_LINES
from hook_plugin.sources.steps import MAX_MESSAGE_CHARS
from tests.conftest import Machine, fetched_model
from tests.conversations import OTHER_RULE, RULE, Conversation

MOST_MB = 350
LINE = MAX_BYTES - 2000
# One such character makes Python hold the whole text at four bytes for each.
WIDE = "🙂"
WORDS = f"{RULE} {OTHER_RULE}".replace(".", "").split()


def prose(size: int, seed: int = 0) -> str:
    chance = random.Random(seed)
    lines = (f"{' '.join(chance.choices(WORDS, k=12))} {at}.\n\n" for at in range(size // 50))
    return WIDE + "".join(lines)[: size - 4]


def capture(machine: Machine, chat: Conversation) -> None:
    client.enqueue(str(machine.home.path), "capture", transcript=str(chat.save()), cwd=chat.cwd)
    client.wake(str(machine.home.path))


def hook(machine: Machine, event: str, **fields: object) -> None:
    payload = json.dumps({"cwd": str(machine.repo), "session_id": "now", **fields}).encode()
    client.request(str(machine.home.path), event, payload, seconds=60)


def said(write: Callable[[Conversation], Conversation]) -> Callable[[Machine], None]:
    return lambda machine: capture(machine, write(machine.conversation("large")))


def noted(text: Callable[[], str]) -> Callable[[Machine], None]:
    def note(machine: Machine) -> None:
        machine.note("large.md", text().encode()[:MAX_NOTE_BYTES])
        hook(machine, "SessionStart")

    return note


def instructed(machine: Machine) -> None:
    (machine.repo / "CLAUDE.md").write_text(prose(MAX_FILE_BYTES - 2000))
    hook(machine, "SessionStart")


def repeated(chat: Conversation, count: int, text: Callable[[int], str]) -> Conversation:
    for at in range(count):
        chat.user(text(at))
    return chat


def image(size: int) -> dict[str, object]:
    return {"type": "image", "source": {"type": "base64", "data": "A" * size}}


INPUTS: dict[str, Callable[[Machine], object]] = {
    "nothing more": lambda machine: None,
    "line of images": said(lambda chat: chat.user([image(LINE // 8 - 100)] * 8)),
    "line of text": said(lambda chat: chat.user(WIDE + "word " * (LINE // 5))),
    "line of many texts": said(
        lambda chat: chat.user([{"type": "text", "text": WIDE + "word " * 6000}] * 1100)
    ),
    "line of code": said(lambda chat: chat.user("Go").edit("a.py", new=prose(LINE * 9 // 10))),
    "line of values": said(lambda chat: chat.user("Go").tool("Bash", {"a": [{"a": {}}] * 33_000})),
    "five long lines": said(lambda chat: repeated(chat, 5, lambda _: WIDE + "a" * LINE)),
    "long messages": said(
        lambda chat: repeated(chat, 250, lambda at: f"{WIDE}{at} {'=' * MAX_MESSAGE_CHARS}")
    ),
    "long reply": said(lambda chat: chat.user("Go").edit("a.py").assistant(prose(100_000))),
    "note of prose": noted(lambda: prose(MAX_NOTE_BYTES)),
    "note of items": noted(lambda: WIDE + "\n- an item of a list" * MAX_NOTE_LINES),
    "note of lines": noted(lambda: WIDE + "\na line of the text" * MAX_NOTE_LINES),
    "note of headings": noted(lambda: WIDE + "\n# a heading alone" * MAX_NOTE_LINES),
    "memory file": instructed,
    "prompt": lambda machine: hook(machine, "UserPromptSubmit", prompt=WIDE + "a " * (LINE // 2)),
    "query": lambda machine: machine.search(prose(MAX_QUERY_CHARS)),
}


def processor_seconds(pid: int) -> float:
    return sum(map(int, Path(f"/proc/{pid}/stat").read_text().split()[13:15])) / 100


def peak_mb(pid: int) -> int:
    return int(Path(f"/proc/{pid}/status").read_text().partition("VmHWM:")[2].split()[0]) >> 10


def wait_for_rest(pid: int, most_seconds: float) -> bool:
    start = used = processor_seconds(pid)
    while used - start < most_seconds:
        time.sleep(1.5)
        used, before = processor_seconds(pid), used
        if used - before < 0.02:
            return True
    return False


def measure(name: str, model: Path, most_seconds: float) -> int:
    with scratch_home() as root:
        machine = Machine(root, model)
        machine.add_model()
        daemon_control.start(home := Home.locate())
        pid = int((home.run / "daemon.pid").read_text())
        chat = machine.conversation().user(RULE).user("We use yarn in this repo now, not pnpm.")
        chat.assistant("The build fails because the cache is stale.").edit("a.py")
        capture(machine, chat)
        wait_for_rest(pid, 60)
        hook(machine, "SessionStart")
        wait_for_rest(pid, 60)
        before = processor_seconds(pid)
        INPUTS[name](machine)
        is_done = wait_for_rest(pid, most_seconds)
        peak, used = peak_mb(pid), processor_seconds(pid) - before
        print(f"{name:<20} {peak:>4} MB {used:6.1f} s{'' if is_done else ', and still learning'}")
        return peak


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("inputs", nargs="*", default=INPUTS, help="by default all")
    parser.add_argument("--seconds", type=float, default=60, help="of processor time, for each")
    options = parser.parse_args()
    model = fetched_model()
    sys.exit(max(measure(name, model, options.seconds) for name in options.inputs) > MOST_MB)


if __name__ == "__main__":
    main()
