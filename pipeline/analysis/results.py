"""A model's published records, over its seeds."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from pipeline.config.project import Project
from pipeline.core.errors import UserError
from pipeline.records import Record, flatten
from pipeline.scoring.summary import in_slice

# These say how a run was carried out, not what was run.
_INCIDENTAL = ("training.precision", "training.checkpoint_seconds")


def differences(ours: dict[str, Any], theirs: dict[str, Any]) -> dict[str, tuple[Any, Any]]:
    a, b = flatten(ours), flatten(theirs)
    return {key: (a.get(key), b.get(key)) for key in sorted(a | b) if a.get(key) != b.get(key)}


@dataclass(frozen=True)
class Result:
    model: str
    title: str
    records: list[Record]
    stale_in: list[str]  # the parameters that have changed since
    tests: list[dict[str, float]]

    @property
    def metrics(self) -> dict[str, Any]:
        return self.records[0].metrics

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
            values = np.array([test[metric] for test in self.tests])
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


def load_result(project: Project, model: str) -> Result | None:
    folders = [project.layout.published(run) for run in project.runs([model])]
    records = [Record.load(folder) for folder in folders if (folder / "metrics.json").exists()]
    if not records:
        return None
    if len({record.metrics["questions_hash"] for record in records}) > 1:
        raise UserError(f"the seeds of {model} scored different questions; run it again")
    today = project.parameters(model).model_dump(mode="json")
    changed = {key for r in records for key in differences(r.metrics["parameters"], today)}
    given = [project.leaderboard.get(record.metrics["run_id"]) for record in records]
    tests = [
        scores.model_dump() if scores else record.metrics["test"]
        for scores, record in zip(given, records, strict=True)
    ]
    stale_in = sorted(changed.difference(_INCIDENTAL))
    return Result(model, project.title(model), records, stale_in, [test for test in tests if test])


def require_result(project: Project, model: str) -> Result:
    result = load_result(project, model)
    if result is None:
        raise UserError(f"{model} has no record on profile {project.profile}; run it first")
    return result
