from datetime import date

import pytest

from pipeline.data.dates import find_dates, time_between


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("on 5 March 1525", [date(1525, 3, 5)]),
        ("on March 5th, 1525", [date(1525, 3, 5)]),
        ("on the 22nd of June of 987", [date(987, 6, 22)]),
        ("in March 1525", [date(1525, 3, 1)]),
        ("In 1701 it began. On 9 June it ended. In 1705 it came back.", [date(1701, 6, 9)]),
        ("After 1690, from 5 May to 9 June 1701", [date(1701, 5, 5), date(1701, 6, 9)]),
        ("In 1701, on 5 May, 300,000 men left", [date(1701, 5, 5)]),
        ("on 31 June 1701, Mayor Augustus", []),
    ],
)
def test_dates_are_read_with_the_year_around_them(text, expected):
    assert [found.when for found in find_dates(text)] == expected


@pytest.mark.parametrize(
    ("text", "unit", "expected"),
    [
        ("27 February 1704 and 2 March 1704", "days", 4),
        ("1 May 1701 and 21 May 1701", "weeks", 2),
        ("31 May 1701 and 1 June 1702", "months", 13),
        ("In 1701 they left on 30 December. They came back on 2 January.", "days", 3),
        ("May 1701 and 9 June 1701", "days", None),
        ("9 June 1701 and 5 May 1701", "months", None),
    ],
)
def test_the_time_between_two_dates(text, unit, expected):
    assert time_between(*find_dates(text), unit) == expected
