"""The `cnaqanet` command. Inside a workspace it runs that workspace's copy of the code.

This package never imports `pipeline` before it has chosen a copy, so there is nothing to undo.
"""

import sys
from pathlib import Path

INSTALLED = Path(__file__).resolve().parents[1]  # the folder that holds the installed `pipeline`
_COMMANDS_OF_THE_INSTALLED_RELEASE = ("init", "upgrade")
_WORKSPACE_FILES = ("params.yaml", "dvc.yaml", "stages/configure.py")
# Without the first, Python would take the installed package. The first release lacks the second.
_CODE_FILES = ("pipeline/__init__.py", "pipeline/analysis/frames.py")


class UserError(Exception):
    """A mistake that the caller can mend. Its text is the message that the command would give."""


def find_workspace(start: Path) -> Path | None:
    """The nearest workspace from this folder up. Refuses one whose code cannot be started."""
    for folder in (start, *start.parents):
        if all((folder / name).is_file() for name in _WORKSPACE_FILES):
            if missing := [name for name in _CODE_FILES if not (folder / name).is_file()]:
                raise UserError(
                    f"{folder} lacks {' and '.join(missing)}. If an earlier release made it, "
                    "run `cnaqanet upgrade`."
                )
            return folder
    return None


def main() -> None:
    command = "".join(sys.argv[1:2])
    # An export needs no workspace, and its code is held against the installed release's.
    opens_export = command == "predict" and "--from" in (own.split("=")[0] for own in sys.argv)
    use_installed = opens_export or command in _COMMANDS_OF_THE_INSTALLED_RELEASE
    try:
        workspace = None if use_installed else find_workspace(Path.cwd())
    except UserError as error:
        sys.exit(f"error: {error}")
    sys.path.insert(0, str(workspace or INSTALLED))
    from pipeline.cli.app import run_app

    run_app()
