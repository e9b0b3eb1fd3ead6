"""The studies' results for a terminal: a narrow table each, and then every caveat once."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from pipeline.analysis import notes
from pipeline.analysis.findings import study_findings
from pipeline.analysis.profile import ProfileAnalysis
from pipeline.analysis.render.table_text import markdown, markdown_notes
from pipeline.analysis.results import Result
from pipeline.analysis.studies import StudyReport
from pipeline.analysis.tables.contrasts import effects_table
from pipeline.analysis.tables.scores import how_to_read, scores_table
from pipeline.analysis.tables.table import Score, Table

_MOST_ROWS = 20


def _general_notes(results: Sequence[Result], tables: Sequence[Table]) -> list[str]:
    """Those that can be said of several studies in one sentence."""
    scores = [own for table in tables for own in table.column("Full F1") if isinstance(own, Score)]
    return [how_to_read(scores), *notes.notices(results), *notes.epoch_notes(results)]


def _own_notes(analysis: ProfileAnalysis, report: StudyReport, scores: Table) -> list[str]:
    general = _general_notes(report.present, [scores])
    found = [note for note in scores.notes if note not in general]
    runs_of = analysis.published.finished_runs
    for_the_study = {run for own in report.results for run in runs_of(own, report.study.own_seeds)}
    if others := [
        run for own in report.results for run in runs_of(own) if run not in for_the_study
    ]:
        found.append(f"The study names its own seeds, and so leaves out {notes.some(others)}.")
    return found


def _narrow(report: StudyReport, scores: Table, own_notes: list[str]) -> Table:
    """A grid's main effects, or any other study's F1 scores."""
    if report.study.kind == "grid" and report.questions and (effects := effects_table(report)):
        table = effects.only("Effect", "F1", "Verdict")
        table = replace(table, rows=table.rows[: len(report.study.factors)])
    else:
        table = scores.only("Model", "Arithmetic F1", "Span F1", "Full F1")
    said = [study_findings(report), *own_notes]
    if len(table.rows) > _MOST_ROWS:
        said.insert(0, f"These are the first {_MOST_ROWS} of {len(table.rows)} rows.")
    return replace(table, title=scores.title, rows=table.rows[:_MOST_ROWS], notes=said)


def results_text(analysis: ProfileAnalysis, studies: Sequence[str]) -> str:
    """Of those of the studies that have a record."""
    reports = [own for own in analysis.reports if own.study.name in studies and own.present]
    if not reports:
        return "Nothing has been run yet.\n"
    scores = {report: scores_table(report) for report in reports}
    own_notes = {report: _own_notes(analysis, report, scores[report]) for report in reports}
    times_said = Counter(note for said in own_notes.values() for note in said)
    shared = [note for note, times in times_said.items() if times > 1]
    tables = (
        _narrow(report, scores[report], [note for note in said if note not in shared])
        for report, said in own_notes.items()
    )
    results = list({own.model: own for report in reports for own in report.present}.values())
    caveats = Table("", [], [], [*_general_notes(results, list(scores.values())), *shared])
    return "\n".join([*map(markdown, tables), f"Notes:\n{markdown_notes(caveats)}\n"])
