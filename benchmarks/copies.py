"""Any amount of history in the real transcripts' mix, of which no cache can save any work."""

import json
import random
import re
import uuid
from collections.abc import Iterator
from datetime import datetime, timedelta
from itertools import count
from pathlib import Path
from typing import Any

REAL = ("claude-code-log/real_projects", "claude-code-viewer", "episodic-memory")
SYLLABLES = ["ka", "lo", "mi", "ter", "sun", "ad", "re", "po", "vin", "el"]

_ID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}|(?:toolu|msg|req)_\w{20,}")
_WORDED = ("text", "content", "plan", "prompt", "new_string", "old_string", "thinking")
_END_OF_A_SENTENCE = re.compile(r"(?<=[a-z`)])(?=[.!?:;]?$|[.!?] )", re.MULTILINE)


def write_copies(
    data: Path, folder: Path, megabytes: int, files: int | None = None, cwd: Path | None = None
) -> list[Path]:
    """A file for each copy of each transcript, or all in so many `files`. `cwd` moves them all."""
    folder.mkdir(parents=True)
    written = 0
    for number, lines in enumerate(_copies(data, cwd)):
        with (folder / f"{number % files if files else number}.jsonl").open("ab") as stream:
            written += stream.write(lines.encode())
        if written >= megabytes * 10**6:
            break
    return sorted(folder.iterdir())


def _copies(data: Path, cwd: Path | None) -> Iterator[str]:
    paths = sorted(path for each in REAL for path in (data / "transcripts" / each).rglob("*.jsonl"))
    chance = random.Random(0)
    for number in count():
        for path in paths:
            records = map(json.loads, filter(bytes.strip, path.read_bytes().splitlines()))
            copies = (_changed(record, "", number, chance, cwd) for record in records)
            lines = (json.dumps(each, ensure_ascii=False, separators=(",", ":")) for each in copies)
            if text := "".join(f"{line}\n" for line in lines):
                yield text


def _changed(value: Any, key: str, copy: int, chance: random.Random, cwd: Path | None) -> Any:
    if isinstance(value, dict):
        return {name: _changed(each, name, copy, chance, cwd) for name, each in value.items()}
    if isinstance(value, list):
        return [_changed(each, key, copy, chance, cwd) for each in value]
    if not isinstance(value, str):
        return value
    if _ID.fullmatch(value):
        return str(uuid.uuid5(uuid.NAMESPACE_OID, f"{copy} {value}"))
    if key == "timestamp":
        moment = datetime.fromisoformat(value) + timedelta(days=copy)
        return moment.isoformat(timespec="milliseconds").replace("+00:00", "Z")
    if key == "cwd":
        return str(cwd or value)
    if key in _WORDED:
        return _END_OF_A_SENTENCE.sub(
            lambda _: " " + "".join(chance.choices(SYLLABLES, k=4)), value
        )
    return value
