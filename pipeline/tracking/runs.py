"""Logs one training run as an MLflow run: its parameters and curves, then its record and model.

Each step adds only what the run lacks, so it is safe to repeat and to cut short.
"""

import json
import re
import subprocess
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import Any

from pipeline.config.added import Added
from pipeline.core.layout import Layout, record_on, run_name
from pipeline.core.storage import digest, file_digest
from pipeline.identity.provenance import Provenance
from pipeline.records import Record, Summary
from pipeline.records.files import sets_of
from pipeline.tracking import packaging, tags
from pipeline.tracking.store import is_deleted, is_lost, runs_in

_CURVE = re.compile("train_loss|(dev|aside)_(em|f1)")
_PRECISION = "training.precision"
_SCORE_TOLERANCE = 1e-6
_MEASURED = "measured"
_TIMES_OF_FIRST_RELEASE = "unknown: the start is when MLflow first saw the run"

Point = tuple[str, int]  # a metric and its epoch, which is 0 for a score of the whole run


def curves_of(parameters: Mapping[str, Any]) -> dict[str, str]:
    """The metric for each column of a history. A score is named for the questions that it is of."""
    is_aside = parameters.get("data.aside") or parameters.get("data.choose_on") == "aside"
    part = "aside" if is_aside else "dev"
    return {"loss": "train_loss", "em": f"{part}_em", "f1": f"{part}_f1"}


@dataclass(frozen=True)
class Training:
    """A run as far as it has come. Times are in seconds since 1970."""

    model: str
    seed: int
    run_id: str
    parameters: Mapping[str, Any]  # by dotted key
    history: list[dict[str, Any]]
    started: float
    times_from: str = _MEASURED  # tells a reader how far to trust `started`
    final_scores: Mapping[str, float] = field(default_factory=dict)
    first_tags: Mapping[str, str] = field(default_factory=dict)  # for a run that is new to MLflow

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
            for column, metric in curves_of(self.parameters).items():
                points[metric, int(row["epoch"])] = row[column], time
        for metric, value in self.final_scores.items():
            points[tags.allowed_key(metric), 0] = value, time
        return points


def log_training(client: Any, experiment: Any, training: Training) -> Any:
    """Returns the run as it was before. Hold the store's lock."""
    from mlflow.entities import Metric, Param

    run, logged = _find_or_create(client, experiment, training)
    if is_deleted(run):
        return run
    metrics = [
        Metric(metric, value, round(1000 * time), epoch)
        for (metric, epoch), (value, time) in training.points().items()
        if (metric, epoch) not in logged
    ]
    values = {"model": training.model, "seed": training.seed, **training.parameters}
    if values.get(_PRECISION) == "auto":  # MLflow cannot amend it, so it waits for the record
        del values[_PRECISION]
    texts = {tags.allowed_key(key): _text(value) for key, value in values.items()}
    params = [Param(key, text) for key, text in texts.items() if key not in run.data.params]
    client.log_batch(run.info.run_id, metrics, params)
    return run


def _find_or_create(
    client: Any, experiment: Any, training: Training
) -> tuple[Any, dict[Point, float]]:
    """The run with this key whose points agree, and those points.

    The same run made again on other hardware has other scores, and MLflow cannot amend a point.
    So one key may have several runs.
    """
    values = {point: value for point, (value, _) in training.points().items()}
    for run in runs_in(client, experiment, f"tags.`{tags.KEY}` = '{training.key}'"):
        if is_deleted(run) and tags.RECORD not in run.data.tags:
            continue  # the user deleted a broken attempt, and not the result
        logged = _logged_points(client, run)
        gaps = (abs(values[point] - logged[point]) for point in values.keys() & logged)
        if not any(gap > _SCORE_TOLERANCE for gap in gaps):
            return run, logged
    own = {tags.KEY: training.key, tags.RUN_ID: training.run_id, tags.TIMES: training.times_from}
    own |= {tags.NAME: training.name, **training.first_tags}
    return client.create_run(experiment.experiment_id, round(1000 * training.started), own), {}


def _logged_points(client: Any, run: Any) -> dict[Point, float]:
    points: dict[Point, float] = {}
    for metric, last_value in run.data.metrics.items():
        if _CURVE.fullmatch(metric):
            curve = client.get_metric_history(run.info.run_id, metric)
            points |= {(metric, point.step): point.value for point in curve}
        else:
            points[metric, 0] = last_value
    return points


def _text(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value)


def log_record(
    client: Any, experiment: Any, record: Record, first_tags: Mapping[str, str] | None = None
) -> Any:
    """Returns the record's run. Hold the store's lock."""
    summary, added = record.summary, Added.find(record.folder)
    started, finished, times_from = _times(record)
    precision = summary.hardware.get("precision") or summary.parameters.training.precision
    training = Training(
        model=summary.model,
        seed=summary.seed,
        run_id=summary.run_id,
        parameters={} if added else summary.deciding | {_PRECISION: precision},
        history=record.history.to_dict("records"),
        started=started,
        times_from=times_from,
        final_scores=_final_scores(record) | ({} if added else {"best_epoch": summary.best_epoch}),
        first_tags=first_tags or {},
    )
    run = log_training(client, experiment, training)
    if is_deleted(run):
        return run
    identity, folder_digest = run.info.run_id, record_digest(record.folder)
    if not holds_record(run, folder_digest) or lacks_curves(run, summary):
        for path in _files_in(record.folder):
            place = Path("record", path).parent.as_posix()
            client.log_artifact(identity, str(record.folder / path), place)
        if run.info.status != "FINISHED":
            end = max(round(1000 * finished), run.info.start_time)
            client.set_terminated(identity, "FINISHED", end)
        hardware = {key: str(value) for key, value in summary.hardware.items() if value is not None}
        wanted = hardware | provenance_tags(summary)
        wanted |= tags.description(run.data.tags, _explanation(record, added))
        wanted[tags.TIMES] = run.data.tags.get(tags.TIMES, _TIMES_OF_FIRST_RELEASE)
        tags.write_tags(client, run, {**wanted, tags.RECORD: folder_digest, tags.FOLLOWER: None})
    layout = Layout(summary.profile)
    if lacks_model(client, run, summary, training.name) and record.was_made_in(layout):
        folder = layout.model(training.name)
        uri = packaging.log_model(client, client.get_run(identity), folder, summary)
        client.set_tag(identity, tags.MODEL_URI, uri)
    return client.get_run(identity)


