"""What all figures share: their style, their labels, and files that are the same every time."""

import io
import textwrap
import warnings
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from itertools import accumulate

import matplotlib.style
from matplotlib import font_manager
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from pipeline.analysis.render.font import WHOLE_FONT, small_font
from pipeline.analysis.stats.intervals import Interval
from pipeline.analysis.studies import StudyReport
from pipeline.analysis.tables.contrasts import covers_passages_only, intervals_name

WIDTH = 7.5  # inches
INK, FAINT = "#222222", "#BBBBBB"
_STYLE = {
    "font.size": 9,
    "axes.titlesize": 9,
    "axes.titley": 1.0,  # spares each drawing a search for the title's place
    "text.parse_math": False,  # a title may hold a dollar sign
    "axes.spines.top": False,
    "axes.spines.right": False,
    "legend.frameon": False,
    "svg.hashsalt": "cnaqanet",
    "svg.fonttype": "none",  # so that a browser draws any script, with its own fonts
    "pdf.fonttype": 42,
}
_LINE_LENGTH = 26  # so that a phone shows a row's label beside the first panel


@contextmanager
def drawing() -> Iterator[None]:
    fonts = {"font.family": [small_font(), "sans-serif"]}
    with matplotlib.style.context(["default", _STYLE, fonts]), warnings.catch_warnings():
        # Only a PDF then lacks the character, and `model_labels` spares it that where it can.
        warnings.filterwarnings("ignore", "Glyph .* missing from|Matplotlib currently does not")
        yield


def new_figure(height: float) -> Figure:
    return Figure((WIDTH, height), layout="constrained")


def saved(figure: Figure) -> dict[str, bytes]:
    """The figure's bytes, by format."""
    # Once, here: with a layout engine, even an idle one, each saving draws the figure twice.
    if engine := figure.get_layout_engine():
        engine.execute(figure)
    figure.set_layout_engine(None)
    forms = {}
    for form, undated in (
        ("svg", {"Date": None, "Creator": None}),
        ("pdf", {"CreationDate": None}),
    ):
        buffer = io.BytesIO()
        figure.savefig(buffer, format=form, metadata=undated)
        forms[form] = buffer.getvalue()
    return forms


def wrapped(text: str, width: int = _LINE_LENGTH) -> str:
    """On three lines at most. The end is kept, since that is where titles tend to differ."""
    lines = textwrap.wrap(text, width)
    if len(lines) > 3:
        lines = [*lines[:2], "…" + " ".join(lines[2:])[1 - width :]]
    return "\n".join(lines)


def short(name: str) -> str:
    """The name of a factor or an effect, without the groups of its keys."""
    return name.replace("network.", "").replace("training.", "")


@cache
def _characters_of_the_font() -> set[str]:
    return set(map(chr, font_manager.get_font(font_manager.findfont(WHOLE_FONT)).get_charmap()))


def model_labels(report: StudyReport, models: Sequence[str]) -> list[str]:
    """Titles. A model's name stands in for one that cannot be drawn, or told from another."""
    titles = [wrapped(report.label(model)) for model in models]
    times_used = Counter(titles)
    return [
        title
        if times_used[title] == 1 and set(title) - {"\n"} <= _characters_of_the_font()
        else wrapped(model)
        for model, title in zip(models, titles, strict=True)
    ]


def rows_height(labels: Sequence[str]) -> float:
    """The inches that an axis needs for these labels, one under the other."""
    return len(labels) * max(0.26, *(0.2 + 0.14 * label.count("\n") for label in labels))


def name_rows(axes: Axes, labels: Sequence[str]) -> None:
    axes.set_yticks(range(len(labels)), labels)
    axes.set_ylim(len(labels) - 0.5, -0.5)


def level_columns(report: StudyReport, models: Sequence[str]) -> list[list[str]]:
    """For numbered models: each factor's title, and their levels of it. Empty if too wide."""
    study = report.study
    levels = [study.levels_of(model) for model in models]
    columns = [
        [
            textwrap.fill(short(factor.label), 8, break_long_words=False),
            *(own[factor.name] for own in levels),
        ]
        for factor in (study.factors if study.is_numbered else ())
    ]
    return columns if levels_width(columns) < WIDTH - 2.2 else []


def _column_width(column: Sequence[str]) -> float:
    return 0.1 + 0.062 * max(len(line) for text in column for line in text.split("\n"))


def levels_width(columns: Sequence[Sequence[str]]) -> float:
    """In inches."""
    return sum(map(_column_width, columns))


def draw_levels(axes: Axes, columns: Sequence[Sequence[str]], labels: Sequence[str]) -> None:
    """Those columns as a table, with a row for each label."""
    starts = list(accumulate(map(_column_width, columns[:-1]), initial=0.05))
    for start, (_, *levels) in zip(starts, columns, strict=True):
        for row, level in enumerate(levels):
            axes.text(start, row, level, size=8, va="center", in_layout=False)
    axes.set_xticks(starts, [title for title, *_ in columns], size=8, ha="left")
    axes.tick_params(length=0, labeltop=True, labelbottom=False)
    axes.set(xlim=(0, levels_width(columns)), frame_on=False)
    name_rows(axes, labels)


def draw_intervals(
    axes: Axes, intervals: dict[int, Interval], established: Sequence[int] | None
) -> None:
    """A line for each row's interval, with ends that stand out over its dot. The dot is filled
    where it is established, and is grey for a measure that gets no verdicts."""
    rows, found = list(intervals), intervals.values()
    deltas = [own.delta for own in found]
    lows, highs = [own.low for own in found], [own.high for own in found]
    axes.hlines(rows, lows, highs, color=INK, lw=1)
    axes.scatter(lows + highs, rows + rows, 56, INK, marker="|", linewidths=1, zorder=4)
    if established is None:
        axes.scatter(deltas, rows, 12, "#888888", linewidths=0, zorder=3)
    else:
        faces = [INK if row in established else "white" for row in rows]
        axes.scatter(deltas, rows, 16, faces, edgecolors=INK, zorder=3)


def intervals_key(report: StudyReport) -> str:
    name = intervals_name(report)
    return name if covers_passages_only(report) else f"{name}; a filled dot is established"
