"""From a model's layers of settings to its full parameters, checked."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple

from pipeline.config.layers import INPUTS, HeadChange, Layer, ModelEntry, nested
from pipeline.config.parameters import Parameters, Recipe
from pipeline.config.params_file import ParamsFile
from pipeline.config.parts import as_read, checked, checked_numbers, unread_keys
from pipeline.core.errors import UserError, unknown
from pipeline.core.layout import PARAMS, home
from pipeline.core.schema import validate
from pipeline.model.settings import NetworkSettings

# Far past any use. Beyond them torch would fail, or exhaust the memory, with no useful message.
_LARGEST = {
    "network.hidden": 4_096,
    "network.modelling_blocks": 100,
    "network.character_width": 4_096,
    "network.character_filters": 10_000,
    "network.max_count": 10_000,
    "training.batch_size": 100_000,
    "training.practice": 200_000,
}
_MOST_CONSTANTS = 1_000
_MOST_MODELLING_WEIGHTS = 10**9


class LocatedLayer(NamedTuple):
    """A layer, and where it stands in params.yaml."""

    path: str
    layer: Layer
    model: str | None = None  # the one that it is written for, if it is not for all

    @property
    def in_profile(self) -> bool:
        return self.path.startswith("profiles.")


class Resolved(NamedTuple):
    """A model's full parameters on one profile."""

    parameters: Parameters
    numbers: str  # the entries of params.yaml that name its inputs
    encoder: str


@contextmanager
def mistakes_in(place: str) -> Iterator[None]:
    """Says where in params.yaml a mistake is."""
    try:
        yield
    except UserError as error:
        raise UserError(f"{PARAMS}, {place}: {error}") from None


def _lineage(file: ParamsFile, model: str) -> dict[str, ModelEntry]:
    """The model's furthest base first, and the model last."""
    listed, entries = file.listed_models, dict[str, ModelEntry]()
    name: str | None = model
    while name is not None:
        if name in entries:
            raise UserError("its bases go round in a circle")
        if name not in listed:
            raise unknown("model", name, listed)
        entries[name] = listed[name]
        name = listed[name].base
    return dict(reversed(entries.items()))


def layers_of(file: ParamsFile, model: str, profile: str) -> list[LocatedLayer]:
    """A listed model's layers, of which the later wins.

    The order is the defaults, the model's bases, the model, the profile's overrides for all
    models, and those for this model. Of each kind of override, a base profile's come first.

    A model built on one that the profile names starts from the profile's result, or no ablation
    of `best` could change what the profile chose for it.
    """
    overrides = {f"profiles.{p}.overrides": own for p, own in file.overrides_of(profile).items()}
    layers = [LocatedLayer("defaults", file.defaults)]
    for_all = [LocatedLayer(path, own) for path, own in overrides.items()]
    for name, entry in _lineage(file, model).items():
        section = "models" if name in file.models else "further.models"
        layers.append(LocatedLayer(f"{section}.{name}", entry, name))
        for_this = [
            LocatedLayer(f"{path}.models.{name}", own.models[name], name)
            for path, own in overrides.items()
            if name in own.models
        ]
        if for_this:
            layers += [*for_all, *for_this]
            for_all = []
    return [*layers, *for_all]


def _changed_heads(heads: Any, change: HeadChange) -> list[str]:
    """An added head takes a dropped one's place, as it would in a list written by hand."""
    if not isinstance(heads, list):
        raise UserError("network.heads: should be a list")
    if absent := [repr(name) for name in change.drop if name not in heads]:
        raise UserError(f"network.heads: cannot drop {', '.join(absent)} from {heads}")
    added = iter([name for name in change.add if name not in heads or name in change.drop])
    kept = [next(added, None) if name in change.drop else name for name in heads]
    return [*filter(None, kept), *added]


def _merged(layers: Sequence[LocatedLayer]) -> dict[str, Any]:
    values: dict[str, Any] = {"network.heads": NetworkSettings().heads}
    for located in layers:
        for key, value in located.layer.values().items():
            if key == "network.heads" and isinstance(value, dict):
                value = _changed_heads(values[key], validate(HeadChange, value, key))
            values[key] = value
    return values


