"""The authors' learning curves, with our runs on them."""

import math
from collections.abc import Sequence

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from pipeline.analysis import authors, drop_parts
from pipeline.analysis.render.canvas import new_figure, wrapped
from pipeline.analysis.results import Result
from pipeline.analysis.run_facts import picked_epoch_aside
from pipeline.paper.logs import BATCH_SIZE, LOGS

_THEIRS, _OURS = "#888888", "#0072B2"
_COLUMNS = 3


def _draw(axes: Axes, result: Result) -> dict[str, Line2D]:
    """Gives a line of each kind, by its words in the legend."""
    theirs = LOGS[result.model].curve()
    (line,) = axes.plot(list(theirs), list(theirs.values()), ".-", color=_THEIRS, linewidth=1.2)
    drawn = {"The authors' dev F1 after each epoch": line}
    # Our epochs' scores are of the questions that pick the epoch, which may not be dev's.
    is_dev = drop_parts.scored_part(result) == drop_parts.WHOLE_DEV
    for record in result.records:
        steps = [authors.in_their_steps(result, step) for step in record.history["step"]]
        if is_dev and not picked_epoch_aside(record):
            (drawn["Our dev F1 after each epoch"],) = axes.plot(
                steps, record.history["f1"], color=_OURS, linewidth=1
            )
        (drawn["A finished run of ours" + ("" if is_dev else ", on other questions")],) = axes.plot(
            steps[-1], record.summary.f1, "o", color=_OURS, markersize=4, alpha=0.75
        )
    axes.set(xscale="log", title=wrapped(result.label, 30))
    axes.xaxis.set_major_formatter("{x:,.0f}")
    axes.minorticks_off()  # they are many, and slow to draw
    return drawn


def equal_steps_figure(results: Sequence[Result]) -> Figure:
    """A panel for each of these models, which all have a log of the authors'."""
    columns = min(len(results), _COLUMNS)
    rows = math.ceil(len(results) / columns)
    figure = new_figure(0.7 + 2.0 * rows)
    legend, first = dict[str, Line2D](), None
    for place, result in enumerate(results):
        axes = figure.add_subplot(rows, columns, place + 1, sharex=first, sharey=first)
        first = first or axes
        legend |= _draw(axes, result)
        if place % columns == 0:
            axes.set_ylabel("F1")
        if place + columns >= len(results):
            axes.set_xlabel(f"Steps of {BATCH_SIZE} questions")
    figure.legend(legend.values(), legend.keys(), loc="outside lower center", ncols=len(legend))
    return figure
