"""The figures that answer a design's question. Each shows its intervals."""

import math
from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from pipeline.analysis.over_epochs import late_change
from pipeline.analysis.render.canvas import (
    FAINT,
    INK,
    draw_intervals,
    intervals_key,
    model_labels,
    name_rows,
    new_figure,
    rows_height,
    short,
    wrapped,
)
from pipeline.analysis.run_facts import picked_epoch_aside
from pipeline.analysis.stats.contrast import Contrast
from pipeline.analysis.stats.intervals import Interval
from pipeline.analysis.studies import MEASURES, StudyReport, by_size
from pipeline.analysis.tables.contrasts import intervals_name
from pipeline.analysis.tables.table import show, signed

_MOST_ROWS, _MOST_PANELS = 25, 12
_MOST_HEAT_MAP_COLUMNS, _MOST_HEAT_MAP_ROWS = 10, 25
_GAIN, _LOSS, _MOVING = "#A6C8E0", "#EBBF9C", "#B04500"


def _is_established(report: StudyReport, contrast: Contrast) -> bool:
    return contrast in report.verdicts and report.verdicts[contrast].sign != 0


def _forest(report: StudyReport, labels: dict[Contrast, str], measured: str) -> Figure | None:
    """A row for each contrast, in their order. Of many, only the largest, and interactions last."""
    every = [contrast for contrast in labels if contrast.estimate]
    interactions = {own for effect, own in report.effects if len(effect.moves) > 1}
    largest = sorted(every, key=lambda own: (own in interactions, by_size(own)))[:_MOST_ROWS]
    contrasts = [contrast for contrast in every if contrast in largest]
    if not contrasts:
        return None
    names = [labels[contrast] for contrast in contrasts]
    figure = new_figure(1.15 + rows_height(names))
    panels = figure.subplots(1, 3, sharey=True, width_ratios=[1.15, 1, 1])
    main_rows = sum(contrast not in interactions for contrast in contrasts)
    established = [row for row, own in enumerate(contrasts) if _is_established(report, own)]
    for axes, measure in zip(panels, ("F1", "Arithmetic F1", "Span F1"), strict=True):
        estimates = enumerate(contrast.on(*MEASURES[measure]).estimate for contrast in contrasts)
        intervals = {row: estimate.interval for row, estimate in estimates if estimate}
        axes.axvline(0, color=FAINT, linewidth=0.8)
        if 0 < main_rows < len(contrasts):
            axes.axhline(main_rows - 0.5, color=FAINT, linewidth=0.8, linestyle=":")
        axes.set_title(measure)
        axes.yaxis.set_visible(measure == "F1")
        axes.locator_params("x", nbins=5 if measure == "F1" else 4)
        draw_intervals(axes, intervals, established if measure == "F1" else None)
    name_rows(panels[0], names)
    if len(contrasts) < len(every):
        measured += f", {len(contrasts)} of the table's {len(every)} rows"
    key = f"{measured}\n{intervals_key(report)}\nEach panel has its own scale"
    figure.supxlabel(key, size=9, x=0.01, ha="left")
    return figure


def _baseline_label(report: StudyReport) -> str:
    return model_labels(report, [report.study.baseline])[0].replace("\n", " ")


def differences_figure(report: StudyReport) -> Figure | None:
    if report.study.kind not in ("list", "vary"):
        return None
    labels = model_labels(report, list(report.differences))
    rows = dict(zip(report.differences.values(), labels, strict=True))
    return _forest(report, rows, f"Points over {_baseline_label(report)}")


def effects_figure(report: StudyReport) -> Figure | None:
    labels = {}
    factors = report.study.factors
    for effect, contrast in sorted(report.effects, key=lambda e: (len(e[0].moves), by_size(e[1]))):
        moved = [factors[place] for place, _ in effect.moves]
        name = short(effect.name)
        if len(moved) > 1 and all(len(factor.levels) == 2 for factor in moved):
            name = short(
                " × ".join(factor.label for factor in moved)
            )  # the rows above say the rest
        labels[contrast] = wrapped(f"{name} †" if effect.aliases else name)
    measured = "Effect in points"
    if any(effect.aliases for effect, _ in report.effects):
        measured += " († with the interactions that the table names)"
    return _forest(report, labels, measured)