def _check_sizes(parameters: Parameters) -> None:
    for key, largest in _LARGEST.items():
        if (size := parameters.value(key)) > largest:
            raise UserError(f"{key}: {size:,} is past the limit of {largest:,}")
    network = parameters.network
    if len(network.constants) > _MOST_CONSTANTS:
        raise UserError(f"network.constants: there may be at most {_MOST_CONSTANTS:,}")
    if 8 * network.hidden**2 * network.modelling_blocks > _MOST_MODELLING_WEIGHTS:
        raise UserError("network.hidden and modelling_blocks make over a billion weights")
    has_attention = "network.attention_heads" not in unread_keys(parameters)
    if has_attention and network.hidden % network.attention_heads:
        raise UserError("network.hidden must be a multiple of network.attention_heads")
    if network.body == "finetuned" and not network.pretrained:
        raise UserError("the body `finetuned` needs a checkpoint in network.pretrained")


def _source(file: ParamsFile, name: str, profile: str) -> str:
    """`training.start_from` as a model's name, or as a path with a slash in it."""
    if name not in file.listed_models:
        if "/" not in name and not (home() / name).is_dir():
            raise unknown("model or folder in training.start_from:", name, file.listed_models)
        return name if "/" in name else f"./{name}"
    line = [name]
    while True:
        earlier = _merged(layers_of(file, line[-1], profile)).get("training.start_from")
        if earlier in line:
            circle = " → ".join([*line[line.index(earlier) :], earlier])
            raise UserError(f"training.start_from goes round in a circle: {circle}")
        if str(earlier) not in file.listed_models:
            return name
        line.append(str(earlier))


def resolve(file: ParamsFile, layers: Sequence[LocatedLayer], profile: str) -> Resolved:
    """Merges a model's layers, and checks the result."""
    values = _merged(layers)
    if missing := [f"`{key}`" for key in INPUTS if key not in values]:
        raise UserError(f"neither it nor a base names {' or '.join(missing)}")
    numbers, encoder = values.pop("numbers"), values.pop("encoder")
    if numbers not in file.numbers:
        raise unknown("entry of `numbers`:", numbers, file.numbers)
    if encoder not in (encoders := [*file.encoders, *file.further.encoders]):
        raise unknown("encoder role", encoder, encoders)
    if isinstance(start := values.get("training.start_from"), str):
        values["training.start_from"] = _source(file, start, profile)
    recipe = validate(Recipe, {group: {} for group in Recipe.model_fields} | nested(values))
    data, vectors = file.profiles[profile].data, file.profiles[profile].vectors
    # Never a path: the same data under another name is the same run.
    not_parameters = {"source", "sha256", "passages", "passages_hash"}
    if data.source:
        not_parameters.add("generator")
    parameters = Parameters(
        limits=recipe.limits,
        network=checked(recipe.network, "network"),
        training=checked(recipe.training, "training"),
        data=data.model_dump(exclude=not_parameters, exclude_defaults=True),
        vectors={"from": "glove" if vectors.kind == "glove" else file.checkpoint("bert", profile)},
        numbers=checked_numbers(numbers, file.numbers[numbers]).model_dump(exclude_defaults=True),
        encoder=file.checkpoint(encoder, profile),
    )
    parameters = as_read(parameters)
    _check_sizes(parameters)
    if parameters.encoder and parameters.training.practice:
        raise UserError(
            "training.practice needs `encoder: none`: a frozen encoder's cache holds only the "
            "real questions"
        )
    return Resolved(parameters, numbers, encoder)


def resolve_listed(file: ParamsFile, model: str, profile: str) -> Resolved:
    """For a model of `models` or `further.models`. A mistake names it and the profile."""
    with mistakes_in(f"model {model!r} on profile {profile!r}"):
        return resolve(file, layers_of(file, model, profile), profile)
