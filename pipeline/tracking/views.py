"""Addresses in MLflow's UI, and the saved views that decide what a list of runs shows."""

import json
from collections.abc import Iterable
from typing import Any

from pipeline.tracking import tags
from pipeline.tracking.experiments import write_experiment_tags

_SAVED_VIEW = "mlflow.sharedViewState."  # an experiment's tag, before the view's key
_ALL, _OF_STUDY = "cnaqanet", "cnaqanet-"
_FOR_MODELS = "workflowType=machine_learning"  # or the UI opens on its tools for chat models


def study_filter(study: str) -> str:
    return f"tags.`{tags.IN_STUDY}{study}` = 'true'"


def list_page(experiment: Any, study: str | None = None) -> str:
    """From the UI's root, as is every address here."""
    view = f"{_OF_STUDY}{study}" if study else _ALL
    return f"#/experiments/{experiment.experiment_id}/runs?{_FOR_MODELS}&viewStateShareKey={view}"


def run_page(run: Any, tab: str = "") -> str:
    return f"#/experiments/{run.info.experiment_id}/runs/{run.info.run_id}{tab}?{_FOR_MODELS}"


def _view(name: str, columns: list[tuple[str, str]], widths: dict[str, int], **state: Any) -> str:
    """A view as the UI stores it. A column is a kind and a key, and `widths` are by key."""
    ids = {key: f"{kind}.`{key}`" for kind, key in columns}
    state |= {
        "selectedColumns": list(ids.values()),
        "columnOrder": list(ids.values()),
        "columnWidths": {ids[key]: width for key, width in widths.items()},
    }
    return json.dumps({"name": name, "createdAt": 0, "state": json.dumps(state)})


def _view_of_runs(study: str | None) -> str:
    columns = [("tags", tags.TITLE), ("metrics", "f1"), ("metrics", "em"), ("tags", tags.STATE)]
    widths = {tags.TITLE: 290, "f1": 90, "em": 90, tags.STATE: 130}
    if study:
        columns.insert(2, ("tags", f"{tags.DIFFERENCE_IN}{study}"))
        widths[f"{tags.DIFFERENCE_IN}{study}"] = 250
    name, condition = (f"Study {study}", study_filter(study)) if study else ("All runs", "")
    return _view(name, columns, widths, searchFilter=condition)


def save_views_of_runs(client: Any, experiment: Any, studies: Iterable[str]) -> None:
    """A view that the user has overwritten stays theirs."""
    views = {f"{_SAVED_VIEW}{_OF_STUDY}{study}": _view_of_runs(study) for study in studies}
    views[f"{_SAVED_VIEW}{_ALL}"] = _view_of_runs(None)
    write_experiment_tags(client, experiment, views | experiment.tags)
    for key in experiment.tags.keys() - views:
        if experiment.tags[key] == _view_of_runs(key.removeprefix(f"{_SAVED_VIEW}{_OF_STUDY}")):
            client.delete_experiment_tag(experiment.experiment_id, key)


def save_view_of_studies(client: Any, experiment: Any) -> None:
    columns = [("tags", tags.TITLE), ("tags", tags.STATE)]
    view = _view("All studies", columns, {tags.TITLE: 400})
    write_experiment_tags(client, experiment, {f"{_SAVED_VIEW}{_ALL}": view} | experiment.tags)