def steps_figure(report: StudyReport) -> Figure | None:
    """A waterfall: each bar runs from the F1 before a step to the F1 after it."""
    if not any(step.gain.estimate for step in report.steps):
        return None
    names, models = zip(*report.study.steps, strict=True)
    # A step that undoes another comes back to a model that the study calls otherwise.
    has_repeats = len(set(models)) < len(models)
    labels = list(map(wrapped, names)) if has_repeats else model_labels(report, models)
    figure = new_figure(1.0 + 1.2 * rows_height(labels))
    axes = figure.subplots()
    f1 = {result.model: result.mean("f1") for result in report.shown}
    start = f1.get(report.study.baseline)
    reached, texts = {}, [show(start)]
    if start is not None:
        axes.vlines(start, -0.3, 0.3, color=INK)
    for row, step in enumerate(report.steps, start=1):
        before = f1.get(step.before)
        if before is None or not step.gain.estimate:
            texts.append(show(step.gain.problem))
            continue
        gain = step.gain.estimate.interval
        axes.barh(row, gain.delta, 0.6, before, color=_GAIN if gain.delta > 0 else _LOSS)
        axes.vlines(before, row - 1, row, color=FAINT, linewidth=0.8)
        reached[row] = Interval(*(before + value for value in gain))
        texts.append(f"{show(f1[step.after])} ({signed(gain.delta)})")
    established = [row for row in reached if _is_established(report, report.steps[row - 1].gain)]
    axes.use_sticky_edges = False
    draw_intervals(axes, reached, established)
    name_rows(axes, labels)
    values = axes.secondary_yaxis("right")
    values.set_yticks(range(len(texts)), texts)
    values.tick_params(length=0)
    values.spines["right"].set_visible(False)
    figure.supxlabel(f"F1 after each step\nFor a step's gain, {intervals_key(report)}", size=9)
    return figure


