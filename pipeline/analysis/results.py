"""A model's published records, over its seeds. Every score here comes from the records' rows."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache, cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd

from pipeline.config.project import Project
from pipeline.core.errors import UserError
from pipeline.identity.provenance import Provenance
from pipeline.records import Record, Summary
from pipeline.records.agreement import why_unpaired
from pipeline.records.record import QUESTION_COLUMNS
from pipeline.records.summary import TestScores
from pipeline.scoring.summary import SLICES, in_slice

METRICS = ("em", "f1")


class ByPassage(NamedTuple):
    """A model's scores in percent, summed over each passage's questions."""

    totals: np.ndarray  # [seeds, passages]
    sizes: np.ndarray  # [passages]: how many questions each has


@dataclass(frozen=True, eq=False)
class Result:
    model: str
    title: str
    records: list[Record]  # one a seed, all of the same questions and answers
    left_out: dict[str, str]  # the runs that are of others, each with the reason
    stale_in: list[str]  # the parameters that have changed since
    tests: list[TestScores]

    @cached_property
    def representative(self) -> Record:
        """The record that stands for all of them when two models are paired."""
        return max(self.records, key=_knows_its_answers)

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

    @cached_property
    def pairing_key(self) -> tuple[str, str | None, int]:
        """Results with equal keys can be paired, which spares comparing their rows."""
        rows = pd.util.hash_pandas_object(self.questions[QUESTION_COLUMNS], index=False)
        made_by = self.representative.summary
        return made_by.questions_hash, made_by.answers_hash, hash(rows.to_numpy().tobytes())

    def scores(self, metric: str) -> np.ndarray:
        """[seeds, questions], in percent."""
        return np.stack([100 * record.scores[metric].to_numpy() for record in self.records])

    @cached_property
    def by_passage(self) -> dict[tuple[str, str], ByPassage]:
        """By metric and slice. A slice without questions is left out."""
        kinds, passages = self.questions["type"].tolist(), self.questions["passage"]
        passage_of = pd.factorize(passages, sort=True)[0]
        scores = {metric: self.scores(metric) for metric in METRICS}
        summed = {}
        for name in SLICES:
            rows = in_slice(kinds, name)
            _, places, sizes = np.unique(passage_of[rows], return_inverse=True, return_counts=True)
            for metric in METRICS if rows.any() else ():
                totals = np.stack([np.bincount(places, seed[rows]) for seed in scores[metric]])
                summed[metric, name] = ByPassage(totals, sizes)
        return summed

    def seed_means(self, metric: str, slice_name: str = "full") -> np.ndarray:
        """Each seed's score. Empty where the slice has no questions, or the test set no scores."""
        if slice_name == "test":
            return np.array([getattr(test, metric) for test in self.tests])
        summed = self.by_passage.get((metric, slice_name))
        return summed.totals.sum(axis=1) / summed.sizes.sum() if summed else np.array([])

    def mean(self, metric: str, slice_name: str = "full") -> float | None:
        means = self.seed_means(metric, slice_name)
        return float(means.mean()) if means.size else None

    @cached_property
    def outcomes(self) -> dict[str, float]:
        """Shares of all questions, in percent. An error is an answer that is no exact match."""
        rows = pd.concat([record.scores for record in self.records], ignore_index=True)
        labelled, wrong = rows["labelled_heads"] != "", rows["em"] < 1
        pairs = zip(rows["head"].tolist(), rows["labelled_heads"].tolist(), strict=True)
        fitting = np.array([head in heads.split() for head, heads in pairs], dtype=bool)
        shares = {
            "Ceiling": labelled,
            "Correct": ~wrong,
            "No label": wrong & ~labelled,
            "Wrong head": wrong & labelled & ~fitting,
            "Right head, wrong answer": wrong & fitting,
        }
        return {name: 100 * float(share.mean()) for name, share in shares.items()}


def _knows_its_answers(record: Record) -> bool:
    """Pair against such a record where there is one: an unknown hash differs from no other."""
    return record.summary.answers_hash is not None


def _agreeing(records: list[Record]) -> list[Record]:
    """The largest group that is of the same questions and answers."""
    groups: list[list[Record]] = []
    for record in records:
        for group in groups:
            if not why_unpaired(max(group, key=_knows_its_answers), record):
                group.append(record)
                break
        else:
            groups.append([record])
    return max(groups, key=len)


class PublishedResults:
    """A profile's results. Each record is read once, however many studies use it."""

    def __init__(self, project: Project) -> None:
        self._project = project
        self._record = cache(Record.load)
        self._result = cache(self._combine)

    def _finished_runs(self, model: str, seeds: Iterable[int] | None = None) -> tuple[str, ...]:
        names = (run.name for run in self._project.catalogue.runs(model, seeds))
        folder_of = self._project.layout.published
        return tuple(name for name in names if (folder_of(name) / "metrics.json").exists())

    def _test_scores(self, summary: Summary) -> TestScores | None:
        entered = self._project.leaderboard.get(summary.run_id)
        return TestScores(em=entered.em, f1=entered.f1) if entered else summary.test

    def _combine(self, model: str, runs: tuple[str, ...]) -> Result:
        entry = self._project.catalogue.model(model)
        found = {run: self._record(self._project.layout.published(run)) for run in runs}
        records = _agreeing(list(found.values()))
        standard = max(records, key=_knows_its_answers)
        reasons = {run: why_unpaired(standard, record) for run, record in found.items()}
        today = Provenance(parameters=entry.parameters, seed=0)
        changes = (record.summary.against(today).beyond_rounding() for record in records)
        tests = (self._test_scores(record.summary) for record in records)
        return Result(
            model=entry.name,
            title=entry.title,
            records=records,
            left_out={run: reason for run, reason in reasons.items() if reason},
            stale_in=sorted({key for change in changes for key in change.parameters}),
            tests=[test for test in tests if test],
        )

    def of(self, model: str, seeds: Iterable[int] | None = None) -> Result | None:
        """From the records of these seeds, or of all the model's. None if there is none."""
        runs = self._finished_runs(model, seeds)
        return self._result(model, runs) if runs else None

    def of_models(self, models: Iterable[str], seeds: list[int] | None = None) -> dict[str, Result]:
        """Of those of the models that have been run."""
        return {model: result for model in models if (result := self.of(model, seeds))}

    def require(self, model: str) -> Result:
        if result := self.of(model):
            return result
        raise UserError(f"{model} has no record on profile {self._project.profile}; run it first")

    def with_several_seeds(self) -> list[Result]:
        """The models that can lend their seed noise."""
        models = [m for m in self._project.catalogue.models if len(self._finished_runs(m)) > 1]
        return list(self.of_models(models).values())


def load_result(project: Project, model: str, seeds: Iterable[int] | None = None) -> Result | None:
    """From the records of these seeds, or of all the model's. None if there is none."""
    return PublishedResults(project).of(model, seeds)


def require_result(project: Project, model: str) -> Result:
    return PublishedResults(project).require(model)
