"""The entry point. Inside a workspace it hands over to that workspace's copy of the code."""

import os
import sys
from pathlib import Path


def find_workspace() -> Path | None:
    marks = ("params.yaml", "dvc.yaml", "stages/configure.py", "pipeline/cli/launch.py")
    folders = (Path.cwd(), *Path.cwd().parents)
    return next((f for f in folders if all((f / mark).is_file() for mark in marks)), None)


def main() -> None:
    os.environ.setdefault("MLFLOW_DISABLE_TELEMETRY", "true")
    workspace = find_workspace()
    if workspace and "init" not in sys.argv[1:2]:
        sys.path.insert(0, str(workspace))
        for name in [name for name in sys.modules if name.partition(".")[0] == "pipeline"]:
            del sys.modules[name]
    from pipeline.cli.app import run_app

    run_app()
