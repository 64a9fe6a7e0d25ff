"""Merge two machines' versions of a note, line by line, so that neither's words are lost.

Of the version that both began with only checksums are known, since its text may be forgotten.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from itertools import count, takewhile

from hook_plugin.records import content_id
from hook_plugin.sources.notes.cutting import pieces_of
from hook_plugin.sources.scrub import REDACTED, scrub_document


def shareable(text: str) -> str:
    """Without secrets and private parts. Empty if nothing else is there."""
    scrubbed = scrub_document(text)
    return scrubbed.removesuffix("\n") + "\n" if scrubbed.strip() else ""


def checksums(text: str) -> list[str]:
    return list(map(_checksum, _lines(text)))


def merge(base: Sequence[str], ours: str, theirs: str) -> str:
    """`ours` is the file as it is, and keeps what was hidden from the others."""
    scrubbed = scrub_document(ours)
    raw, shown, their_lines = _lines(ours), _lines(scrubbed), _lines(theirs)
    shown += [""] * (len(raw) - len(shown))
    our_sums, their_sums = list(map(_checksum, shown)), checksums(theirs)
    if our_sums == their_sums:
        return ours
    in_ours, in_theirs = _places(base, our_sums), _places(base, their_sums)
    is_open = not scrub_document(f"{ours}\n.").endswith(".")
    hidden = _hidden_runs(raw, shown, is_open)
    dropped = {at for line, at in in_ours.items() if line not in in_theirs}
    added: dict[int, list[str]] = defaultdict(list)
    our_own = set(range(len(shown))) - set(in_ours.values())
    for follows, lines in _additions(in_theirs, their_lines).items():
        start = next((in_ours[line] + 1 for line in range(follows, -1, -1) if line in in_ours), 0)
        beside = [shown[at] for at in takewhile(our_own.__contains__, count(start))]
        for step, new in _not_among(beside, lines):
            at = start + step
            added[hidden[at].start if at in hidden else at] += new
    # A secret goes with its line if that was deleted, but not if it was reworded.
    is_reworded = any(REDACTED in line for lines in added.values() for line in lines)
    merged: list[str] = []
    for at, line in enumerate(raw):
        merged += added[at]
        must_stay = at in hidden and (
            len(hidden[at]) > 1 or is_reworded or "private" in line.lower()
        )
        if at not in dropped or must_stay:
            merged.append(line)
    merged += added[len(raw)]
    return "\n".join(merged) + "\n" if any(map(str.strip, merged)) else ""


def _checksum(line: str) -> str:
    return content_id(line)[:10]


def _lines(text: str) -> list[str]:
    return text.removesuffix("\n").split("\n") if text else []


def _places(base: Sequence[str], version: Sequence[str]) -> dict[int, int]:
    """Where each line of the base that is still there stands in the version."""
    blocks = SequenceMatcher(None, base, version).get_matching_blocks()
    return {block.a + step: block.b + step for block in blocks for step in range(block.size)}


def _additions(places: dict[int, int], lines: Sequence[str]) -> dict[int, list[str]]:
    """Each run of new lines, under the line of the base that it follows."""
    from_base = {at: line for line, at in places.items()}
    runs: dict[int, list[str]] = defaultdict(list)
    follows = -1
    for at, line in enumerate(lines):
        if at in from_base:
            follows = from_base[at]
        else:
            runs[follows].append(line)
    return runs


def _not_among(ours: Sequence[str], theirs: Sequence[str]) -> Iterator[tuple[int, Sequence[str]]]:
    """What both added at one place is there once. A blank line or a fence is alike by chance."""
    at = taken = 0
    for own, other, size in SequenceMatcher(None, ours, theirs).get_matching_blocks():
        if ours == theirs or any(map(pieces_of, ours[own : own + size])):
            yield at, theirs[taken:other]
            at, taken = own + size, other + size
    yield at, theirs[taken:]


def _hidden_runs(raw: Sequence[str], shown: Sequence[str], is_open: bool) -> dict[int, range]:
    """For each line of a private part or a secret, all its lines.

    Without one of them the rest could come to light, and a line put among them would be hidden.
    """
    runs: list[range] = []
    for at in (at for at, line in enumerate(raw) if line != shown[at]):
        goes_on = runs and not any(map(str.strip, shown[runs[-1].stop : at]))
        goes_on = goes_on and not (REDACTED in shown[at] and REDACTED in shown[runs[-1].stop - 1])
        runs.append(range(runs.pop().start if goes_on else at, at + 1))
    if is_open and runs:
        runs.append(range(runs.pop().start, len(raw) + 1))
    return {at: run for run in runs for at in run}
