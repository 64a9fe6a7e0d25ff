"""Score what a prompt was given against the strings that it needs, and those that are stale."""

import statistics
from dataclasses import dataclass, field
from typing import Any

from benchmarks.plain import Plain

PLAIN_CHARS = 2000
PLAIN_COSINE = 0.41


@dataclass
class Tally:
    held: int = 0
    stale: int = 0
    sizes: list[int] = field(default_factory=list)
    quiet: list[bool] = field(default_factory=list)

    def add(self, case: dict[str, Any], text: str) -> None:
        if not case.get("must"):
            self.quiet.append(not text)
            return
        needed = [_first(text, group) for group in case["must"]]
        self.held += None not in needed
        self.sizes.append(len(text))
        if (old := _first(text, case.get("stale", []))) is not None:
            self.stale += not any(each is not None and each < old for each in needed)

    def __str__(self) -> str:
        size = statistics.median(filter(None, self.sizes)) if any(self.sizes) else 0
        return (
            f"holds {self.held} of {len(self.sizes)} at a median of {size:.0f} characters; "
            f"stale first in {self.stale}; silent for {sum(self.quiet)} of {len(self.quiet)}"
        )


def plain_answers(plain: Plain, texts: list[str], prompt: str) -> dict[str, str]:
    """Each method's best texts, cut to size, behind a gate on the best cosine."""
    speaks = plain.best_cosine(prompt) >= PLAIN_COSINE
    return {
        f"plain {name}": "\n".join(texts[at] for at in order[:50])[: PLAIN_CHARS * speaks]
        for name, order in plain.ranked(prompt).items()
    }


def _first(text: str, alternatives: list[str]) -> int | None:
    places = (text.lower().find(each.lower()) for each in alternatives)
    return min((place for place in places if place >= 0), default=None)
