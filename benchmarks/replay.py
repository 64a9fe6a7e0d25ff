"""Replay real transcripts in order, and print what each prompt would have been given."""

import argparse
import json
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from benchmarks.client import Client
from benchmarks.scratch import index, scratch_home
from hook_plugin.records import Turn, TurnKind
from hook_plugin.sources.claude_code import read_record


def records_of(file: Path) -> Iterator[dict[str, Any]]:
    for line in file.read_bytes().splitlines():
        with suppress(ValueError):
            if isinstance(record := json.loads(line), dict):
                yield record


def prompts_in(file: Path) -> Iterator[tuple[int, Turn]]:
    """Each with the number of records before it."""
    state: dict[str, Any] = {}
    for place, record in enumerate(records_of(file)):
        turns = read_record(record, state) or ()
        yield from ((place, each) for each in turns if each.kind is TurnKind.PROMPT and each.at)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--one-project", action="store_true", help="as if all were in one")
    parser.add_argument("--no-brief", action="store_true", help="without SessionStart")
    options = parser.parse_args()
    files = sorted((options.data / "transcripts").rglob("*.jsonl"))
    prompts = {file: found for file in files if (found := list(prompts_in(file)))}

    asked = given = 0
    with scratch_home() as root:
        client = Client()
        for number, file in enumerate(sorted(prompts, key=lambda file: prompts[file][0][1].at)):
            first = prompts[file][0][1]
            name = "all" if options.one_project else (first.cwd or "none").replace("/", "-")
            (project := root / "projects" / name).mkdir(parents=True, exist_ok=True)
            copy, session = root / f"{number}.jsonl", first.session or file.stem
            lines = [json.dumps(each | {"cwd": str(project)}) + "\n" for each in records_of(file)]
            if not options.no_brief:
                client.hook("SessionStart", project, session)
            for place, turn in [*prompts[file], (len(lines), None)]:
                copy.write_text("".join(lines[:place]))
                index([copy])
                if turn is None:
                    break
                fields = {"prompt": turn.text, "transcript_path": str(copy)}
                text = client.hook("UserPromptSubmit", project, session, **fields)
                asked, given = asked + 1, given + bool(text)
                if text:
                    print(f"## {file.name}: {' '.join(turn.text.split())[:400]}\n{text}\n")
    print(f"{given} of {asked} prompts were given something")


if __name__ == "__main__":
    main()
