"""Every table and figure of a report, as values."""

import io
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import partial
from importlib.metadata import version
from typing import NamedTuple

from joblib import Memory
from matplotlib.figure import Figure

from pipeline.analysis import authors
from pipeline.analysis.findings import study_findings
from pipeline.analysis.profile import ProfileAnalysis
from pipeline.analysis.render import design_figures, model_figures
from pipeline.analysis.render.authors_figure import equal_steps_figure
from pipeline.analysis.render.canvas import drawing, saved
from pipeline.analysis.results import Result
from pipeline.analysis.studies import MEASURES, StudyReport
from pipeline.analysis.tables import appendix, by_slice, contrasts, scores, tuning
from pipeline.analysis.tables.claims import claims_table
from pipeline.analysis.tables.equal_steps import equal_steps_table
from pipeline.analysis.tables.table import Table
from pipeline.config.catalogue import StudyModels
from pipeline.core.errors import UserError, unknown
from pipeline.core.layout import CODE_ROOT, state
from pipeline.core.storage import digest
from pipeline.paper.logs import LOGS

Figures = dict[str, dict[str, bytes]]  # by kind, and then by format: svg and pdf
# Takes what some figures show, and a function that draws them if they are not at hand.
Drawer = Callable[[list[object], Callable[[], Figures]], Figures]
_DRAWING_CODE = ("pipeline/analysis", "pipeline/paper")

# In the order of the report. Each gives None for a study that has no such table.
_TABLES: dict[str, Callable[[StudyReport], Table | None]] = {
    "scores": scores.scores_table,
    "paper": scores.beside_the_paper_table,
    "tuning": tuning.tuning_table,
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
    study: StudyModels


def study_tables(report: StudyReport) -> dict[str, Table]:
    """By kind. On a further set, the kind `scores` is `on-<set>-scores`."""
    tables = {kind: table for kind, make in _TABLES.items() if (table := make(report))}
    for name, further in report.on_sets.items():
        for kind, table in study_tables(further).items():
            title = f"{'Scores' if kind == 'scores' else table.title} (on {name})"
            tables[f"on-{name}-{kind}"] = replace(table, title=title)
    return tables


def beside_the_authors(analysis: ProfileAnalysis) -> list[Result]:
    """The results on DROP of the paper's models whose logs are public."""
    models = (model for model in LOGS if model in analysis.project.listed_models)
    return list(filter(authors.log_of, analysis.published.of_models(models).values()))


def profile_tables(analysis: ProfileAnalysis) -> dict[str, Table]:
    """Those that reach across the studies, by name."""
    project, tables = analysis.project, {"claims": claims_table(analysis)}
    if logged := beside_the_authors(analysis):
        tables["equal-steps"] = equal_steps_table(logged)
    if trained := list(analysis.published.of_models(project.catalogue.models).values()):
        tables["compute"] = appendix.compute_table(trained)
        tables["settings"] = appendix.settings_table(trained, list(analysis.studies.values()))
    return tables


def profile_figures(analysis: ProfileAnalysis, cache: Drawer | None = None) -> Figures:
    if not (logged := beside_the_authors(analysis)):
        return {}

    def draw() -> Figures:
        with drawing():
            return {"equal-steps": saved(equal_steps_figure(logged))}

    return cache(_records_in(logged), draw) if cache else draw()


def _drawers(palette: model_figures.Palette) -> dict[str, Callable[[StudyReport], Figure | None]]:
    """By kind, in the order of the report. Each gives None for a study that has no such figure."""
    return {
        "steps": design_figures.steps_figure,
        "effects": design_figures.effects_figure,
        "heatmap": design_figures.heat_map_figure,
        "trend": design_figures.trend_figure,
        "differences": design_figures.differences_figure,
        "over-epochs": design_figures.over_epochs_figure,
        "errors": model_figures.errors_figure,
        "curves": partial(model_figures.curves_figure, palette=palette),
    }


def _study_figures(report: StudyReport, palette: model_figures.Palette) -> Figures:
    drawers = _drawers(palette).items()
    with drawing():
        return {kind: saved(figure) for kind, draw in drawers if (figure := draw(report))}


def named_figure(analysis: ProfileAnalysis, name: str) -> dict[str, bytes]:
    """One figure of the report, by the name of its file: as SVG and PDF, and as PNG too."""
    drawers: dict[str, Callable[[], Figure | None]] = {
        f"{report.study.name}-{kind}": partial(draw, report)
        for kind, draw in _drawers(model_figures.palette_of(analysis.reports)).items()
        for report in analysis.reports
    }
    if logged := beside_the_authors(analysis):
        drawers["equal-steps"] = partial(equal_steps_figure, logged)
    with drawing():
        if name not in drawers or not (figure := drawers[name]()):
            # Only drawing a figure tells whether its study has it.
            if known := sorted(own for own, draw in drawers.items() if draw()):
                raise unknown("figure", name, known)
            raise UserError(
                f"there are no figures until a model is run on {analysis.project.profile}"
            )
        forms, png = saved(figure), io.BytesIO()
        figure.savefig(png, format="png", dpi=200)
    return forms | {"png": png.getvalue()}


def _keyed_figures(key: str, draw: Callable[[], Figures]) -> Figures:
    """`key` stands for `draw` in the cache, since results are slow to hash."""
    return draw()


def figure_cache() -> Drawer:
    """Draws only the figures whose contents have changed: drawing is most of a report's time."""
    memory = Memory(state("figures"), verbose=0)
    memory.reduce_size(bytes_limit="100M")
    cached = memory.cache(_keyed_figures, ignore=["draw"])
    files = (file for own in _DRAWING_CODE for file in sorted((CODE_ROOT / own).rglob("*.py")))
    drawn_by = digest([version("matplotlib"), *(file.read_text("utf-8") for file in files)])
    return lambda contents, draw: cached(digest([drawn_by, contents]), draw)


def _records_in(results: Iterable[Result]) -> list[object]:
    return [
        [result.model, result.title, result.stale_in, record.metrics, record.history.to_csv()]
        for result in results
        for record in result.records
    ]


def _contents(report: StudyReport, palette: model_figures.Palette) -> list[object]:
    """All that a study's figures show. Other studies' runs have a say in intervals and verdicts."""
    contrasts = [*report.asked, *report.differences.values()]
    estimates = [own.on(*measure).estimate for own in contrasts for measure in MEASURES.values()]
    intervals = [estimate and estimate.interval for estimate in estimates]
    signs = [verdict.sign for verdict in report.verdicts.values()]
    colours = [palette.get(model) for model in report.study.models]
    return [repr(report.study), colours, _records_in(report.present), intervals, signs]


def study_output(
    report: StudyReport, among: Sequence[StudyReport] = (), cache: Drawer | None = None
) -> StudyOutput:
    """`among` is all the studies that are shown together, in which a model keeps its colour."""
    palette = model_figures.palette_of([*among, report])
    draw = partial(_study_figures, report, palette)
    figures = cache(_contents(report, palette), draw) if cache else draw()
    return StudyOutput(study_findings(report), study_tables(report), figures, report.study)
