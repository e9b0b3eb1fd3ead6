"""A table as LaTeX that a paper can `\\input`. Every cell's text stays text.

A table that is too wide wraps its cells, so that it keeps its size of type. It is scaled down only
on a page that cannot hold it even then.
"""

import math
import re
from collections.abc import Iterator, Sequence
from itertools import groupby

from pipeline.analysis.stats.intervals import Interval
from pipeline.analysis.tables.table import Cell, Established, Score, Table, show

_ESCAPES = {
    **{character: f"\\{character}" for character in "&%$#_{}"},
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    # After a row's \\, either would be read as that command's option.
    "[": "{[}",
    "*": "{*}",
    "→": r"$\rightarrow$",
    "×": r"$\times$",
    "−": "$-$",
    "±": r"$\pm$",
    "\N{NO-BREAK SPACE}": "~",
    "\N{ZERO WIDTH SPACE}": r"\allowbreak{}",
}
_BREAK = re.compile("[ \N{ZERO WIDTH SPACE}]|(?<=[a-z]-)")

# Widths are in em of the table's type, which is \small.
_ONE_COLUMN_PAGE, _TWO_COLUMN_PAGE = 34, 45  # the narrowest in common use
_GAP = 0.9  # between columns
_LINES_A_PAGE = 38


def _width(text: str) -> float:
    """A little over the truth in Computer Modern and in Times, also for bold digits."""
    narrow = len(re.findall(r"[\s.,:;'()\[\]fijlrt-]", text))
    wide = len(re.findall(r"[A-Zmw%+=−±→×<>&#@]", text))
    widest = len(re.findall(r"[MW→@]", text))
    return 0.58 * len(text) - 0.2 * narrow + 0.24 * wide + 0.25 * widest


def _text(cell: Cell) -> str:
    """The cell with spaces only where a line may break. The paper's figure is left out."""
    if isinstance(cell, Score):
        return show(cell.ours) + ("" if cell.spread is None else f" ±{show(cell.spread)}")
    if isinstance(cell, Interval):
        return show(cell).replace(", ", ",\N{NO-BREAK SPACE}")
    return re.sub(r"(?<=[a-z][_/.])(?=[a-z])", "\N{ZERO WIDTH SPACE}", show(cell))


def _escaped(text: str) -> str:
    return "".join(_ESCAPES.get(character, character) for character in text)


def _cell(cell: Cell) -> str:
    first, space, rest = _escaped(_text(cell)).partition(" ")
    if isinstance(cell, Score) and cell.is_best:
        first = rf"\textbf{{{first}}}"
    elif isinstance(cell, Established):
        first += "$^{*}$"
    return first + space + rest


def _row(cells: Sequence[Cell]) -> str:
    return " & ".join(map(_cell, cells)) + r" \\"


def _heading(table: Table, column: str) -> tuple[str, str]:
    """The column's group, if it has one, and its own name."""
    return table.headings.get(column, ("", column))


def _header(table: Table) -> Iterator[str]:
    groups, names = zip(*(_heading(table, column) for column in table.columns), strict=True)
    if any(groups):
        cells, rules, start = [], [], 1
        for group, members in groupby(groups):
            size = len(list(members))
            cells.append(rf"\multicolumn{{{size}}}{{c}}{{{_cell(group)}}}")
            rules += [rf"\cmidrule(lr){{{start}-{start + size - 1}}}"] * bool(group)
            start += size
        yield " & ".join(cells) + r" \\"
        yield " ".join(rules)
    yield _row(names)


