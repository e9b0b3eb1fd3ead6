"""Questions on the order of a passage's dated events, and on the time between them."""

import re
from collections.abc import Iterator
from random import Random
from typing import NamedTuple

from pipeline.data.dates import YEAR, Date, find_dates, lone_years, time_between
from pipeline.data.practice.drafts import Draft, Sheet, number, rewritten, sentences, spans, worded

_CLAUSE_END = re.compile(r"[;:()]|[,.](?!\d)| (?:and|but|when|which|after|before|while) ")
_LEADS_TO_DATE = re.compile(r"\b(?:[Ii]n|[Oo]n|[Bb]y) (?:early |late )?$")
_FEWEST_WORDS, _MOST_WORDS = 3, 9
_MOST_DAYS, _MOST_MONTHS = 120, 36  # a person asks for longer times in a larger unit


class _Event(NamedTuple):
    words: str  # as they stand in the passage
    year: int
    date: Date | None


def _words_for(before: str, after: str) -> str | None:
    """What happened, from the text of a sentence before and after its date."""
    lead = _LEADS_TO_DATE.search(before)
    if not lead:
        return None
    words = _CLAUSE_END.split(before[: lead.start()])[-1].split()[-_MOST_WORDS:]
    if not words:  # the date opens its clause
        words = _CLAUSE_END.split(after.lstrip(", "))[0].split()[:_MOST_WORDS]
    return " ".join(words) if len(words) >= _FEWEST_WORDS else None


def _events(passage: str) -> Iterator[_Event]:
    dates = {(date.start, date.end): date for date in find_dates(passage)}
    years = [year.span() for year in lone_years(passage, list(dates.values()))]
    for first, last in sentences(passage):
        for start, end in [*dates, *years]:
            in_sentence = first <= start and end <= last
            if in_sentence and (words := _words_for(passage[first:start], passage[end:last])):
                date = dates.get((start, end))
                yield _Event(words, date.when.year if date else int(passage[start:end]), date)


def _lengths(earlier: _Event, later: _Event) -> dict[str, int]:
    """The time between two events, in each unit that suits it."""
    lengths = {"years": later.year - earlier.year}
    if earlier.date and later.date:
        for unit, most in (("days", _MOST_DAYS), ("months", _MOST_MONTHS)):
            length = time_between(earlier.date, later.date, unit) or 0
            lengths[unit] = length if length <= most else 0
    return {unit: length for unit, length in lengths.items() if length > 0}


def _about(one: _Event, other: _Event, random: Random) -> Iterator[Draft]:
    if one.date and other.date:
        earlier, later = (one, other) if one.date.when < other.date.when else (other, one)
    else:
        earlier, later = (one, other) if one.year < other.year else (other, one)
    lengths = _lengths(earlier, later)
    if not lengths:
        return
    rank, answer = random.choice(
        [("first", earlier), ("earlier", earlier), ("second", later), ("last", later)]
    )
    asked = worded(random, "What happened", "Which happened", "Which event happened")
    yield spans(
        f"{asked} {rank}{worded(random, ',', ':')} {one.words} or {other.words}?", answer.words
    )
    for unit, length in lengths.items():
        question = worded(
            random,
            f"How many {unit} after {earlier.words} was it that {later.words}?",
            f"How many {unit} passed between {earlier.words} and {later.words}?",
            f"How many {unit} before {later.words} was it that {earlier.words}?",
        )
        yield number(question, length)


def write_sheet(passage: str, random: Random) -> Sheet:
    """Half the time two years change places, since most passages tell their events in order."""
    years = sorted({year[0] for year in YEAR.finditer(passage)})
    if len(years) > 1 and random.random() < 0.5:
        one, other = random.sample(years, 2)
        swap = {one: other, other: one}
        places = {year.span(): swap[year[0]] for year in YEAR.finditer(passage) if year[0] in swap}
        passage = rewritten(passage, places)
    events = list({event.words: event for event in _events(passage)}.values())
    if len(events) < 2:
        return Sheet(passage, [])
    first, second = random.sample(events, 2)
    return Sheet(passage, list(_about(first, second, random)))
