"""Tie new cells to the code that they name, and hold those ties against a working tree's HEAD."""

from dataclasses import asdict, astuple, replace
from datetime import datetime

from hook_plugin.git import Git
from hook_plugin.records import CellType
from hook_plugin.sources.code.anchors import Anchor, Code, Finding
from hook_plugin.sources.history.refs import existing, timeline
from hook_plugin.store.anchors import Unanchored, View
from hook_plugin.store.store import Store

_CELLS_PER_COMMIT = 100
_ANCHORS_PER_COMMIT = 500


def check_anchors(git: Git, store: Store, view: View) -> None:
    """What was done before git ran out of time is kept."""
    with Code(git) as code:
        while cells := store.anchors.unanchored(_CELLS_PER_COMMIT):
            _anchor(git, code, store, view, cells)
        while anchors := store.anchors.unchecked(view, _ANCHORS_PER_COMMIT):
            findings = []
            try:
                for each in anchors:
                    last = Finding(*each.last) if each.last else None
                    findings.append(code.check(Anchor(**each.anchor), each.commit, view.head, last))
            finally:
                with store.transaction():
                    for each, finding in zip(anchors, findings, strict=False):
                        store.anchors.record(view, each, astuple(finding))
            view = replace(view, checked=anchors[-1].number)


def _anchor(git: Git, code: Code, store: Store, view: View, cells: list[Unanchored]) -> None:
    known = existing(git, {cell.commit for cell in cells if cell.commit})
    line = [] if all(cell.commit in known for cell in cells) else timeline(git, view.head)
    found = []
    try:
        for cell in cells:
            commit = (
                cell.commit if cell.commit and cell.commit in known else _then(line, cell.said_at)
            )
            # A task names code in order to have it changed.
            anchors = [] if cell.type == CellType.TASK else code.anchors_in(cell.text, commit)
            found.append((cell, commit, anchors))
    finally:
        with store.transaction():
            for cell, commit, anchors in found:
                store.anchors.put(cell, commit, map(asdict, anchors))


def _then(line: list[tuple[int, str]], said_at: str) -> str:
    """The commit that was the latest at that time, or else the oldest that we have."""
    seconds = datetime.fromisoformat(said_at).timestamp()
    return next((commit for made, commit in line if made <= seconds), line[-1][1])