class _Layout:
    """The columns' widths. Figures get what their longest word needs, and text shares the rest."""

    def __init__(self, table: Table) -> None:
        self._numeric = table.numeric
        groups = [_heading(table, name)[0] for name in table.columns]
        self._whole, self._least = [], []
        for name, group in zip(table.columns, groups, strict=True):
            texts = list(map(_text, [_heading(table, name)[1], *table.column(name)]))
            under_group = (_width(group) + _GAP) / groups.count(group) - _GAP
            words = (word for text in texts for word in _BREAK.split(text))
            self._whole.append(max(under_group, *map(_width, texts)))
            self._least.append(max(under_group, *map(_width, words)))
        gaps = _GAP * len(table.columns)
        whole, self._needed = sum(self._whole) + gaps, sum(self._least) + gaps
        self._fits_any_page = self._needed <= _ONE_COLUMN_PAGE
        self._wraps = whole > (_ONE_COLUMN_PAGE if self._fits_any_page else _TWO_COLUMN_PAGE)
        # The paper's own layout is for a page like the paper's.
        self.may_be_scaled = self._needed > (
            _TWO_COLUMN_PAGE if table.headings else _ONE_COLUMN_PAGE
        )
        wishes = [
            0 if numeric else math.sqrt(most - least)
            for most, least, numeric in zip(self._whole, self._least, self._numeric, strict=True)
        ]
        self._shares = [math.floor(100 * wish / (sum(wishes) or 1)) / 100 for wish in wishes]
        self._spare = max(_TWO_COLUMN_PAGE - self._needed, 0)

    def _column(self, least: float, share: float, numeric: bool) -> str:
        if not self._wraps:
            return "r" if numeric else "l"
        width = f"{least + share * self._spare:.2f}em"
        if share and self._fits_any_page:  # it takes up what the page has to spare
            width = rf"\dimexpr{share}\linewidth{least - share * self._needed:+.2f}em\relax"
        return rf">{{\ragged{'left' if numeric else 'right'}\arraybackslash}}p{{{width}}}"

    @property
    def columns(self) -> str:
        return "".join(map(self._column, self._least, self._shares, self._numeric))

    def lines_of(self, row: Sequence[Cell]) -> int:
        """About how many the row takes on a two-column page."""
        if not self._wraps:
            return 1
        cells = zip(row, self._least, self._shares, strict=True)
        return max(
            math.ceil(_width(_text(cell)) / (least + share * self._spare))
            for cell, least, share in cells
        )


def _pages(table: Table, layout: _Layout, caption: str) -> Iterator[list[list[Cell]]]:
    """The rows, in as many floats as it takes: a float cannot go on over a page."""
    rows, lines = list[list[Cell]](), _width(caption) / _TWO_COLUMN_PAGE
    for row in table.rows:
        if rows and lines + layout.lines_of(row) > _LINES_A_PAGE:
            yield rows
            rows, lines = [], 0
        rows.append(row)
        lines += layout.lines_of(row)
    yield rows


def _title(table: Table) -> str:
    # LaTeX numbers its tables itself.
    return re.sub(r"^Table \d+[:.]\s*(\S)", lambda match: match[1].upper(), table.title).rstrip(".")


def _caption(table: Table) -> str:
    sentences = [f"{_title(table)}.", *([table.caption] if table.caption else table.notes)]
    cells = [] if table.caption else [cell for row in table.rows for cell in row]
    if any(isinstance(cell, Score) and cell.is_best for cell in cells):
        sentences.append("The best of a column is bold.")
    if any(isinstance(cell, Established) for cell in cells):
        sentences.append("An asterisk marks an established difference.")
    return " ".join(sentences)


def _floats(table: Table, caption: str, label: str | None) -> Iterator[str]:
    layout = _Layout(table)
    for rows in _pages(table, layout, caption):
        has_tall_rows = any(layout.lines_of(row) > 1 for row in rows)
        body = ("\n\\addlinespace[2pt]\n" if has_tall_rows else "\n").join(map(_row, rows))
        lines = [
            rf"\begin{{tabular}}{{{layout.columns}}}",
            *(r"\toprule", *_header(table), r"\midrule", body, r"\bottomrule"),
            r"\end{tabular}",
        ]
        if layout.may_be_scaled:
            scale = r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%"
            lines = [scale, *lines[:-1], lines[-1] + "}"]
        yield from (r"\begin{table*}", rf"\centering\small\setlength\tabcolsep{{{_GAP / 2}em}}")
        yield from (*lines, rf"\caption{{{_cell(caption)}}}")
        if label:
            yield rf"\label{{tab:{label}}}"
        yield r"\end{table*}"
        caption, label = f"{_title(table)}, continued.", None


def latex(table: Table, name: str) -> str:
    """A paper refers to it as `tab:<name>`."""
    table = table.only(*(own for own in table.columns if own not in table.not_in_a_paper))
    lines = [r"% Needs \usepackage{array,booktabs,graphicx}"]
    if table.caption:
        lines += [f"% {show(note)}" for note in table.notes[1:]]
    first, *further = table.parts() or [table]
    lines += _floats(first, _caption(table), name)
    for part in further:
        lines += _floats(part, f"{_title(table)}, continued.", None)
    return "\n".join(lines) + "\n"
