"""From a model's entry in params.yaml to its full parameters."""

from typing import Any

from pipeline.core.errors import UserError, unknown
from pipeline.core.params_file import PARAMS, lookup, section
from pipeline.core.schema import Settings, validate
from pipeline.data.settings import DataSettings, NumberSettings
from pipeline.embeddings import NO_ENCODER
from pipeline.embeddings.settings import VectorSettings
from pipeline.model.settings import available
from pipeline.training.config import Parameters, Recipe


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


def _lineage(params: dict[str, Any], model: str) -> list[ModelEntry]:
    """The model's furthest base first, and the model last."""
    entries: dict[str, ModelEntry] = {}
    name: str | None = model
    while name is not None:
        if name in entries:
            raise UserError(f"{PARAMS}: the bases of {model!r} go round in a circle")
        if name not in lookup(params, "models"):
            raise unknown("model", name, params["models"])
        entries[name] = section(params, ModelEntry, "models", name)
        name = entries[name].base
    return list(reversed(entries.values()))


def resolve(params: dict[str, Any], model: str, profile: str) -> Parameters:
    lineage = _lineage(params, model)
    entry, own = lineage[-1], ("profiles", profile)
    layers = [
        section(params, Layer, "defaults"),
        *lineage,
        section(params, Layer, *own, "overrides"),
    ]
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
            include={"split"} if data.source else {"split", "generator"}, exclude_none=True
        ),
        vectors={"from": lookup(params, *own, "encoders", "bert") if from_encoder else "glove"},
        numbers=section(params, NumberSettings, "numbers", entry.numbers).model_dump(),
        encoder=None
        if entry.encoder == NO_ENCODER
        else lookup(params, *own, "encoders", entry.encoder),
    )
