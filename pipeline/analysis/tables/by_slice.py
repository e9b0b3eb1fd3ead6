"""A study's tables on the slices of params.yaml: each model's scores, and the differences."""

from pipeline.analysis import notes
from pipeline.analysis.results import METRICS, Slice
from pipeline.analysis.studies import StudyReport
from pipeline.analysis.tables import contrasts, scores
from pipeline.analysis.tables.model_columns import with_model_columns
from pipeline.analysis.tables.table import Cell, Table

_COLUMNS_AT_ONCE = 8


def _with_questions(report: StudyReport) -> list[Slice]:
    return [own for own in report.slices.known if own.rows.any()]


def _what_they_hold(report: StudyReport) -> list[str]:
    """The size of each slice, or why the table lacks it."""
    assert report.reference
    passages = report.reference.questions["passage"]
    found = []
    for own in _with_questions(report):
        name = f"{own.name} ({own.title})" if own.title else own.name
        questions = notes.counted(int(own.rows.sum()), "question")
        found.append(
            f"{name} has {questions} on {notes.counted(passages[own.rows].nunique(), 'passage')}."
        )
    if empty := [own.name for own in report.slices.known if not own.rows.any()]:
        found.append(f"No question is in {notes.some(empty, most=12)}.")
    names_by_reason: dict[str, list[str]] = {}
    for name, reason in report.slices.unavailable.items():
        names_by_reason.setdefault(reason, []).append(name)
    for reason, names in names_by_reason.items():
        found.append(f"There are no figures for {notes.some(names, most=12)}: {reason}.")
    return found


def slice_scores_table(report: StudyReport) -> Table | None:
    if not (report.slices.known or report.slices.unavailable):
        return None
    columns = {
        f"{own.name} {metric.upper()}": scores.with_best_marked(
            [scores.over_seeds(result.seed_means(metric, own)) for result in report.shown]
        )
        for own in _with_questions(report)
        for metric in METRICS
    }
    labels = [report.label(result.model) for result in report.shown]
    rows: list[list[Cell]] = [list(row) for row in zip(labels, *columns.values(), strict=True)]
    reading = [scores.how_to_read(next(iter(columns.values())))] if columns else []
    table = Table(
        "Scores by slice",
        ["Model", *columns],
        rows if columns else [],
        reading + _what_they_hold(report),
        columns_at_once=_COLUMNS_AT_ONCE,
    )
    models = [result.model for result in report.shown]
    return with_model_columns(table, report, models, shows_levels=False)


def slice_differences_table(report: StudyReport) -> Table | None:
    """What the study's design asks about, within each slice."""
    slices = _with_questions(report)
    if not (slices and report.asked):
        return None
    rows: list[list[Cell]] = [
        [row.name, *(contrasts.judged_interval(report, row.on(part=own)) for own in slices)]
        for row in report.asked
    ]
    every_note = [contrasts.method(report, "Points of F1"), _what_a_row_is(report)]
    if not contrasts.covers_passages_only(report):
        every_note.append(contrasts.exploratory_note(report))
    every_note += notes.interval_notes(report.shown, report.estimator, slices)
    return Table(
        f"Differences by slice, with {contrasts.intervals_name(report)}",
        ["Difference", *(own.name for own in slices)],
        rows,
        every_note,
        columns_at_once=_COLUMNS_AT_ONCE,
    )


def _what_a_row_is(report: StudyReport) -> str:
    if report.study.kind == "steps":
        return "A row is a step's gain over the step before it."
    if report.study.kind == "grid":
        return "A row is an effect, as in the table of effects."
    row = f"A row is a model less {report.label(report.study.baseline)}"
    has_effects = any(contrast.estimate for _, contrast in report.effects)
    return f"{row}, or an effect as in the table of effects." if has_effects else f"{row}."
