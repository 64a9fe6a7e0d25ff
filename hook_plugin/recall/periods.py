"""The time that a query names, such as "in March 2026" or "yesterday", in local days.

A date with no year fits this year or any of the last ten. What was said at that time is favoured.
Things are often told later, so the favour fades afterwards, by half each week. `before`, `until`,
`since` and `after` give part of it to all of that side. More than three dates are taken for a
pasted log, and name no time.
"""

import re
from calendar import monthrange
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, datetime, timedelta

Span = tuple[date, date]

_MONTHS = (
    *("january", "february", "march", "april", "may", "june", "july"),
    *("august", "september", "october", "november", "december"),
)
_WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_COUNTS = ("a", "two", "three", "four", "five", "six")

_FULL_MONTH = "|".join(_MONTHS)
_MONTH = rf"(?P<month>{_FULL_MONTH}|sept|{'|'.join(name[:3] for name in _MONTHS)})\b\.?"
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th)?"
_YEAR = r"(?P<year>(?:19|20)\d\d)"
_LEAD = r"(?:in|during|since|before|after|until|early|late|mid|last|this|(?:end|start|week) of)[ -]"
# A bare month or year needs a word that makes it a time: "may fail", "port 2024".
_FORMS = [
    re.compile(rf"(?<![\w./-]){form}(?![\w/-]|[.:]\w)", re.IGNORECASE)
    for form in (
        rf"{_YEAR}-(?P<month>\d\d)(?:-(?P<day>\d\d))?",
        rf"{_DAY} (?:of )?{_MONTH},? ?{_YEAR}",
        rf"{_MONTH} {_DAY}(?:, ?| ){_YEAR}",
        rf"{_MONTH},? (?:of )?{_YEAR}",
        rf"(?:on {_DAY}|(?P<bare>\d\d?)(?:st|nd|rd|th)?(?! (?-i:may))) (?:of )?{_MONTH}",
        rf"{_MONTH} {_DAY}",
        rf"(?!this may){_LEAD}(?P<month>{_FULL_MONTH})",
        rf"{_LEAD}{_YEAR}",
        r"(?P<unit>today|yesterday)",
        r"(?P<which>last|this) (?P<unit>week|month|year)",
        rf"(?P<count>\d\d?|{'|'.join(_COUNTS)}) (?P<unit>day|week|month|year)s? ago",
        rf"(?:last|on|since) (?P<weekday>{'|'.join(_WEEKDAYS)})",
    )
]
_OPEN_ENDED = re.compile(r"\b(?:(?P<later>since|after)|before|until) (?:the )?", re.IGNORECASE)
_LEAD_CHARS = len("before the ")

# A date with no year stands for that of each of so many years.
_YEARS_BACK = 10
# A query with more dates holds a log or a table, and is not asking about a time.
_MAX_DATES = 3
# What happened is often told some days later.
_HALF_LIFE_DAYS = 7
_TOLD_WITHIN = timedelta(days=_HALF_LIFE_DAYS)
# The day before may be the same day on another clock.
_JUST_OUTSIDE = 0.8
_ON_THE_OPEN_SIDE = 0.6


@dataclass(frozen=True, slots=True)
class Period:
    spans: tuple[Span, ...]
    # The query without the words that name the time.
    rest: str
    and_earlier: bool = False
    and_later: bool = False

    def nearness(self, said_at: str) -> float:
        """1 for what was said within it, and towards 0 for what was said long after or before."""
        day = datetime.fromisoformat(said_at).astimezone().date()
        return max(self._nearness(day, *span) for span in self.spans)

    def moments(self, told_later: bool) -> list[tuple[datetime, datetime]]:
        """From the first midnight of each span to its last."""

        def midnight(day: date) -> datetime:
            return datetime(day.year, day.month, day.day).astimezone()

        more = timedelta(days=1) + _TOLD_WITHIN * told_later
        return [(midnight(first), midnight(last + more)) for first, last in self.spans]

    def _nearness(self, day: date, first: date, last: date) -> float:
        if day < first:
            is_the_eve = (first - day).days == 1
            return max(_JUST_OUTSIDE * is_the_eve, _ON_THE_OPEN_SIDE * self.and_earlier)
        if day > last:
            fading: float = _JUST_OUTSIDE * 0.5 ** (((day - last).days - 1) / _HALF_LIFE_DAYS)
            return max(fading, _ON_THE_OPEN_SIDE * self.and_later)
        return 1.0


def period_in(query: str, today: date) -> Period | None:
    """Of several dates, each counts. "Between 3 and 9 May" gives only the 9th."""
    rest = " ".join(query.split())
    dates: set[tuple[Span, ...]] = set()
    sides: set[bool] = set()
    for form in _FORMS:
        for match in reversed(list(form.finditer(rest))):
            if named := tuple(_spans(match.groupdict(), today)):
                dates.add(named)
                leads = _OPEN_ENDED.finditer(rest, max(match.start() - _LEAD_CHARS, 0), match.end())
                sides |= {bool(lead["later"]) for lead in leads if lead.end() >= match.start()}
                rest = f"{rest[: match.start()]} {rest[match.end() :]}"
    if not 0 < len(dates) <= _MAX_DATES:
        return None
    spans = tuple(sorted(span for named in dates for span in named))
    return Period(spans, rest, sides == {False}, sides == {True})


def _spans(parts: dict[str, str | None], today: date) -> Iterator[Span]:
    named = {name: value.lower() for name, value in parts.items() if value}
    if "weekday" in named:
        back = (today.weekday() - _WEEKDAYS.index(named["weekday"]) - 1) % 7 + 1
        yield _counted_back("day", back, today)
    elif unit := named.get("unit"):
        count = named.get("count", str(int(unit == "yesterday" or named.get("which") == "last")))
        yield _counted_back(
            unit, _COUNTS.index(count) + 1 if count in _COUNTS else int(count), today
        )
    else:
        recent = range(today.year - _YEARS_BACK, today.year + 1)
        for year in [int(named["year"])] if "year" in named else recent:
            with suppress(ValueError):  # such as 31 June
                yield _on_the_calendar(
                    year, named.get("month"), named.get("day", named.get("bare"))
                )


def _on_the_calendar(year: int, month: str | None, day: str | None) -> Span:
    if month is None:
        return date(year, 1, 1), date(year, 12, 31)
    number = int(month) if month.isdigit() else [name[:3] for name in _MONTHS].index(month[:3]) + 1
    if day is None:
        return date(year, number, 1), date(year, number, monthrange(year, number)[1])
    return date(year, number, int(day)), date(year, number, int(day))


def _counted_back(unit: str, count: int, today: date) -> Span:
    if unit == "year":
        return _on_the_calendar(today.year - count, None, None)
    if unit == "month":
        year, month = divmod(today.year * 12 + today.month - 1 - count, 12)
        return _on_the_calendar(year, str(month + 1), None)
    if unit == "week":
        monday = today - timedelta(days=today.weekday(), weeks=count)
        return monday, monday + timedelta(days=6)
    return today - timedelta(days=count), today - timedelta(days=count)
