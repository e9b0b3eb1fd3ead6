"""Compares the two options of a question such as "Which came first, the flood or the fire?".

Each option is looked up in the passage by its words, and takes the amount and the date that stand
nearest to it there. A word such as "first" or "fewer" says which of the two is asked for. The rules
are rough, so a head learns how far to trust them.
"""

import re
from collections import Counter
from collections.abc import Mapping
from datetime import date
from decimal import Decimal
from itertools import pairwise
from typing import Any, NamedTuple, TypeVar

import numpy as np

from pipeline.data.dates import YEAR, find_dates, lone_years
from pipeline.data.examples import Example

_OR = re.compile(r"\bor\b(?! (?:more|older)\b)", re.IGNORECASE)  # "65 or older" is one option
_BEFORE_OPTIONS = re.compile(r"[,:;?]\s|\s-\s")
_WORD = re.compile(r"\b(?!(?:the|an?|in|of)\b)\w+", re.IGNORECASE)
_SENTENCE_END = re.compile(r"[.!?]\s+[A-Z]")
_CLAUSE_END = re.compile(r"[,;] | and ")
_ASKS_FOR_AMOUNT = re.compile(
    r"\b(?:(?P<high>more|most|(?:larg|bigg|high|great|long)e(?:r|st))"
    r"|less|least|(?:few|small|low|short)e(?:r|st))\b",
    re.IGNORECASE,
)
_ASKS_FOR_TIME = re.compile(
    r"\b(?:(?P<high>second|last|late(?:r|st)|after|recent(?:ly)?)|first|earlie(?:r|st)|before)\b",
    re.IGNORECASE,
)
_STEM_LETTERS = 5
_SPARE_WORDS = 2  # that the passage may put among an option's own
_SHARED_WORD_WEIGHT = 0.3  # of a word that both options have

Stretch = tuple[int, int]  # characters
_Value = TypeVar("_Value")


class OptionComparison(NamedTuple):
    """Each sign is 1 if its rule favours the first option, -1 if the second, and 0 if neither."""

    or_token: int = 0
    by_amount: int = 0
    by_date: int = 0
    by_mention: int = 0  # as if the passage told events in their order


def compare_options(example: Example) -> OptionComparison:
    """All signs are 0 unless the question has an "or", and the passage words of both options."""
    question = example.question.text[: example.question_offsets[-1, 1]]
    passage = example.question.passage[: example.passage_offsets[-1, 1]]
    ors = list(_OR.finditer(question))
    if not ors:
        return OptionComparison()
    first, second = _options(question[: ors[-1].start()], question[ors[-1].end() :])
    one, other = _find(passage, first, second), _find(passage, second, first)
    if not one or not other:
        return OptionComparison()
    amounts = [_nearest(place, passage, _amounts(example, place)) for place in (one, other)]
    every_date = _dates(passage)
    dates = [_nearest(place, passage, every_date) for place in (one, other)]
    or_token = np.searchsorted(example.question_offsets[:, 1], ors[-1].start(), side="right")
    size, time = _direction(_ASKS_FOR_AMOUNT, question), _direction(_ASKS_FOR_TIME, question)
    return OptionComparison(
        int(or_token), size * _sign(*amounts), time * _sign(*dates), time * _sign(one, other)
    )


def _direction(words: re.Pattern[str], question: str) -> int:
    """1 if the first of these words asks for the higher value, -1 if for the lower, or else 0."""
    found = words.search(question)
    if not found:
        return 0
    return 1 if found["high"] else -1


def _sign(one: Any, other: Any) -> int:
    return 0 if one is None or other is None else (one > other) - (one < other)


def _stems(text: str) -> list[str]:
    return [word.lower().removesuffix("s")[:_STEM_LETTERS] for word in _WORD.findall(text)]


def _options(before: str, after: str) -> tuple[list[str], list[str]]:
    """The stems of both options. With no mark before it, the first is as long as the second."""
    *lead, text = _BEFORE_OPTIONS.split(before.rstrip(", "))
    first, second = _stems(text), _stems(after)
    return first if lead else first[-len(second) :], second


def _find(passage: str, option: list[str], other: list[str]) -> Stretch | None:
    """The first place with the most of the option's words, above all rare ones and in order."""
    words, stems = list(_WORD.finditer(passage)), _stems(passage)
    weights = {
        stem: (_SHARED_WORD_WEIGHT if stem in other else 1) / count**0.5
        for stem, count in Counter(stems).items()
        if stem in option
    }
    best, found = 0.0, None
    for first in (place for place, stem in enumerate(stems) if stem in weights):
        window = stems[first : first + len(option) + _SPARE_WORDS]
        shared = [stem for stem in weights if stem in window]
        in_order = set(pairwise(window)) & set(pairwise(option))
        score = sum(weights[stem] for stem in shared) + len(in_order) / 2
        # Of equal windows, one that opens as the option does has taken no word of a neighbour.
        score += (stems[first] == option[0]) / 100
        if score > best:
            last = first + max(map(window.index, shared))
            best, found = score, (words[first].start(), words[last].end())
    return found


def _amounts(example: Example, option: Stretch) -> dict[Stretch, Decimal]:
    """The passage's numbers, but for years and for those in the option's own name."""
    return {
        (start, end): value
        for value, _, start, end in example.numbers
        if not option[0] <= start < option[1]
        and not YEAR.fullmatch(example.question.passage[start:end])
    }


def _dates(passage: str) -> dict[Stretch, date]:
    dates = find_dates(passage)
    years = {year.span(): date(int(year[0]), 1, 1) for year in lone_years(passage, dates)}
    return {(found.start, found.end): found.when for found in dates} | years


def _nearest(place: Stretch, passage: str, values: Mapping[Stretch, _Value]) -> _Value | None:
    """The value in the place's sentence with the fewest clauses between, and then letters."""
    distances = {}
    for start, end in values:
        # With one letter of what follows, since a capital marks a new sentence.
        between = passage[end : place[0] + 1] or passage[place[1] : start + 1]
        if not _SENTENCE_END.search(between):
            distances[start, end] = len(_CLAUSE_END.findall(between)), len(between)
    return values[min(distances, key=distances.__getitem__)] if distances else None
