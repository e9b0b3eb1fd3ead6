"""Commands that read a study's results."""

from typing import Annotated

import typer

from pipeline.cli.common import AsJson, ProfileName, emit, open_project


def report(profile: ProfileName = None) -> None:
    """Regenerate the tables, figures and report page from the run records."""
    from pipeline.analysis.report import write_report

    print(write_report(open_project(profile)))


def ui(
    profile: ProfileName = None, port: Annotated[int, typer.Option(min=1, max=65535)] = 5000
) -> None:
    """Bring the run records into MLflow and serve its UI on loopback."""
    from pipeline.tracking.server import fill, serve

    project = open_project(profile)
    serve(fill(project), port)


def compare(
    a: Annotated[str, typer.Argument(metavar="A", help="The model to measure from.")],
    b: Annotated[str, typer.Argument(metavar="B")],
    profile: ProfileName = None,
    examples: Annotated[
        bool,
        typer.Option("--examples", help="Also write a page of the questions where they differ."),
    ] = False,
    as_json: AsJson = False,
) -> None:
    """B minus A, with 95% intervals and the parameters that differ."""
    from pipeline.analysis.render.examples_page import write_examples
    from pipeline.analysis.render.table import show
    from pipeline.analysis.results import require_result
    from pipeline.analysis.stats import comparison

    project = open_project(profile)
    first, second = require_result(project, a), require_result(project, b)
    terms, differs = comparison.gain(first, second), comparison.what_differs(first, second)
    notes = comparison.caveats(first, second)
    value: dict[str, object] = {"differs": list(differs), "notes": notes}
    lines = [f"{b} minus {a}, with 95% intervals"]
    for metric in ("f1", "em"):
        found = comparison.estimate(terms, metric)
        value[metric] = found and found._asdict()
        scores = f"{show(first.mean(metric))} → {show(second.mean(metric))}"
        lines.append(f"  {metric.upper()}  {show(found)}  ({scores})")
    lines += [
        "What differs",
        *(f"  {line}" for line in comparison.describe(differs) or ["nothing"]),
    ]
    if examples:
        value["examples"] = str(write_examples(project.layout, first, second).resolve())
        lines.append(f"Examples: {value['examples']}")
    emit(as_json, value, lines + notes)
