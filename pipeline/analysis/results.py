"""A model's published records, over its seeds. Every score here comes from the records' rows."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from pipeline.config.added import Added
from pipeline.config.project import Project
from pipeline.core.errors import UserError
from pipeline.core.layout import record_on
from pipeline.identity.today import Today
from pipeline.records import Record, Summary
from pipeline.records.agreement import why_not_one_row
from pipeline.records.published import PublishedFolders
from pipeline.records.record import QUESTION_COLUMNS
from pipeline.records.summary import TestScores
from pipeline.scoring.summary import in_slice

METRICS = ("em", "f1")


class ByPassage(NamedTuple):
    """A model's scores in percent, summed over each passage's questions."""

    totals: np.ndarray  # [seeds, passages]
    sizes: np.ndarray  # [passages]: how many questions each has


@dataclass(frozen=True, eq=False)
class Slice:
    """Some of the questions. It serves for every result that has the same rows."""

    name: str
    rows: np.ndarray  # [questions]: true for those that are in it
    title: str | None = None


@dataclass(frozen=True, eq=False)
class Result:
    model: str
    title: str
    records: list[Record]  # one a seed, all made alike and of the same questions and answers
    left_out: dict[str, str]  # the runs that are not, each with the reason
    stale_in: list[str]  # the parameters, data, weights and code that have changed since
    tests: list[TestScores]
    added: Added | None = None  # for a system that was trained elsewhere
    on: str | None = None  # the set of `evaluate_on` that the records are of, if any
    unscored: list[str] = field(default_factory=list)  # finished runs with no record on that set
    # Whether it was trained here with the model's present parameters and data, if by earlier code.
    is_todays_model: bool = False
    alias: str | None = None  # of a grid's numbered model, such as `why.7`

    @property
    def short_name(self) -> str:
        """What a sentence calls it. Commands take this too."""
        return self.alias or self.model

    @cached_property
    def representative(self) -> Record:
        """The record that stands for all of them when two models are paired."""
        return max(self.records, key=_knows_its_answers)

    @property
    def summary(self) -> Summary:
        return self.records[0].summary

    @property
    def label(self) -> str:
        return f"{self.title} (stale)" if self.stale_in else self.title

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
    def _passage_numbers(self) -> np.ndarray:
        return pd.factorize(self.questions["passage"], sort=True)[0]

    @cached_property
    def _sums(self) -> dict[str | Slice, dict[str, ByPassage]]:
        return {}

    def _sum_by_passage(self, part: str | Slice) -> dict[str, ByPassage]:
        kinds = self.questions["type"]
        rows = part.rows if isinstance(part, Slice) else in_slice(kinds.tolist(), part)
        if not rows.any():
            return {}
        passages = self._passage_numbers[rows]
        _, places, sizes = np.unique(passages, return_inverse=True, return_counts=True)
        summed = {}
        for metric in METRICS:
            totals = [np.bincount(places, seed[rows]) for seed in self.scores(metric)]
            summed[metric] = ByPassage(np.stack(totals), sizes)
        return summed

    def by_passage(self, metric: str, part: str | Slice = "full") -> ByPassage | None:
        """On a slice, or one of the paper's by its name. None if it has no questions."""
        if part not in self._sums:
            self._sums[part] = self._sum_by_passage(part)
        return self._sums[part].get(metric)

    def seed_means(self, metric: str, part: str | Slice = "full") -> np.ndarray:
        """Each seed's score. Empty where the slice has no questions, or the test set no scores."""
        if part == "test":
            return np.array([getattr(test, metric) for test in self.tests])
        summed = self.by_passage(metric, part)
        return summed.totals.sum(axis=1) / summed.sizes.sum() if summed else np.array([])

    def mean(self, metric: str, part: str | Slice = "full") -> float | None:
        means = self.seed_means(metric, part)
        return float(means.mean()) if means.size else None

    @cached_property
    def f1_by_epoch(self) -> pd.Series:
        """The mean over its seeds, and NaN for an epoch that one of them lacks."""
        curves = [record.history.set_index("epoch")["f1"] for record in self.records]
        return sum(curves[1:], curves[0]) / len(curves)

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


def _is_record(folder: Path) -> bool:
    return (folder / "metrics.json").exists()


def _with_most_missing(records: list[Record]) -> Added | None:
    marks = filter(None, (Added.find(record.folder) for record in records))
    return max(marks, key=lambda added: added.missing, default=None)


def _knows_its_answers(record: Record) -> bool:
    """Pair against such a record where there is one: an unknown hash differs from no other."""
    return record.summary.answers_hash is not None


def _one_row(records: list[Record], is_stale: Callable[[Record], bool]) -> list[Record]:
    """Of the groups that may be averaged, a current one before any other, and then the largest."""
    groups: list[list[Record]] = []
    for record in records:
        for group in groups:
            if not any(why_not_one_row(member, record) for member in group):
                group.append(record)
                break
        else:
            groups.append([record])
    return max(groups, key=lambda group: (not any(map(is_stale, group)), len(group)))


