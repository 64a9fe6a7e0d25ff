"""Learning one more exchange of a 100 MB transcript, beside the same of a 1 MB one.

Each is in a project of its own, so the larger also has the larger store. The time is taken in one
warm process, since start-up would hide the difference.
"""

import argparse
import random
from functools import partial

from benchmarks.scratch import index, report_ratio, scratch_home, seconds
from tests.conversations import Conversation

SYLLABLES = ["ka", "lo", "mi", "ter", "sun", "ad", "re", "po", "vin", "el"]


def add_exchange(chat: Conversation, chance: random.Random) -> None:
    """About 20 kB, of which 2% is speech, as in real transcripts."""

    def name() -> str:
        return "".join(chance.choices(SYLLABLES, k=4))

    chat.user(f"Please look at why the {name()} report fails after the {name()} step.")
    chat.assistant(f"Let me read the {name()} module first.")
    chat.tool("Read", {"file_path": "report.py"}, "a line of the file\n" * 450)
    chat.edit(f"{name()}.py", new=f"result = {name()}(rows)")
    chat.assistant(
        " ".join(f"I updated the call to `{name()}` and ran its test." for _ in range(5))
    )
    chat.save()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=30)
    options = parser.parse_args()
    chance = random.Random(0)

    with scratch_home() as root:
        chats = {}
        for megabytes in (1, 100):
            project = root / f"project-{megabytes}"
            project.mkdir()
            chats[megabytes] = chat = Conversation(root / f"{megabytes}.jsonl", project)
            while not chat.path.exists() or chat.path.stat().st_size < megabytes * 10**6:
                add_exchange(chat, chance)
            index([chat.path])
        times: dict[int, list[float]] = {megabytes: [] for megabytes in chats}
        for _ in range(options.runs):
            for megabytes, chat in chats.items():
                add_exchange(chat, chance)
                times[megabytes].append(seconds(partial(index, [chat.path])))
        report_ratio("Append to 100 MB / to 1 MB", times[100], times[1])


if __name__ == "__main__":
    main()
