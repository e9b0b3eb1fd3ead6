"""Reaching the MLflow store: SQLite in the workspace, unless MLFLOW_TRACKING_URI says otherwise."""

import logging
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from urllib.parse import quote, unquote, urlsplit

from filelock import FileLock

from pipeline.core.errors import warn
from pipeline.core.layout import home, state
from pipeline.tracking import internals, tags

_SQLITE = "sqlite:///"
_SAFE_IN_URI = "/:\\ "
_RUNS_A_PAGE = 1_000
_ENVIRONMENT = {
    "MLFLOW_DISABLE_TELEMETRY": "true",
    "MLFLOW_ENABLE_ARTIFACTS_PROGRESS_BAR": "false",
    "MLFLOW_SUPPRESS_PRINTING_URL_TO_STDOUT": "true",
    # MLflow's own retries take minutes. Whatever is missed here is filled in later.
    "MLFLOW_HTTP_REQUEST_MAX_RETRIES": "0",
    "MLFLOW_HTTP_REQUEST_TIMEOUT": "15",
}


class Outage(Exception):
    """The store does not answer, so that nothing can be logged for now."""


def database() -> Path:
    return home() / "mlflow.db"


def own_database() -> bool:
    """Whether the store is the workspace's, which a user also names in order to serve a model."""
    uri = os.environ.get("MLFLOW_TRACKING_URI")
    if not uri:
        return True
    named = home() / unquote(uri.removeprefix(_SQLITE))
    return uri.startswith(_SQLITE) and named.resolve() == database().resolve()


def _sqlite_uri(path: Path) -> str:
    return f"{_SQLITE}{quote(str(path), safe=_SAFE_IN_URI)}"


def tracking_uri() -> str:
    return _sqlite_uri(database()) if own_database() else os.environ["MLFLOW_TRACKING_URI"]


def lock() -> FileLock:
    """Processes would otherwise race to migrate a new database, or to create the same run."""
    state().mkdir(exist_ok=True)
    return FileLock(state("mlflow.lock"))


def prepare_environment() -> None:
    """Call it before MLflow is imported."""
    for name, value in _ENVIRONMENT.items():
        os.environ.setdefault(name, value)


def connect() -> Any:
    """A client of the store, or an `Outage`. The workspace's database is made if there is none."""
    prepare_environment()
    import mlflow

    logging.getLogger("mlflow").setLevel(logging.ERROR)
    logging.getLogger("alembic").setLevel(logging.ERROR)
    try:
        with lock():
            if own_database() and not database().exists():
                _create_database()
            client = mlflow.MlflowClient(tracking_uri())
            if own_database():
                internals.relocate(database(), state("artifacts"))
    except Exception as error:  # each store and transport fails in its own way
        raise Outage(_brief(error)) from error
    return client


def _create_database() -> None:
    """Made apart and then moved: a database killed in mid-migration never opens again."""
    draft = state("new-mlflow.db")
    for leftover in state().glob(f"{draft.name}*"):
        leftover.unlink()
    internals.create_database(_sqlite_uri(draft), state("artifacts"))
    draft.replace(database())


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
    tags.write_experiment_tags(client, experiment, mark)
    return experiment


def runs_in(client: Any, experiment: Any, condition: str = "") -> list[Any]:
    """With those that the user has deleted, who may yet restore them.

    Several runs may stand for one. Those in view come first, and of them those with a record.
    """
    from mlflow.entities import ViewType

    runs, token = [], None
    while True:
        page = client.search_runs(
            [experiment.experiment_id], condition, ViewType.ALL, _RUNS_A_PAGE, page_token=token
        )
        runs += page
        if not (token := page.token):
            return sorted(runs, key=_precedence)


def _precedence(run: Any) -> tuple[bool, bool, str]:
    return is_deleted(run), tags.RECORD not in run.data.tags, run.info.run_id


def is_deleted(run: Any) -> bool:
    return run.info.lifecycle_stage == "deleted"


def is_lost(location: str, file: str) -> bool:
    """Whether an artifact of the workspace's own store is gone, as when `.state` was deleted."""
    uri = urlsplit(location)
    return own_database() and uri.scheme == "file" and not Path(unquote(uri.path), file).exists()


def _brief(error: Exception) -> str:
    return f"{type(error).__name__}: {' '.join(str(error).split())[:160]}"


class Attempts:
    """Logs things one by one, so that a fault in one of them is in the way of no other."""

    def __init__(self, client: Any) -> None:
        self._client = client
        self.failed: list[str] = []

    @contextmanager
    def to_log(self, what: str) -> Iterator[None]:
        """After a failure, a store that still answers was not the cause."""
        try:
            yield
        except Outage:
            raise
        except Exception as error:
            try:
                self._client.search_experiments(max_results=1)
            except Exception as silence:
                raise Outage(_brief(silence)) from error
            self.failed.append(what)
            warn(f"could not log {what}, though MLflow answers ({_brief(error)})")


@contextmanager
def tolerating_outage() -> Iterator[None]:
    try:
        yield
    except Outage as outage:
        warn(f"MLflow was not updated ({outage}). `cnaqanet run` or `ui` fills it in later.")
