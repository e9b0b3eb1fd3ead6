"""Finds settings that were changed to no effect: the profile hides them, or nothing reads them."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence

from pipeline.config.catalogue import Catalogue, Model
from pipeline.config.parameters import DEFAULTS
from pipeline.config.parts import parts_of, unread_keys
from pipeline.config.resolution import LocatedLayer
from pipeline.embeddings import NO_ENCODER

# The full-size recipes that the shipped profiles shrink on purpose.
_AS_SHIPPED: dict[str, dict[str, object]] = {
    "models.naqanet": {"training.epochs": 50},
    "further.models.finetuned": {
        "network.pretrained": "google-bert/bert-base-uncased",
        "training.epochs": 5,
        "training.pretrained_learning_rate": 3e-5,
        "training.warmup_steps": 1000,
        "training.checkpoint_seconds": 300,
    },
}
_UNCHANGED = DEFAULTS | {"encoder": NO_ENCODER}


def _reads(model: Model, key: str) -> bool:
    network = model.parameters.network
    if key.startswith("network.options."):
        return key.split(".")[2] in [part.name for part in parts_of(network)]
    return key not in unread_keys(network)


class _Search:
    def __init__(
        self, catalogue: Catalogue, chosen: Sequence[Model], typed: Collection[str]
    ) -> None:
        self.catalogue, self.typed = catalogue, typed
        self.sound = catalogue.valid_models()
        self.chosen = chosen or self.sound

    def was_typed(self, path: str) -> bool:
        return any(f"{path}.".startswith(f"{typed}.") for typed in self.typed)

    def is_changed(self, placed: LocatedLayer, key: str) -> bool:
        value = placed.layer.values()[key]
        if self.was_typed(f"{placed.path}.{key}"):
            return True
        if placed.model:  # a model's own setting is meant, even at the default's value
            return value != _AS_SHIPPED.get(placed.path, {}).get(key, ...)
        return value != _UNCHANGED.get(key, ...)

    def meant_for(self, model: Model, placed: LocatedLayer, key: str) -> Sequence[Model]:
        """The models of which one should read a setting. Another may inherit it and not care."""
        if placed.model:
            return [model, self.catalogue.models[placed.model]]
        if placed.path.startswith("studies."):
            study = self.catalogue.studies[placed.path.split(".")[1]]
            cells = study.models if study.kind == "grid" else [model.name]
            return [self.catalogue.models[name] for name in cells]
        if placed.in_profile and not self.was_typed(f"{placed.path}.{key}"):
            return self.sound
        return self.chosen

    def faults(self, model: Model) -> Iterator[tuple[str, str]]:
        """The path of each setting that has no effect on this model, and the reason."""
        setters = defaultdict(list)
        for placed in model.layers:
            for key in placed.layer.values():
                setters[key].append(placed)
        for key, (*earlier, winner) in setters.items():
            value = winner.layer.values()[key]
            if not _reads(model, key):
                meant_for = (m for m in self.meant_for(model, winner, key) if m in self.sound)
                if value != _UNCHANGED.get(key, ...) and not any(_reads(m, key) for m in meant_for):
                    yield f"{winner.path}.{key}", "no head or body reads it"
            elif winner.in_profile and not isinstance(value, dict):
                own = [placed for placed in earlier if not placed.in_profile]
                for placed in [*own[-1:], *(placed for placed in earlier if placed.in_profile)]:
                    if placed.layer.values()[key] != value and self.is_changed(placed, key):
                        yield f"{placed.path}.{key}", f"{winner.path}.{key} wins"


def ineffective_settings(
    catalogue: Catalogue, chosen: Sequence[Model] = (), typed: Collection[str] = ()
) -> list[str]:
    """A warning for each, as far as it concerns the chosen models: by default, all.

    `typed` has the paths that a command line has just set. They count as changed, and are
    reported even where they belong to a model that was not chosen.
    """
    search = _Search(catalogue, chosen, typed)
    affected = defaultdict(list)
    for model in search.sound:
        for path, reason in search.faults(model):
            its_own = f".{model.name}." in path and search.was_typed(path)
            if model in search.chosen or its_own:
                affected[path, reason].append(model.name)
    return [
        f"{path} has no effect on {_some(models)}: {reason}"
        for (path, reason), models in affected.items()
    ]


def _some(names: list[str]) -> str:
    return ", ".join(names) if len(names) <= 3 else f"{names[0]} and {len(names) - 1} other models"
