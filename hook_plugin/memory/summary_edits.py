"""A summary's line was edited or deleted. Its cells get lines of their own from then on.

- Deleting the line retires nothing, since it stands for many cells.
- Deleting or rewording a sentence that is a cell's own retires or corrects that cell.
- A new sentence, or a reworded one of an LLM's, is remembered and retires what it contradicts.
- Deleting a sentence of an LLM's retires nothing, since it may blend several cells.
"""

from collections.abc import Sequence

from hook_plugin.recall.brief import defused
from hook_plugin.recall.section_edits import SummaryEdit, sentence_sums
from hook_plugin.records import Cell
from hook_plugin.words import content_words, overlap

# The share of words that a new sentence must have in common with a missing one to be it.
REWORDS = 0.5


def as_edits_of_cells(edit: SummaryEdit, cells: Sequence[Cell]) -> list[tuple[Cell | None, str]]:
    """Each changed cell with what is left of it, and with no cell each sentence that is new.

    Only a cell that the summary had word for word is touched: an LLM's sentence may blend several.
    """
    new = list(edit.new)
    changes: list[tuple[Cell | None, str]] = []
    for cell in cells:
        sentences = sentence_sums(defused(cell.text))
        if edit.gone.isdisjoint(sentences) or not sentences.keys() <= edit.gone | edit.kept:
            continue
        rest = []
        for checksum, sentence in sentences.items():
            nearest = max(new, key=lambda text: likeness(sentence, text), default="")
            if checksum in edit.kept:
                rest.append(sentence)
            elif likeness(sentence, nearest) >= REWORDS:
                new.remove(nearest)
                rest.append(nearest)
        changes.append((cell, " ".join(rest)))
    return changes + [(None, text) for text in new]


def likeness(one: str, other: str) -> float:
    return overlap(content_words(one), content_words(other))
