"""An anchor, and what a check finds out about it."""

from dataclasses import dataclass

ANY_SCOPE = "*"
ANY_DEFINITION = "any definition"
ANY_USE = "any use"


@dataclass(frozen=True, slots=True)
class Anchor:
    kind: str  # "path", "symbol" or "value"
    path: str
    name: str = ""
    value: str = ""  # as it was said
    scope: str = ANY_SCOPE  # a symbol's class, or the sections around a value, joined by dots
    # What keeps it alive: its own definition (""), one of several that the statement
    # could mean (ANY_DEFINITION), or, for a name that is defined outside, ANY_USE.
    held_by: str = ""


@dataclass(frozen=True, slots=True)
class Finding:
    path: str  # where it is now, or was last
    reason: str = ""  # empty while the anchor holds
    commit: str = ""  # the one that broke it, if the checkout's history has one
    memo: str = ""  # opaque; makes the next check cheap


class Unreadable(Exception):
    """An object is missing, binary or too large, so nothing follows from it."""


class Oversized(Unreadable):
    """It is there, but would take too long to read."""
