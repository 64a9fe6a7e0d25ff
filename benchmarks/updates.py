"""Whether a later statement retires an earlier one, on DATA/updates/pairs.jsonl."""

import argparse
import json
from collections import Counter
from pathlib import Path

from benchmarks.scratch import hookmem, index, scratch_home
from hook_plugin import Memory
from tests.conversations import Conversation

DAYS = {"old": "2026-03-02", "new": "2026-04-13"}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--embedder", default="local")
    parser.add_argument(
        "--set",
        action="append",
        default=[],
        metavar="KEY=VALUE",
        help="a setting, such as llm.provider=ollama; may be repeated",
    )
    parser.add_argument("--newest-first", action="store_true", help="learn them out of order")
    parser.add_argument("--mistakes", action="store_true", help="print each one")
    options = parser.parse_args()
    lines = (options.data / "updates" / "pairs.jsonl").read_text(encoding="utf-8").splitlines()
    pairs = [json.loads(line) for line in lines]

    totals = Counter()
    with scratch_home(options.embedder) as root:
        for setting in options.set:
            hookmem("config", "set", *setting.split("=", 1))
        for side in sorted(DAYS, key=DAYS.get, reverse=options.newest_first):
            chats = (
                Conversation(root / f"{pair['id']}-{side}.jsonl", root, DAYS[side]).user(pair[side])
                for pair in pairs
            )
            index([chat.assistant("Noted.").save() for chat in chats])
        with Memory.open(root) as memory:
            for pair in pairs:
                outcome = score(pair, memory)
                totals.update(outcome)
                if options.mistakes and outcome & {"wrongly retired", "missed", "old first"}:
                    print(pair["kind"], sorted(outcome), pair["old"], "|", pair["new"])

    changes = sum(pair["replaces"] for pair in pairs)
    print(f"still true but retired  {totals['wrongly retired']} of {len(pairs) - changes}")
    print(f"replaced and retired    {totals['retired']} of {changes}")
    print(f"new ranks above old     {totals['new first']} of {changes}")
    print(f"made no cell            {totals['no old cell']} old, {totals['no new cell']} new")


def score(pair, memory) -> set[str]:
    sessions = {side: f"{pair['id']}-{side}" for side in DAYS}
    cells = {
        side: [cell for cell in memory.cells(history=True) if cell.source.session == session]
        for side, session in sessions.items()
    }
    outcome = {f"no {side} cell" for side in DAYS if not cells[side]}
    retired = any(cell.status == "superseded" for cell in cells["old"])
    if not pair["replaces"]:
        return outcome | ({"wrongly retired"} if retired else set())

    def places(side):
        """A summary has no conversation of its own, so it counts where it holds the key."""
        key = pair[f"{side}_key"].lower()
        for rank, item in enumerate(memory.search(pair["query"])):
            if key in item.text.lower() or item.source.session == sessions[side]:
                yield rank, item.text.lower().find(key)

    new, old = (min(places(side), default=None) for side in ("new", "old"))
    is_ahead = new is not None and (old is None or new < old)
    return outcome | {"retired" if retired else "missed", "new first" if is_ahead else "old first"}


if __name__ == "__main__":
    main()
