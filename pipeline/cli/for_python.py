"""Commands that only the package `cnaqanet` calls, and that `--help` leaves out."""

import json
import os
from base64 import b64encode
from pathlib import Path
from typing import Annotated

import typer

from pipeline.cli.common import ProfileName, open_project


def frame(
    kind: Annotated[str, typer.Argument(help="runs, curves, scores or table.")],
    name: Annotated[str, typer.Argument(help="The model, or the table.")] = "",
    on: str | None = None,
    source: Path | None = None,
    profile: ProfileName = None,
) -> None:
    """Print one of `cnaqanet.Workspace`'s DataFrames as JSON."""
    from pipeline.analysis import frames

    source = source and source.resolve()
    project = open_project(profile)
    match kind:
        case "runs":
            found = frames.runs(project)
        case "curves":
            found = frames.curves(project)
        case "scores":
            found = frames.scores(project, name, on, source)
        case "table":
            found = frames.table(project, name)
        case _:
            raise typer.BadParameter(f"unknown kind of frame {kind!r}")
    print(json.dumps(frames.as_json(found)))


def figure(name: str, profile: ProfileName = None) -> None:
    """Print a figure of the report as JSON: for each format, its file in base64."""
    from pipeline.analysis.outputs import named_figure
    from pipeline.analysis.profile import ProfileAnalysis

    forms = named_figure(ProfileAnalysis(open_project(profile)), name)
    print(json.dumps({form: b64encode(content).decode() for form, content in forms.items()}))


def answer(folder: Path, trust_code: bool = False) -> None:
    """Keep an exported model loaded, and answer each line of JSON on standard input."""
    from pipeline.inference.exported import answering_command

    command = answering_command(folder, trust_code)
    os.execv(command[0], command)


COMMANDS = (frame, figure, answer)
