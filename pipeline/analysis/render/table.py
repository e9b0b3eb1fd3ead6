"""A table, and its Markdown, LaTeX and CSV. Every cell's text stays text in each."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from pipeline.analysis.stats.bootstrap import Interval
from pipeline.records import csv_text


class Beside(NamedTuple):
    """Our figure, or why there is none, beside the paper's."""

    ours: float | str | None
    paper: float | None


Cell = str | int | float | Interval | Beside | None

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
}


def signed(value: float) -> str:
    return f"{value:+z.2f}".replace("-", "−")


def show(cell: Cell) -> str:
    if isinstance(cell, Interval):
        return f"{signed(cell.delta)} [{signed(cell.low)}, {signed(cell.high)}]"
    if isinstance(cell, Beside):
        return show(cell.ours) + (f" ({show(cell.paper)})" if cell.paper is not None else "")
    if isinstance(cell, float):
        return f"{cell:.2f}"
    return "–" if cell is None else " ".join(str(cell).split())


def _markdown(cell: Cell) -> str:
    if isinstance(cell, Interval):
        return show(cell)
    # An underscore inside a word starts no emphasis, and model names are full of them.
    return re.sub(r"[\\`*\[\]<>|&~$#]|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", show(cell))


def _latex(cell: Cell) -> str:
    return "".join(_LATEX.get(character, character) for character in show(cell))


@dataclass(frozen=True)
class Table:
    title: str
    columns: list[str]
    rows: list[list[Cell]]
    notes: list[str] = field(default_factory=list)

    def holds(self, column: int, kind: type | tuple[type, ...]) -> bool:
        return any(isinstance(row[column], kind) for row in self.rows)

    @property
    def _grid(self) -> list[Sequence[Cell]]:
        return [self.columns, *self.rows]

    @property
    def numeric(self) -> list[bool]:
        kinds = (int, float, Interval, Beside)
        return [self.holds(column, kinds) for column in range(len(self.columns))]

    def only(self, *names: str) -> "Table":
        kept = [self.columns.index(name) for name in names]
        return replace(
            self, columns=list(names), rows=[[row[i] for i in kept] for row in self.rows]
        )

    def markdown(self) -> str:
        header, *body = ([_markdown(cell) for cell in row] for row in self._grid)
        widths = [max(4, *map(len, column)) for column in zip(header, *body, strict=True)]
        shapes = list(zip(widths, self.numeric, strict=True))
        rule = ["-" * (width - 1) + (":" if right else "-") for width, right in shapes]
        padded = (
            [c.rjust(w) if right else c.ljust(w) for c, (w, right) in zip(row, shapes, strict=True)]
            for row in [header, rule, *body]
        )
        grid = "\n".join(f"| {' | '.join(row)} |" for row in padded)
        notes = "\n".join(f"- {_markdown(note)}" for note in self.notes)
        return "\n\n".join(filter(None, [f"## {_markdown(self.title)}", grid, notes])) + "\n"

    def latex(self) -> str:
        header, *body = (" & ".join(map(_latex, r)) + r" \\" for r in self._grid)
        alignment = "".join("r" if numeric else "l" for numeric in self.numeric)
        caption = " ".join(map(_latex, [self.title.rstrip(".") + ".", *self.notes]))
        lines = [
            r"% Needs \usepackage{booktabs,graphicx}",
            r"\begin{table*}",
            r"\centering",
            r"\resizebox{\linewidth}{!}{%",
            rf"\begin{{tabular}}{{{alignment}}}",
            *(r"\toprule", header, r"\midrule", *body, r"\bottomrule"),
            r"\end{tabular}}",
            rf"\caption{{{caption}}}",
            r"\end{table*}",
        ]
        return "\n".join(lines) + "\n"

    def csv(self) -> str:
        """One value a cell: the paper's figures and the intervals' ends get their own columns."""
        columns: list[list[Cell]] = []
        for index, name in enumerate(self.columns):
            cells = [row[index] for row in self.rows]
            names = [name]
            if self.holds(index, Beside):
                names += [f"{name} (paper)"]
            elif self.holds(index, Interval):
                names += [f"{name} low", f"{name} high"]
            parts = [cell if isinstance(cell, tuple) else (cell, None, None) for cell in cells]
            columns += [[title, *(part[k] for part in parts)] for k, title in enumerate(names)]
        rows = zip(*columns, strict=True)
        return csv_text([round(v, 2) if isinstance(v, float) else v for v in row] for row in rows)
