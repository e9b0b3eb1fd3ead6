"""Makes MLflow agree with a run's files. Safe to repeat, and to cut short."""

import json
import time
from collections.abc import Iterable
from typing import Any

from pipeline.core.layout import Layout, run_name, state
from pipeline.core.storage import digest
from pipeline.records import FILES, Record, flatten
from pipeline.tracking.packaging import holds_run, log_model
from pipeline.tracking.store import connect, own_database, store_lock, tolerating_outage

_KEY, _RECORD, _MODEL = "cnaqanet.run", "cnaqanet.record", "cnaqanet.model_uri"
_CURVES = {"loss": "train_loss", "em": "dev_em", "f1": "dev_f1"}

Points = dict[tuple[str, int], float]  # by metric and step


def experiment_id(client: Any, profile: str) -> str:
    name = f"cnaqanet-{profile}"
    experiment = client.get_experiment_by_name(name)
    if experiment is None:
        artifacts = state("artifacts", profile).as_uri() if own_database() else None
        kind = {"mlflow.experimentKind": "custom_model_development"}
        return client.create_experiment(name, artifacts, kind)
    if experiment.lifecycle_stage == "deleted":
        client.restore_experiment(experiment.experiment_id)
    return experiment.experiment_id


def _logged(client: Any, run: Any) -> Points:
    points = {(key, 0): value for key, value in run.data.metrics.items()}
    for key in set(_CURVES.values()).intersection(run.data.metrics):
        del points[key, 0]
        history = client.get_metric_history(run.info.run_id, key)
        points |= {(key, metric.step): metric.value for metric in history}
    return points


def sync_run(
    client: Any, about: dict[str, Any], history: list[dict[str, Any]], final: Points | None = None
) -> Any:
    """Finds or makes the MLflow run, and logs the points that it lacks."""
    from mlflow.entities import Metric, Param

    name = run_name(about["model"], about["seed"])
    key = digest([name, about["run_id"]])[:32]  # only hex reaches the query
    points = {(_CURVES[c], int(row["epoch"])): row[c] for row in history for c in _CURVES}
    points |= final or {}
    with store_lock():
        experiment = experiment_id(client, about["profile"])
        run, logged = None, {}
        for run in client.search_runs([experiment], f"tags.`{_KEY}` = '{key}'", max_results=1):
            logged = _logged(client, run)
        # The same run made again on other hardware has other scores, and MLflow cannot amend.
        if run and any(abs(points.get(at, old) - old) > 1e-6 for at, old in logged.items()):
            client.delete_run(run.info.run_id)
            run, logged = None, {}
        if run is None:
            tags = {_KEY: key, "cnaqanet.run_id": about["run_id"]}
            run = client.create_run(experiment, tags=tags, run_name=name)
        now = int(time.time() * 1000)
        missing = [
            Metric(k, v, now, step) for (k, step), v in points.items() if (k, step) not in logged
        ]
        values = {"model": about["model"], "seed": about["seed"], **flatten(about["parameters"])}
        params = [Param(k, _text(v)) for k, v in values.items() if k not in run.data.params]
        client.log_batch(run.info.run_id, missing, params)
    return run


def _text(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value)


def _final_points(metrics: dict[str, Any]) -> Points:
    groups = {name: scores for name, scores in metrics["slices"].items() if name != "full"}
    groups |= {f"type.{name}": scores for name, scores in metrics["by_type"].items()}
    groups |= {f"head.{name}": scores for name, scores in metrics["by_head"].items()}
    groups |= {"test": metrics["test"]} if metrics["test"] else {}
    values = {f"{name}.{m}": scores[m] for name, scores in groups.items() for m in ("em", "f1")}
    values |= {key: metrics[key] for key in ("em", "f1", "best_epoch")}
    return {(key, 0): value for key, value in values.items() if value is not None}


def sync_record(client: Any, record: Record) -> None:
    metrics = record.metrics
    run = sync_run(client, metrics, record.history.to_dict("records"), _final_points(metrics))
    identity, tags = run.info.run_id, run.data.tags
    if tags.get(_RECORD) != digest(metrics):
        for name in FILES:
            client.log_artifact(identity, str(record.folder / name), "record")
        facts = metrics["hardware"] | {"mlflow.source.git.commit": metrics["commit"]}
        # The duration shown is the time spent training, not the time until this call.
        seconds = record.history["seconds"].sum()
        client.set_terminated(identity, end_time=run.info.start_time + int(1000 * seconds))
        for key, value in (facts | {_RECORD: digest(metrics)}).items():
            if value is not None:
                client.set_tag(identity, key, value)
    layout = Layout(metrics["profile"])
    model = layout.data("models", record.folder.name)
    if _MODEL not in tags and record.was_made_in(layout) and holds_run(model, metrics["run_id"]):
        client.set_tag(identity, _MODEL, log_model(client, run, model))


def sync_records(records: Iterable[Record]) -> None:
    with tolerating_outage():
        client = connect()
        for record in records:
            sync_record(client, record)
