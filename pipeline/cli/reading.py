"""Commands that read a study's results."""

from typing import Annotated

import typer

from pipeline.cli.common import AsJson, ProfileName, emit, open_project
from pipeline.cli.errors import QuestionsFile


def report(
    profile: ProfileName = None,
    docs: Annotated[
        bool,
        typer.Option("--docs", help="Also rewrite the marked tables in README.md and docs/."),
    ] = False,
) -> None:
    """Regenerate the tables, figures and report page from the run records."""
    from pipeline.analysis.report import write_report

    print(write_report(open_project(profile), docs))


def ui(
    profile: ProfileName = None, port: Annotated[int, typer.Option(min=1, max=65535)] = 5000
) -> None:
    """Bring the run records into MLflow and serve its UI on loopback."""
    from pipeline.orchestration.reporting import fill_mlflow
    from pipeline.tracking.ui import serve

    serve(fill_mlflow(open_project(profile)), port)


def compare(
    a: Annotated[str, typer.Argument(metavar="A", help="The model to measure from.")],
    b: Annotated[str, typer.Argument(metavar="B")],
    profile: ProfileName = None,
    slice_name: Annotated[
        str | None, typer.Option("--slice", metavar="NAME", help="Only this slice's questions.")
    ] = None,
    on: Annotated[
        str | None, typer.Option(metavar="SET", help="On this set of the profile's `evaluate_on`.")
    ] = None,
    examples: Annotated[
        bool,
        typer.Option("--examples", help="Also write a page of the questions where they differ."),
    ] = False,
    source: QuestionsFile = None,
    as_json: AsJson = False,
) -> None:
    """B minus A, with 95% intervals and the parameters that differ."""
    from pipeline.analysis.pair import compare_models
    from pipeline.analysis.render.examples_page import write_examples

    source = source and source.expanduser().resolve()
    project = open_project(profile)
    pair = compare_models(project, a, b, slice_name, on)
    value, lines = pair.as_json(), pair.lines()
    if examples:
        page = write_examples(project, pair.first, pair.second, source, slice_name)
        value["examples"] = str(page.resolve())
        lines.append(f"Examples: {value['examples']}")
    emit(as_json, value, lines)


COMMANDS = (report, ui, compare)
