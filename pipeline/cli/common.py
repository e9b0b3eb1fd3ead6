"""Options and helpers that several commands share."""

import gc
import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from pipeline.core.errors import UserError

if TYPE_CHECKING:
    from pipeline.config.project import Project

AsJson = Annotated[bool, typer.Option("--json", help="Print one JSON value.")]
ProfileName = Annotated[
    str | None, typer.Option("--profile", help="In place of the profile in params.yaml.")
]
ModelName = Annotated[str, typer.Option("--model", help="A model of params.yaml.")]
DropFile = Annotated[Path, typer.Argument(help="A DROP file, or a zip or folder with a dev file.")]


def _find_workspace() -> Path | None:
    """The nearest workspace from here up, by the rule by which the installed command chose it."""
    marks = ("params.yaml", "dvc.yaml", "stages/configure.py")
    folders = (Path.cwd(), *Path.cwd().parents)
    return next((f for f in folders if all((f / mark).is_file() for mark in marks)), None)


def enter_workspace() -> None:
    """Goes to the workspace's root. Make the user's paths absolute first."""
    workspace = _find_workspace()
    if workspace is None:
        raise UserError("not inside a workspace. Make one with `cnaqanet init DIR`.")
    os.chdir(workspace)
    os.environ["DVC_ROOT"] = str(workspace)


def open_project(profile: str | None) -> "Project":
    from pipeline.config.params_file import load_params
    from pipeline.config.project import Project

    enter_workspace()
    return Project.of(load_params(), profile)


def paper_project() -> "Project":
    """The profile `paper` of this workspace or, outside one, of a new one."""
    from pipeline.config.params_file import load_params
    from pipeline.config.project import Project
    from pipeline.orchestration.workspace import template

    workspace = _find_workspace()
    path = workspace / "params.yaml" if workspace else template("params.yaml")
    return Project.of(load_params(path), "paper")


@contextmanager
def no_garbage_collection() -> Iterator[None]:
    """For a large set of questions: millions of objects that stay, and cost seconds to search."""
    gc.disable()
    try:
        yield
    finally:
        gc.enable()


def emit(as_json: bool, value: Any, lines: list[str]) -> None:
    print(json.dumps(value) if as_json else "\n".join(lines))
