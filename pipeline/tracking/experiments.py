"""A profile's two experiments: one holds its runs, and the other an entry for each study."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from pipeline.core.layout import state
from pipeline.tracking import tags
from pipeline.tracking.store import own_database

_RUNS_A_PAGE = 1_000


def runs_experiment(client: Any, profile: str) -> Any:
    return _experiment(client, {tags.RUNS_OF: profile}, f"cnaqanet-{profile}", profile)


def studies_experiment(client: Any, profile: str) -> Any:
    name = f"{profile} studies"  # no profile's name has a space
    return _experiment(client, {tags.STUDIES_OF: profile}, f"cnaqanet-{name}", name)


def _experiment(client: Any, mark: dict[str, str], name: str, folder: str) -> Any:
    """Finds it by its mark, since a user may rename it, or makes it. Hold the store's lock."""
    from mlflow.entities import ViewType

    ((key, profile),) = mark.items()
    artifacts = state("artifacts", folder).as_uri() if own_database() else None
    marked = client.search_experiments(ViewType.ALL, filter_string=f"tags.`{key}` = '{profile}'")
    experiment = marked[0] if marked else client.get_experiment_by_name(name)
    if experiment is None and artifacts:  # the first release left no mark, but used this folder
        every = client.search_experiments(ViewType.ALL)
        experiment = next((e for e in every if e.artifact_location == artifacts), None)
    if experiment is None:
        kind = {"mlflow.experimentKind": "custom_model_development"}
        return client.get_experiment(client.create_experiment(name, artifacts, kind | mark))
    if experiment.lifecycle_stage == "deleted":  # it keeps its name, so no other can have that
        client.restore_experiment(experiment.experiment_id)
    write_experiment_tags(client, experiment, mark)
    return experiment


def write_experiment_tags(client: Any, experiment: Any, wanted: Mapping[str, str]) -> None:
    for key, value in wanted.items():
        if experiment.tags.get(key) != value:
            client.set_experiment_tag(experiment.experiment_id, key, value)


def runs_in(client: Any, experiment: Any, condition: str = "") -> list[Any]:
    """With those that the user has deleted, who may yet restore them."""
    from mlflow.entities import ViewType

    runs, token = [], None
    while True:
        page = client.search_runs(
            [experiment.experiment_id], condition, ViewType.ALL, _RUNS_A_PAGE, page_token=token
        )
        runs += page
        if not (token := page.token):
            return runs


def is_deleted(run: Any) -> bool:
    return run.info.lifecycle_stage == "deleted"


def is_lost(location: str, file: str) -> bool:
    """Whether an artifact of the workspace's own store is gone, as when `.state` was deleted."""
    if not (own_database() and location.startswith("file:")):
        return False
    from mlflow.utils.file_utils import local_file_uri_to_path

    return not Path(local_file_uri_to_path(location), file).exists()
