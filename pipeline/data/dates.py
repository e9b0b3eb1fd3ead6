"""Finds the dates of an English text, and the time from one to another."""

import re
from collections.abc import Sequence
from datetime import date
from typing import NamedTuple

_MONTHS = (
    "January", "February", "March", "April", "May", "June", "July", "August", "September",
    "October", "November", "December",
)  # fmt: skip
_DAY = r"\d{1,2}(?=(?:st|nd|rd|th)?\b)"
_DATE = re.compile(
    rf"\b(?:(?P<before>{_DAY})\w* (?:of )?)?(?P<month>{'|'.join(_MONTHS)})\b"
    rf"(?: (?P<after>{_DAY})\w*)?(?:,? (?:of )?(?P<year>[1-9]\d{{2,3}})\b(?!,\d))?"
)
YEAR = re.compile(r"(?<![\d,.$])\b(?:1\d|20)\d\d\b(?![,.]\d)")
# What follows the first date of "5 May to 9 June 1701".
_YEAR_OF_A_RANGE = re.compile(rf" ?(?:to|and|until|[-–]) ?(?:\w+,? ){{1,2}}({YEAR.pattern})")
_ANY_YEAR = 2001  # for a text that names none
UNITS = ("days", "weeks", "months")


class Date(NamedTuple):
    when: date  # the first of the month where the text gives no day
    has_day: bool
    has_year: bool  # if not, the year is that of the text around it
    start: int  # characters
    end: int
    month_start: int


def _year_around(text: str, start: int, end: int) -> int:
    if following := _YEAR_OF_A_RANGE.match(text, end):
        return int(following[1])
    nearest = YEAR.findall(text, 0, start)[-1:] or YEAR.findall(text, end)[:1] or [_ANY_YEAR]
    return int(nearest[0])


def find_dates(text: str) -> list[Date]:
    """Each month's name, with the day and year beside it. Impossible dates are left out."""
    dates = []
    for found in _DATE.finditer(text):
        day, year = found["before"] or found["after"], found["year"]
        month = _MONTHS.index(found["month"]) + 1
        try:
            when = date(int(year or _year_around(text, *found.span())), month, int(day or 1))
        except ValueError:
            continue
        dates.append(Date(when, bool(day), bool(year), *found.span(), found.start("month")))
    return dates


def lone_years(text: str, dates: Sequence[Date]) -> list[re.Match[str]]:
    """The years that are part of none of the text's dates."""
    return [
        year
        for year in YEAR.finditer(text)
        if not any(found.start <= year.start() < found.end for found in dates)
    ]


def time_between(earlier: Date, later: Date, unit: str) -> int | None:
    """In one of `UNITS`. None if the dates are in the wrong order, or too vague for the unit.

    Weeks are whole ones, and months are counted on the calendar: 31 May to 1 June is one.
    """
    first, last = earlier.when, later.when
    days = (last - first).days
    months = 12 * (last.year - first.year) + last.month - first.month
    if days < 0 and not later.has_year and later.start > earlier.start:  # past New Year
        days, months = days + 365, months + 12
    if days <= 0:
        return None
    if unit == "months":
        return months
    if not (earlier.has_day and later.has_day):
        return None
    return days // 7 if unit == "weeks" else days
