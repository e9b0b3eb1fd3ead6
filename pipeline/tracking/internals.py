"""All that relies on MLflow's private parts, with opening.js. Check both after an upgrade."""

import json
import os
import re
import sqlite3
import sys
import warnings
from contextlib import closing
from functools import cache
from pathlib import Path
from typing import Any

SAVED_VIEW = "mlflow.sharedViewState."  # an experiment's tag, before the view's key

_ARTIFACT_FOLDER = re.compile(r"file:.*/\.state/artifacts(?=/)")
_COLUMNS_WITH_PATHS = [
    ("experiments", "artifact_location"),
    ("runs", "artifact_uri"),
    ("logged_models", "artifact_location"),
    ("model_versions", "source"),
    ("model_versions", "storage_location"),
]
_OPENING_SCRIPT = Path(__file__).with_name("opening.js")
_OUR_VIEW = '"createdAt": 0, "state"'  # the UI writes a view in another way


def is_database(uri: str) -> bool:
    """Whether the client opens this store itself, with no server in between."""
    from mlflow.store.db.db_types import DATABASE_ENGINES

    return re.split("[+:]", uri)[0] in DATABASE_ENGINES


def ping(uri: str) -> None:
    """Raises unless the store answers. It writes nothing."""
    from mlflow import MlflowClient

    if is_database(uri):
        schema_of(uri)
    else:
        MlflowClient(uri).search_experiments(max_results=1)


@cache
def known_schemas() -> list[str]:
    """The revisions that this MLflow knows, its own first."""
    from alembic.script import ScriptDirectory
    from mlflow.store.db.utils import _get_alembic_config

    scripts = ScriptDirectory.from_config(_get_alembic_config(""))
    return [script.revision for script in scripts.walk_revisions()]


def schema_of(uri: str) -> str | None:
    """A database's revision, or None for an empty one. A client might migrate it unasked."""
    from mlflow.store.db.utils import _get_schema_version, _make_parent_dirs_if_sqlite
    from sqlalchemy import NullPool, create_engine

    _make_parent_dirs_if_sqlite(uri)  # as a client does
    return _get_schema_version(create_engine(uri, poolclass=NullPool))


def migrate(uri: str, artifacts: Path) -> None:
    """Gives an empty or older database this MLflow's schema.

    A client would keep the file open, and put the default artifacts in `mlruns`.
    """
    from mlflow.store.db.utils import _upgrade_db
    from mlflow.store.tracking.sqlalchemy_store import SqlAlchemyStore
    from sqlalchemy import NullPool, create_engine

    if schema_of(uri):
        _upgrade_db(create_engine(uri, poolclass=NullPool))
    SqlAlchemyStore(uri, artifacts.as_uri()).engine.dispose()


def relocate(database: Path, artifacts: Path) -> None:
    """Mends a database after its workspace was moved, since MLflow stores absolute paths."""
    with closing(sqlite3.connect(database, timeout=30)) as connection, connection:
        locations = connection.execute("SELECT artifact_location FROM experiments").fetchall()
        matches = (_ARTIFACT_FOLDER.match(location or "") for (location,) in locations)
        for old in {match[0] for match in matches if match} - {artifacts.as_uri()}:
            for table, column in _COLUMNS_WITH_PATHS:
                connection.execute(
                    f"UPDATE {table} SET {column} = :new || substr({column}, length(:old) + 1) "
                    f"WHERE substr({column}, 1, length(:old)) = :old",
                    {"old": f"{old}/", "new": f"{artifacts.as_uri()}/"},
                )


def artifacts_at(client: Any, location: str) -> Any:
    """The repository of a run's or a model's files, which can do more than the client."""
    from mlflow.store.artifact.artifact_repository_registry import get_artifact_repository

    return get_artifact_repository(location, tracking_uri=client.tracking_uri)


def saved_view(name: str, columns: dict[tuple[str, str], int], **state: Any) -> str:
    """A view as the UI stores it. A column is a kind and a key, and has a width in pixels."""
    widths = {f"{kind}.`{key}`": width for (kind, key), width in columns.items()}
    state |= {"selectedColumns": list(widths), "columnOrder": list(widths), "columnWidths": widths}
    return json.dumps({"name": name, "createdAt": 0, "state": json.dumps(state)})


def is_our_view(value: str) -> bool:
    """Whether it is as `saved_view` wrote it, and the user has not overwritten it."""
    return _OUR_VIEW in value


def server_application(uri: str, artifacts: Path, page: str) -> Any:
    """MLflow's own server, set up as `mlflow server` does it, which cannot choose a first page."""
    os.environ |= {
        "_MLFLOW_SERVER_FILE_STORE": uri,
        "_MLFLOW_SERVER_REGISTRY_STORE": uri,
        "_MLFLOW_SERVER_ARTIFACT_ROOT": artifacts.as_uri(),
        "MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false",
    }
    warnings.filterwarnings("ignore", "starlette.middleware.wsgi")  # meant for MLflow's authors
    # Without its extras, each request would try this import anew, and fail the others meanwhile.
    sys.modules["mlflow.server.auth"] = None  # type: ignore[assignment]
    from mlflow.server import app as pages
    from mlflow.server.fastapi_app import app

    index = Path(pages.static_folder, "index.html").read_text("utf-8")
    script = f"<script>{_OPENING_SCRIPT.read_text('utf-8')}cnaqanet({json.dumps(page)})</script>"
    opening = index.replace("<head>", f"<head>{script}", 1)
    pages.view_functions["serve"] = lambda: opening
    return app
