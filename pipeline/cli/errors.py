"""The command that shows a model's wrong answers."""

from pathlib import Path
from typing import Annotated

import typer

from pipeline.cli.common import AsJson, ProfileName, emit, no_garbage_collection, open_project

QuestionsFile = Annotated[
    Path | None,
    typer.Option("--source", help="A file with the scored questions, if the workspace has none."),
]


@no_garbage_collection()
def errors(
    model: Annotated[str, typer.Argument(metavar="MODEL")],
    profile: ProfileName = None,
    seed: Annotated[int | None, typer.Option(help="By default, the model's first.")] = None,
    on: Annotated[
        str | None, typer.Option(metavar="SET", help="On this set of the profile's `evaluate_on`.")
    ] = None,
    source: QuestionsFile = None,
    as_json: AsJson = False,
) -> None:
    """Write a page of a model's wrong answers, from its record."""
    from pipeline.analysis.render.examples_page import write_errors
    from pipeline.analysis.results import PublishedResults

    source = source and source.expanduser().resolve()
    project = open_project(profile)
    page = write_errors(project, PublishedResults(project, on).require(model), source, seed)
    value = {
        "page": str(page.path.resolve()),
        "errors": page.shown,
        "questions": page.questions,
        "disagreeing": page.disagreeing,
    }
    emit(as_json, value, [f"Wrong on {page.shown:,} of {page.questions:,}: {value['page']}"])


COMMANDS = (errors,)
