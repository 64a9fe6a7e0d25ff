"""What the tools answer, as text for a model: dated, sourced and bounded in size."""

from collections.abc import Sequence

from hook_plugin.errors import HookmemError
from hook_plugin.memory.facade import Explanation
from hook_plugin.memory.notebook import Note, NoteLines
from hook_plugin.recall.brief import SAID_BY
from hook_plugin.records import EVERYWHERE, SHORT_ID_LENGTH, Cell, Item, Origin, Status, Topic

SNIPPET_CHARS = 700
# Claude Code warns at 10,000 tokens and refuses 25,000, which CJK text reaches soonest.
PAGE_CHARS = 16_000


def found(items: Sequence[Item]) -> str:
    if not items:
        return "Nothing found. Other words may find it."
    return "\n\n".join(map(_entry, items))


def explanation(explained: Explanation, first: int, count: int) -> str:
    parts = [_entry(explained.item)]
    passage = explained.passage
    related = {
        "Its statements:": explained.cells,
        "Its history, oldest first:": explained.chain,
        "It came from:": [passage] if passage and passage.text != explained.item.text else [],
    }
    for label, items in related.items():
        parts += [label, *map(_entry, items)] if items else []
    lines = "\n\n".join(parts).split("\n")
    if first > len(lines):
        raise HookmemError(f"{explained.item.short_id} has {len(lines)} lines. Lower `from`.")
    # A later page must not lose the mark on what no longer holds.
    heading = f"{lines[0]}\n" * (first > 1)
    return heading + _page(lines[first - 1 :][: count or None], first, len(lines))


def note_lines(note: NoteLines) -> str:
    page = _page(note.text.split("\n"), note.first, note.total)
    return f"{note.path}, from line {note.first} of {note.total}\n{page}"


def notes(listed: Sequence[Note]) -> str:
    if not listed:
        return "There are no notes yet. memory_search covers conversations too."
    lines = [
        f"{note.name} ({note.scope}, {note.size} bytes, "
        f"{note.chunks} chunk{'s' * (note.chunks != 1)}, "
        f"updated {note.updated_at[:10]}): {note.path}"
        for note in listed
    ]
    shown = _fitting(lines)
    if left := len(lines) - len(shown):
        shown.append(f"And {left} older notes, which memory_search finds.")
    return "\n".join(shown)


def written(note: Note, replaced: Sequence[Item]) -> str:
    parts = [f"Appended to {note.path}. To undo, delete the text from that file."]
    return "\n\n".join([*parts, *["It retired:"] * bool(replaced), *map(_entry, replaced)])


def remembered(cell: Cell, replaced: Item | None) -> str:
    undo = f"To undo, call memory_retire with {cell.short_id}."
    if replaced and replaced.id != cell.id:
        undo += f" It replaced {replaced.short_id}, which `hookmem restore {replaced.short_id}`"
        undo += " brings back."
    scope = " for all projects" if cell.project == EVERYWHERE.root else ""
    return f"Remembered{scope}:\n{_entry(cell)}\n\n{undo}"


def retired(cell: Cell) -> str:
    undo = f"To undo, run `hookmem restore {cell.short_id}`, or memory_remember the same words."
    return f"Retired:\n{_entry(cell)}\n\n{undo}"


def _entry(item: Item) -> str:
    what = "excerpt"
    if isinstance(item, Topic):
        what = f"summary of the topic {item.topic}"
    elif isinstance(item, Cell):
        is_written = item.source.kind in (Origin.FILE, Origin.COMMIT)
        what = item.type if is_written else f"{item.type}, {SAID_BY[item.said_by]}"
    labels = [f"[{item.short_id}] {item.said_at[:10]}", what, _source(item), _warning(item)]
    if item.unmerged:
        labels.append(f"on {'another, ' * item.elsewhere}unmerged branch: {item.unmerged}")
    if item.doubt:
        labels.append(f"DOUBTFUL, the memory or the code is wrong: {item.doubt.reason}")
    return " | ".join(filter(None, labels)) + f"\n{item.text}"


def _source(item: Item) -> str:
    source = item.source
    if source.lines:
        return f"file {source.path}, lines {source.lines[0]}-{source.lines[1]}"
    if source.kind == Origin.COMMIT:
        return f"commit {(source.commit or '')[:SHORT_ID_LENGTH]}"
    return source.kind


def _warning(item: Item) -> str:
    successor = item.successor and f"see [{item.successor[:SHORT_ID_LENGTH]}]"
    if not isinstance(item, Cell):
        return f"OUTDATED, {successor}" if successor else ""
    if not item.is_retired:
        return ""
    state = "DONE" if item.status is Status.DONE else "RETIRED"
    return f"{state}, {successor}" if successor else state


def _page(lines: Sequence[str], first: int, total: int) -> str:
    shown = _fitting(lines)
    if (following := first + len(shown)) <= total:
        shown.append(f"\n(Of {total} lines. Go on with from={following}.)")
    return "\n".join(shown)


def _fitting(lines: Sequence[str]) -> list[str]:
    """Whole lines, unless the first alone is too long."""
    room = PAGE_CHARS
    for at, line in enumerate(lines):
        room -= len(line) + 1
        if room < 0:
            return list(lines[:at]) or [f"{line[:PAGE_CHARS]}… (this line was cut)"]
    return list(lines)
