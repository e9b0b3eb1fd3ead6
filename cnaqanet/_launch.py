"""The `cnaqanet` command's entry point. Inside a workspace it runs that workspace's code."""

import os
import sys
from pathlib import Path

_COMMANDS_OF_THE_INSTALLED_RELEASE = ("init", "upgrade")


def main() -> None:
    from pipeline.core.copies import find_workspace, use_code_in

    os.environ.setdefault("MLFLOW_DISABLE_TELEMETRY", "true")
    workspace = find_workspace(Path.cwd())
    command = "".join(sys.argv[1:2])
    has_code = workspace and (workspace / "pipeline/cli/launch.py").is_file()  # in every release
    if workspace and has_code and command not in _COMMANDS_OF_THE_INSTALLED_RELEASE:
        use_code_in(workspace)
    from pipeline.cli.app import run_app

    run_app()
