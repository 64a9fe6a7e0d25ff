"""How an LLM's cells take the place of the drafts: those that were made without it."""

from collections.abc import Container, Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any

from hook_plugin.records import CellType, Speaker, Statement
from hook_plugin.words import content_words, values_in

# Of the shorter one's words, for a cell and a draft of one speaker to be the same matter.
_SAME_MATTER = 0.3
# Of a draft's words, for a cell to say all that it says.
_COVERS = 0.75
_AUTHORITY = [Speaker.ASSISTANT, Speaker.AGREED, Speaker.USER]


@dataclass(frozen=True, slots=True)
class Extraction:
    """What an LLM made of a passage's first `steps`."""

    steps: int = 0
    statements: tuple[Statement, ...] = ()
    # The drafts whose words it was shown, and so has had its say on.
    reviewed: tuple[Statement, ...] = ()

    def to_json(self) -> dict[str, Any]:
        return asdict(self)

    @classmethod
    def from_json(cls, stored: dict[str, Any] | None) -> "Extraction":
        if not stored:
            return cls()
        lists = (tuple(map(Statement.from_json, stored[key])) for key in ("statements", "reviewed"))
        return cls(stored["steps"], *lists)


def merged(
    drafts: Sequence[Statement], extraction: Extraction, touched: Container[str] = ()
) -> list[Statement]:
    """All that the passage stands for. A draft that is reworded stays, as the cell's evidence."""
    standing = {draft.text for draft in drafts}
    failed_fixes = [
        draft
        for draft in extraction.reviewed
        if draft.text not in standing and draft.said_by is Speaker.ASSISTANT
    ]
    matches = matched([*drafts, *failed_fixes], extraction.statements)
    own = [
        _in_place_of(covered, statement)
        for statement, covered in matches.items()
        if not covered or any(draft.text in standing for draft in covered)
    ]
    reworded = {text for statement in own for text in statement.rewords}
    passed_over = {draft.text for draft in extraction.reviewed} - reworded
    kept = [
        draft
        for draft in drafts
        if draft.text not in passed_over or draft.text in touched or _is_the_persons(draft)
    ]
    return kept + own


def matched(
    drafts: Sequence[Statement], statements: Sequence[Statement]
) -> dict[Statement, list[Statement]]:
    """The drafts that each statement stands for: its nearest, and any more that it covers."""
    matches: dict[Statement, list[Statement]] = {statement: [] for statement in statements}
    pairs = [(draft, statement) for draft in drafts for statement in matches]
    taken = set()
    for draft, statement in sorted(pairs, key=lambda pair: -likeness(*pair)):
        same_side = (draft.said_by is Speaker.ASSISTANT) == (statement.said_by is Speaker.ASSISTANT)
        is_nearest = same_side and not matches[statement]
        if draft not in taken and (
            covers(statement, draft) or (is_nearest and likeness(draft, statement) >= _SAME_MATTER)
        ):
            matches[statement].append(draft)
            taken.add(draft)
    return matches


def likeness(one: Statement, other: Statement) -> float:
    """Statements with different values are different statements."""
    values, other_values = values_in(one.text), values_in(other.text)
    if values and other_values and not values & other_values:
        return 0
    words, other_words = content_words(one.text), content_words(other.text)
    return len(words & other_words) / max(1, min(len(words), len(other_words)))


def covers(statement: Statement, draft: Statement) -> bool:
    words = content_words(draft.text)
    enough = len(words & content_words(statement.text)) >= _COVERS * max(1, len(words))
    return enough and values_in(draft.text) <= values_in(statement.text)


def _in_place_of(drafts: list[Statement], statement: Statement) -> Statement:
    return replace(
        statement,
        rewords=tuple(draft.text for draft in drafts),
        said_by=max((each.said_by for each in (statement, *drafts)), key=_AUTHORITY.index),
        everywhere=any(draft.everywhere for draft in drafts),
    )


def _is_the_persons(draft: Statement) -> bool:
    """What they said, or a rule that they agreed to, does not depend on an LLM's taste."""
    is_rule = draft.said_by is Speaker.AGREED and draft.type is CellType.PREFERENCE
    return draft.said_by is Speaker.USER or is_rule
