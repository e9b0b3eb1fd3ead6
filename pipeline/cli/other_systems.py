"""Commands for a system that is trained elsewhere: questions go out, and its answers come in."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from pipeline.cli.common import AsJson, ProfileName, emit, enter_workspace, no_garbage_collection
from pipeline.cli.scoring import Column, PredictionsFile

if TYPE_CHECKING:
    from pipeline.config.params_file import ParamsFile

_USES = {"train": "to train on", "dev": "to answer", "aside": "to pick an epoch on"}


def _open_parameters(profile: str | None) -> "ParamsFile":
    """Unlike `open_project`, this lets a study name a system that is yet to be added."""
    from pipeline.config.params_file import ParamsFile, load_params

    enter_workspace()
    return ParamsFile.parse(load_params(), profile)


def questions(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="Where the files go.")],
    profile: ProfileName = None,
    as_json: AsJson = False,
) -> None:
    """Write the profile's training and scored questions as DROP files."""
    from pipeline.data.splits import fetch_parts
    from pipeline.data.writer import write_parts

    folder = folder.resolve()
    parts = fetch_parts(_open_parameters(profile).active.data)
    paths = write_parts(parts, folder)
    sizes = {part: len(corpus.questions) for part, corpus in parts.items()}
    value = {part: {"path": str(paths[part]), "questions": sizes[part]} for part in parts}
    lines = [f"{paths[part]}: {sizes[part]:,} questions {_USES[part]}" for part in parts]
    emit(as_json, value, [*lines, "They hold the data's text. Keep them out of version control."])


@no_garbage_collection()
def add(
    name: Annotated[str, typer.Argument(help="What studies and `compare` call the system.")],
    predictions: PredictionsFile,
    column: Column = None,
    seed: Annotated[
        int | None,
        typer.Option(
            min=0, max=2**32 - 1, help="Which run of it; by default the first of `seeds`."
        ),
    ] = None,
    title: Annotated[str | None, typer.Option(help="What tables call it.")] = None,
    on: Annotated[
        str | None,
        typer.Option(metavar="SET", help="The answers are to this set of `evaluate_on`."),
    ] = None,
    replace: Annotated[
        bool, typer.Option("--replace", help="Replace that run's record, if it has one.")
    ] = False,
    profile: ProfileName = None,
    as_json: AsJson = False,
) -> None:
    """Make a record of a system trained elsewhere, from its answers to the scored questions."""
    from pipeline.analysis.adding import add_system
    from pipeline.data.predictions import describe_fields

    predictions = predictions.resolve()
    project = _open_parameters(profile)
    made = add_system(
        project, name, predictions, column=column, seed=seed, title=title, on=on, replace=replace
    )
    lines = [f"{name}: EM {made.em:.2f}  F1 {made.f1:.2f} on {made.questions:,} questions"]
    lines += describe_fields(made.column, made.left_out)
    if made.ignored:
        lines.append(f"Its {made.ignored:,} answers to other questions are ignored.")
    report = project.layout.command("report")
    lines.append(f"The record is in {made.record}. `{report}` takes it into the tables.")
    emit(as_json, made._asdict() | {"record": str(made.record)}, lines)


COMMANDS = (questions, add)
