"""MLflow's UI: its addresses, the saved views that decide what a list shows, and its server."""

import os
import socket
from collections.abc import Iterable
from contextlib import suppress
from typing import Any

from pipeline.core.errors import UserError
from pipeline.core.layout import state
from pipeline.tracking import tags
from pipeline.tracking.internals import SAVED_VIEW, saved_view, server_application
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


def _view_of_runs(study: str | None) -> str:
    columns = [("tags", tags.TITLE), ("metrics", "f1"), ("metrics", "em"), ("tags", tags.STATE)]
    widths = {tags.TITLE: 290, "f1": 90, "em": 90, tags.STATE: 130}
    if study:
        columns.insert(2, ("tags", f"{tags.DIFFERENCE_IN}{study}"))
        widths[f"{tags.DIFFERENCE_IN}{study}"] = 250
    name, condition = (f"Study {study}", study_filter(study)) if study else ("All runs", "")
    return saved_view(name, columns, widths, searchFilter=condition)


def save_views(client: Any, of_runs: Any, of_studies: Any, studies: Iterable[str]) -> None:
    """In a profile's two experiments. A view that the user has overwritten stays theirs."""
    views = {f"{SAVED_VIEW}{_OF_STUDY}{study}": _view_of_runs(study) for study in studies}
    views[f"{SAVED_VIEW}{_ALL}"] = _view_of_runs(None)
    tags.write_experiment_tags(client, of_runs, views | of_runs.tags)
    for key in of_runs.tags.keys() - views:
        if of_runs.tags[key] == _view_of_runs(key.removeprefix(f"{SAVED_VIEW}{_OF_STUDY}")):
            client.delete_experiment_tag(of_runs.experiment_id, key)
    columns = [("tags", tags.TITLE), ("tags", tags.STATE)]
    views = {f"{SAVED_VIEW}{_ALL}": saved_view("All studies", columns, {tags.TITLE: 400})}
    tags.write_experiment_tags(client, of_studies, views | of_studies.tags)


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
    # The app's start-up work is all for MLflow's tools for chat models.
    config = uvicorn.Config(application, log_level="warning", lifespan="off")
    print(f"Open http://127.0.0.1:{port}/ (Ctrl-C ends it)", flush=True)
    with listener, suppress(KeyboardInterrupt):
        uvicorn.Server(config).run([listener])