def _files_in(folder: Path) -> list[Path]:
    """From the record's folder, with those of its records on further sets."""
    folders = [folder, *(record_on(folder, name) for name in sets_of(folder))]
    files = (path for each in folders for path in each.glob("[!.]*") if path.is_file())
    return sorted(path.relative_to(folder) for path in files)


def record_digest(folder: Path) -> str:
    return digest({path.as_posix(): file_digest(folder / path) for path in _files_in(folder)})


def holds_record(run: Any, folder_digest: str) -> bool:
    if run.data.tags.get(tags.RECORD) != folder_digest:
        return False
    return is_deleted(run) or not is_lost(run.info.artifact_uri, "record/metrics.json")


def lacks_curves(run: Any, summary: Summary) -> bool:
    """Earlier releases called every curve `dev_f1`. MLflow cannot rename one, so it gets a twin."""
    logged = run.data.metrics
    return "dev_f1" in logged and curves_of(summary.deciding)["f1"] not in logged


def lacks_model(client: Any, run: Any, summary: Summary, name: str) -> bool:
    """Whether the run's model is in the workspace and not in MLflow."""
    folder = Layout(summary.profile).model(name)
    if is_deleted(run) or not packaging.holds_run(folder, summary.run_id):
        return False
    uri = run.data.tags.get(tags.MODEL_URI)
    if uri is None:
        return True
    from mlflow import MlflowException

    try:
        model = client.get_logged_model(uri.removeprefix("models:/"))
    except MlflowException as error:
        if error.error_code != "RESOURCE_DOES_NOT_EXIST":
            raise
        return False  # the user has deleted it
    return is_lost(model.artifact_location, "MLmodel")


def provenance_tags(made_by: Provenance) -> dict[str, str]:
    """What is unknown has no tag."""
    known = {}
    if made_by.commit:
        known[tags.COMMIT] = made_by.commit
    if made_by.dirty is not None:
        known[tags.DIRTY] = str(made_by.dirty).lower()
    if made_by.code:
        known[tags.CODE] = digest(made_by.code)[:12]
    return known


def _final_scores(record: Record) -> dict[str, float]:
    summary = record.summary
    groups: dict[str, Any] = {name: own for name, own in summary.slices.items() if name != "full"}
    groups |= {f"type.{name}": own for name, own in summary.by_type.items()}
    groups |= {f"head.{name}": own for name, own in summary.by_head.items()}
    if summary.test:
        groups["test"] = summary.test
    for name in sets_of(record.folder):
        groups[f"on.{name}"] = Summary.find(record_on(record.folder, name))
    scores = {"em": summary.em, "f1": summary.f1}
    for name, group in groups.items():
        if group.f1 is not None:
            scores |= {f"{name}.em": group.em, f"{name}.f1": group.f1}
    return scores


def _explanation(record: Record, added: Added | None) -> str:
    summary = record.summary
    if added:
        return (
            "This system was trained elsewhere, so it has no parameters, curves or model here. "
            f"`f1` and `em` score its answers to {summary.questions:,} held-out questions, "
            f"of which it left {added.missing:,} unanswered."
        )
    curves = curves_of(summary.deciding)
    aside = ", on passages set aside from training" * (curves["f1"] != "dev_f1")
    return (
        f"`f1` and `em` are this run's result: the scores of its best epoch, {summary.best_epoch}, "
        f"on {summary.questions:,} held-out questions. `{curves['f1']}` and `{curves['em']}` are "
        f"the curves by which that epoch was chosen{aside}, and a list shows their last point, "
        f"epoch {len(record.history)}."
    )


def _times(record: Record) -> tuple[float, float, str]:
    """Its start, its end, and how they are known.

    A record of the first release has no times. It ended no later than it was first kept.
    """
    stated = [getattr(record.summary, key, None) for key in ("started", "finished")]
    if all(stated):
        started, finished = (datetime.fromisoformat(str(time)).timestamp() for time in stated)
        return started, finished, _MEASURED
    path = record.folder / "metrics.json"
    committed = _committed(path)
    end, event = (committed, "committed") if committed else (path.stat().st_mtime, "written")
    if record.history.empty:
        return end, end, f"unknown: trained elsewhere, and its record was then {event}"
    source = f"estimated: training is counted back from when the record was {event}"
    return end - float(record.history["seconds"].sum()), end, source


def _committed(path: Path) -> float | None:
    """When the file was committed as it is now. Its own time is only that of the checkout."""

    def git(*arguments: str) -> str:
        command = ["git", "--no-optional-locks", *arguments, "--", path.name]
        ran = subprocess.run(command, cwd=path.parent, capture_output=True, text=True, check=False)
        return ran.stdout.strip()

    time = git("log", "-1", "--no-show-signature", "--format=%at")
    return float(time) if time and not git("status", "--porcelain") else None
