"""Finds a workspace, and hands this process over to another copy of the code.

The `cnaqanet` command imports this before it knows whose code to run, so it stays light.
"""

import sys
from pathlib import Path

# Every release's workspaces have these.
_MARKS = ("params.yaml", "dvc.yaml", "stages/configure.py")


def find_workspace(start: Path) -> Path | None:
    """The nearest folder, from this one up, that has parameters and stages."""
    folders = (start, *start.parents)
    return next((f for f in folders if all((f / mark).is_file() for mark in _MARKS)), None)


def use_code_in(folder: Path) -> None:
    """From now on, importing `pipeline` gives this folder's copy, which may be of any release."""
    sys.path.insert(0, str(folder))
    for name in [name for name in sys.modules if name.partition(".")[0] == "pipeline"]:
        del sys.modules[name]
