"""A study's tables of differences: from the baseline, from step to step, and a grid's effects."""

from collections.abc import Mapping, Sequence

from pipeline.analysis import causes, notes
from pipeline.analysis.over_epochs import late_change
from pipeline.analysis.stats.comparison import NOT_RUN
from pipeline.analysis.stats.contrast import Contrast
from pipeline.analysis.stats.effects import is_fraction
from pipeline.analysis.stats.intervals import Interval
from pipeline.analysis.studies import MEASURES, StudyReport
from pipeline.analysis.tables.model_columns import with_model_columns
from pipeline.analysis.tables.table import Cell, Established, Table, signed
from pipeline.analysis.tables.tuning import tuning_notes

_MOST_WARNINGS = 3


def covers_passages_only(report: StudyReport) -> bool:
    return notes.PASSAGES_ONLY in notes.interval_notes(report.shown, report.estimator)


def intervals_name(report: StudyReport) -> str:
    return "95% intervals over passages only" if covers_passages_only(report) else "95% intervals"


def judged_interval(report: StudyReport, contrast: Contrast) -> Interval | None:
    """Marked if it is established."""
    if not contrast.estimate:
        return None
    interval = contrast.estimate.interval
    return Established(*interval) if report.verdict_on(contrast).sign else interval


def _estimates(report: StudyReport, contrast: Contrast) -> list[Cell]:
    if contrast.problem:
        return [contrast.problem] * len(MEASURES)
    estimates = (contrast.on(*measure).estimate for measure in MEASURES.values())
    f1, *others = (own.interval if own else None for own in estimates)
    return [judged_interval(report, contrast) if contrast in report.verdicts else f1, *others]


def method(report: StudyReport, unit: str) -> str:
    over_seeds = "" if covers_passages_only(report) else ", and from Student's t over seeds"
    return f"{unit}. Intervals come from a paired bootstrap over passages{over_seeds}."


def exploratory_note(report: StudyReport) -> str:
    further = {"grid": "Interactions and slices", "list": "Effects and slices"}
    what = further[report.study.kind] if report.study.cells else "Slices"
    number = notes.counted(report.exploratory_family.size, "comparison")
    return (
        f"{what} are exploratory: they are corrected as a family of their own, of {number} (Holm), "
        "and are worth a study of their own before they are believed."
    )


def _method(report: StudyReport, rows: Sequence[Contrast]) -> list[str]:
    sentences = [method(report, "Points of F1 or EM")]
    judged = [own for own in rows if own in report.verdicts and report.verdicts[own].ruling]
    if any(own in report.questions for own in judged):
        number = notes.counted(report.family.size, "comparison")
        sentences.append(f"Verdicts are on F1, and corrected for the study's {number} (Holm).")
    ruled_by = (report.verdicts[own].ruling for own in judged if own in report.questions)
    if any(ruling and ruling.family is not report.family for ruling in ruled_by):
        sentences.append("What another study asks about too has the more cautious verdict in both.")
    if any(own not in report.questions for own in judged):
        sentences.append(exploratory_note(report))
    return sentences


def _still_moving(report: StudyReport, rows: Sequence[Contrast]) -> list[str]:
    moving = [
        f"{contrast.name} ({signed(change)})"
        for contrast, curve in report.curves.items()
        if contrast in rows and (change := late_change(curve, report.study.within))
    ]
    note = (
        "Still moving when training ended, by so much F1 over its later epochs: "
        f"{notes.some(moving)}. Longer training may give another result."
    )
    return [note] if moving else []


