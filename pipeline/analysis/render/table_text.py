"""A table as Markdown, LaTeX and CSV. Every cell's text stays text in each."""

import re
from collections.abc import Sequence

from tabulate import tabulate

from pipeline.analysis.stats.intervals import Interval
from pipeline.analysis.tables.table import Cell, Established, Score, Table, after_the_mean, show
from pipeline.records import csv_text

_LATEX = {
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
}
_LONGEST_UNWRAPPED = 45  # characters in a column of LaTeX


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


def _escaped(text: str) -> str:
    return "".join(_LATEX.get(character, character) for character in text)


def _latex_cell(cell: Cell) -> str:
    if isinstance(cell, Score) and cell.is_best:
        return rf"\textbf{{{show(cell.ours)}}}{_escaped(after_the_mean(cell))}"
    text = _escaped(show(cell))
    return text.replace(" ", "$^{*}$ ", 1) if isinstance(cell, Established) else text


def _latex_row(cells: Sequence[Cell]) -> str:
    return " & ".join(map(_latex_cell, cells)) + r" \\"


def _latex_column(cells: list[Cell], numeric: bool) -> str:
    if numeric:
        return "r"
    is_long = any(len(show(cell)) > _LONGEST_UNWRAPPED for cell in cells)
    return r">{\raggedright\arraybackslash}p{6.5cm}" if is_long else "l"


def _caption(table: Table) -> str:
    # LaTeX numbers its tables itself.
    title = re.sub(r"^Table \d+[:.]\s*(\S)", lambda match: match[1].upper(), table.title)
    sentences = [title.rstrip(".") + ".", *table.notes]
    cells = [cell for row in table.rows for cell in row]
    if any(isinstance(cell, Score) and cell.is_best for cell in cells):
        sentences.append("The best of a column is bold.")
    if any(isinstance(cell, Established) for cell in cells):
        sentences.append("An asterisk marks an established difference.")
    return " ".join(map(_latex_cell, sentences))


def latex(table: Table, name: str) -> str:
    """A float that a paper can `\\input`, and refer to as `tab:<name>`."""
    table = table.only(*(own for own in table.columns if own not in table.not_in_a_paper))
    header, body = _latex_row(table.columns), map(_latex_row, table.rows)
    columns = "".join(map(_latex_column, map(table.column, table.columns), table.numeric))
    lines = [
        r"% Needs \usepackage{array,booktabs,graphicx}",
        r"\begin{table*}",
        r"\centering",
        r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
        rf"\begin{{tabular}}{{{columns}}}",
        *(r"\toprule", header, r"\midrule", *body, r"\bottomrule"),
        r"\end{tabular}}",
        rf"\caption{{{_caption(table)}}}",
        rf"\label{{tab:{name}}}",
        r"\end{table*}",
    ]
    return "\n".join(lines) + "\n"


def plain_columns(table: Table) -> dict[str, list[Cell]]:
    """One value a cell: spreads, the paper's figures and intervals' ends get their own columns."""
    columns: dict[str, list[Cell]] = {}
    every_score = (cell for row in table.rows for cell in row if isinstance(cell, Score))
    quotes_the_paper = any(score.paper is not None for score in every_score)
    for name in table.columns:
        cells = table.column(name)
        columns[name] = [cell[0] if isinstance(cell, tuple) else cell for cell in cells]
        if any(isinstance(cell, Interval) for cell in cells):
            columns[f"{name} low"] = [c.low if isinstance(c, Interval) else None for c in cells]
            columns[f"{name} high"] = [c.high if isinstance(c, Interval) else None for c in cells]
        scores = [cell if isinstance(cell, Score) else Score(None) for cell in cells]
        if quotes_the_paper and any(isinstance(cell, Score) for cell in cells):
            columns[f"{name} (paper)"] = [score.paper for score in scores]
        if any(score.spread is not None for score in scores):
            columns[f"{name} spread"] = [score.spread for score in scores]
    return columns


def csv(table: Table) -> str:
    columns = plain_columns(table)
    rows = [list(columns), *zip(*columns.values(), strict=True)]
    return csv_text([round(v, 2) if isinstance(v, float) else v for v in row] for row in rows)
