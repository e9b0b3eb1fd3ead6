"""The list of commands. Each imports what it needs when called, so that `--help` is quick."""

import sys

import typer

from pipeline.cli import inspecting, studying
from pipeline.core.errors import plain_failures

app = typer.Typer(
    help="Ablations of NAQANet on DROP, as DVC stages tracked in MLflow.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
for command in (
    studying.init,
    studying.run,
    studying.report,
    studying.ui,
    studying.compare,
    inspecting.predict,
    inspecting.score,
    inspecting.numbers,
    inspecting.coverage,
    inspecting.bench,
):
    app.command()(command)


def run_app() -> None:
    sys.stdout.reconfigure(errors="replace")  # type: ignore[union-attr]
    with plain_failures():
        app(prog_name="cnaqanet")
