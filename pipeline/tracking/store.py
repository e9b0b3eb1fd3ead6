"""Reaching the MLflow store: SQLite in the workspace, unless MLFLOW_TRACKING_URI says otherwise."""

import logging
import os
import re
import sqlite3
import textwrap
import threading
import time
from collections.abc import Iterator
from concurrent.futures import Future
from contextlib import closing, contextmanager, suppress
from importlib.metadata import version
from pathlib import Path
from typing import Any
from urllib.parse import quote, unquote, urlsplit

from filelock import FileLock

from pipeline.core.errors import UserError, warn
from pipeline.core.layout import home, state
from pipeline.core.storage import digest
from pipeline.tracking import internals, tags

_SQLITE = "sqlite:///"
_SAFE_IN_URI = "/:\\ "
_RUNS_A_PAGE = 1_000
_SECONDS_TO_ANSWER = 10
_SECONDS_LEFT_ALONE = 300  # after it hung, by the runs that train meanwhile
_PASSWORD = re.compile(r"(?<=://)[^/\s]*@")
_LONGEST_CAUSE = 600  # a proxy's answer may be a whole page
_DAMAGE = re.compile("malformed|not a database|no such (table|column)")
_STARTING_ANEW = (
    "Or move it aside, and `cnaqanet ui` makes a new one from the published records, "
    "without your notes and the superseded runs."
)
_ENVIRONMENT = {
    "MLFLOW_DISABLE_TELEMETRY": "true",
    "MLFLOW_ENABLE_ARTIFACTS_PROGRESS_BAR": "false",
    "MLFLOW_SUPPRESS_PRINTING_URL_TO_STDOUT": "true",
    # MLflow's own retries take minutes. Whatever is missed here is filled in later.
    "MLFLOW_HTTP_REQUEST_MAX_RETRIES": "0",
    "MLFLOW_HTTP_REQUEST_TIMEOUT": "15",
}


class Outage(UserError):
    """Nothing can be logged to the store as it is. The message has the cause and the remedy."""

    def __init__(self, reason: str) -> None:
        super().__init__(f"MLflow was not updated: {reason}")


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


def connect(unless_it_hung: bool = False) -> Any:
    """A client of the store, or an `Outage`. The workspace's database is made or migrated.

    Training passes `unless_it_hung`, so that one run after another does not wait for the store.
    """
    with suppress(FileNotFoundError):
        if unless_it_hung and time.time() - _note_of_hang().stat().st_mtime < _SECONDS_LEFT_ALONE:
            raise Outage(f"{_name()} hung a moment ago.")
    prepare_environment()
    import mlflow

    logging.getLogger("mlflow").setLevel(logging.ERROR)
    logging.getLogger("alembic").setLevel(logging.ERROR)
    try:
        if not tracking_uri().startswith(_SQLITE):
            _require_answer()
        with lock():
            if internals.is_database(tracking_uri()):
                _require_schema()
            client = mlflow.MlflowClient(tracking_uri())
            if own_database():
                internals.relocate(database(), state("artifacts"))
    except Outage:
        raise
    except Exception as error:  # each store and transport fails in its own way
        raise _outage(error) from error
    return client


def _note_of_hang() -> Path:
    return state(f"mlflow-{digest(tracking_uri())[:12]}.hung")


def _require_answer() -> None:
    """Asks the least that it can, in a thread, since a database's driver may wait for ever."""
    answer: Future[None] = Future()

    def ask() -> None:
        try:
            internals.ping(tracking_uri())
            answer.set_result(None)
        except Exception as error:
            answer.set_exception(error)

    threading.Thread(target=ask, daemon=True).start()
    answer.result(_SECONDS_TO_ANSWER)
    _note_of_hang().unlink(missing_ok=True)


def _require_schema() -> None:
    """Only the workspace's own database is migrated: others may use theirs with an older MLflow."""
    is_new = own_database() and not database().exists()
    schema = None if is_new else internals.schema_of(tracking_uri())
    current, *older = internals.known_schemas()
    if schema and schema not in (current, *older):
        raise Outage(
            f"{_name()} was written by a newer MLflow than this {version('mlflow')}. "
            "After `pip install --upgrade mlflow`, `cnaqanet ui` fills it in."
        )
    if own_database() and schema != current:
        _migrate(schema)
    elif schema in older:
        raise Outage(
            f"{_name()} has the schema of an older MLflow than this {version('mlflow')}, and is "
            "not the workspace's to migrate. Once all who use it have that release, take a backup "
            'and run `mlflow db upgrade "$MLFLOW_TRACKING_URI"`. Then `cnaqanet ui` fills it in.'
        )


