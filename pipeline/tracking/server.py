"""`cnaqanet ui`: fills MLflow from the published records, and serves it."""

import json
import os
import socket
import warnings
from contextlib import suppress
from pathlib import Path
from typing import Any

from pipeline.config.project import Project
from pipeline.core.errors import UserError
from pipeline.core.layout import Layout, state
from pipeline.tracking.store import Outage, prepare_environment, tracking_uri
from pipeline.tracking.sync import sync_profile
from pipeline.tracking.synced import published_records

# The UI keeps its place after a `#`, which no server sees, so only the page itself can redirect.
# Its links drop `workflowType`, and it then falls back on the stored choice. On a first visit it
# would also open a chat panel, which pushes the scores out of view.
_OPENING_SCRIPT = """<script>
localStorage["mlflow.workflowType_v1"] ??= '"machine_learning"';
localStorage["mlflow.assistant.fab.autoOpenedOnFirstLoad_v1"] ??= "true";
if (!location.hash) history.replaceState(null, "", %s);
</script>"""


def fill(project: Project) -> str:
    """Returns the page of the profile's runs, from the UI's root."""
    try:
        synced = sync_profile(project, published_records(project.layout))
    except Outage as outage:
        raise UserError(f"could not fill MLflow ({outage})") from None
    if not synced.runs_page:
        raise UserError("could not fill MLflow")
    print(f"MLflow has the {len(synced.logged)} published runs of {project.profile}.")
    if synced.deleted:
        names = ", ".join(synced.deleted)
        print(f"Deleted in MLflow, and left so: {names}. Its filter State: Deleted restores them.")
    for profile in project.profiles:
        count = len(published_records(Layout(profile)))
        if count and profile != project.profile:
            runs = "1 run" if count == 1 else f"{count} runs"
            print(f"The profile {profile} has {runs}: cnaqanet ui --profile {profile}")
    return f"/{synced.runs_page}"


def serve(page: str, port: int) -> None:
    """Serves in this process, until Ctrl-C. The root address leads to `page`."""
    uri = tracking_uri()
    if uri.startswith(("http://", "https://")):
        print(f"Your own server shows them: {uri.rstrip('/')}{page}")
        return
    try:
        listener = socket.create_server(("127.0.0.1", port))
    except OSError as error:
        raise UserError(
            f"cannot serve on port {port} ({os.strerror(error.errno or 0)}); try --port"
        ) from None
    import uvicorn

    # The app's start-up work is all for MLflow's tools for chat models.
    config = uvicorn.Config(_application(uri, page), log_level="warning", lifespan="off")
    print(f"Open http://127.0.0.1:{port}/ (Ctrl-C ends it)", flush=True)
    with listener, suppress(KeyboardInterrupt):
        uvicorn.Server(config).run([listener])


def _application(uri: str, page: str) -> Any:
    """MLflow's own server, set up as `mlflow server` does it, which cannot choose a first page."""
    prepare_environment()
    os.environ |= {
        "_MLFLOW_SERVER_FILE_STORE": uri,
        "_MLFLOW_SERVER_REGISTRY_STORE": uri,
        "_MLFLOW_SERVER_ARTIFACT_ROOT": state("artifacts").as_uri(),
        "MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false",
    }
    warnings.filterwarnings("ignore", "starlette.middleware.wsgi")  # meant for MLflow's authors
    from mlflow.server import app as pages
    from mlflow.server.fastapi_app import app

    index = Path(pages.static_folder, "index.html").read_text("utf-8")
    opening = index.replace("<head>", f"<head>{_OPENING_SCRIPT % json.dumps(page)}", 1)
    pages.view_functions["serve"] = lambda: opening
    return app
