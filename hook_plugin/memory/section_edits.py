"""A deleted line of the section retires its cell, an edited one corrects it, a new one is kept."""

from collections.abc import Iterator
from contextlib import suppress

from hook_plugin.errors import HookmemError
from hook_plugin.memory.corrections import Corrections, cell_text
from hook_plugin.memory.workspace import Workspace
from hook_plugin.recall.brief import defused
from hook_plugin.recall.section_edits import Edits
from hook_plugin.records import Cell, CellType, Speaker
from hook_plugin.sources.wording import MAX_GIVEN_CHARS, shortened
from hook_plugin.words import content_words

# The share of words that a line without an id must have in common with a missing one to be it.
_REWORDS = 0.5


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
        nearest = max(missing, key=lambda cell: _overlap(cell.text, text), default=None)
        if nearest and _overlap(nearest.text, text) >= _REWORDS:
            missing.remove(nearest)
            lines.append((nearest, text))
        else:
            lines.append((None, text))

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


def _overlap(one: str, other: str) -> float:
    words, other_words = content_words(one), content_words(other)
    return len(words & other_words) / max(1, min(len(words), len(other_words)))
