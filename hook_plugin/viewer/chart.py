"""The geometry of the spending chart, in percent, so that it fits any width."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date
from typing import NamedTuple

_HEADROOM = 1.12
_BAR_SHARE = 0.7
_LEAST_HEIGHT = 0.8
_DAYS_PER_LABEL = 7


class Bar(NamedTuple):
    day: date
    tokens: int
    x: float
    width: float
    height: float
    is_labelled: bool


@dataclass(frozen=True, slots=True)
class Chart:
    days: Mapping[date, int]
    cap: int

    @property
    def total(self) -> int:
        return sum(self.days.values())

    @property
    def busiest(self) -> date:
        return max(self.days, key=self.days.__getitem__)

    @property
    def bars(self) -> list[Bar]:
        slot = 100 / len(self.days)
        return [
            Bar(
                day,
                tokens,
                x=round((at + (1 - _BAR_SHARE) / 2) * slot, 2),
                width=round(slot * _BAR_SHARE, 2),
                height=max(self.height_of(tokens), _LEAST_HEIGHT) if tokens else 0,
                is_labelled=(len(self.days) - 1 - at) % _DAYS_PER_LABEL == 0,
            )
            for at, (day, tokens) in enumerate(self.days.items())
        ]

    def height_of(self, tokens: float) -> float:
        """A day can stand above the cap, if that was lowered since."""
        return round(100 * tokens / (max(self.cap, *self.days.values(), 1) * _HEADROOM), 2)
