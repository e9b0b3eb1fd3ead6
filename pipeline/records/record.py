"""Reads a record, and checks that its files agree with one another."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from pipeline.core.errors import UserError
from pipeline.core.layout import Layout, record_on
from pipeline.core.storage import read_versioned
from pipeline.records.answers import ANSWERS_FILE
from pipeline.records.files import SCORE_COLUMNS
from pipeline.records.summary import FORMAT, GroupScores, Summary

# Rows are put in this order, so that they pair up however a file was sorted. DROP repeats an id,
# but within one passage, where the order of two questions of one type changes no interval.
QUESTION_COLUMNS = ["passage_id", "query_id", "passage", "type"]
_HISTORY_COLUMNS = ["epoch", "loss", "em", "f1", "seconds"]


@dataclass(frozen=True)
class Record:
    folder: Path
    metrics: dict[str, Any]  # `summary` as plain values
    history: pd.DataFrame  # a row an epoch
    scores: pd.DataFrame  # a row a question
    # The code as it was. In the report, `summary` has it with the edits that were kept since.
    stored_code: Mapping[str, str]

    @classmethod
    def load(cls, folder: Path) -> "Record":
        metrics = read_versioned(folder / "metrics.json", FORMAT)
        summary = Summary.parse(metrics, folder)
        # A setting that is newer than the record has its default, which is what the run did.
        metrics["parameters"] = summary.parameters.model_dump(mode="json")
        history, scores = _read_history(folder), _read_scores(folder)
        if faults := dict.fromkeys(_faults(summary, history, scores)):
            raise _damaged(folder, "; ".join(faults))
        return cls(folder, metrics, history, scores, summary.all_code())

    @cached_property
    def summary(self) -> Summary:
        """The run's provenance and overall scores."""
        return Summary.parse(self.metrics, self.folder)

    @property
    def run_name(self) -> str:
        """Such as best-13, also for the run's record on a further set."""
        return (self.folder.parents[1] if self.summary.evaluated_on else self.folder).name

    @property
    def has_answers(self) -> bool:
        """The first release stored none. `load` never reads them; `rescoring.rescore` does."""
        return (self.folder / ANSWERS_FILE).exists()

    def was_made_in(self, layout: Layout) -> bool:
        """Whether this workspace's model and predictions are those of the record."""
        made = layout.record(self.run_name)
        if name := self.summary.evaluated_on:
            made = record_on(made, name)
        summary = Summary.find(made)
        return summary is not None and summary == Summary.find(self.folder)


def _damaged(folder: Path, fault: str) -> UserError:
    return UserError(f"the record {folder} is damaged: {fault}")


def _read_table(path: Path, types: Mapping[str, type]) -> pd.DataFrame:
    try:
        table = pd.read_csv(path, dtype=types, keep_default_na=False)
    except (ValueError, OverflowError) as error:
        raise _damaged(path.parent, f"{path.name}: {error}") from None
    if missing := [column for column in types if column not in table]:
        fault = f"{path.name} has no column {missing[0]!r}. Columns are separated by commas."
        raise _damaged(path.parent, fault)
    return table


def _read_history(folder: Path) -> pd.DataFrame:
    types = dict.fromkeys(_HISTORY_COLUMNS, float) | {"epoch": int}
    return _read_table(folder / "history.csv", types).sort_values("epoch", ignore_index=True)


def _read_scores(folder: Path) -> pd.DataFrame:
    types = dict.fromkeys(SCORE_COLUMNS, str) | {"numbers": int, "em": float, "f1": float}
    scores = _read_table(folder / "scores.csv", types)[list(SCORE_COLUMNS)]
    for column in ("passage_id", "query_id"):  # a spreadsheet drops the apostrophe of `csv_text`
        if scores[column].str.startswith("'").any():  # seldom, and the search is slow
            scores[column] = scores[column].str.replace(r"^'(\s*[=+@-])", r"\1", regex=True)
    return scores.sort_values(QUESTION_COLUMNS, kind="stable", ignore_index=True)


def _faults(summary: Summary, history: pd.DataFrame, scores: pd.DataFrame) -> Iterator[str]:
    if not np.isfinite(history[_HISTORY_COLUMNS].to_numpy()).all():
        yield "history.csv has a value that is not a finite number"
    if not scores["em"].isin([0, 1]).all():
        yield "scores.csv has an `em` that is neither 0 nor 1"
    if not scores["f1"].between(0, 1).all():
        yield "scores.csv has an `f1` that is not between 0 and 1"
    overall = GroupScores(em=summary.em, f1=summary.f1, questions=summary.questions)
    groups = [(overall, np.ones(len(scores), dtype=bool))]
    for column, stated in (("type", summary.by_type), ("head", summary.by_head)):
        names = scores[column].to_numpy()
        groups += [(group, names == name) for name, group in stated.items()]
    values = 100 * scores[["em", "f1"]].to_numpy()
    for group, rows in groups:
        totals = [(score or 0) * group.questions for score in (group.em, group.f1)]
        if rows.sum() != group.questions or not np.allclose(values[rows].sum(0), totals, rtol=1e-9):
            yield "scores.csv and metrics.json disagree"
