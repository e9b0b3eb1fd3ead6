"""Lays a table out for the report's page, so that no word is cut on a screen or on paper."""

import re
from itertools import groupby

from markupsafe import Markup

from pipeline.analysis.tables.table import NAME, Table, show

_LONGEST_WORD, _LONGEST_IN_A_HEADER = 20, 40  # in characters; only a longer one may break
# In pixels on A4, in the widest of the usual fonts. A header is bold.
_SHEET, _PADDING, _CHARACTER, _BOLD_CHARACTER, _PROSE = 688, 8, 6.5, 7.3, 75


def _pieces(word: str, longest: int) -> list[str]:
    """A long word breaks after a sign where it has one, and else anywhere."""
    if len(word) <= longest:
        return [word]
    return re.findall(rf".{{1,{longest - 1}}}?(?:[-_./]|$)|.{{1,{longest}}}", word)


def breakable(text: str) -> Markup:
    words = (Markup("<wbr>").join(_pieces(word, _LONGEST_WORD)) for word in text.split())
    return Markup(" ").join(words)


def header(text: str) -> Markup:
    """On a screen it may also break after an underscore."""
    soft = Markup('_<wbr class="on-screen">')
    words = (
        Markup("<wbr>").join(soft.join(own.split("_")) for own in _pieces(w, _LONGEST_IN_A_HEADER))
        for w in text.split()
    )
    return Markup(" ").join(words)


def for_a_page(table: Table) -> Table:
    """With its main figures next to the rows' names, where a phone shows them."""
    first = [name for name in table.first_on_a_page if name in table.columns]
    order = dict.fromkeys([*table.columns[:1], *first, *table.columns])
    return table.only(*(name for name in order if name not in table.not_on_a_page))


def _printed_width(table: Table, column: str) -> float:
    def widest(texts: list[str], longest: int) -> int:
        words = (word for text in texts for word in text.split())
        return max((len(piece) for word in words for piece in _pieces(word, longest)), default=0)

    cells = list(map(show, table.column(column)))
    is_prose = any(isinstance(cell, str) and len(cell) > 14 for cell in table.column(column))
    return _PADDING + max(
        _BOLD_CHARACTER * widest([column], _LONGEST_IN_A_HEADER),
        _CHARACTER * widest(cells, _LONGEST_WORD),
        _PROSE * is_prose,
    )


def for_a_sheet(table: Table) -> list[Table]:
    """In as many parts as it takes to fit the width of a sheet, each with the rows' names."""
    names = [name for name in table.columns if name in (table.columns[0], NAME)]
    room = _SHEET - max(_printed_width(table, name) for name in names)
    parts: list[list[str]] = [[]]
    used = 0.0
    others = (name for name in table.columns if name not in names)
    for _, group in groupby(others, lambda name: name.removesuffix(" EM").removesuffix(" F1")):
        together = list(group)  # a slice's EM and F1
        width = sum(_printed_width(table, column) for column in together)
        if parts[-1] and used + width > room:
            parts, used = [*parts, []], 0
        parts[-1] += together
        used += width
    return [table.only(*names, *part) for part in parts]
