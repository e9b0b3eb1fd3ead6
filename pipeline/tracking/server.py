"""`cnaqanet ui`: fills MLflow from the published records, and serves it."""

import os
import socket
import sys

from pipeline.config.project import Project
from pipeline.core.errors import UserError
from pipeline.records import Record
from pipeline.tracking.store import brief, connect, tracking_uri
from pipeline.tracking.sync import experiment_id, sync_record


def fill(project: Project) -> str:
    """Returns the page of the profile's runs, from the UI's root."""
    found = sorted(project.layout.published("").glob("*/metrics.json"))
    records = [Record.load(path.parent) for path in found]
    try:
        client = connect()
        for record in records:
            sync_record(client, record)
        page = f"/#/experiments/{experiment_id(client, project.profile)}/runs"
        page += "?workflowType=machine_learning"  # or the UI opens on its tools for chat models
    except Exception as error:  # each store and transport fails in its own way
        raise UserError(f"could not fill MLflow ({brief(error)})") from None
    print(f"MLflow has the {len(records)} published runs of {project.profile}.")
    return page


def serve(page: str, port: int) -> None:
    uri = tracking_uri()
    if uri.startswith(("http://", "https://")):
        print(f"Your own server shows them: {uri.rstrip('/')}{page}")
        return
    try:
        socket.create_server(("127.0.0.1", port)).close()
    except OSError as error:
        raise UserError(
            f"cannot serve on port {port} ({os.strerror(error.errno or 0)}); try --port"
        ) from None
    print(f"Open http://127.0.0.1:{port}{page}", flush=True)
    # The job runner is for features that are not used here, and starts half a dozen processes.
    os.environ.setdefault("MLFLOW_SERVER_ENABLE_JOB_EXECUTION", "false")
    options = ["--backend-store-uri", uri, "--host", "127.0.0.1", "--port", str(port)]
    options += ["--workers", "1", "--no-serve-artifacts", "--uvicorn-opts", "--log-level warning"]
    os.execv(sys.executable, [sys.executable, "-m", "mlflow", "server", *options])
