"""Opens a workspace's trained model for `predict` and `export`."""

from typing import TYPE_CHECKING

from pipeline.cli.common import open_project
from pipeline.core.errors import UserError, warn

if TYPE_CHECKING:
    from pipeline.inference.predictor import Predictor


def open_trained(model: str, profile: str | None) -> "Predictor":
    """With its first seed. Warns if it is no longer what the workspace would train."""
    from pipeline.config.parts import as_read
    from pipeline.identity.code import Code, edited_files

    project = open_project(profile)
    folder = project.layout.model(project.catalogue.runs(model)[0].name)
    if not (folder / "model.json").exists():
        raise UserError(
            f"{model} is not trained on {project.profile}; `cnaqanet run {model}` does that"
        )
    from pipeline.inference.predictor import Predictor  # imports torch, so after the checks

    trained = Predictor(folder)
    if as_read(trained.parameters).deciding() != project.parameters(model).deciding():
        warn(f"{model}'s parameters have changed since it was trained")
    code_then = trained.model.config.code_files or {}
    if edited := edited_files(code_then, Code().of_training(trained.parameters)):
        warn(f"{model}'s code has changed since it was trained ({', '.join(edited)})")
    return trained
