"""What all figures share: their style, their labels, and files that are the same every time."""

import io
import textwrap
import warnings
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cache

import matplotlib.style
from matplotlib import font_manager
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from pipeline.analysis.stats.intervals import Interval
from pipeline.analysis.studies import StudyReport
from pipeline.analysis.tables.contrasts import covers_passages_only, intervals_name

WIDTH = 7.5  # inches
INK, FAINT = "#222222", "#BBBBBB"
_STYLE = {
    "font.size": 9,
    "axes.titlesize": 9,
    "text.parse_math": False,  # a title may hold a dollar sign
    "axes.spines.top": False,
    "axes.spines.right": False,
    "legend.frameon": False,
    "svg.hashsalt": "cnaqanet",
    "svg.fonttype": "none",  # so that a browser draws any script, with its own fonts
    "pdf.fonttype": 42,
}
_LINE_LENGTH = 42


@contextmanager
def drawing() -> Iterator[None]:
    with matplotlib.style.context(["default", _STYLE]), warnings.catch_warnings():
        # Only a PDF then lacks the character, and `model_labels` spares it that where it can.
        warnings.filterwarnings("ignore", "Glyph .* missing from|Matplotlib currently does not")
        yield


def new_figure(height: float) -> Figure:
    return Figure((WIDTH, height), layout="constrained")


def saved(figure: Figure) -> dict[str, bytes]:
    """The figure's bytes, by format."""
    forms = {}
    for form, undated in (
        ("svg", {"Date": None, "Creator": None}),
        ("pdf", {"CreationDate": None}),
    ):
        buffer = io.BytesIO()
        figure.savefig(buffer, format=form, metadata=undated)
        figure.set_layout_engine("none")  # laying it out once is enough, and slow
        forms[form] = buffer.getvalue()
    return forms


def wrapped(text: str, width: int = _LINE_LENGTH) -> str:
    """On two lines at most. The end is kept, since that is where titles tend to differ."""
    lines = textwrap.wrap(text, width)
    if len(lines) > 2:
        lines = [lines[0], "…" + " ".join(lines[1:])[1 - width :]]
    return "\n".join(lines)


@cache
def _characters_of_the_font() -> set[str]:
    return set(map(chr, font_manager.get_font(font_manager.findfont("DejaVu Sans")).get_charmap()))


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
    return len(labels) * (0.36 if any("\n" in label for label in labels) else 0.26)


def name_rows(axes: Axes, labels: Sequence[str]) -> None:
    axes.set_yticks(range(len(labels)), labels)
    axes.set_ylim(len(labels) - 0.5, -0.5)


def draw_intervals(
    axes: Axes, intervals: dict[int, Interval], established: Sequence[int] | None
) -> None:
    """A line for each row's interval. Its dot is filled where it is established, and is a mere
    tick for a measure that gets no verdicts."""
    rows, found = list(intervals), intervals.values()
    deltas = [own.delta for own in found]
    axes.hlines(rows, [own.low for own in found], [own.high for own in found], color=INK, lw=1.2)
    if established is None:
        axes.scatter(deltas, rows, 40, INK, marker="|")
    else:
        faces = [INK if row in established else "white" for row in rows]
        axes.scatter(deltas, rows, 24, faces, edgecolors=INK, zorder=3)


def intervals_key(report: StudyReport) -> str:
    name = intervals_name(report)
    return name if covers_passages_only(report) else f"{name}; a filled dot is established"
