"""What a topic's summary really says. It rests on all of the topic's cells, but few may fit."""

from collections.abc import Sequence

from hook_plugin.records import Cell, Summary
from hook_plugin.store.store import Store
from hook_plugin.words import content_words, values_in

# The share of a cell's words that an LLM's summary must have kept.
_KEPT_WORDS = 0.6
# With this share of its text in whole cells, a summary is an extract.
_EXTRACT = 0.9


def summary_for(stores: Sequence[Store], cell: Cell, most_chars: int) -> Summary | None:
    """That of the cell's topic, if it is short enough and current in this working tree."""
    for store in (each for each in stores if each.project.root == cell.project):
        topic = store.topics.for_the_brief(cell.id, most_chars)
        if topic and topic.text:
            return Summary(topic, _covered(topic.text, store.cells.summarised(topic.id)))
    return None


def _covered(summary: str, cells: Sequence[Cell]) -> list[Cell]:
    whole = [cell for cell in cells if cell.text in summary]
    if sum(len(cell.text) + 1 for cell in whole) >= _EXTRACT * len(summary):
        return whole
    words, values = content_words(summary), values_in(summary)
    return [
        cell
        for cell in cells
        if values_in(cell.text) <= values
        and len((own := content_words(cell.text)) & words) >= _KEPT_WORDS * len(own)
    ]