def over_epochs_figure(report: StudyReport) -> Figure | None:
    """A panel for each of the study's questions, or for the largest of many."""
    largest = sorted(report.curves, key=by_size)[:_MOST_PANELS]
    curves = {own: curve for own, curve in report.curves.items() if own in largest}
    if not curves:
        return None
    names = dict(
        zip(
            report.differences.values(), model_labels(report, list(report.differences)), strict=True
        )
    )
    columns = min(len(curves), 4)
    rows = math.ceil(len(curves) / columns)
    figure = new_figure(0.6 + 1.7 * rows)
    for place, (contrast, curve) in enumerate(curves.items(), start=1):
        axes = figure.add_subplot(rows, columns, place)
        axes.axhline(0, color=FAINT, linewidth=0.8)
        # Or a change that does not matter would fill the panel.
        axes.update_datalim([(1, math.copysign(report.study.within, curve.iloc[-1]))])
        is_moving = late_change(curve, report.study.within)
        axes.plot(curve, ".-", color=_MOVING if is_moving else INK, linewidth=1.2)
        axes.set_title(wrapped(names.get(contrast) or short(contrast.name), 96 // columns), size=8)
        axes.set_xlabel("Epoch (still moving)" if is_moving else "Epoch")
        axes.xaxis.set_major_locator(MaxNLocator(5, integer=True, min_n_ticks=1))
    is_aside = picked_epoch_aside(next(iter(largest[0].weights)).records[0])
    figure.supylabel("Set-aside F1 gained" if is_aside else "Held-out F1 gained", size=9)
    return figure


def heat_map_figure(report: StudyReport) -> Figure | None:
    """For a grid of two factors: each cell's F1, and its difference from the baseline."""
    study = report.study
    if study.kind != "grid" or len(study.factors) != 2:
        return None
    across, down = sorted((0, 1), key=lambda place: len(study.factors[place].levels))
    columns, rows = study.factors[across], study.factors[down]
    fits = len(columns.levels) <= _MOST_HEAT_MAP_COLUMNS and len(rows.levels) <= _MOST_HEAT_MAP_ROWS
    f1 = {result.model: result.mean("f1") for result in report.shown}
    if not (fits and any(mean is not None for mean in f1.values())):
        return None
    figure = new_figure(1.2 + 0.5 * len(rows.levels))
    axes = figure.subplots()
    means = np.full((len(rows.levels), len(columns.levels)), np.nan)
    is_crowded = len(columns.levels) > 6
    for cell, model in study.cells.items():
        means[cell[down], cell[across]] = f1.get(model, np.nan)
        text = _heat_map_text(report, model, "\n" if is_crowded else " ")
        place, size = (cell[across], cell[down]), 6 if is_crowded else 8
        axes.text(*place, text, ha="center", va="center", size=size, in_layout=False)
    lowest, highest = np.nanmin(means), np.nanmax(means)
    edges = (np.arange(size + 1) - 0.5 for size in reversed(means.shape))
    # Only the lighter half of the scale, on which black text can be read.
    darkest = highest + (highest - lowest) + 1e-6
    axes.pcolormesh(*edges, means, cmap="Blues", vmin=lowest, vmax=darkest, edgecolors="white")
    width = 80 // len(columns.levels)
    axes.set_xticks(range(len(columns.levels)), [wrapped(own, width) for own in columns.levels])
    name_rows(axes, [wrapped(level, 20) for level in rows.levels])
    axes.set(xlabel=wrapped(columns.label), ylabel=wrapped(rows.label))
    axes.set_title(f"F1, and its difference from the baseline with {intervals_name(report)}")
    return figure


def _heat_map_text(report: StudyReport, model: str, gap: str) -> str:
    if model not in report.results:
        return "not run"
    mean, contrast = show(report.results[model].mean("f1")), report.differences.get(model)
    if contrast is None:
        return f"{mean}\nbaseline"
    if contrast.estimate is None:
        return mean if report.results[model] in report.shown else show(contrast.problem)
    delta, low, high = (signed(value, 1) for value in contrast.estimate.interval)
    return f"{mean}\n{delta}{gap}[{low}, {high}]"


def _draw_trend(axes: Axes, values: Sequence[float], points: dict[float, Interval]) -> None:
    places = sorted(points)
    means, lows, highs = np.array([points[place] for place in places]).T
    axes.plot(places, means, "o-", color=INK, markersize=4, linewidth=1.2)
    axes.vlines(places, lows, highs, color=INK, linewidth=1)
    if min(values) > 0 and max(values) > 10 * min(values):
        axes.set_xscale("log")
        axes.minorticks_off()
    ticks = sorted(values)[:: math.ceil(len(values) / 6)]
    axes.set_xticks(ticks, [f"{tick:g}" for tick in ticks])


def _trend(report: StudyReport, place: int) -> dict[float, Interval]:
    """F1 at each value of a numeric factor: that at its origin, plus each main effect."""
    study, factor = report.study, report.study.factors[place]
    f1 = {result.model: result.mean("f1") or 0.0 for result in report.shown}
    gains = {
        effect.moves[0][1]: contrast.estimate.interval
        for effect, contrast in report.effects
        if contrast.estimate and [moved for moved, _ in effect.moves] == [place]
    }
    at_origin = [m for cell, m in study.cells.items() if cell[place] == factor.origin]
    scores = [f1[model] for model in at_origin if model in f1]
    if not (factor.values and gains and scores):
        return {}
    start = float(np.mean(scores))
    gains[factor.origin] = Interval(0, 0, 0)
    return {
        factor.values[level]: Interval(*(start + value for value in gain))
        for level, gain in gains.items()
    }


def trend_figure(report: StudyReport) -> Figure | None:
    """A curve along each factor whose levels are numbers."""
    factors = report.study.factors
    trends = [(own, points) for at, own in enumerate(factors) if (points := _trend(report, at))]
    if len(factors) > 2:  # many lines of two points would only repeat the figure of effects
        trends = [(factor, points) for factor, points in trends if len(factor.levels) > 2]
    if not trends:
        return None
    columns = min(len(trends), 3)
    rows = math.ceil(len(trends) / columns)
    figure = new_figure(0.6 + 2.2 * rows)
    first = None
    for index, (factor, points) in enumerate(trends):
        axes = figure.add_subplot(rows, columns, index + 1, sharey=first)
        first = first or axes
        _draw_trend(axes, factor.values or [], points)
        axes.set(xlabel=wrapped(factor.label, 32), ylabel="" if index % columns else "F1")
    averaged = "F1, averaged over the other factors\n" if len(factors) > 1 else ""
    key = f"{averaged}For the difference from the point without a bar, {intervals_name(report)}"
    figure.supxlabel(key, size=9)
    return figure
