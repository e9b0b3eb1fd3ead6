"""What a list of runs says of a run's model: a short name, a title, and its level of each factor.

A level is a tag such as `why.Hints`, the study and then the factor. The UI heads a column with the
whole key, so these have no room for the prefix `cnaqanet.`. A hidden tag lists them as ours.
"""

import json
import os
from collections.abc import Mapping
from contextlib import suppress

from pipeline.config.catalogue import Catalogue, StudyModels
from pipeline.config.params_file import ParamsFile, load_params
from pipeline.core.errors import UserError
from pipeline.core.layout import run_name
from pipeline.tracking import tags


def factor_keys(study: StudyModels) -> dict[str, str]:
    """The tag of each factor, by the factor's name. Its title serves, if MLflow can hold that."""
    return {
        factor.name: tags.allowed_key(
            f"{study.name}.{factor.label if tags.is_allowed_key(factor.label) else factor.name}"
        )
        for factor in study.factors
    }


def model_tags(
    catalogue: Catalogue, model: str, seed: int, present: Mapping[str, str]
) -> tags.Tags:
    """For a run that has the tags `present`. A name or a tag that the user gave it stays."""
    known = catalogue.models.get(model) or catalogue.added.get(model)
    name = long_name = run_name(model, seed)
    levels = {}
    for study in (study for study in catalogue.studies.values() if model in study.labels):
        if study.is_numbered:
            levels[f"{study.name}.model"] = label = study.labels[model]
            if known and known.title == label:  # and not a model with a name of its own
                name = run_name(label, seed)
        keys = factor_keys(study)
        levels |= {keys[factor]: level for factor, level in study.levels_of(model).items()}
    ours = json.loads(present.get(tags.OUR_LEVELS, "[]"))
    levels = {key: level for key, level in levels.items() if key in ours or key not in present}
    wanted: dict[str, str | None] = {**dict.fromkeys(ours), **levels}
    wanted[tags.OUR_LEVELS] = json.dumps(list(levels)) if levels else None
    last_name = present.get(tags.OUR_NAME, long_name)
    if present.get(tags.NAME, last_name) == last_name:
        wanted[tags.NAME] = name
    wanted[tags.OUR_NAME] = None if name == long_name else name
    if known:
        wanted[tags.TITLE] = known.title
    elif last_name != long_name:  # the grid has changed, and its number may be another model's
        wanted[tags.TITLE] = None
    return wanted


def first_tags(profile: str, model: str, seed: int) -> dict[str, str]:
    """For a run that the calling stage is making."""
    wanted: dict[str, str | None] = {tags.DVC_EXPERIMENT: os.environ.get("DVC_EXP_NAME")}
    with suppress(UserError, OSError):  # params.yaml is being edited. The report adds these.
        wanted |= model_tags(Catalogue(ParamsFile.parse(load_params(), profile)), model, seed, {})
    return {key: value for key, value in wanted.items() if value}
