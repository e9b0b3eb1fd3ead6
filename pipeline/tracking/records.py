"""Logs one finished run from its record: scores, provenance, files and model."""

from pathlib import Path
from typing import Any

from pipeline.config.added import Added
from pipeline.core.layout import Layout, record_on
from pipeline.core.storage import digest, file_digest
from pipeline.identity.provenance import Provenance
from pipeline.records import Record, Summary
from pipeline.records.files import sets_of
from pipeline.tracking import tags
from pipeline.tracking.experiments import is_deleted, is_lost
from pipeline.tracking.packaging import holds_run, log_model
from pipeline.tracking.runs import Training, log_training, milliseconds
from pipeline.tracking.times import times_of

_TIMES_OF_FIRST_RELEASE = "unknown: the start is when MLflow first saw the run"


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


def lacks_model(client: Any, run: Any, summary: Summary, name: str) -> bool:
    """Whether the run's model is in the workspace and not in MLflow."""
    if is_deleted(run) or not holds_run(Layout(summary.profile).model(name), summary.run_id):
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
    if not Added.find(record.folder):
        scores["best_epoch"] = summary.best_epoch
    for name, group in groups.items():
        if group.f1 is not None:
            scores |= {f"{name}.em": group.em, f"{name}.f1": group.f1}
    return scores


def _explanation(record: Record) -> str:
    summary = record.summary
    if added := Added.find(record.folder):
        return (
            "This system was trained elsewhere, so it has no parameters, curves or model here. "
            f"`f1` and `em` score its answers to {summary.questions:,} held-out questions, "
            f"of which it left {added.missing:,} unanswered."
        )
    return (
        f"`f1` and `em` are this run's result: the scores of its best epoch, {summary.best_epoch}, "
        f"on {summary.questions:,} held-out questions. `dev_f1` and `dev_em` are the curves by "
        "which that epoch was chosen, and a list shows their last point, "
        f"epoch {len(record.history)}."
    )


def log_record(client: Any, experiment: Any, record: Record) -> Any:
    """Returns the record's run. Safe to repeat, and to cut short. Hold the store's lock."""
    summary, times = record.summary, times_of(record)
    training = Training(
        model=summary.model,
        run_id=summary.run_id,
        seed=summary.seed,
        parameters={} if Added.find(record.folder) else summary.deciding,
        history=record.history.to_dict("records"),
        final_scores=_final_scores(record),
        started=times.started,
        times_from=times.source,
    )
    run = log_training(client, experiment, training)
    if is_deleted(run):
        return run
    identity, folder_digest = run.info.run_id, record_digest(record.folder)
    if not holds_record(run, folder_digest):
        for path in _files_in(record.folder):
            place = Path("record", path).parent.as_posix()
            client.log_artifact(identity, str(record.folder / path), place)
        if run.info.status != "FINISHED":
            end = max(milliseconds(times.finished), run.info.start_time)
            client.set_terminated(identity, "FINISHED", end)
        hardware = {key: str(value) for key, value in summary.hardware.items() if value is not None}
        wanted = hardware | provenance_tags(summary)
        wanted |= tags.description(run.data.tags, _explanation(record))
        wanted[tags.TIMES] = run.data.tags.get(tags.TIMES, _TIMES_OF_FIRST_RELEASE)
        tags.write_tags(client, run, {**wanted, tags.RECORD: folder_digest, tags.FOLLOWER: None})
    layout = Layout(summary.profile)
    if lacks_model(client, run, summary, training.name) and record.was_made_in(layout):
        uri = log_model(client, client.get_run(identity), layout.model(training.name), summary)
        client.set_tag(identity, tags.MODEL_URI, uri)
    return client.get_run(identity)
