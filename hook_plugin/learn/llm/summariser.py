"""Have the LLM rewrite a topic's summary. The extractive one serves until then, or instead."""

from collections.abc import Sequence

from hook_plugin.calls import InputRejected
from hook_plugin.learn.llm.prompts import summary_prompt
from hook_plugin.learn.llm.replies import BadReply, proposed_summary
from hook_plugin.learn.metered import MeteredLLM
from hook_plugin.learn.stores import Stores
from hook_plugin.learn.summaries import MAX_SUMMARY_WORDS, fitting, length_of
from hook_plugin.records import Cell, Project
from hook_plugin.sources import wording
from hook_plugin.sources.prose import sentences_of
from hook_plugin.words import content_words, values_in

_MAX_CELLS = 30


def summarise(stores: Stores, llm: MeteredLLM, project: Project, topic_id: str) -> None:
    with stores.unit():
        topic = stores.of(project).topics.get(topic_id)
        cells = stores.of(project).cells.to_summarise(topic_id)
    summary = problem = ""
    if topic and cells:
        try:
            reply = llm.complete(summary_prompt(topic.topic, cells[:_MAX_CELLS]))
            summary = faithful(proposed_summary(reply), cells)
            llm.ledger.record_success()
        except (BadReply, InputRejected) as error:
            problem = str(error)
            llm.ledger.record_error(f"A summary was left extractive: {error}.", stalls=False)
    with stores.unit():
        store = stores.of(project)
        stores.registry.mark_unsettled(project)
        with store.transaction():
            # One of them may have been retired while the LLM wrote.
            now = {cell.text for cell in store.cells.to_summarise(topic_id)}
            if not summary:
                store.outbox.keep_summary(topic_id)
            elif now.issuperset(cell.text for cell in cells):
                store.topics.set_summary(topic_id, summary, (cell.id for cell in cells), False)
    if problem:
        llm.give_up_on_one(problem)


def faithful(summary: str, cells: Sequence[Cell]) -> str:
    """Without a sentence that makes up a value, and with the cells whose values it lost."""
    stated = values_in(" ".join(f"{cell.text} {cell.said_at[:10]}" for cell in cells))
    sentences = [each for each in sentences_of(summary) if values_in(each) <= stated]
    kept = " ".join(fitting(sentences, MAX_SUMMARY_WORDS))
    if not kept:
        return ""
    lost = (
        wording.joined(cell.text)
        for at, cell in enumerate(cells)
        if values_in(cell.text) - values_in(kept) and not _may_be_replaced(cell, cells[:at])
    )
    return " ".join([kept, *fitting(lost, MAX_SUMMARY_WORDS - length_of(kept))])


def _may_be_replaced(cell: Cell, newer: Sequence[Cell]) -> bool:
    """Then the LLM may have left its value out on purpose."""
    words = content_words(cell.text)
    return any(values_in(each.text) and len(words & content_words(each.text)) > 1 for each in newer)
