"""Check an LLM's claims against the passage. Only the person can retire their own rule."""

from collections.abc import Iterable

from hook_plugin.learn.llm.merging import is_the_same_matter
from hook_plugin.records import Passage, Speaker, Statement, TurnKind
from hook_plugin.sources.prose import sentences_of
from hook_plugin.words import content_words, gist_of, values_in

_PERSONS_TURNS = (TurnKind.PROMPT, TurnKind.ANSWER, TurnKind.REJECTION)
_CONSENTS = (TurnKind.ANSWER, TurnKind.PLAN)


class Support:
    def __init__(self, passage: Passage, nearby_drafts: Iterable[Statement]) -> None:
        steps = passage.events
        spoken = "\n".join(step.text for step in steps if step.kind in _PERSONS_TURNS)
        sentences = (each for line in spoken.split("\n") for each in sentences_of(line))
        replies = " ".join(step.text for step in steps if step.kind not in _PERSONS_TURNS)
        self._stated = content_words(" ".join(s for s in sentences if not s.endswith(("?", "？"))))
        self._borrowed = content_words(replies) - self._stated
        self._borrowed_values = values_in(replies) - values_in(spoken)
        self._consented = content_words(" ".join(s.text for s in steps if s.kind in _CONSENTS))
        self._agreed = [draft for draft in nearby_drafts if draft.said_by is Speaker.AGREED]
        self._acted = passage.has_deeds

    def speaker(self, statement: Statement) -> Speaker:
        words = content_words(statement.text)
        if statement.said_by is Speaker.ASSISTANT:
            return Speaker.ASSISTANT
        is_theirs = len(words & self._stated) > len(words & self._borrowed)
        if is_theirs and not values_in(statement.text) & self._borrowed_values:
            return statement.said_by
        consented = 2 * len(words & self._consented) >= len(words)
        return Speaker.AGREED if consented or self._was_agreed(statement) else Speaker.ASSISTANT

    def bears_out_change(self, statement: Statement, replaced: str) -> bool:
        """False if what is new in it comes from the assistant alone."""
        new = content_words(statement.text) - content_words(replaced)
        is_flipped = bool(gist_of(statement.text).negated) != bool(gist_of(replaced).negated)
        is_borrowed = new & self._borrowed and not new & (self._stated | self._consented)
        return self._was_agreed(statement) or is_flipped or not is_borrowed

    def borrows(self, statement: Statement) -> bool:
        """Whether it is credited to the person and has words that only the assistant used."""
        is_credited = statement.said_by is Speaker.USER
        return is_credited and bool(content_words(statement.text) & self._borrowed)

    def bears_out_finish(self, task: str) -> bool:
        """It takes a deed, or the person's word."""
        return self._acted or bool(content_words(task) & self._stated)

    def _was_agreed(self, statement: Statement) -> bool:
        return any(is_the_same_matter(statement, draft) for draft in self._agreed)
