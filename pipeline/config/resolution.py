"""From a model's entry in params.yaml to its full parameters."""

from typing import Any

from pipeline.config.params_file import PARAMS, checkpoint, lookup, section
from pipeline.core.errors import UserError, unknown
from pipeline.core.schema import Name, Settings, validate
from pipeline.data.settings import DataSettings, NumberSettings
from pipeline.embeddings import NO_ENCODER
from pipeline.embeddings.settings import VectorSettings
from pipeline.identity.run_config import Parameters, Recipe
from pipeline.model.settings import available


class Layer(Settings):
    """Some of a recipe's settings."""

    limits: dict[str, Any] = {}
    network: dict[str, Any] = {}
    training: dict[str, Any] = {}


class ModelEntry(Layer):
    title: str | None = None
    base: str | None = None
    numbers: str
    encoder: str


class Overrides(Layer):
    """A profile's settings for every model, and then for the models that it names."""

    models: dict[str, Layer] = {}


class Further(Settings):
    """What studies/dvc.yaml runs, and a bare `dvc repro` leaves alone."""

    encoders: dict[Name, str] = {}
    models: dict[Name, ModelEntry] = {}


def further_of(params: dict[str, Any]) -> Further:
    return section(params, Further, "further") if "further" in params else Further()


def model_entry(params: dict[str, Any], model: str) -> ModelEntry:
    if model in lookup(params, "models"):
        return section(params, ModelEntry, "models", model)
    further = further_of(params).models
    if model not in further:
        raise unknown("model", model, [*params["models"], *further])
    return further[model]


def _lineage(params: dict[str, Any], model: str) -> dict[str, ModelEntry]:
    """The model's furthest base first, and the model last."""
    entries: dict[str, ModelEntry] = {}
    name: str | None = model
    while name is not None:
        if name in entries:
            raise UserError(f"{PARAMS}: the bases of {model!r} go round in a circle")
        entries[name] = model_entry(params, name)
        # The root dvc.yaml does not depend on `further`, and so would miss an edit of such a base.
        if model in params["models"] and name not in params["models"]:
            raise UserError(f"{PARAMS}: {model!r} builds on {name!r}, so put it in further.models")
        name = entries[name].base
    return dict(reversed(entries.items()))


def _layers(lineage: dict[str, ModelEntry], overrides: Overrides) -> list[Layer]:
    """Later wins. A model built on one that the profile names starts from the profile's result,
    or no ablation of `best` could change what the profile chose for it."""
    layers: list[Layer] = []
    waiting = [overrides]
    for name, entry in lineage.items():
        layers.append(entry)
        if name in overrides.models:
            layers += [*waiting, overrides.models[name]]
            waiting = []
    return [*layers, *waiting]


def resolve(params: dict[str, Any], model: str, profile: str) -> Parameters:
    lineage = _lineage(params, model)
    entry, own = lineage[model], ("profiles", profile)
    layers = _layers(lineage, section(params, Overrides, *own, "overrides"))
    layers.insert(0, section(params, Layer, "defaults"))
    merged = {
        group: {key: value for layer in layers for key, value in getattr(layer, group).items()}
        for group in Layer.model_fields
    }
    recipe = validate(Recipe, merged, f"{PARAMS}, model {model!r} on profile {profile!r}")
    for kind, package, names in (
        ("body", "bodies", [recipe.network.body]),
        ("head", "heads", recipe.network.heads),
    ):
        for name in set(names).difference(available(package)):
            raise unknown(kind, name, available(package))
    data = section(params, DataSettings, *own, "data")
    vectors = section(params, VectorSettings, *own, "vectors")
    from_encoder = vectors.kind == "encoder"
    return Parameters(
        **dict(recipe),
        # Never a path: the same data under another name is the same run.
        data=data.model_dump(
            exclude={"source", "sha256", *["generator"] * bool(data.source)}, exclude_defaults=True
        ),
        vectors={"from": lookup(params, *own, "encoders", "bert") if from_encoder else "glove"},
        numbers=section(params, NumberSettings, "numbers", entry.numbers).model_dump(),
        encoder=None if entry.encoder == NO_ENCODER else checkpoint(params, entry.encoder, profile),
    )
