"""How often an evidence conversation is among the first five found: DATA/locomo/histories.jsonl."""

import argparse
import json
from collections import defaultdict
from pathlib import Path

from benchmarks.plain import Plain
from benchmarks.scratch import index, scratch_home
from hook_plugin import Memory
from tests.conversations import Conversation


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--embedder", default="local", choices=["local", "none"])
    options = parser.parse_args()
    lines = (options.data / "locomo" / "histories.jsonl").read_text(encoding="utf-8").splitlines()

    rows: dict[str, list[list[bool]]] = defaultdict(list)
    with scratch_home(options.embedder) as root:
        for number, history in enumerate(map(json.loads, lines)):
            outcomes = searched(history, root / f"history-{number}") | plainly_searched(history)
            for name, found in outcomes.items():
                rows[name].append(list(map(is_a_hit, history["questions"], found)))

    print("evidence in the top 5 conversations, in all and by history")
    for name, histories in rows.items():
        hits, asked = sum(map(sum, histories)), sum(map(len, histories))
        each = " ".join(f"{sum(own) / len(own):6.1%}" for own in histories)
        print(f"{name:<14} {hits / asked:.1%} ({hits}/{asked})  {each}")


def searched(history, project: Path) -> dict[str, list[list[str | None]]]:
    """For each question, the conversation of each result."""
    transcripts = []
    for talk in history["conversations"]:
        chat = Conversation(project / f"{talk['number']}.jsonl", project, talk["at"][:10])
        for turn in talk["turns"]:
            (chat.user if turn["role"] == "user" else chat.assistant)(turn["text"])
        transcripts.append(chat.save())
    index(transcripts)
    with Memory.open(project) as memory:
        found = (memory.search(each["question"], limit=25) for each in history["questions"])
        return {"hookmem": [[item.source.session for item in items] for items in found]}


def plainly_searched(history) -> dict[str, list[list[str | None]]]:
    """The same for the baselines, with one item for two turns and no limit on results."""
    texts, sessions = [], []
    for talk in history["conversations"]:
        for at in range(0, len(talk["turns"]), 2):
            texts.append("\n".join(turn["text"] for turn in talk["turns"][at : at + 2]))
            sessions.append(str(talk["number"]))
    plain = Plain(texts)
    found = defaultdict(list)
    for question in history["questions"]:
        for name, ranked in plain.ranked(question["question"]).items():
            found[f"plain {name}"].append([sessions[at] for at in ranked])
    return found


def is_a_hit(question, sessions: list[str | None]) -> bool:
    first = list(dict.fromkeys(sessions))[:5]
    return any(str(evidence) in first for evidence in question["evidence"])


if __name__ == "__main__":
    main()
