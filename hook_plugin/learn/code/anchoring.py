"""Tie new cells to the code that they name, and hold those ties against a working tree's HEAD.

A cell is tied to what existed at the commit where it was said or, if files were being edited then,
at the first commit that took those in. Tasks have no anchors, nor has a name that the statement
bans or says was removed. With several definitions that fit equally well, a cell holds while any of
them does. A value that the code computes is never doubted.
"""

import logging
import time
from dataclasses import asdict, astuple
from datetime import datetime

from hook_plugin.errors import FLAWS
from hook_plugin.git import Git
from hook_plugin.records import CellType
from hook_plugin.sources.code.anchors import Anchor, Code, Finding
from hook_plugin.sources.history.refs import existing, first_to_change
from hook_plugin.store.anchors import Unanchored, Unchecked, View
from hook_plugin.store.store import Store

_SECONDS_AT_ONCE = 1
_CELLS_PER_COMMIT = 20
_ANCHORS_PER_COMMIT = 500
# An edit that is not committed by then is taken to have been dropped.
_AWAITED_SECONDS = 7 * 86_400

log = logging.getLogger(__name__)


def check_anchors(git: Git, store: Store, root: str) -> bool:
    """For about a second. True if more may be left. What was done before git failed is kept."""
    pause_at = time.monotonic() + _SECONDS_AT_ONCE
    with Code(git) as code:
        while store.anchors.has_work(view := store.anchors.view(root)):
            # Known anchors first: their cells are being served.
            if anchors := store.anchors.unchecked(view, _ANCHORS_PER_COMMIT):
                _check(code, store, view, anchors)
            else:
                _anchor(git, code, store, view, store.anchors.unanchored(_CELLS_PER_COMMIT))
            if time.monotonic() > pause_at:
                return True
    return False


def _check(code: Code, store: Store, view: View, anchors: list[Unchecked]) -> None:
    findings = []
    try:
        for each in anchors:
            last = Finding(*each.last) if each.last else None
            findings.append(_finding(code, each, view.head, last))
    finally:
        with store.transaction():
            for each, finding in zip(anchors, findings, strict=False):
                store.anchors.record(view, each, astuple(finding))


def _anchor(git: Git, code: Code, store: Store, view: View, cells: list[Unanchored]) -> None:
    known = existing(git, {cell.commit for cell in cells if cell.commit})
    line = [] if all(cell.commit in known for cell in cells) else git.timeline(view.head)
    found: list[tuple[Unanchored, str, list[Anchor], bool]] = []
    try:
        for cell in cells:
            # A task names code in order to have it changed.
            if cell.type == CellType.TASK:
                found.append((cell, "", [], False))
                continue
            said = datetime.fromisoformat(cell.said_at).timestamp()
            commits = [cell.commit] if cell.commit and cell.commit in known else _then(line, said)
            # What is said while editing is about the code as it is committed next.
            edited = [file for file in cell.files if not file.startswith("/")]
            after = first_to_change(git, edited, commits[0], view.head) if edited else None
            for commit in commits:
                if anchors := _anchors_in(code, cell, commit):
                    break
            # Unless that commit changed a value that was true when it was said.
            if after and _values(later := _anchors_in(code, cell, after)) >= _values(anchors):
                commit, anchors = after, later
            is_awaited = bool(edited) and not after and time.time() - said < _AWAITED_SECONDS
            found.append((cell, commit, anchors, is_awaited))
    finally:
        with store.transaction():
            for cell, commit, anchors, is_awaited in found:
                store.anchors.put(cell, commit, map(asdict, anchors), is_awaited)


def _finding(code: Code, each: Unchecked, head: str, last: Finding | None) -> Finding:
    anchor = Anchor(**each.anchor)
    try:
        return code.check(anchor, each.commit, head, last)
    except FLAWS:  # every command checks anchors first, so one that raised would stop them all
        log.exception("An anchor could not be checked.")
        return last or Finding(anchor.path)


def _anchors_in(code: Code, cell: Unanchored, commit: str) -> list[Anchor]:
    try:
        return code.anchors_in(cell.text, commit)
    except FLAWS:
        log.exception("A cell could not be anchored.")
        return []


def _values(anchors: list[Anchor]) -> int:
    return sum(anchor.kind == "value" for anchor in anchors)


def _then(line: list[tuple[int, str]], seconds: float) -> list[str]:
    """The latest commit at that time. Before all that we have, the oldest or else the newest."""
    return [commit for made, commit in line if made <= seconds][:1] or [line[-1][1], line[0][1]]
