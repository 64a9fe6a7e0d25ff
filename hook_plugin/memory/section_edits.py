"""A deleted line of the section retires its cell, an edited one corrects it, a new one is kept.

The section is read before it is next written, and before any command. Deleting or reformatting all
of it changes nothing. An earlier version that an editor saves over it is recognised, unless it only
lacks lines: those count as deleted.
"""

from collections.abc import Iterator
from contextlib import suppress

from hook_plugin.errors import HookmemError
from hook_plugin.memory.corrections import Corrections, cell_text
from hook_plugin.memory.summary_edits import REWORDS, as_edits_of_cells, likeness
from hook_plugin.memory.workspace import Workspace
from hook_plugin.recall.brief import defused
from hook_plugin.recall.section_edits import Edits
from hook_plugin.records import Cell, CellType, Speaker
from hook_plugin.sources.wording import MAX_GIVEN_CHARS, shortened


def apply_edits(workspace: Workspace, edits: Edits) -> Iterator[str]:
    store = workspace.store_to_write(workspace.place.project)
    corrections = Corrections(workspace)

    def current(short_id: str) -> list[Cell]:
        found = store.cells.starting_with(short_id)
        return found if len(found) == 1 and not found[0].is_retired else []

    missing = [cell for short_id in edits.deleted for cell in current(short_id)]
    lines: list[tuple[Cell | None, str]] = [
        (cell, text) for short_id, text in edits.reworded.items() for cell in current(short_id)
    ]
    lines += [(None, text) for short_id, text in edits.reworded.items() if not current(short_id)]
    for text in edits.added:
        nearest = max(missing, key=lambda cell: likeness(cell.text, text), default=None)
        if nearest and likeness(nearest.text, text) >= REWORDS:
            missing.remove(nearest)
            lines.append((nearest, text))
        else:
            lines.append((None, text))

    for short_id, edit in edits.summaries.items():
        topics = store.topics.starting_with(short_id)
        for topic in topics:
            store.topics.unfold(topic.id)
            yield f"put the notes on {topic.topic} in place of their summary, to correct one by one"
        cells = [cell for topic in topics for cell in store.cells.in_topic(topic.id)]
        changes = as_edits_of_cells(edit, cells)
        missing += [cell for cell, text in changes if cell and not text]
        lines += [(cell, text) for cell, text in changes if text]

    for cell in missing:
        yield f"retired {corrections.retire(store, cell).short_id}"
    for old, typed in lines:
        with suppress(HookmemError):  # nothing but a secret was typed
            text = cell_text(shortened(typed, MAX_GIVEN_CHARS))
            if old is None:
                new = corrections.remember(store.project, text, CellType.FACT, Speaker.USER)
                yield f"remembered {new.short_id}"
            elif text != defused(old.text):
                yield f"corrected {corrections.edit(store, old, text, old.type).short_id}"
