"""Precision and recall of cells on a set of labelled messages: DATA/rules/messages.jsonl."""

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
    parser.add_argument("--mistakes", action="store_true", help="print each one")
    options = parser.parse_args()
    lines = (options.data / "rules" / "messages.jsonl").read_text(encoding="utf-8").splitlines()
    messages = [json.loads(line) for line in lines]

    with scratch_home(options.embedder) as root:
        transcripts = []
        for message in messages:
            chat = Conversation(root / f"{message['id']}.jsonl", root)
            if message["before"]:
                chat.assistant(message["before"])
            transcripts.append(chat.user(message["text"]).save())
        index(transcripts)
        with Memory.open(root) as memory:
            cells = memory.cells()

    kept = right = hits = typed = 0
    for message in messages:
        own = [cell for cell in cells if cell.source.session == message["id"]]
        whole = [
            cell
            for cell in own
            if all(must.lower() in cell.text.lower() for must in message["must"])
        ]
        is_hit = message["keep"] and bool(whole)
        kept += bool(own)
        right += bool(own) and message["keep"]
        hits += is_hit
        typed += is_hit and whole[0].type in message["types"]
        if options.mistakes and (not is_hit if message["keep"] else own):
            print(
                message["id"], message["kind"], repr(message["text"]), [cell.text for cell in own]
            )
    wanted = sum(message["keep"] for message in messages)
    print(f"precision {right / max(kept, 1):.2f} ({right}/{kept})")
    print(f"recall    {hits / wanted:.2f} ({hits}/{wanted}), {typed} with an accepted type")


if __name__ == "__main__":
    main()
