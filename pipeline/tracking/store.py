"""Reaching the MLflow store: SQLite in the workspace, unless MLFLOW_TRACKING_URI says otherwise."""

import logging
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from urllib.parse import quote

from filelock import FileLock

from pipeline.core.errors import warn
from pipeline.core.layout import home, state

_SAFE_IN_URI = "/:\\ "
_ENVIRONMENT = {
    "MLFLOW_DISABLE_TELEMETRY": "true",
    "MLFLOW_ENABLE_ARTIFACTS_PROGRESS_BAR": "false",
    "MLFLOW_SUPPRESS_PRINTING_URL_TO_STDOUT": "true",
    # MLflow's own retries take minutes. Whatever is missed here is filled in later.
    "MLFLOW_HTTP_REQUEST_MAX_RETRIES": "0",
    "MLFLOW_HTTP_REQUEST_TIMEOUT": "15",
}


def own_database() -> bool:
    return not os.environ.get("MLFLOW_TRACKING_URI")


def _sqlite_uri(path: Path) -> str:
    return f"sqlite:///{quote(str(path), safe=_SAFE_IN_URI)}"


def tracking_uri() -> str:
    return os.environ.get("MLFLOW_TRACKING_URI") or _sqlite_uri(home() / "mlflow.db")


def store_lock() -> FileLock:
    """Processes would otherwise race to migrate a new database, or to create the same run."""
    state().mkdir(exist_ok=True)
    return FileLock(state("mlflow.lock"))


def connect() -> Any:
    for name, value in _ENVIRONMENT.items():
        os.environ.setdefault(name, value)
    import mlflow

    logging.getLogger("mlflow").setLevel(logging.ERROR)
    logging.getLogger("alembic").setLevel(logging.ERROR)
    with store_lock():
        if own_database() and not (home() / "mlflow.db").exists():
            _create_database()
        return mlflow.MlflowClient(tracking_uri())


def _create_database() -> None:
    """Made apart and then moved: a database killed in mid-migration never opens again."""
    from mlflow.store.tracking.sqlalchemy_store import SqlAlchemyStore

    draft = state("new-mlflow.db")
    for leftover in state().glob(f"{draft.name}*"):
        leftover.unlink()
    SqlAlchemyStore(_sqlite_uri(draft), state("artifacts").as_uri()).engine.dispose()
    draft.replace(home() / "mlflow.db")


def brief(error: Exception) -> str:
    return f"{type(error).__name__}: {' '.join(str(error).split())[:160]}"


@contextmanager
def tolerating_outage() -> Iterator[None]:
    try:
        yield
    except Exception as error:  # each store and transport fails in its own way
        warn(f"MLflow was not updated ({brief(error)}). `cnaqanet run` or `ui` fills it in later.")
