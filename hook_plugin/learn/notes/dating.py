"""When a note was written. A clone or a checkout touches files without making them news."""

import re
import time
from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime
from pathlib import Path

from hook_plugin.learn.notes.shelf import NoteFile
from hook_plugin.project import Checkout
from hook_plugin.records import iso_time
from hook_plugin.sources.steps import utc_time

_DATE = re.compile(r"\d{4}-\d\d-\d\d")
# Within this, the file's own time is the more exact.
_SLACK_SECONDS = 2 * 86_400
# git cuts a time to whole seconds, which could date a note before what it answers.
_ROUNDING_SECONDS = 2


def changed_at(notes: Sequence[NoteFile]) -> dict[Path, float]:
    """The time of the file, or of its last commit if it has not changed since."""
    times = {note.path: min(note.modified, time.time()) for note in notes}
    by_checkout: dict[Checkout, list[Path]] = defaultdict(list)
    for note in notes:
        if not note.is_ours and (checkout := Checkout.holding(note.path.parent)):
            by_checkout[checkout].append(note.path)
    for checkout, paths in by_checkout.items():
        for path, committed in checkout.committed_at(paths).items():
            if times[path] - committed > _ROUNDING_SECONDS:
                times[path] = committed
    return times


def said_at(seconds: float, name: str, stated: str | None, is_new: bool) -> str:
    """The date in its front matter or name holds for what it says when it is first read."""
    in_name = _DATE.match(Path(name).name)
    stated = stated or utc_time(in_name and in_name[0])
    if is_new and stated and datetime.fromisoformat(stated).timestamp() < seconds - _SLACK_SECONDS:
        return stated
    return iso_time(max(seconds, 0), "milliseconds")
