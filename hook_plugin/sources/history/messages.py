"""What a commit message says, without what git and other tools add to it."""

import re
import textwrap
from collections.abc import Collection
from dataclasses import dataclass

_TRAILER = re.compile(
    r"^(?:[\w-]+-(?i:by|id|on|to|url)|(?i:fixes|closes|resolves|refs?|cc|bug|link|see)): \S.*$"
    r"|^(?i:fixes|closes|resolves|refs?|see) (?:[\w/.-]*+#\d++[,. ]*+)+$"
    r"|^\(cherry picked from commit \w+\)$|^\W{0,40}Generated (?:with|by) \[.*$|^#.*$|^-{5,}$",
    re.MULTILINE,
)
_SQUASH = "Squashed commit of the following:"
_SQUASHED_HEADER = re.compile(r"^commit [0-9a-f]{40}.*\n(?:\w+: .*\n)+", re.MULTILINE)
_REVERTS = re.compile(r"This reverts commit ([0-9a-f]{7,64})")
_MERGE = re.compile(
    r"Merged? (?:branch|remote-tracking branch|pull request|tag|commit|in |PR |\S+ into )"
)
_PULL_NUMBER = re.compile(r"(?<!\s)\s*+\([#!]\d+\)$")
_KIND = re.compile(
    r"^(?:fix|feat|chore|docs?|refactor|perf|tests?|build|ci|style)(?:\([^()]*\))?!?: ", re.I
)
_UNFINISHED = re.compile(
    r"\W*(?:wip|fixup!|squash!|amend!|te?mp(?::|$)|checkpoint(?::|$))(?!\w)", re.I
)
_BUMP = re.compile(
    r"(?:bump(?:ed|s|ing)?\b.*(?:\bversion|\d\.\d|\bdep)"
    r"|(?:prepare |tag |cut )?(?:release[ds]?|version|publish)\b(?:\s\S+){0,2}?[\s:@]+v?\d+\.\d"
    r"|(?:update|upgrade|set|increment)\s(?:the\s)?(?:dependency|dependencies|deps|version)"
    r"(?:\W*$|.*\d)"
    r"|v?\d+\.\d+\S*$)",
    re.IGNORECASE,
)
_CHORE = re.compile(
    r"(?:(?:fix|correct)\w* (?:a |the |some )?(?:typo|spelling|lint|format|whitespace)"
    r"|(?:address|apply)\w* .*(?:review|comment|feedback|suggestion))",
    re.IGNORECASE,
)
_ITEM = re.compile(r"(?:^|\n\n)\* (?=.*(?:\n\n|$))")
_BOT = re.compile(r"\[bot\]|\bbot\b|dependabot|renovate|github-actions", re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class Part:
    """One commit's share of a message. A squash has several."""

    subject: str
    body: str

    @property
    def is_routine(self) -> bool:
        kinds = (_UNFINISHED, _BUMP, _CHORE)
        return is_a_revert(self.subject) or any(each.match(self.subject) for each in kinds)


def cleaned(message: str) -> str:
    """A merge keeps only what was written below git's own line. A squash lists its commits."""
    if message.startswith(_SQUASH) or _SQUASHED_HEADER.search(message):
        lead, *squashed = _SQUASHED_HEADER.split(message.replace(_SQUASH, ""))
        items = (f"* {textwrap.dedent(each).strip()}" for each in reversed(squashed))
        message = "\n\n".join([lead, *items]).strip()
    subject, _, body = message.strip().partition("\n")
    body = re.sub(r"^Conflicts:\n(?:\s+\S.*\n?)+", "", _TRAILER.sub("", body), flags=re.MULTILINE)
    if _MERGE.match(subject):
        subject, body = (
            "",
            re.sub(r"^(?:\* (?>\S+:).*\n(?: {2}.*\n?)*)", "", body, flags=re.MULTILINE),
        )
    return re.sub(r"\n{3,}", "\n\n", f"{subject}\n{body}").strip()


def parts_of(text: str) -> list[Part]:
    """Of a cleaned message. Hosts list a squash's commits as items, each after a blank line."""
    parts = []
    pieces = _ITEM.split(text)
    is_a_squash = len(pieces) > 2 or not pieces[0] or _PULL_NUMBER.search(text.partition("\n")[0])
    for piece in pieces if is_a_squash else [text]:
        subject, _, body = piece.strip().partition("\n")
        if subject:
            parts.append(Part(_KIND.sub("", _PULL_NUMBER.sub("", subject.strip())), body.strip()))
    return parts


def as_a_squash(text: str, subjects: Collection[str]) -> str:
    """`rebase -i` joins messages with nothing between them. These subjects tell where."""
    paragraphs = text.split("\n\n")
    if not any(each in subjects for each in paragraphs[1:]):
        return text
    return "\n\n".join(
        f"* {each}" if not at or each in subjects else each for at, each in enumerate(paragraphs)
    )


def is_a_revert(message: str) -> bool:
    return message.startswith(('Revert "', 'Reapply "'))


def reverted_by(message: str) -> list[str]:
    return _REVERTS.findall(message)


def is_by_a_bot(author: str) -> bool:
    return bool(_BOT.search(author))
