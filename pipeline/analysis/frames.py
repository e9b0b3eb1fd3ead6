"""A profile's results as DataFrames, for `cnaqanet.Workspace`."""

from pathlib import Path
from typing import Any

import pandas as pd

from pipeline.analysis.render.table_text import plain_columns
from pipeline.analysis.results import PublishedResults, Result
from pipeline.analysis.run_facts import compute_of
from pipeline.analysis.tables.table import NAME, Table
from pipeline.config.project import Project
from pipeline.core.errors import UserError, unknown, warn
from pipeline.records import Record
from pipeline.records.rescoring import in_order_of_scores, rescore
from pipeline.records.scored_questions import scored_questions

_RUN_COLUMNS = ["model", "seed", "em", "f1", "title", "stale"]
_CURVE_COLUMNS = ["model", "seed", "epoch", "step", "loss", "em", "f1", "seconds"]


def as_json(frame: pd.DataFrame) -> dict[str, Any]:
    """All that is needed to rebuild a frame. pandas' own JSON would round it, and lose `attrs`."""
    columns = [
        {"name": name, "dtype": str(column.dtype), "values": column.tolist()}
        for name, column in frame.items()
    ]
    return {"columns": columns, "attrs": frame.attrs}


def runs(project: Project) -> pd.DataFrame:
    """A row for each run that the report counts, with a column for each of its parameters."""
    catalogue = project.catalogue
    results = PublishedResults(project).of_models([*catalogue.models, *catalogue.added]).values()
    rows = [_run_row(result, record) for result in results for record in result.records]
    return pd.DataFrame(rows, columns=None if rows else _RUN_COLUMNS)


def _run_row(result: Result, record: Record) -> dict[str, object]:
    summary = record.summary
    values = (result.model, summary.seed, summary.em, summary.f1, result.title)
    row: dict[str, object] = dict(zip(_RUN_COLUMNS, (*values, bool(result.stale_in)), strict=True))
    if result.added:
        return row
    return row | {"best_epoch": summary.best_epoch} | compute_of(record) | summary.deciding


def curves(project: Project) -> pd.DataFrame:
    """A row for each epoch of each run that the report counts."""
    results = PublishedResults(project).of_models(project.catalogue.models).values()
    rows = [
        {"model": result.model, "seed": record.summary.seed, **epoch}
        for result in results
        for record in result.records
        for epoch in record.history.to_dict("records")
    ]
    return pd.DataFrame(rows, columns=_CURVE_COLUMNS)


def scores(project: Project, model: str, on: str | None, source: Path | None) -> pd.DataFrame:
    """A row for each question and seed. `source` is a copy of the data from elsewhere."""
    result = PublishedResults(project, on).require(model)
    texts = _texts(project, result.representative, source)
    seeds = []
    for record in result.records:
        rows = record.scores.rename(columns={"passage": "passage_key"})
        rows.insert(0, "seed", record.summary.seed)
        if texts is not None:
            rows = rows.join(texts).assign(answer=_answers(project, record, source))
        seeds.append(rows)
    return pd.concat(seeds, ignore_index=True)


def _texts(project: Project, record: Record, source: Path | None) -> pd.DataFrame | None:
    """Passages, questions and gold answers in the order of the record's rows, if at hand."""
    try:
        questions = scored_questions(project, record, source).questions
    except UserError:
        if source:
            raise
        return None
    ordered = (questions[row] for row in in_order_of_scores(questions))
    rows = [(q.passage, q.text, "; ".join(q.answers[0].scored_texts)) for q in ordered]
    return pd.DataFrame(rows, columns=["passage", "question", "gold"])


def _answers(project: Project, record: Record, source: Path | None) -> list[str | None] | None:
    try:
        found = rescore(project, record, source)
    except UserError:
        if record.has_answers:
            raise
        return None  # as in a record of the first release
    for warning in found.warnings:
        warn(warning)
    return [None if given.texts is None else "; ".join(given.texts) for given in found.answers]


def table(project: Project, name: str) -> pd.DataFrame:
    """A table of the report, by the name of its file. Its figures are not rounded."""
    from pipeline.analysis.outputs import profile_tables, study_tables  # slow to import
    from pipeline.analysis.profile import ProfileAnalysis

    analysis = ProfileAnalysis(project)
    tables = {
        study if kind == "scores" else f"{study}-{kind}": found
        for study, report in zip(analysis.studies, analysis.reports, strict=True)
        if f"{name}-".startswith(f"{study}-")  # the others' intervals would take time
        for kind, found in study_tables(report).items()
    }
    if name not in tables:
        tables |= profile_tables(analysis)
    if name not in tables:
        raise unknown("table", name, dict.fromkeys([*tables, *analysis.studies]))
    return _as_frame(tables[name])


def _as_frame(found: Table) -> pd.DataFrame:
    """Where the report has a word in place of a figure, such as "hidden", this has NaN.

    The column of names is left out, so that a table of scores holds only numbers beside its titles.
    """
    frame = pd.DataFrame(plain_columns(found)).drop(columns=NAME, errors="ignore")
    is_numeric = dict(zip(found.columns, found.numeric, strict=True))
    for column in frame:
        if is_numeric.get(column, True):  # the further columns are spreads and intervals' ends
            frame[column] = pd.to_numeric(frame[column], errors="coerce")
    frame.attrs = {"title": found.title, "notes": list(found.notes)}
    return frame