def _migrate(schema: str | None) -> None:
    """Works on a copy and then moves it: a database killed in mid-migration never opens again."""
    draft = state("new-mlflow.db")
    for leftover in state().glob(f"{draft.name}*"):
        leftover.unlink()
    if database().exists():
        _copy_database(draft)
    try:
        internals.migrate(_sqlite_uri(draft), state("artifacts"))
    except Exception as error:
        if not database().exists():
            raise
        raise Outage(
            f"{_name()} could not be migrated to MLflow {version('mlflow')} ({_brief(error)}), "
            f"and is as it was. Go back to the MLflow that wrote it. {_STARTING_ANEW}"
        ) from error
    if schema:
        backup = database().with_name(f"{database().name}.{schema}.backup")
        _copy_database(backup)
        warn(f"migrated {_name()} to MLflow {version('mlflow')}. {backup.name} has it as it was.")
    draft.replace(database())


def _copy_database(target: Path) -> None:
    """A copy of the file alone would miss what is in its journal."""
    with closing(sqlite3.connect(database())) as source, closing(sqlite3.connect(target)) as copy:
        source.backup(copy)


def _name() -> str:
    """For a message. Another store's address may hold a password."""
    return database().name if own_database() else "the store in MLFLOW_TRACKING_URI"


def _behind(error: BaseException | None, kind: type[BaseException]) -> BaseException | None:
    """The error itself or its nearest cause of this kind."""
    while error and not isinstance(error, kind):
        error = error.__cause__ or error.__context__
    return error


def _damage_behind(error: BaseException) -> str | None:
    """What SQLite said, if the error comes from a damaged database."""
    said = str(_behind(error, sqlite3.Error))
    return said if _DAMAGE.search(said) else None


def _outage(error: Exception) -> Outage:
    if damage := _damage_behind(error):
        return Outage(f"{_name()} is damaged ({damage}). Restore a backup of it. {_STARTING_ANEW}")
    if _behind(error, TimeoutError):
        state().mkdir(exist_ok=True)
        _note_of_hang().touch()
        fault = "does not answer"
    elif refusal := _behind(error, ConnectionError):
        fault = f"cannot be reached ({refusal})"
    else:
        fault = f"cannot be used ({_brief(error)})"
    return Outage(
        f"{_name()} {fault}. The records are safe, and once it works `cnaqanet ui` fills it in."
    )


def runs_experiment(client: Any, profile: str) -> Any:
    return _experiment(client, {tags.RUNS_OF: profile}, f"cnaqanet-{profile}", profile)


def studies_experiment(client: Any, profile: str) -> Any:
    name = f"{profile} studies"  # no profile's name has a space
    return _experiment(client, {tags.STUDIES_OF: profile}, f"cnaqanet-{name}", name)


def _experiment(client: Any, mark: dict[str, str], name: str, folder: str) -> Any:
    """Finds it by its mark, since a user may rename it, or makes it. Hold the store's lock."""
    from mlflow.entities import ViewType

    ((key, profile),) = mark.items()
    # A server has a place for them. Any database would take `mlruns` in the current folder.
    has_server = not internals.is_database(tracking_uri())
    artifacts = None if has_server else state("artifacts", folder).as_uri()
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
    """Whether an artifact that the workspace holds is gone, as when `.state` was deleted."""
    uri = urlsplit(location)
    path = Path(unquote(uri.path), file)
    return uri.scheme == "file" and path.is_relative_to(state("artifacts")) and not path.exists()


def _brief(error: Exception) -> str:
    said = _PASSWORD.sub("", str(error))
    return f"{type(error).__name__}: {textwrap.shorten(said, _LONGEST_CAUSE)}"


class Attempts:
    """Logs things one by one, so that a fault in one of them is in the way of no other."""

    def __init__(self, client: Any) -> None:
        self._client = client
        self.failed: list[str] = []

    @contextmanager
    def to_log(self, what: str) -> Iterator[None]:
        """After a failure, a sound store that still answers was not the cause."""
        try:
            yield
        except Outage:
            raise
        except Exception as error:
            if _damage_behind(error) or _behind(error, TimeoutError):
                raise _outage(error) from error
            try:
                self._client.search_experiments(max_results=1)
            except Exception as silence:
                raise _outage(silence) from error
            self.failed.append(what)
            warn(f"could not log {what}, though MLflow answers ({_brief(error)})")
