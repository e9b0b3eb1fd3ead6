"""`training.start_from`: the source whose weights a model starts from, and whether its body fits.

A source is another listed model, or a folder that `export` wrote. Once resolved, a folder's name
always has a slash, and a model's never.
"""

from pathlib import Path

from pipeline.config.parameters import Parameters, differences, plain
from pipeline.config.params_file import ParamsFile
from pipeline.config.parts import as_read, parts_of
from pipeline.config.resolution import resolve_listed
from pipeline.core.errors import UserError
from pipeline.core.layout import EXPORTED_MODEL, MODEL_FORMAT, home
from pipeline.core.schema import validate
from pipeline.core.storage import read_versioned

KEY = "training.start_from"
# A body reads these, and its weights mean the same whatever they are.
_FREE = {
    "network.layer_dropout",
    "network.character_min_count",
    "training.pretrained_learning_rate",
}


def source_name(parameters: Parameters) -> str | None:
    """The model of this workspace that these parameters start from, if any."""
    name = parameters.training.start_from
    return name if name and "/" not in name else None


def source_export(parameters: Parameters) -> Path | None:
    """The exported folder that these parameters start from, if any."""
    name = parameters.training.start_from
    return home() / Path(name).expanduser() if name and "/" in name else None


def _exported_parameters(folder: Path) -> Parameters:
    if not (path := folder / EXPORTED_MODEL / "model.json").is_file():
        raise UserError(f"{KEY}: {folder} is no exported model; `cnaqanet export` makes one")
    stored = read_versioned(path, MODEL_FORMAT).get("config", {}).get("parameters")
    return as_read(validate(Parameters, stored, f"{path} is damaged"))


def _shaping_keys(parameters: Parameters) -> list[str]:
    """The settings that give a body's weights their shapes and their meaning."""
    (body,) = (part for part in parts_of(parameters.network) if part.package == "bodies")
    keys = ["network.body", "network.hidden", *sorted(body.reads - _FREE)]
    return keys if parameters.network.pretrained else [*keys, "vectors.from"]


def check_fit(file: ParamsFile, parameters: Parameters) -> None:
    """Raises with the first setting in which the source's body differs from the model's."""
    if name := source_name(parameters):
        source = resolve_listed(file, name, file.profile).parameters
    elif folder := source_export(parameters):
        source = _exported_parameters(folder)
    else:
        return
    differing = differences(source.deciding(), parameters.deciding())
    options = [k for k in differing if k.startswith(f"network.options.{source.network.body}.")]
    if key := next((k for k in [*_shaping_keys(parameters), *options] if k in differing), None):
        theirs, ours = map(plain, differing[key])
        raise UserError(
            f"the body of {parameters.training.start_from} does not fit the model that starts "
            f"from it: {key} is {theirs} there, and {ours} here"
        )
