"""Finds or makes the MLflow run of a training run, and logs the points and parameters it lacks."""

import json
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

from pipeline.core.layout import run_name
from pipeline.core.storage import digest
from pipeline.tracking import tags
from pipeline.tracking.experiments import is_deleted, runs_in

_CURVES = {"loss": "train_loss", "em": "dev_em", "f1": "dev_f1"}  # by the history's column
_SCORE_TOLERANCE = 1e-6


class Point(NamedTuple):
    metric: str
    step: int  # the epoch, or 0 for a score of the whole run


@dataclass(frozen=True)
class Training:
    """A run as far as it has come. Times are in seconds since 1970."""

    model: str
    run_id: str
    seed: int
    parameters: Mapping[str, Any]  # by dotted key
    history: list[dict[str, Any]]
    final_scores: Mapping[str, float]
    started: float
    times_from: str  # tells a reader how far to trust `started`

    @property
    def name(self) -> str:
        return run_name(self.model, self.seed)

    @property
    def key(self) -> str:
        return digest([self.name, self.run_id])[:32]  # only hex reaches a query

    def points(self) -> dict[Point, tuple[float, float]]:
        """Each with its value and its time, which counts the seconds of training alone."""
        points, time = {}, self.started
        for row in self.history:
            time += row["seconds"]
            for column, metric in _CURVES.items():
                points[Point(metric, int(row["epoch"]))] = row[column], time
        for metric, value in self.final_scores.items():
            points[Point(_allowed_name(metric), 0)] = value, time
        return points


def milliseconds(seconds: float) -> int:
    return round(1000 * seconds)


def name_of(run: Any) -> str:
    """The model and the seed, whatever the user has since called the run."""
    return run_name(run.data.params.get("model"), run.data.params.get("seed"))


def in_order_of_claim(runs: Iterable[Any]) -> list[Any]:
    """Of several runs that could stand for one, first those in view, then those with a record."""
    return sorted(
        runs, key=lambda run: (is_deleted(run), tags.RECORD not in run.data.tags, run.info.run_id)
    )


def log_training(client: Any, experiment: Any, training: Training) -> Any:
    """Returns the run as it was before. Hold the store's lock."""
    from mlflow.entities import Metric, Param

    run, logged = _find(client, experiment, training) or (_create(client, experiment, training), {})
    if is_deleted(run):
        return run
    metrics = [
        Metric(point.metric, value, milliseconds(time), point.step)
        for point, (value, time) in training.points().items()
        if point not in logged
    ]
    values = {"model": training.model, "seed": training.seed, **training.parameters}
    texts = {_allowed_name(key): _text(value) for key, value in values.items()}
    params = [Param(key, text) for key, text in texts.items() if key not in run.data.params]
    client.log_batch(run.info.run_id, metrics, params)
    return run


def _find(
    client: Any, experiment: Any, training: Training
) -> tuple[Any, dict[Point, float]] | None:
    """The run with this key whose points agree, and those points.

    The same run made again on other hardware has other scores, and MLflow cannot amend a point.
    So one key may have several runs.
    """
    values = {point: value for point, (value, _) in training.points().items()}
    same_key = runs_in(client, experiment, f"tags.`{tags.KEY}` = '{training.key}'")
    for run in in_order_of_claim(same_key):
        if is_deleted(run) and tags.RECORD not in run.data.tags:
            continue  # the user deleted a broken attempt, and not the result
        logged = _logged_points(client, run)
        gaps = (abs(values[point] - logged[point]) for point in values.keys() & logged)
        if not any(gap > _SCORE_TOLERANCE for gap in gaps):
            return run, logged
    return None


def _create(client: Any, experiment: Any, training: Training) -> Any:
    own = {tags.KEY: training.key, tags.RUN_ID: training.run_id, tags.TIMES: training.times_from}
    started = milliseconds(training.started)
    return client.create_run(experiment.experiment_id, started, own, training.name)


def _logged_points(client: Any, run: Any) -> dict[Point, float]:
    points: dict[Point, float] = {}
    for metric, last_value in run.data.metrics.items():
        if metric in _CURVES.values():
            curve = client.get_metric_history(run.info.run_id, metric)
            points |= {Point(metric, point.step): point.value for point in curve}
        else:
            points[Point(metric, 0)] = last_value
    return points


def _allowed_name(name: str) -> str:
    return re.sub(r"[^\w. -]", "_", name)


def _text(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value)
