"""Commands that run a study and read its results."""

from pathlib import Path
from typing import Annotated

import typer

from pipeline.cli.common import AsJson, ProfileName, emit, enter_workspace, open_project
from pipeline.core.errors import unknown


def init(folder: Annotated[Path, typer.Argument(metavar="DIR")]) -> None:
    """Make a workspace: git, DVC, parameters and its own copy of the code."""
    from pipeline.orchestration.workspace import create_workspace

    create_workspace(folder)
    print(f"Made {folder}. In it, `cnaqanet run` trains the demo.")


def run(
    models: Annotated[
        list[str] | None, typer.Argument(help="By default, all but `further`.")
    ] = None,
    profile: Annotated[str | None, typer.Option(help="demo, small, tuning or paper.")] = None,
    study: Annotated[str | None, typer.Option(help="Run this study's models.")] = None,
    source: Annotated[
        Path | None, typer.Option(help="A zip, folder or file in place of the download.")
    ] = None,
    settings: Annotated[
        list[str] | None,
        typer.Option("--set", metavar="KEY=VALUE", help="KEY is a dotted path in params.yaml."),
    ] = None,
    jobs: Annotated[int, typer.Option(min=1, help="Runs side by side on a machine.")] = 1,
    ray: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Train on this Ray cluster.")
    ] = None,
) -> None:
    """Write the options to params.yaml, run what is out of date, and report."""
    from pipeline.config.edits import draft_of
    from pipeline.orchestration.cluster import connect
    from pipeline.orchestration.stage_runner import exclusive_run
    from pipeline.orchestration.study import run_models

    source = source and source.expanduser().resolve()
    enter_workspace()
    with exclusive_run():
        draft = draft_of(profile, source, settings or [])
        project = draft.project()
        if study and study not in project.studies:
            raise unknown("study", study, project.studies)
        chosen = [*(models or []), *(project.studies[study].models if study else [])]
        project.check(chosen)
        draft.pin_sources()
        cluster = connect(ray) if ray else None
        draft.save()
        run_models(draft.project(), chosen, jobs, cluster)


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
