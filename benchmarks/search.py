"""How often an evidence conversation is among the first five found: DATA/locomo/histories.jsonl."""

import argparse
import json
from pathlib import Path

from benchmarks.scratch import index, scratch_home
from hook_plugin import Memory
from tests.conversations import Conversation


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--embedder", default="local", choices=["local", "none"])
    options = parser.parse_args()
    lines = (options.data / "locomo" / "histories.jsonl").read_text(encoding="utf-8").splitlines()

    hits = asked = 0
    with scratch_home(options.embedder) as root:
        for number, history in enumerate(map(json.loads, lines)):
            project = root / f"history-{number}"
            transcripts = []
            for talk in history["conversations"]:
                chat = Conversation(project / f"{talk['number']}.jsonl", project, talk["at"][:10])
                for turn in talk["turns"]:
                    (chat.user if turn["role"] == "user" else chat.assistant)(turn["text"])
                transcripts.append(chat.save())
            index(transcripts)
            with Memory.open(project) as memory:
                for question in history["questions"]:
                    found = memory.search(question["question"], limit=25)
                    first = list(dict.fromkeys(item.source.session for item in found))[:5]
                    hits += any(str(evidence) in first for evidence in question["evidence"])
                    asked += 1
    print(f"evidence in the top 5 conversations: {hits / asked:.1%} ({hits}/{asked})")


if __name__ == "__main__":
    main()
