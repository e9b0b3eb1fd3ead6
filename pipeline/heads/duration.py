"""Answers with the days, weeks or months from one date of the passage to another.

It points at two months' names as a span head points at a span's ends. The question names the unit.
"""

import re
from collections.abc import Iterator, Sequence
from decimal import Decimal
from itertools import islice, permutations
from typing import NamedTuple

import numpy as np

from pipeline.data.dates import UNITS, Date, find_dates, time_between
from pipeline.data.examples import MOST_LABELS, Example
from pipeline.heads.passage_span import PassageSpan
from pipeline.model.interface import Decoded, Mark, Reading
from pipeline.model.settings import NetworkSettings

_UNIT = re.compile(rf"\b({'|'.join(UNITS)})\b", re.IGNORECASE)
_MOST_DATES = 100  # bounds the number of pairs


class _Period(NamedTuple):
    length: int
    earlier: Date
    later: Date
    tokens: list[int]  # of the two months' names


def _periods(example: Example) -> Iterator[_Period]:
    """Every period that could answer the question."""
    unit = _UNIT.search(example.question.text)
    if not unit:
        return
    ends = example.passage_offsets[:, 1]
    dates = [date for date in find_dates(example.question.passage) if date.end <= ends[-1]]
    for pair in permutations(dates[:_MOST_DATES], 2):
        length = time_between(pair[0], pair[1], unit[1].lower())
        if length is not None:
            tokens = np.searchsorted(ends, [date.month_start for date in pair], side="right")
            yield _Period(length, pair[0], pair[1], tokens.tolist())


class Duration(PassageSpan):
    reads = ()

    @classmethod
    def labels(cls, example: Example, settings: NetworkSettings) -> list[list[int]]:
        targets = {Decimal(target) for target in example.parts.targets}
        found = (period.tokens for period in _periods(example) if period.length in targets)
        return list(islice(found, MOST_LABELS))

    def decode(self, reading: Reading, examples: Sequence[Example]) -> list[Decoded]:
        starts, ends = (edges.tolist() for edges in self._edges(reading))
        return list(map(_likeliest, examples, starts, ends))


def _likeliest(example: Example, starts: list[float], ends: list[float]) -> Decoded:
    periods = list(_periods(example))
    if not periods:
        return Decoded(["0"])
    best = max(periods, key=lambda period: starts[period.tokens[0]] + ends[period.tokens[1]])
    marks = [
        Mark("plus", "passage", best.later.start, best.later.end),
        Mark("minus", "passage", best.earlier.start, best.earlier.end),
    ]
    return Decoded([str(best.length)], marks)
