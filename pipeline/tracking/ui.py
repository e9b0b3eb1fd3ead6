"""MLflow's UI: its addresses, the saved views that decide what a list shows, and its server."""

import os
import socket
from collections.abc import Iterable
from contextlib import redirect_stderr, redirect_stdout, suppress
from typing import Any

from pipeline.config.catalogue import StudyModels
from pipeline.core.errors import UserError
from pipeline.core.layout import home, state
from pipeline.tracking import tags
from pipeline.tracking.internals import SAVED_VIEW, is_our_view, saved_view, server_application
from pipeline.tracking.labels import factor_keys
from pipeline.tracking.store import prepare_environment, tracking_uri

_ALL, _OF_STUDY = "cnaqanet", "cnaqanet-"  # the keys of views
_FOR_MODELS = "workflowType=machine_learning"  # or the UI opens on its tools for chat models


def study_filter(study: str) -> str:
    return f"tags.`{tags.IN_STUDY}{study}` = 'true'"


def list_page(experiment: Any, study: str | None = None) -> str:
    """From the UI's root, as is every address here."""
    view = f"{_OF_STUDY}{study}" if study else _ALL
    return f"#/experiments/{experiment.experiment_id}/runs?{_FOR_MODELS}&viewStateShareKey={view}"


def run_page(run: Any, tab: str = "") -> str:
    return f"#/experiments/{run.info.experiment_id}/runs/{run.info.run_id}{tab}?{_FOR_MODELS}"


def _view_of_runs(study: StudyModels | None) -> str:
    """A grid's view has a column for each factor, in place of the titles that they make up."""
    title, state = {("tags", tags.TITLE): 290}, {("tags", tags.STATE): 130}
    seed, f1, em = {("params", "seed"): 70}, {("metrics", "f1"): 80}, {("metrics", "em"): 80}
    if not study:
        columns = title | seed | f1 | em | state | {("tags", tags.DVC_EXPERIMENT): 200}
        return saved_view("All runs", columns, searchFilter="")
    difference = {("tags", f"{tags.DIFFERENCE_IN}{study.name}"): 250}
    factors = {("tags", key): 40 + 7 * len(key) for key in factor_keys(study).values()}
    if study.kind == "grid":
        columns = seed | f1 | factors | difference | em | state
    else:
        columns = title | seed | f1 | difference | em | state | factors
    rows = {"searchFilter": study_filter(study.name), "orderByKey": "metrics.`f1`"}
    return saved_view(f"Study {study.name}", columns, **rows)


def save_views(client: Any, of_runs: Any, of_studies: Any, studies: Iterable[StudyModels]) -> None:
    """In a profile's two experiments."""
    views = {f"{_OF_STUDY}{study.name}": _view_of_runs(study) for study in studies}
    _replace_views(client, of_runs, views | {_ALL: _view_of_runs(None)})
    columns = {("tags", tags.TITLE): 400, ("tags", tags.STATE): 130}
    _replace_views(client, of_studies, {_ALL: saved_view("All studies", columns)})


def _replace_views(client: Any, experiment: Any, views: dict[str, str]) -> None:
    """A view that the user has made or overwritten stays theirs."""
    wanted = {f"{SAVED_VIEW}{key}": view for key, view in views.items()}
    for key, value in experiment.tags.items():
        if not (key.startswith(f"{SAVED_VIEW}{_ALL}") and is_our_view(value)):
            wanted.pop(key, None)
        elif key not in wanted:
            client.delete_experiment_tag(experiment.experiment_id, key)
    tags.write_experiment_tags(client, experiment, wanted)


def serve(page: str, port: int) -> None:
    """Serves in this process, until Ctrl-C. The root address leads to `page`."""
    uri = tracking_uri()
    if uri.startswith(("http://", "https://")):
        print(f"Your own server shows them: {uri.rstrip('/')}/{page}")
        return
    try:
        listener = socket.create_server(("127.0.0.1", port))
    except OSError as error:
        raise UserError(
            f"cannot serve on port {port} ({os.strerror(error.errno or 0)}); try --port"
        ) from None
    import uvicorn

    prepare_environment()
    application = server_application(uri, state("artifacts"), f"/{page}")
    log = state("logs", f"mlflow-{port}.log")
    log.parent.mkdir(parents=True, exist_ok=True)
    print(f"The server's log is {log.relative_to(home())}")
    print(f"Open http://127.0.0.1:{port}/ (Ctrl-C ends it)", flush=True)
    with log.open("w", buffering=1) as file, redirect_stdout(file), redirect_stderr(file):
        # The app's start-up work is all for MLflow's tools for chat models.
        config = uvicorn.Config(application, log_level="warning", lifespan="off")
        with listener, suppress(KeyboardInterrupt):
            uvicorn.Server(config).run([listener])
