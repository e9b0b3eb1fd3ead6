"""The files of the `resolve` stage: one for each model and stage, so that an edit of params.yaml,
of the code or of a user's file reaches only the stages that it changes."""

import json
from pathlib import Path
from typing import Any

from pipeline.config.catalogue import Catalogue, Model
from pipeline.config.starts import check_fit
from pipeline.core.errors import UserError
from pipeline.core.layout import Layout
from pipeline.identity.run_config import ResolvedModel
from pipeline.identity.steps import Steps
from pipeline.identity.today import Today

GROUPS = "runs/groups"  # for each run, the group of the stage file that has it


def resolve_model(today: Today, model: Model) -> ResolvedModel:
    check_fit(today.params, model.parameters)
    code, weights = today.code_for(model.parameters, "code"), today.weights(model.parameters)
    return ResolvedModel(resolved=model.resolved, code=code, weights=weights)


def resolved_files(today: Today, catalogue: Catalogue) -> dict[Path, str]:
    """Each file's text, by its path."""
    params, steps = today.params, Steps(today)
    encoders = [*params.encoders, *params.further.encoders]
    data_steps = [steps.download(), steps.vectors(), *map(steps.embed, encoders)]
    data_steps += map(steps.numbers, params.numbers)
    values: dict[str, Any] = {f"stages/{step.name}": step.settings for step in data_steps}
    values["stages/configure"] = steps.scored_files
    values[GROUPS] = {run.name: run.stage_file.group for run in catalogue.every_run()}
    for name, model in catalogue.models.items():
        try:
            values[name] = resolve_model(today, model).model_dump(mode="json")
            values[f"stages/evaluate@{name}"] = steps.scoring_settings(model.parameters)
        except UserError as error:  # it stops this model's stages, and no others
            values[name] = {"mistake": str(error)}
    return {
        params.layout.resolved(name): json.dumps(value, indent=1) + "\n"
        for name, value in values.items()
    }


def read_resolved(layout: Layout, name: str) -> dict[str, Any]:
    """One of those files. That of a model with a mistake raises it."""
    value = json.loads(layout.resolved(name).read_bytes())
    if "mistake" in value:
        raise UserError(value["mistake"])
    return value
