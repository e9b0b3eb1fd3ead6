"""Every table and figure of a study, as values."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from importlib.metadata import version
from typing import NamedTuple

from joblib import Memory
from matplotlib.figure import Figure

from pipeline.analysis.findings import study_findings
from pipeline.analysis.render import design_figures, model_figures
from pipeline.analysis.render.canvas import drawing, saved
from pipeline.analysis.results import PublishedResults
from pipeline.analysis.slices import SliceFinder
from pipeline.analysis.studies import StudyReport
from pipeline.analysis.tables import by_slice, contrasts, scores
from pipeline.analysis.tables.table import Table
from pipeline.config.project import Project
from pipeline.core.layout import state
from pipeline.core.storage import digest
from pipeline.identity.code import Code

Figures = dict[str, dict[str, bytes]]  # by kind, and then by format: svg and pdf
Drawer = Callable[[StudyReport, model_figures.Palette], Figures]

# In the order of the report. Each gives None for a study that has no such table.
_TABLES: dict[str, Callable[[StudyReport], Table | None]] = {
    "scores": scores.scores_table,
    "steps": contrasts.steps_table,
    "effects": contrasts.effects_table,
    "differences": contrasts.differences_table,
    "slices": by_slice.slice_scores_table,
    "slice-differences": by_slice.slice_differences_table,
    "types": scores.types_table,
    "errors": scores.errors_table,
}


class StudyOutput(NamedTuple):
    findings: str  # a few sentences
    tables: dict[str, Table]  # by kind; "scores" is always there
    figures: Figures


def _reports_on(project: Project, published: PublishedResults) -> list[StudyReport]:
    lenders, finder = published.with_several_seeds(), SliceFinder(project)
    reports = []
    for study in project.reported_studies().values():
        seeds = study.own_seeds
        results = published.of_models(study.models, seeds)
        absent = (model for model in study.models if model not in results)
        unscored = [run for model in absent for run in published.finished_runs(model, seeds)]
        reports.append(StudyReport(study, results, lenders, finder, published.on, unscored))
    return reports


def study_reports(project: Project, published: PublishedResults | None = None) -> list[StudyReport]:
    """Each study of the project with its published results, also on the further sets."""
    reports = _reports_on(project, published or PublishedResults(project))
    for name, settings in project.active.evaluate_on.items():
        on_the_set = _reports_on(project, PublishedResults(project, name))
        for report, further in zip(reports, on_the_set, strict=True):
            # A set without a source is switched off, though what was published on it still shows.
            if further.present or (report.present and settings.source):
                report.on_sets[name] = further
    return reports


def study_tables(report: StudyReport) -> dict[str, Table]:
    """By kind. On a further set, the kind `scores` is `on-<set>-scores`."""
    tables = {kind: table for kind, make in _TABLES.items() if (table := make(report))}
    for name, further in report.on_sets.items():
        for kind, table in study_tables(further).items():
            title = f"{'Scores' if kind == 'scores' else table.title} (on {name})"
            tables[f"on-{name}-{kind}"] = replace(table, title=title)
    return tables


def _study_figures(report: StudyReport, palette: model_figures.Palette) -> Figures:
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


def _keyed_figures(key: str, report: StudyReport, palette: model_figures.Palette) -> Figures:
    """`key` stands for the other arguments in the cache, since they are slow to hash."""
    return _study_figures(report, palette)


def figure_cache() -> Drawer:
    """Draws only the studies that have changed: drawing is most of a report's time."""
    memory = Memory(state("figures"), verbose=0)
    memory.reduce_size(bytes_limit="100M")
    cached = memory.cache(_keyed_figures, ignore=["report", "palette"])
    drawn_by = [Code().of_stage("report"), version("matplotlib")]

    def figures(report: StudyReport, palette: model_figures.Palette) -> Figures:
        records = [
            [result.model, result.stale_in, record.metrics, record.history.to_csv()]
            for result in (*report.present, *report.lenders)  # lenders widen its intervals
            for record in result.records
        ]
        colours = [palette.get(model) for model in report.study.models]
        return cached(digest([drawn_by, repr(report.study), colours, records]), report, palette)

    return figures


def study_output(
    report: StudyReport, among: Sequence[StudyReport] = (), cache: Drawer | None = None
) -> StudyOutput:
    """`among` is all the studies that are shown together, in which a model keeps its colour."""
    figures = (cache or _study_figures)(report, model_figures.palette_of([*among, report]))
    return StudyOutput(study_findings(report), study_tables(report), figures)
