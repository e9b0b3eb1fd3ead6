"""A table and its kinds of cell."""

from dataclasses import dataclass, field, replace
from typing import NamedTuple

from pipeline.analysis.stats.intervals import Interval


class Score(NamedTuple):
    """Our mean over the seeds, or why there is none, beside the paper's figure."""

    ours: float | str | None
    paper: float | None = None
    spread: float | None = None  # the standard deviation between seeds
    is_best: bool = False


class Established(Interval):
    """A difference with a verdict, which a table marks."""


Cell = str | int | float | Interval | Score | None
NAME = "Name"  # the column of the names that commands take. A page has them under the titles


def signed(value: float, decimals: int = 2) -> str:
    return f"{value:+z.{decimals}f}".replace("-", "−")


def show(cell: Cell) -> str:
    """The cell as one line of plain text."""
    if isinstance(cell, Interval):
        return f"{signed(cell.delta)} [{signed(cell.low)}, {signed(cell.high)}]"
    if isinstance(cell, Score):
        spread = "" if cell.spread is None else f" ± {show(cell.spread)}"
        paper = "" if cell.paper is None else f" ({show(cell.paper)})"
        return show(cell.ours) + spread + paper
    if isinstance(cell, int):
        return f"{cell:,}"
    if isinstance(cell, float):
        return f"{cell:.2f}"
    return "–" if cell is None else " ".join(str(cell).split())


@dataclass(frozen=True)
class Table:
    title: str
    columns: list[str]
    rows: list[list[Cell]]
    notes: list[str] = field(default_factory=list)
    not_in_a_paper: tuple[str, ...] = ()  # columns that its LaTeX leaves out
    not_on_a_page: tuple[str, ...] = ()
    first_on_a_page: tuple[str, ...] = ()
    # For LaTeX: one sentence in place of the first note, which turns the others into comments,
    # and each column's group with its name within that.
    caption: str | None = None
    headings: dict[str, tuple[str, str]] = field(default_factory=dict)
    has_papers_models: bool = False  # its CSV then has columns for the paper's figures
    columns_at_once: int | None = None  # past so many, a page shows it in several parts

    def column(self, name: str) -> list[Cell]:
        place = self.columns.index(name)
        return [row[place] for row in self.rows]

    @property
    def numeric(self) -> list[bool]:
        kinds = (int, float, Interval, Score)
        return [any(isinstance(c, kinds) for c in self.column(name)) for name in self.columns]

    def parts(self) -> list["Table"]:
        """The table in pieces that fit a printed page, each with the rows' names."""
        names = [name for name in self.columns if name in (self.columns[0], NAME)]
        others = [name for name in self.columns if name not in names]
        width = self.columns_at_once
        if not width:
            return [self]
        return [self.only(*names, *others[at : at + width]) for at in range(0, len(others), width)]

    def only(self, *names: str) -> "Table":
        kept = [self.columns.index(name) for name in names]
        rows = [[row[place] for place in kept] for row in self.rows]
        return replace(self, columns=list(names), rows=rows)
