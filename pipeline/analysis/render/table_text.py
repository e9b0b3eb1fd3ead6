"""A table as Markdown and as CSV. Every cell's text stays text in each."""

import re

from tabulate import tabulate

from pipeline.analysis.stats.intervals import Interval
from pipeline.analysis.tables.table import Cell, Score, Table, show
from pipeline.records import csv_text


def _markdown_cell(cell: Cell) -> str:
    if isinstance(cell, Interval):
        return show(cell)
    # An underscore inside a word starts no emphasis, and model names are full of them.
    return re.sub(r"[\\`*\[\]<>|&~$#]|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", show(cell))


def markdown_grid(table: Table) -> str:
    """The header and the rows alone."""
    if not table.rows:
        return ""
    return tabulate(
        [list(map(_markdown_cell, row)) for row in table.rows],
        headers=list(map(_markdown_cell, table.columns)),
        tablefmt="pipe",
        colalign=["right" if numeric else "left" for numeric in table.numeric],
        disable_numparse=True,
    )


def markdown_notes(table: Table) -> str:
    return "\n".join(f"- {_markdown_cell(note)}" for note in table.notes)


def markdown(table: Table) -> str:
    parts = [f"## {_markdown_cell(table.title)}", markdown_grid(table), markdown_notes(table)]
    return "\n\n".join(filter(None, parts)) + "\n"


def plain_columns(table: Table) -> dict[str, list[Cell]]:
    """One value a cell: spreads, the paper's figures and intervals' ends get their own columns."""
    columns: dict[str, list[Cell]] = {}
    for name in table.columns:
        cells = table.column(name)
        columns[name] = [cell[0] if isinstance(cell, tuple) else cell for cell in cells]
        if any(isinstance(cell, Interval) for cell in cells):
            columns[f"{name} low"] = [c.low if isinstance(c, Interval) else None for c in cells]
            columns[f"{name} high"] = [c.high if isinstance(c, Interval) else None for c in cells]
        scores = [cell if isinstance(cell, Score) else Score(None) for cell in cells]
        if table.has_papers_models and any(isinstance(cell, Score) for cell in cells):
            columns[f"{name} (paper)"] = [score.paper for score in scores]
        if any(score.spread is not None for score in scores):
            columns[f"{name} spread"] = [score.spread for score in scores]
    return columns


def csv(table: Table) -> str:
    columns = plain_columns(table)
    rows = [list(columns), *zip(*columns.values(), strict=True)]
    return csv_text([round(v, 2) if isinstance(v, float) else v for v in row] for row in rows)
