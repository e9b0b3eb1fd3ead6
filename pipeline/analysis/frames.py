"""A profile's results as DataFrames, for `cnaqanet.Workspace`.

The installed release calls these in a workspace's copy, so their names and arguments are fixed.
"""

import pandas as pd

from pipeline.analysis.render.table_text import plain_columns
from pipeline.analysis.results import PublishedResults, Result
from pipeline.analysis.tables.table import Table
from pipeline.config.project import Project
from pipeline.core.errors import unknown
from pipeline.records import Record

_RUN_COLUMNS = ["model", "seed", "em", "f1", "title", "best_epoch", "stale"]


def runs(project: Project) -> pd.DataFrame:
    """A row for each run that the report counts, with a column for each of its parameters."""
    results = PublishedResults(project).of_models(project.catalogue.models).values()
    rows = [_run_row(result, record) for result in results for record in result.records]
    return pd.DataFrame(rows, columns=None if rows else _RUN_COLUMNS)


def _run_row(result: Result, record: Record) -> dict[str, object]:
    summary = record.summary
    values = [result.model, summary.seed, summary.em, summary.f1, result.title]
    values += [summary.best_epoch, bool(result.stale_in)]
    return dict(zip(_RUN_COLUMNS, values, strict=True)) | summary.deciding


def scores(project: Project, model: str) -> pd.DataFrame:
    """A row for each question and seed."""
    records = PublishedResults(project).require(model).records
    return pd.concat([_questions(project, record) for record in records], ignore_index=True)


def _questions(project: Project, record: Record) -> pd.DataFrame:
    rows = record.scores.rename(columns={"passage": "passage_key"})
    rows.insert(0, "seed", record.summary.seed)
    return rows


def table(project: Project, name: str) -> pd.DataFrame:
    """A table of the report, by the name of its file. Its figures are not rounded."""
    from pipeline.analysis.outputs import study_reports, study_tables  # slow to import
    from pipeline.analysis.tables.claims import claims_table

    published = PublishedResults(project)
    if name == "claims":
        listed = published.of_models(project.listed_models)
        return _as_frame(claims_table(listed, published.with_several_seeds()))
    reports = {report.study.name: report for report in study_reports(project, published)}
    tables = {
        study if kind == "scores" else f"{study}-{kind}": found
        for study, report in reports.items()
        if f"{name}-".startswith(f"{study}-")  # the others' intervals would take time
        for kind, found in study_tables(report).items()
    }
    if name not in tables:
        raise unknown("table", name, tables or [*reports, "claims"])
    return _as_frame(tables[name])


def _as_frame(found: Table) -> pd.DataFrame:
    """Where the report has a word in place of a figure, such as "hidden", this has NaN."""
    frame = pd.DataFrame(plain_columns(found))
    is_numeric = dict(zip(found.columns, found.numeric, strict=True))
    for column in frame:
        if is_numeric.get(column, True):  # the further columns are spreads and intervals' ends
            frame[column] = pd.to_numeric(frame[column], errors="coerce")
    frame.attrs = {"title": found.title, "notes": list(found.notes)}
    return frame
