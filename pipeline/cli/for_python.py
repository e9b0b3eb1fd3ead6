"""Commands that only the package `cnaqanet` calls, and that `--help` leaves out."""

import json
import os
from pathlib import Path
from typing import Annotated

import typer

from pipeline.cli.common import ProfileName, open_project


def frame(
    kind: Annotated[str, typer.Argument(help="runs, scores or table.")],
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
        case "scores":
            found = frames.scores(project, name, on, source)
        case "table":
            found = frames.table(project, name)
        case _:
            raise typer.BadParameter(f"unknown kind of frame {kind!r}")
    print(json.dumps(frames.as_json(found)))


def answer(folder: Path, trust_code: bool = False) -> None:
    """Keep an exported model loaded, and answer each line of JSON on standard input."""
    from pipeline.inference.exported import answering_command

    command = answering_command(folder, trust_code)
    os.execv(command[0], command)


COMMANDS = (frame, answer)