def _table(
    report: StudyReport,
    title: str,
    row_name: str,
    contrasts: Sequence[Contrast],
    further: Mapping[str, Mapping[Contrast, Cell]],
    own_notes: Sequence[str],
) -> Table | None:
    """A row for each contrast that has been run. A further column is left out if it is empty."""
    run = [contrast for contrast in contrasts if contrast.problem != NOT_RUN]
    if not run:
        return None
    verdicts = {contrast: verdict.text for contrast, verdict in report.verdicts.items()}
    columns = {
        name: cells
        for name, cells in {"Verdict": verdicts, **further}.items()
        if any(cells.get(contrast) is not None for contrast in run)
    }
    rows = [
        [own.name, *_estimates(report, own), *(cells.get(own) for cells in columns.values())]
        for own in run
    ]
    every_note = [*_method(report, run), *own_notes, *tuning_notes(report)]
    every_note += _still_moving(report, run)
    every_note += notes.interval_notes(report.shown, report.estimator)
    every_note += notes.caveats(report.shown)
    if missing := [contrast.name for contrast in contrasts if contrast.problem == NOT_RUN]:
        absent = "No record on this set" if report.on else "Not run"
        every_note.append(f"{absent}: {notes.some(missing)}.")
    header = [row_name, *MEASURES, *columns]
    title += f", with {intervals_name(report)}"
    return Table(title, header, rows, every_note, not_in_a_paper=("Verdict", "What differs"))


def _causes(
    report: StudyReport, pairs: Mapping[Contrast, tuple[str, str]]
) -> tuple[dict[Contrast, Cell], list[str]]:
    """What differs in each pair of models, and a warning wherever that is much."""
    cells: dict[Contrast, Cell] = {}
    warnings = []
    for contrast, (before, after) in pairs.items():
        if not contrast.problem:
            first, second = report.results[before], report.results[after]
            differs = causes.what_differs(first, second)
            cells[contrast] = causes.in_a_cell(differs)
            if not causes.is_ablation(differs):
                warning = causes.no_ablation_warning(second.short_name, first.short_name, differs)
                if causes.can_be_listed(differs):
                    warning += " The command cnaqanet compare lists them."
                warnings.append(warning)
    return cells, warnings[:_MOST_WARNINGS]


def _with_later_models(
    table: Table | None, report: StudyReport, pairs: Mapping[Contrast, tuple[str, str]]
) -> Table | None:
    """What differs already says at which levels a model stands."""
    models = [after for contrast, (_, after) in pairs.items() if contrast.problem != NOT_RUN]
    return table and with_model_columns(table, report, models, shows_levels=False)


def differences_table(report: StudyReport) -> Table | None:
    """Each model less the baseline. None until both of some pair have been run."""
    baseline = report.study.baseline
    pairs = {contrast: (baseline, model) for model, contrast in report.differences.items()}
    cells, warnings = _causes(report, pairs)
    title = f"Differences from {report.label(baseline)}"
    table = _table(report, title, "Model", list(pairs), {"What differs": cells}, warnings)
    return _with_later_models(table, report, pairs)


def steps_table(report: StudyReport) -> Table | None:
    pairs = {step.gain: (step.before, step.after) for step in report.steps}
    cells, warnings = _causes(report, pairs)
    reached = {gain: report.results[pairs[gain][1]].mean("f1") for gain in cells}
    further: dict[str, Mapping[Contrast, Cell]] = {"F1 after": reached, "What differs": cells}
    note = "A step's gain is over the step before it. In another order, the gains may differ."
    table = _table(report, "Gain of each step", "Step", list(pairs), further, [note, *warnings])
    return _with_later_models(table, report, pairs)


def effects_table(report: StudyReport) -> Table | None:
    own_notes = [
        "An effect is what having the part gains, or the level after the arrow, averaged over the "
        "other factors' levels. An interaction (×) is what two changes gain together beyond the "
        "sum of their gains alone."
    ]
    partial = {own: effect.partial for effect, own in report.effects if effect.weights}
    if any(partial.values()):
        own_notes.append("Until all is run, an effect rests on some combinations of those levels.")
    if is_fraction(report.study.factors, report.study.cells):
        own_notes.append(
            "This is a fraction of the grid. A row also holds the interactions that cannot be "
            "told apart from it, and those of three or more factors are taken to be small."
        )
    aliases = {own: "; ".join(effect.aliases) or None for effect, own in report.effects}
    further = {"Combinations run": partial, "Cannot be told apart from": aliases}
    return _table(report, "Effects of the factors", "Effect", list(aliases), further, own_notes)
