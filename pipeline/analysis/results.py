"""A model's published records, over its seeds."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from pipeline.config.project import Project
from pipeline.core.errors import UserError
from pipeline.identity.provenance import Provenance
from pipeline.records import Record, Summary
from pipeline.records.agreement import why_unpaired
from pipeline.records.summary import TestScores
from pipeline.scoring.summary import in_slice


@dataclass(frozen=True)
class Result:
    model: str
    title: str
    records: list[Record]  # one a seed, all of the same questions and answers
    left_out: dict[str, str]  # the runs that are of others, each with the reason
    stale_in: list[str]  # the parameters that have changed since
    tests: list[TestScores]

    @property
    def summary(self) -> Summary:
        return self.records[0].summary

    @property
    def test_hashes(self) -> set[str]:
        """Of the test files that its seeds were scored on, as far as they are known."""
        return {record.summary.test_hash for record in self.records if record.summary.test_hash}

    @property
    def questions(self) -> pd.DataFrame:
        return self.records[0].scores

    def rows_in(self, slice_name: str) -> np.ndarray:
        return in_slice(self.questions["type"].tolist(), slice_name)

    def scores(self, metric: str, slice_name: str = "full") -> np.ndarray:
        """[seeds, questions], in percent."""
        every = np.stack([100 * record.scores[metric].to_numpy() for record in self.records])
        return every[:, self.rows_in(slice_name)]

    def mean(self, metric: str, slice_name: str = "full") -> float | None:
        if slice_name == "test":
            values = np.array([getattr(test, metric) for test in self.tests])
        else:
            values = self.scores(metric, slice_name)
        return float(values.mean()) if values.size else None

    def outcomes(self) -> dict[str, float]:
        """Shares of all questions, in percent. An error is an answer that is no exact match."""
        rows = pd.concat([record.scores for record in self.records], ignore_index=True)
        labelled, wrong = rows["labelled_heads"] != "", rows["em"] < 1
        pairs = zip(rows["head"], rows["labelled_heads"], strict=True)
        fitting = np.array([head in heads.split() for head, heads in pairs])
        shares = {
            "Ceiling": labelled,
            "Correct": ~wrong,
            "No label": wrong & ~labelled,
            "Wrong head": wrong & labelled & ~fitting,
            "Right head, wrong answer": wrong & fitting,
        }
        return {name: 100 * float(share.mean()) for name, share in shares.items()}


def _agreeing(records: list[Record]) -> list[Record]:
    """The largest group that is of the same questions and answers."""
    groups: list[list[Record]] = []
    for record in records:
        fitting = (g for g in groups if not any(why_unpaired(other, record) for other in g))
        if group := next(fitting, None):
            group.append(record)
        else:
            groups.append([record])
    return max(groups, key=len)


def _test_scores(project: Project, summary: Summary) -> TestScores | None:
    entered = project.leaderboard.get(summary.run_id)
    return TestScores(em=entered.em, f1=entered.f1) if entered else summary.test


def load_result(project: Project, model: str, seeds: Iterable[int] | None = None) -> Result | None:
    """From the records of these seeds, or of all the model's. None if there is none."""
    entry, runs = project.catalogue.model(model), project.catalogue.runs(model, seeds)
    folders = [project.layout.published(run.name) for run in runs]
    found = [Record.load(folder) for folder in folders if (folder / "metrics.json").exists()]
    if not found:
        return None
    records = _agreeing(found)
    reasons = {r.folder.name: why_unpaired(records[0], r) for r in found}
    today = Provenance(parameters=entry.parameters, seed=0)
    changes = (record.summary.against(today).beyond_rounding() for record in records)
    tests = (_test_scores(project, record.summary) for record in records)
    return Result(
        model=entry.name,
        title=entry.title,
        records=records,
        left_out={run: reason for run, reason in reasons.items() if reason},
        stale_in=sorted({key for change in changes for key in change.parameters}),
        tests=[test for test in tests if test],
    )


def require_result(project: Project, model: str) -> Result:
    result = load_result(project, model)
    if result is None:
        raise UserError(f"{model} has no record on profile {project.profile}; run it first")
    return result
