"""Say why an anchor no longer holds."""

from typing import NamedTuple

from hook_plugin.sources.code.records import ANY_SCOPE, Anchor
from hook_plugin.sources.scrub import REDACTED, printable, scrub

_LONGEST_VALUE = 60


class Outcome(NamedTuple):
    trail: tuple[str, ...]  # the paths that it has had, in order
    reason: str = ""
    commit: str = ""
    is_by_content: bool = False  # an edit to a file of the same name could change it


def deleted(path: str, commit: str) -> str:
    return f"{_code(path)} was deleted in {commit[:7]}"


def not_here(path: str) -> str:
    return f"{_code(path)} is not in this checkout"


def gone(anchor: Anchor, path: str, commit: str) -> str:
    is_member = anchor.kind == "symbol" and anchor.scope != ANY_SCOPE
    name = _code(f"{anchor.scope}.{anchor.name}" if is_member else anchor.name)
    if commit:
        return f"{name} has been gone from {_code(path)} since {commit[:7]}"
    return f"{name} is not in {_code(path)} in this checkout"


def differs(anchor: Anchor, path: str, written: str, commit: str) -> str:
    said, now = _shown(anchor.name, anchor.value), _shown(anchor.name, written)
    if commit:
        return f"said {said}; {_code(path)} has had {now} since {commit[:7]}"
    return f"said {said}; {_code(path)} has {now} in this checkout"


def _shown(name: str, value: str) -> str:
    """Many secrets are known only by their name. It is cut last, as half of one matches no rule."""
    lead = f"{name} = "
    scrubbed = scrub(lead + value)
    shown = " ".join(scrubbed[len(lead) :].split()) if scrubbed.startswith(lead) else REDACTED
    return shown if len(shown) <= _LONGEST_VALUE else shown[: _LONGEST_VALUE - 1] + "…"


def _code(text: str) -> str:
    return f"`{' '.join(printable(text).splitlines())}`"
