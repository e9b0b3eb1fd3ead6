"""A study's figures, as SVG and PDF that are the same bytes every time."""

import io
from collections.abc import Callable

import matplotlib.style
import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from pipeline.analysis.render.table import Table
from pipeline.analysis.stats.bootstrap import Interval
from pipeline.analysis.studies import StudyReport

# Okabe and Ito's colours, which stay apart for colour-blind readers.
_COLOURS = ["#555555", "#E69F00", "#0072B2", "#009E73", "#D55E00", "#CC79A7", "#56B4E9"]
_MARKERS = "os^DvPX*"
_STYLE = {
    "font.size": 9,
    "text.parse_math": False,  # a title may hold a dollar sign
    "axes.spines.top": False,
    "axes.spines.right": False,
    "legend.frameon": False,
    "svg.hashsalt": "cnaqanet",
    "pdf.fonttype": 42,
}
_WIDTH = 7.5


def _differences(report: StudyReport, gains: Table) -> Figure | None:
    rows = [row for row in gains.rows if isinstance(row[1], Interval)]
    if not rows:
        return None
    figure = Figure((_WIDTH, 0.9 + 0.32 * len(rows)), layout="constrained")
    panels = figure.subplots(1, 3, sharex=True, sharey=True)
    for axes, name in zip(panels, ("F1", "Arithmetic F1", "Span F1"), strict=True):
        axes.axvline(0, color="#999999", linewidth=0.8)
        axes.set_title(name)
        for place, row in enumerate(rows):
            found = row[gains.columns.index(name)]
            if isinstance(found, Interval):
                colour = _COLOURS[2 if found.low > 0 else 4 if found.high < 0 else 0]
                face = "white" if found.low <= 0 <= found.high else colour
                axes.plot([found.low, found.high], [place, place], color=colour)
                axes.plot(found.delta, place, "o", color=colour, markerfacecolor=face)
    panels[0].set_yticks(range(len(rows)), [str(row[0]) for row in rows])
    panels[0].set_ylim(len(rows) - 0.5, -0.5)
    baseline = report.label(report.study.baseline)
    figure.supxlabel(f"Points over {baseline}; 95% intervals, hollow where they include 0", size=9)
    return figure


def _curves(report: StudyReport, gains: Table) -> Figure:
    figure = Figure((_WIDTH, 3.3), layout="constrained")
    panels = figure.subplots(1, 2)
    for axes, column, name in zip(
        panels, ("loss", "f1"), ("Training loss", "Held-out F1"), strict=True
    ):
        for index, result in enumerate(report.shown):
            runs = pd.concat([record.history for record in result.records])
            values = runs.groupby("epoch")[column]
            colour, marker = _COLOURS[index % len(_COLOURS)], _MARKERS[index % len(_MARKERS)]
            axes.plot(values.mean(), color=colour, marker=marker, markersize=3.5, linewidth=1.2)
            band = values.mean().index, values.min(), values.max()  # over the seeds
            axes.fill_between(*band, color=colour, alpha=0.15, linewidth=0)
        axes.set(xlabel="Epoch", ylabel=name)
        axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    labels = [report.label(result.model) for result in report.shown]
    figure.legend(panels[0].lines, labels, loc="outside lower center", ncols=2)
    return figure


def _errors(report: StudyReport, gains: Table) -> Figure:
    figure = Figure((_WIDTH, 1.1 + 0.3 * len(report.shown)), layout="constrained")
    axes = figure.subplots()
    shares = pd.DataFrame([result.outcomes() for result in report.shown]).drop(columns="Ceiling")
    left = np.zeros(len(shares))
    for name, colour in zip(
        shares, (_COLOURS[2], "#BBBBBB", _COLOURS[1], _COLOURS[4]), strict=True
    ):
        axes.barh(shares.index, shares[name], left=left, color=colour, label=name, height=0.7)
        left = left + shares[name]
    axes.set_yticks(shares.index, [report.label(result.model) for result in report.shown])
    axes.set(xlim=(0, 100), xlabel="Percent of questions")
    axes.invert_yaxis()
    figure.legend(loc="outside lower center", ncols=4)
    return figure


_DRAWERS: dict[str, Callable[[StudyReport, Table], Figure | None]] = {
    "differences": _differences,
    "curves": _curves,
    "errors": _errors,
}


def draw(report: StudyReport, gains: Table) -> dict[str, dict[str, bytes]]:
    """Each figure's bytes, by name and format."""
    drawn = {}
    with matplotlib.style.context(["default", _STYLE]):
        for name, drawer in _DRAWERS.items():
            if report.shown and (figure := drawer(report, gains)):
                drawn[name] = {
                    "svg": _saved(figure, "svg", {"Date": None, "Creator": None}),
                    "pdf": _saved(figure, "pdf", {"CreationDate": None}),
                }
    return drawn


def _saved(figure: Figure, kind: str, metadata: dict[str, None]) -> bytes:
    buffer = io.BytesIO()
    figure.savefig(buffer, format=kind, metadata=metadata)
    return buffer.getvalue()
