"""Opens a workspace's trained model for `predict` and `export`."""

from typing import TYPE_CHECKING

from pipeline.cli.common import open_project
from pipeline.core.errors import UserError, warn

if TYPE_CHECKING:
    from pipeline.inference.predictor import Predictor


def open_trained(model: str, profile: str | None) -> "Predictor":
    """With its first seed. Warns if it is no longer what the workspace would train."""
    from pipeline.identity.model_store import current_model, last_model
    from pipeline.identity.today import Today

    project = open_project(profile)
    run, today = project.catalogue.runs(model)[0], Today(project)
    trained = last_model(project.layout, run) or current_model(
        today, run.model.parameters, run.seed
    )
    if trained is None:
        command = project.layout.command(f"run {model}")
        raise UserError(f"{model} is not trained on {project.profile}; `{command}` does that")
    if changed := today.stale_in(trained.provenance, run.model.parameters):
        warn(f"{model} is stale: since it was trained, {', '.join(changed)} changed")
    from pipeline.inference.predictor import Predictor  # imports torch, so after the checks

    return Predictor(trained.folder)