class PublishedResults:
    """A profile's results, on its scored questions or `on` one of its further sets.

    Each record is read once, however many studies use it.
    """

    def __init__(self, project: Project, on: str | None = None) -> None:
        if on is not None:
            project.check_set(on)
        self._project, self.on = project, on
        self._today, self._published = Today(project), PublishedFolders(project)
        self.record = cache(self._load)
        self._result = cache(self._combine)

    def finished_runs(self, model: str, seeds: Iterable[int] | None = None) -> tuple[str, ...]:
        """The names of those that have a record, though perhaps none on the set. Until one of
        `seeds` has a record the others stand, so that trying a seed takes no row from a table."""
        every = tuple(self._published.runs_of(model))
        if seeds is None:
            return every
        wanted = set(self._project.catalogue.run_names(model, seeds))
        return tuple(name for name in every if name in wanted) or every

    def _folder(self, run: str) -> Path:
        folder = self._published.of(run)
        return record_on(folder, self.on) if self.on else folder

    def _scored(self, runs: Iterable[str]) -> list[str]:
        return [run for run in runs if _is_record(self._folder(run))]

    def _test_scores(self, summary: Summary) -> TestScores | None:
        entered = self._project.leaderboard.get(summary.run_id)
        return TestScores(em=entered.em, f1=entered.f1) if entered else summary.test

    def _load(self, folder: Path) -> Record:
        """With the code that it stands for, so that a kept edit sets no two runs apart."""
        record = Record.load(folder)
        return replace(record, metrics=record.metrics | self._today.code_of(record.summary))

    def _combine(self, model: str, runs: tuple[str, ...]) -> Result:
        catalogue = self._project.catalogue
        is_added = model in catalogue.added
        parameters = None if is_added else catalogue.model(model).parameters
        found = {run: self.record(self._folder(run)) for run in self._scored(runs)}
        stale_in = {
            own.folder: self._today.stale_in(own.summary, parameters, self.on)
            for own in found.values()
        }
        records = _one_row(list(found.values()), lambda record: bool(stale_in[record.folder]))
        counted = {record.folder for record in records}
        reasons = {
            run: next(
                filter(None, (why_not_one_row(own, record) for own in records)), "other settings"
            )
            for run, record in found.items()
            if record.folder not in counted
        }
        changes = parameters and self._today.changes_since(records[0].summary, parameters, self.on)
        tests = (self._test_scores(record.summary) for record in records)
        return Result(
            model=model,
            title=catalogue.title(model),
            records=records,
            left_out=reasons,
            stale_in=list(dict.fromkeys(what for own in records for what in stale_in[own.folder])),
            tests=[] if self.on else [test for test in tests if test],
            added=_with_most_missing(records) if is_added else None,
            on=self.on,
            unscored=[run for run in runs if run not in found],
            is_todays_model=bool(changes and not changes._replace(code=[]).names()),
            alias=None if is_added else catalogue.model(model).alias,
        )

    def of(self, model: str, seeds: Iterable[int] | None = None) -> Result | None:
        """From the records of these seeds, or of all the model's. None if there is none."""
        catalogue, runs = self._project.catalogue, self.finished_runs(model, seeds)
        # By its own name, so that under any other it is the same result as in its studies.
        name = model if model in catalogue.added else catalogue.model(model).name
        return self._result(name, runs) if self._scored(runs) else None

    def of_models(self, models: Iterable[str], seeds: list[int] | None = None) -> dict[str, Result]:
        """Of those of the models that have been run."""
        return {model: result for model in models if (result := self.of(model, seeds))}

    def require(self, model: str) -> Result:
        if result := self.of(model):
            return result
        is_added = model in self._project.catalogue.added
        command = self._project.layout.command
        words = f"add {model} PREDICTIONS" if is_added else f"run {model}"
        if runs := self.finished_runs(model):
            words += f" --on {self.on}" * is_added
            raise UserError(
                f"there is no record of {', '.join(runs)} on the set {self.on!r}; "
                f"`{command(words)}` makes one"
            )
        raise UserError(
            f"{model} has no record on profile {self._project.profile}; "
            f"`{command(words)}` makes one"
        )

    def with_several_seeds(self) -> list[Result]:
        """The models that show how a score varies between seeds."""
        models = [m for m in self._project.catalogue.models if len(self.finished_runs(m)) > 1]
        return list(self.of_models(models).values())


def load_result(project: Project, model: str, seeds: Iterable[int] | None = None) -> Result | None:
    """From the records of these seeds, or of all the model's. None if there is none."""
    return PublishedResults(project).of(model, seeds)


def require_result(project: Project, model: str) -> Result:
    return PublishedResults(project).require(model)
