"""The `cnaqanet` command's entry point. Inside a workspace it runs that workspace's code.

It stands outside `pipeline`, so that it can choose a copy before any has been imported.
"""

import os
import sys
from pathlib import Path

# Every release's workspaces have these.
_MARKS = ("params.yaml", "dvc.yaml", "stages/configure.py", "pipeline/cli/launch.py")
_COMMANDS_OF_THE_INSTALLED_RELEASE = ("init", "upgrade")


def find_workspace(start: Path) -> Path | None:
    """The workspace that holds this folder."""
    folders = (start, *start.parents)
    return next((f for f in folders if all((f / mark).is_file() for mark in _MARKS)), None)


def main() -> None:
    os.environ.setdefault("MLFLOW_DISABLE_TELEMETRY", "true")
    workspace = find_workspace(Path.cwd())
    command = "".join(sys.argv[1:2])
    if workspace and command not in _COMMANDS_OF_THE_INSTALLED_RELEASE:
        sys.path.insert(0, str(workspace))
    from pipeline.cli.app import run_app

    run_app()
