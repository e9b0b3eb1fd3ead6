"""Every table and figure of a study, as values."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

from matplotlib.figure import Figure

from pipeline.analysis.findings import study_findings
from pipeline.analysis.render import design_figures, model_figures
from pipeline.analysis.render.canvas import drawing, saved
from pipeline.analysis.results import PublishedResults
from pipeline.analysis.studies import StudyReport
from pipeline.analysis.tables import contrasts, scores
from pipeline.analysis.tables.table import Table
from pipeline.config.project import Project

# In the order of the report. Each gives None for a study that has no such table.
_TABLES: dict[str, Callable[[StudyReport], Table | None]] = {
    "scores": scores.scores_table,
    "steps": contrasts.steps_table,
    "effects": contrasts.effects_table,
    "differences": contrasts.differences_table,
    "types": scores.types_table,
    "errors": scores.errors_table,
}


class StudyOutput(NamedTuple):
    findings: str  # a few sentences
    tables: dict[str, Table]  # by kind; "scores" is always there
    figures: dict[str, dict[str, bytes]]  # by kind, and then by format: svg and pdf


def study_reports(project: Project, published: PublishedResults | None = None) -> list[StudyReport]:
    """Each study of the project with its published results."""
    published = published or PublishedResults(project)
    lenders = published.with_several_seeds()
    return [
        StudyReport(study, published.of_models(study.models, study.seeds), lenders)
        for study in project.reported_studies().values()
    ]


def study_tables(report: StudyReport) -> dict[str, Table]:
    return {kind: table for kind, make in _TABLES.items() if (table := make(report))}


def _study_figures(
    report: StudyReport, palette: model_figures.Palette
) -> dict[str, dict[str, bytes]]:
    drawers: dict[str, Callable[[StudyReport], Figure | None]] = {
        "steps": design_figures.steps_figure,
        "effects": design_figures.effects_figure,
        "heatmap": design_figures.heat_map_figure,
        "trend": design_figures.trend_figure,
        "differences": design_figures.differences_figure,
        "errors": model_figures.errors_figure,
        "curves": partial(model_figures.curves_figure, palette=palette),
    }
    with drawing():
        return {kind: saved(figure) for kind, draw in drawers.items() if (figure := draw(report))}


def study_output(report: StudyReport, among: Sequence[StudyReport] = ()) -> StudyOutput:
    """`among` is all the studies that are shown together, in which a model keeps its colour."""
    figures = _study_figures(report, model_figures.palette_of([*among, report]))
    return StudyOutput(study_findings(report), study_tables(report), figures)
