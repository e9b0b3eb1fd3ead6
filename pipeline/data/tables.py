"""Reads a user's CSV or TSV file as pandas or a spreadsheet saves it: predictions, or ids."""

import csv
import io
import re
from collections import Counter
from collections.abc import Callable, Collection, Iterable
from functools import lru_cache
from itertools import chain, islice
from typing import NamedTuple

from pipeline.core.errors import UserError
from pipeline.data import limits

_SEPARATORS = ",;\t"
_HEADER_LINES = 10  # a header may come after a title, or be the last of several rows


class Table(NamedTuple):
    header: list[str]  # empty if the file has none
    rows: dict[int, list[str]]  # those under the header, by line


def words_of(name: str) -> list[str]:
    """The same for `Query ID`, `query_id` and `queryId`."""
    return re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower())


@lru_cache(maxsize=1024)  # every row of JSON has the same names
def _letters(name: str) -> str:
    return "".join(words_of(name))


def is_named(name: str, wanted: str) -> bool:
    return _letters(name) == _letters(wanted)


def find_name(names: Collection[str], wanted: tuple[str, ...]) -> str | None:
    """The one of `names` that comes first among `wanted`, however it is spelled."""
    return next((name for key in wanted for name in names if is_named(name, key)), None)


def read_table(text: str, is_header: Callable[[list[str]], bool]) -> Table:
    """The header is the first row near the top that `is_header` takes. Any title is dropped."""
    rest = io.StringIO(text.lstrip("\r\n"), newline="")
    top, separator = list(islice(rest, _HEADER_LINES)), ","
    for number, line in enumerate(top, start=1):
        # A name or an id holds none of these and an answer may, so the first is the separator.
        own = next((mark for mark in line if mark in _SEPARATORS), separator)
        names = _header(top[:number], own)
        if is_header(names):
            return Table(names, _rows(chain(top[number:], rest), own, number))
        if number == 1:
            separator = own
    return Table([], _rows(chain(top, rest), separator, 0))


def _header(lines: list[str], separator: str) -> list[str]:
    """The last line's names. One that is empty or repeats is completed by the cell above it, as
    in `Passage,Query` over `ID,ID`."""
    # A name is short, and the csv module refuses a very long cell.
    names, *higher = (
        [cell.strip() for cell in next(csv.reader([line[:100_000]], delimiter=separator), [])]
        for line in reversed(lines)
    )
    for above in (row for row in higher if len(row) == len(names) > 1):
        counts = Counter(names)
        names = [
            name if name and counts[name] == 1 else f"{over} {name}".strip()
            for over, name in zip(above, names, strict=True)
        ]
    return names


def _rows(lines: Iterable[str], separator: str, start: int) -> dict[int, list[str]]:
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
    rows = {}
    try:
        for row in filter(any, reader):
            rows[start + reader.line_num] = row
            limits.refuse_past(limits.QUESTIONS, len(rows), "the file", "rows")
    except csv.Error as error:
        raise UserError(f"line {start + reader.line_num:,} is not valid CSV ({error})") from None
    return rows
