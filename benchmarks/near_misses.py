"""The prompt hook inside projects where every prompt is near something: `projects/*.yaml`."""

import argparse
import re
from collections import Counter, defaultdict
from pathlib import Path

import yaml

from benchmarks.client import Client
from benchmarks.pasts import Past
from benchmarks.plain import Plain
from benchmarks.scoring import Tally, plain_answers
from benchmarks.scratch import scratch_home
from hook_plugin import Memory


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", type=Path, nargs="*", help="by default, those beside this script")
    parser.add_argument("--embedder", default="local", choices=["local", "none"])
    options = parser.parse_args()

    tallies, counts = defaultdict(Tally), Counter()
    with scratch_home(options.embedder) as root:
        client = Client()
        for file in options.files or sorted(Path(__file__).with_name("projects").glob("*.yaml")):
            project, past = yaml.safe_load(file.read_text(encoding="utf-8")), Past(root, file.stem)
            for chat in project["conversations"]:
                past.chat(chat["id"], [turn.popitem() for turn in chat["turns"]])
            commits = {past.commit(**_message(each)): each["id"] for each in project["commits"]}
            past.learn()
            plain = Plain(past.texts)
            for case in project["prompts"]:
                text = client.prompt(past.project, case["text"])
                for name, answer in plain_answers(plain, past.texts, case["text"]).items():
                    tallies[name].add(case, answer)
                tallies["hookmem"].add(case, text)
                with Memory.open(past.project) as memory:
                    ids = re.findall(r"\[(\w{7})\]$", text, re.MULTILINE)
                    sources = [memory.show(each).item.source for each in ids]
                told = {each.session or commits[each.commit] for each in sources}
                counts["injections"] += bool(told)
                counts["welcome"] += bool(told & {*case["wants"], *case.get("fine", ())})
    for name, tally in tallies.items():
        print(f"{name:<14} {tally}")
    print(f"hookmem's injections that are welcome: {counts['welcome']} of {counts['injections']}")


def _message(commit: dict[str, str]) -> dict[str, str]:
    return {name: commit[name] for name in ("subject", "body", "path")}


if __name__ == "__main__":
    main()
