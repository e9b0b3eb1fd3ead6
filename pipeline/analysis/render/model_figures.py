"""Figures of each model by itself: its learning curves and its errors."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from pipeline.analysis.render.canvas import (
    FAINT,
    WIDTH,
    draw_levels,
    level_columns,
    levels_width,
    model_labels,
    name_rows,
    new_figure,
    rows_height,
)
from pipeline.analysis.results import Result
from pipeline.analysis.run_facts import picked_epoch_aside
from pipeline.analysis.studies import StudyReport

Palette = Mapping[str, int]  # each model's place among the colours and markers

# Okabe and Ito's colours, which stay apart for colour-blind readers, and a wine red.
_COLOURS = ["#333333", "#E69F00", "#0072B2", "#009E73", "#D55E00", "#CC79A7", "#56B4E9", "#882255"]
_MARKERS = "os^DvPX*"
_AT_EACH_END = 3
_MOST_BARS = 20
_OUTCOME_COLOURS = ["#3B4252", "#DDDDDD", "#D9C7A3", "#9A8C98"]  # none of them is a model's


def _highlighted(report: StudyReport) -> list[Result]:
    """As many models as can be told apart: of many, the baseline, the best and the worst."""
    results = report.trained_here
    if len(results) <= len(_COLOURS):
        return results
    ranked = sorted(results, key=lambda result: result.mean("f1") or 0)
    chosen = [report.reference, *ranked[:_AT_EACH_END], *ranked[-_AT_EACH_END:]]
    return [result for result in results if result in chosen]


def palette_of(reports: Sequence[StudyReport]) -> Palette:
    """One colour a model for the whole report, unlike those that share a figure with it."""
    figures = [[result.model for result in _highlighted(report)] for report in reports]
    palette: dict[str, int] = {}
    places = range(len(_COLOURS) * len(_MARKERS))
    for model in dict.fromkeys(model for models in figures for model in models):
        beside = [other for models in figures if model in models for other in models]
        taken = Counter(palette[other] for other in beside if other in palette)
        used = Counter(palette.values())
        # Unlike its neighbours; then a colour's first marker; then the least used anywhere.
        ranks = {at: (taken[at], at // len(_COLOURS), used[at]) for at in places}
        palette[model] = min(places, key=ranks.__getitem__)
    return palette


def _style(place: int) -> dict[str, Any]:
    """Once the colours run out, they come again with other markers."""
    turn, colour = divmod(place, len(_COLOURS))
    return {"color": _COLOURS[colour], "marker": _MARKERS[(colour + turn) % len(_MARKERS)]}


def curves_figure(report: StudyReport, palette: Palette) -> Figure | None:
    histories = {
        result: pd.concat([record.history for record in result.records]).groupby("epoch")
        for result in report.shown
        if any(len(record.history) for record in result.records)
    }
    named = [result for result in _highlighted(report) if result in histories]
    if not named:
        return None
    labels = model_labels(report, [result.model for result in named])
    columns = level_columns(report, [result.model for result in named])
    figure = new_figure(2.7 + (0.5 + 0.2 * len(labels) if columns else rows_height(labels) / 2))
    heights = [2.2, 0.2 * len(labels)] if columns else [1]
    places = figure.add_gridspec(len(heights), 2, height_ratios=heights)
    aside = picked_epoch_aside(named[0].records[0])
    names = {"loss": "Training loss", "f1": "Set-aside F1" if aside else "Held-out F1"}
    for place, (column, name) in enumerate(names.items()):
        axes, lines = figure.add_subplot(places[0, place]), []
        for result in named:
            values, style = histories[result][column], _style(palette[result.model])
            lines += axes.plot(values.mean(), **style, markersize=3.5, linewidth=1.2)
            band = values.mean().index, values.min(), values.max()  # over the seeds
            axes.fill_between(*band, color=style["color"], alpha=0.15, linewidth=0)
        others = [own[column].mean() for result, own in histories.items() if result not in named]
        faint = [axes.plot(curve, color=FAINT, linewidth=0.5, zorder=0)[0] for curve in others]
        axes.set(xlabel="Epoch", ylabel=name)
        axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    if columns:  # the table of levels is the legend
        key = figure.add_subplot(places[1, :])
        draw_levels(key, columns, labels)
        for row, result in enumerate(named):
            style = _style(palette[result.model])
            key.plot([-0.35, -0.2, -0.05], [row] * 3, **style, markersize=3.5, markevery=[1])
        key.set_xlim(left=-0.4)
        lines, labels = [], []
    if faint:
        lines, labels = [*lines, faint[0]], [*labels, f"The other {len(faint)} models"]
    if lines:
        figure.legend(lines, labels, loc="outside lower center", ncols=2)
    return figure


def errors_figure(report: StudyReport) -> Figure | None:
    every = report.trained_here
    if not every:
        return None
    results = every if len(every) <= _MOST_BARS else _highlighted(report)
    labels = model_labels(report, [result.model for result in results])
    figure = new_figure(1.0 + rows_height(labels))
    if columns := level_columns(report, [result.model for result in results]):
        width = levels_width(columns)
        key, axes = figure.subplots(1, 2, width_ratios=[width, WIDTH - 0.9 - width])
        draw_levels(key, columns, labels)
        axes.tick_params(left=False, labelleft=False)
    else:
        axes = figure.subplots()
    shares = pd.DataFrame([result.outcomes for result in results]).drop(columns="Ceiling")
    left = np.zeros(len(shares))
    for name, colour in zip(shares, _OUTCOME_COLOURS, strict=True):
        axes.barh(shares.index, shares[name], left=left, color=colour, label=name, height=0.7)
        left = left + shares[name]
    name_rows(axes, labels)
    axes.set(xlim=(0, 100), xlabel="Percent of questions")
    if len(results) < len(every):
        figure.suptitle(f"The baseline, the best and the worst of {len(every)} models", size=9)
    figure.legend(loc="outside lower center", ncols=4)
    return figure
