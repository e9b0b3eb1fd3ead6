"""A study's tables of each model by itself: its scores, its answer types and its errors."""

from dataclasses import replace

import numpy as np

from pipeline.analysis import authors, drop_parts, notes
from pipeline.analysis.results import METRICS, Result
from pipeline.analysis.stats.comparison import same_test_set, why_not_comparable
from pipeline.analysis.studies import StudyReport
from pipeline.analysis.tables.model_columns import with_model_columns
from pipeline.analysis.tables.table import Cell, Score, Table, show
from pipeline.analysis.tables.tuning import tuning_notes
from pipeline.paper.printed import MODELS
from pipeline.scoring.summary import SLICES


def over_seeds(means: np.ndarray, paper: float | None = None) -> Score:
    return Score(float(means.mean()), paper, float(means.std(ddof=1)) if means.size > 1 else None)


def _score(report: StudyReport, result: Result, slice_name: str, metric: str) -> Score:
    paper = authors.printed_score(result, metric, slice_name)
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


def _about_the_labels(report: StudyReport) -> list[str]:
    study = report.study
    note = (
        f"The models are numbered, and commands take these labels. {study.labels[study.baseline]} "
        f"is the baseline, {study.baseline}."
    )
    return [note] * (study.is_numbered and bool(report.present))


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


def _group(report: StudyReport, slice_name: str) -> str:
    """The heading over a slice's EM and F1, as the paper has it."""
    if slice_name == "test":
        return "Test set"
    is_aside = report.reference and report.reference.summary.parameters.data.get("aside")
    return f"{report.on or ('Set aside' if is_aside else 'Dev')} ({slice_name})"


def _questions(reference: Result) -> str:
    """What a model was scored on, with what it was trained on where that is not the paper's."""
    size = len(reference.questions)
    if reference.on:
        return f"the {notes.counted(size, 'question')} of the set {reference.on}"
    if drop_parts.is_made_up(reference):
        return notes.counted(size, "made-up question")
    scored = drop_parts.scored_part(reference)
    if scored is None:
        return notes.counted(size, "held-out question")
    if reference.added or drop_parts.has_papers_data(reference):
        return scored
    return f"{scored} after training on {drop_parts.training_part(reference)}"


def _caption(report: StudyReport) -> str | None:
    if not report.reference:
        return None
    seeds = notes.seeds_of(report.present)
    several = any(len(result.records) > 1 for result in report.present)
    over = f"as the mean ± the standard deviation over {seeds}" if several else f"with {seeds}"
    bold = " (best in bold)" * (len(report.shown) > 1)
    return f"EM and F1 in percent on {_questions(report.reference)}, {over}{bold}."


def _with_models(table: Table, report: StudyReport, results: list[Result]) -> Table:
    return with_model_columns(table, report, [result.model for result in results])


def scores_table(report: StudyReport) -> Table:
    columns: dict[str, list[Score]] = {}
    headings = {}
    for name in [*SLICES, "test"] if _has_test_column(report) else SLICES:
        can_be_ranked = name != "test" or same_test_set(*report.present)
        for metric in METRICS:
            scores = [_score(report, result, name, metric) for result in report.present]
            title = f"{name.capitalize()} {metric.upper()}"
            headings[title] = _group(report, name), metric.upper()
            columns[title] = with_best_marked(scores) if can_be_ranked else scores
    rows: list[list[Cell]] = [
        [report.label(result.model), *own, len(result.records)]
        for result, *own in zip(report.present, *columns.values(), strict=True)
    ]
    method = _method(report, report.reference, columns["Full F1"]) if report.reference else []
    warnings = notes.epoch_notes(report.present) + notes.caveats(report.present)
    table = Table(
        report.study.title,
        ["Model", *columns, "Seeds"],
        rows,
        method + _about_the_labels(report) + tuning_notes(report) + _gaps(report) + warnings,
        not_in_a_paper=("Seeds",),
        caption=_caption(report),
        headings=headings,
        has_papers_models=not report.on and any(own.model in MODELS for own in report.trained_here),
    )
    table = _with_models(table, report, report.present)
    levels = table.columns[len(columns) + 2 :]
    return replace(table, first_on_a_page=("Full F1", *levels, "Full EM"))


def beside_the_paper_table(report: StudyReport) -> Table | None:
    """For a study of the paper's models alone: each one's row, and under it the paper's."""
    if not (report.present and MODELS.issuperset(report.study.models)):
        return None
    if any(authors.printed_score(result) is None for result in report.present):
        return None
    ours = scores_table(report)
    rows: list[list[Cell]] = []
    for label, *cells in ours.rows:
        scores = [cell for cell in cells if isinstance(cell, Score)]
        rows.append([label, "Ours", *(Score(score.ours) for score in scores)])
        rows.append([label, "Paper", *(Score(score.paper) for score in scores)])
    assert report.reference
    caption = (
        f"EM and F1 in percent, ours on {_questions(report.reference)}, and as printed by Ohlsen, "
        "Patel and Wang (2019)."
    )
    return replace(
        ours,
        title=f"{ours.title}, ours beside the paper's",
        columns=["Model", "Source", *ours.headings],
        rows=rows,
        notes=[caption, *notes.caveats(report.present)],
        caption=caption,
        has_papers_models=False,
    )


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
    return _with_models(Table("F1 by answer type", columns, rows, [note]), report, report.shown)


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
    table = Table("Ceilings and errors", ["Model", *results[0].outcomes], rows, [note])
    return _with_models(table, report, results)
