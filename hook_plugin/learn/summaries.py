"""A topic's summary without an LLM: as many of its cells as fit, whole, newest first."""

from collections.abc import Iterable, Sequence

from hook_plugin.records import EVERYWHERE, Cell, Speaker
from hook_plugin.sources import wording
from hook_plugin.store.registry import Registry
from hook_plugin.store.store import Store
from hook_plugin.words import split_words

MAX_SUMMARY_WORDS = 149

_TOPICS_AT_ONCE = 32


def length_of(text: str) -> int:
    """In words. Text without spaces, as Chinese is, counts by its characters."""
    return len(text.split()) if text.isascii() else max(len(text.split()), len(split_words(text)))


def summarise_due(store: Store, registry: Registry) -> int:
    """Rewrite some of the summaries that are due. Gives how many."""
    with store.transaction():
        due = store.topics.due(_TOPICS_AT_ONCE)
        for topic_id in due:
            cells = store.cells.to_summarise(topic_id)
            # A single cell is its own best summary.
            for_llm = len(cells) > 1 and store.project != EVERYWHERE
            if for_llm:
                registry.consent.set_has_work(store.project, True)
            store.topics.set_summary(topic_id, extract(cells), (each.id for each in cells), for_llm)
    return len(due)


def extract(cells: Sequence[Cell]) -> str:
    """`cells` are newest first. The person's come before the assistant's for a place."""
    ranked = sorted(cells, key=lambda cell: (not cell.pinned, cell.said_by is Speaker.ASSISTANT))
    chosen = set(fitting((cell.text for cell in ranked), MAX_SUMMARY_WORDS))
    return " ".join(wording.joined(cell.text) for cell in cells if cell.text in chosen)


def fitting(texts: Iterable[str], room: int) -> list[str]:
    """It stops at the first that does not fit, or an old text could stand in for a newer one."""
    kept = []
    for text in texts:
        room -= length_of(text)
        if room < 0:
            break
        kept.append(text)
    return kept
