"""The list of commands. Each imports what it needs when called, so that `--help` is quick."""

import atexit
import gc
import os
import sys
from pathlib import Path

import typer

from pipeline.cli import (
    cleaning,
    errors,
    for_python,
    hardware,
    inspecting,
    keeping,
    other_systems,
    predicting,
    reading,
    running,
    scoring,
)
from pipeline.core.errors import plain_failures
from pipeline.core.processes import limit_spinning

app = typer.Typer(
    help="Ablations of NAQANet on DROP, as DVC stages tracked in MLflow.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
_GROUPS = {  # of `--help`, in its order
    "Run": (running, keeping, cleaning),
    "Read the results": (reading, errors),
    "Use a model": (predicting,),
    "Score other systems": (other_systems, scoring),
    "Diagnose": (inspecting, hardware),
}
for heading, modules in _GROUPS.items():
    for module in modules:
        for command in module.COMMANDS:
            app.command(rich_help_panel=heading)(command)
for command in for_python.COMMANDS:
    app.command(hidden=True)(command)


def run_app() -> None:
    """Runs the command in `sys.argv`. The installed `cnaqanet` of any release calls this."""
    os.environ.setdefault("MLFLOW_DISABLE_TELEMETRY", "true")
    os.environ.setdefault("DVC_NO_ANALYTICS", "1")
    limit_spinning()
    # The libraries make millions of objects that stay. Searching them for garbage costs seconds.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    # A stage's command says `python`, which must be this one even if it is not activated.
    os.environ["PATH"] = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    sys.stdout.reconfigure(errors="replace")  # type: ignore[union-attr]
    with plain_failures():
        app(prog_name="cnaqanet")
