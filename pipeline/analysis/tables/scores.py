"""A study's tables of each model by itself: its scores, its answer types and its errors."""

import numpy as np

from pipeline.analysis import notes
from pipeline.analysis.results import METRICS, Result
from pipeline.analysis.stats.comparison import same_test_set, why_not_comparable
from pipeline.analysis.stats.paper import paper_score
from pipeline.analysis.studies import StudyReport
from pipeline.analysis.tables.table import Cell, Score, Table, show
from pipeline.scoring.summary import SLICES


def over_seeds(means: np.ndarray, paper: float | None = None) -> Score:
    return Score(float(means.mean()), paper, float(means.std(ddof=1)) if means.size > 1 else None)


def _score(report: StudyReport, result: Result, slice_name: str, metric: str) -> Score:
    paper = None if result.on or result.added else paper_score(result.model, slice_name, metric)
    if problem := why_not_comparable(report.reference, result):
        return Score(problem, paper)
    means = result.seed_means(metric, slice_name)
    if not means.size:
        return Score("hidden" if slice_name == "test" else None, paper)
    return over_seeds(means, paper)


def with_best_marked(scores: list[Score]) -> list[Score]:
    """Marks every score that reads the same as the highest."""
    means = [score.ours for score in scores if isinstance(score.ours, float)]
    if len(means) < 2:
        return scores
    best = show(max(means))
    return [score._replace(is_best=show(score.ours) == best) for score in scores]


def how_to_read(scores: list[Score]) -> str:
    reading = "EM and F1 in percent"
    if any(score.spread is not None for score in scores):
        reading += ", as the mean ± the standard deviation over seeds"
    if any(score.paper is not None for score in scores):
        reading += ", and in brackets the paper's"
    return f"{reading}."


def _method(report: StudyReport, reference: Result, scores: list[Score]) -> list[str]:
    summary, questions = reference.summary, len(reference.questions)
    kind = "set-aside" if summary.parameters.data.get("aside") else "held-out"
    scored = f"There are {questions:,} {kind} questions"
    if report.on:
        scored = f"The set {report.on} has {notes.counted(questions, 'question')}"
    if questions == summary.questions:  # a record has this figure for all of its questions only
        scored += (
            f", where always giving the commonest answer has {summary.commonest_answer_f1:.2f} F1"
        )
    about_the_data = [] if report.on else notes.data_notices(report.present)
    return [how_to_read(scores), *about_the_data, f"{scored}."]


def _has_test_column(report: StudyReport) -> bool:
    return report.study.test_column and not report.on


def _gaps(report: StudyReport) -> list[str]:
    """A note for each kind of figure that the table lacks."""
    found = []
    missing = [report.label(m) for m in report.study.models if m not in report.results]
    if report.unscored:
        found.append(
            f"These runs have no record on this set: {notes.some(report.unscored, most=12)}."
        )
    if missing and not report.on:
        which = notes.some(missing, most=12) if report.present else "every model of the study"
        found.append(f"Not run: {which}.")
    if _has_test_column(report) and not all(result.tests for result in report.present):
        found.append("The test set's labels are hidden; only a leaderboard can score it.")
    if _has_test_column(report) and not same_test_set(*report.present):
        found.append("The test scores come from different files, and cannot be compared.")
    reasons = {why_not_comparable(report.reference, result) for result in report.present}
    for reason in sorted(filter(None, reasons)):
        found.append(f'"{reason}": not those of the baseline; run both again.')
    return found


def scores_table(report: StudyReport) -> Table:
    columns: dict[str, list[Score]] = {}
    for name in [*SLICES, "test"] if _has_test_column(report) else SLICES:
        can_be_ranked = name != "test" or same_test_set(*report.present)
        for metric in METRICS:
            scores = [_score(report, result, name, metric) for result in report.present]
            title = f"{name.capitalize()} {metric.upper()}"
            columns[title] = with_best_marked(scores) if can_be_ranked else scores
    rows: list[list[Cell]] = [
        [report.label(result.model), *own, len(result.records)]
        for result, *own in zip(report.present, *columns.values(), strict=True)
    ]
    method = _method(report, report.reference, columns["Full F1"]) if report.reference else []
    warnings = notes.epoch_notes(report.present) + notes.caveats(report.present)
    header = ["Model", *columns, "Seeds"]
    return Table(report.study.title, header, rows, method + _gaps(report) + warnings)


def types_table(report: StudyReport) -> Table | None:
    if not report.reference:
        return None
    kinds = report.reference.questions["type"]
    rows_of = {kind: (kinds == kind).to_numpy() for kind in sorted(kinds.unique())}
    rows: list[list[Cell]] = []
    for result in report.shown:
        f1 = result.scores("f1")
        means = (float(f1[:, own].mean()) for own in rows_of.values())
        rows.append([report.label(result.model), *means])
    columns = ["Model", *(f"{kind} ({own.sum():,})" for kind, own in rows_of.items())]
    note = "F1 in percent, averaged over seeds. In brackets, the number of questions."
    return Table("F1 by answer type", columns, rows, [note])


def errors_table(report: StudyReport) -> Table | None:
    results = report.trained_here
    if not results:
        return None
    rows: list[list[Cell]] = [[report.label(r.model), *r.outcomes.values()] for r in results]
    note = (
        "Percent of all questions, by exact match. The ceiling is the share that have a label. "
        "The other four columns sum to 100. A label for one part of a date or of several spans "
        "earns F1 but no exact match, so such questions fall in the last two."
    )
    return Table("Ceilings and errors", ["Model", *results[0].outcomes], rows, [note])
