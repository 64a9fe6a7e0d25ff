"""How an LLM's cells take the place of the drafts: those that were made without it.

A draft that the LLM rewords takes the new wording, type and topic, and keeps its id, pin and
history. The person's own statement does so only if no clause or negation is lost, and a rule for
all projects never does. A draft that the LLM passes over goes, unless it is the person's own
statement, a rule that they agreed to, or pinned or restored.
"""

import re
from collections.abc import Container, Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any

from hook_plugin.records import CellType, Speaker, Statement
from hook_plugin.words import content_words, gist_of, overlap, values_in

# Of the shorter one's words, for a cell to stand in for a draft that would go anyway.
_SAME_MATTER = 0.3
# Of a draft's words, without its reason, for a cell to say what it says.
_COVERS = 0.6
_AUTHORITY = [Speaker.ASSISTANT, Speaker.AGREED, Speaker.USER]
_REASON = re.compile(r"\b(?:because|since|so that|otherwise)\b.*|[,;] (?:it|they|so|as)\b.*")
_CLAUSE_BREAK = re.compile(r"[;.] |,? and (?=never|always|don|do not)|, (?:and|but) ")


@dataclass(frozen=True, slots=True)
class Extraction:
    """What an LLM made of a passage's first `steps`."""

    steps: int = 0
    statements: tuple[Statement, ...] = ()
    # The drafts that it was shown, and so has had its say on.
    reviewed: tuple[Statement, ...] = ()
    # Those of them that the person went back on within the passage.
    overruled: tuple[Statement, ...] = ()

    def to_json(self) -> dict[str, Any]:
        return asdict(self)

    @classmethod
    def from_json(cls, stored: dict[str, Any] | None) -> "Extraction":
        if not stored:
            return cls()
        lists = (stored[key] for key in ("statements", "reviewed", "overruled"))
        return cls(stored["steps"], *(tuple(map(Statement.from_json, each)) for each in lists))


def merged(
    drafts: Sequence[Statement], extraction: Extraction, touched: Container[str] = ()
) -> list[Statement]:
    """All that the passage stands for. A draft that is reworded stays, as the cell's evidence."""
    standing = {draft.text for draft in drafts}
    overruled = {draft.text for draft in extraction.overruled}
    drafts = [draft for draft in drafts if draft.text not in overruled or draft.text in touched]
    lasting = [draft for draft in drafts if draft.text in touched or _is_the_persons(draft)]
    failed_fixes = [
        draft
        for draft in extraction.reviewed
        if draft.text not in standing and draft.said_by is Speaker.ASSISTANT
    ]
    own = [
        _in_place_of(covered, statement)
        for statement, covered in _matched([*drafts, *failed_fixes], lasting, extraction).items()
        if (not covered or any(draft.text in standing for draft in covered))
        # A rule for all projects keeps the person's words, so that nothing of this one gets in.
        and not any(draft.everywhere for draft in covered)
        and not any(_reverses(statement, draft) for draft in lasting if not covered)
    ]
    reworded = {text for statement in own for text in statement.rewords}
    passed_over = {draft.text for draft in extraction.reviewed} - reworded
    return [draft for draft in drafts if draft.text not in passed_over or draft in lasting] + own


def restates(statement: Statement, draft: Statement) -> bool:
    """Whether nothing is lost if it takes the draft's place.

    The LLM's saying so excuses other words and units, but not a lost clause or a lost "never".
    """
    words = set(gist_of(statement.text).words)
    clauses = [set(gist_of(each).words) for each in _CLAUSE_BREAK.split(_without_reason(draft))]
    if not all(clause & words for clause in clauses if clause) or _is_flipped(statement, draft):
        return False
    return draft.text in statement.rewords or _covers(statement, draft)


def likeness(one: Statement, other: Statement) -> float:
    """Statements with different values are different statements."""
    values, other_values = values_in(one.text), values_in(other.text)
    if values and other_values and not values & other_values:
        return 0
    return overlap(content_words(one.text), content_words(other.text))


def is_the_same_matter(one: Statement, other: Statement) -> bool:
    return likeness(one, other) >= _SAME_MATTER


def _matched(
    drafts: Sequence[Statement], lasting: Container[Statement], extraction: Extraction
) -> dict[Statement, list[Statement]]:
    """The drafts that each of the LLM's statements stands for."""
    matches: dict[Statement, list[Statement]] = {each: [] for each in extraction.statements}
    pairs = [(draft, statement) for draft in drafts for statement in matches]
    taken = set()
    for draft, statement in sorted(pairs, key=lambda pair: -likeness(*pair)):
        is_free = not matches[statement]
        if draft in lasting:
            # A second one only if it says that too in full, or two scopes would become one.
            fits = restates(statement, draft) and (is_free or _covers(statement, draft, share=1))
        else:
            fits = is_free and (
                draft.text in statement.rewords or is_the_same_matter(draft, statement)
            )
            fits = fits and (draft.said_by is statement.said_by or restates(statement, draft))
        if fits and draft not in taken:
            matches[statement].append(draft)
            taken.add(draft)
    return matches


def _without_reason(draft: Statement) -> str:
    return _REASON.sub("", draft.text) or draft.text


def _covers(statement: Statement, draft: Statement, share: float = _COVERS) -> bool:
    core = _without_reason(draft)
    words = set(gist_of(core).words)
    enough = len(words & set(gist_of(statement.text).words)) >= share * max(1, len(words))
    return enough and values_in(core) <= values_in(statement.text)


def _is_flipped(statement: Statement, draft: Statement) -> bool:
    ours, theirs = gist_of(statement.text), gist_of(draft.text)
    shared = set(ours.words) & set(gist_of(_without_reason(draft)).words)
    return bool(ours.negated & shared) != bool(theirs.negated & shared)


def _reverses(statement: Statement, draft: Statement) -> bool:
    return _covers(statement, draft) and _is_flipped(statement, draft)


def _in_place_of(drafts: list[Statement], statement: Statement) -> Statement:
    # As a task, a rule would be done the first time that it was followed.
    is_demoted = statement.type is CellType.TASK and any(map(_is_the_persons, drafts))
    return replace(
        statement,
        rewords=tuple(draft.text for draft in drafts),
        said_by=max((each.said_by for each in (statement, *drafts)), key=_AUTHORITY.index),
        type=drafts[0].type if is_demoted else statement.type,
    )


def _is_the_persons(draft: Statement) -> bool:
    """What they said, or a rule that they agreed to, does not depend on an LLM's taste."""
    is_rule = draft.said_by is Speaker.AGREED and draft.type is CellType.PREFERENCE
    return draft.said_by is Speaker.USER or is_rule
