"""Finds settings that were changed to no effect: the profile hides them, or nothing reads them."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence

from pipeline.config.catalogue import Catalogue, Model
from pipeline.config.layers import OPTIONS
from pipeline.config.parameters import DEFAULTS
from pipeline.config.parts import OPTIONAL, nouns_of, parts_of, unread_keys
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
    "further.models.best": {
        "network.heads": [
            "short_span",
            "choice_span",
            "expression",
            "question_count",
            "multi_span",
            "duration",
        ],
        "training.practice": 12000,
    },
}
_UNCHANGED = DEFAULTS | {"encoder": NO_ENCODER}


def _reads(model: Model, key: str) -> bool:
    if key.startswith(OPTIONS):
        group, _, name, *_ = key.split(".")
        return name in [part.name for part in parts_of(getattr(model.parameters, group))]
    return key not in unread_keys(model.parameters)


def _unread(key: str) -> str:
    is_networks = key.startswith("network.") or key in OPTIONAL["network"]
    return f"no {nouns_of('network' if is_networks else 'training')} reads it"


class _Search:
    """Looks through the layers of a catalogue's models for settings that have no effect."""

    def __init__(
        self, catalogue: Catalogue, chosen: Sequence[Model], typed: Collection[str]
    ) -> None:
        self.catalogue, self.typed = catalogue, typed
        self.valid_models = catalogue.valid_models()
        self.chosen = chosen or self.valid_models

    def was_typed(self, path: str) -> bool:
        return any(f"{path}.".startswith(f"{typed}.") for typed in self.typed)

    def is_changed(self, located: LocatedLayer, key: str) -> bool:
        value = located.layer.values()[key]
        if self.was_typed(f"{located.path}.{key}"):
            return True
        if located.model:  # a model's own setting is meant, even at the default's value
            return value != _AS_SHIPPED.get(located.path, {}).get(key, ...)
        return value != _UNCHANGED.get(key, ...)

    def meant_for(self, model: Model, located: LocatedLayer, key: str) -> Sequence[Model]:
        """The models of which one should read a setting. Another may inherit it and not care."""
        if located.model:
            return [model, self.catalogue.models[located.model]]
        if located.path.startswith("studies."):
            study = self.catalogue.studies[located.path.split(".")[1]]
            cells = study.models if study.kind == "grid" else [model.name]
            return [self.catalogue.models[name] for name in cells]
        if located.in_profile and not self.was_typed(f"{located.path}.{key}"):
            return self.valid_models
        return self.chosen

    def hidden_by(
        self, winner: LocatedLayer, earlier: list[LocatedLayer], key: str
    ) -> Iterator[LocatedLayer]:
        """The earlier layers whose value for the key someone may expect to count.

        A model replaces its base's value on purpose, and so does a profile.
        """
        yield from [located for located in earlier if not located.in_profile][-1:]
        overrides = [located for located in earlier if located.in_profile]
        last_for = {located.model: located for located in [*overrides, winner]}
        for located in overrides:
            if located is last_for[located.model] or self.was_typed(f"{located.path}.{key}"):
                yield located

    def faults(self, model: Model) -> Iterator[tuple[str, str]]:
        """The path of each setting that has no effect on this model, and the reason."""
        setters = defaultdict(list)
        for located in model.layers:
            for key in located.layer.values():
                setters[key].append(located)
        for key, (*earlier, winner) in setters.items():
            value = winner.layer.values()[key]
            if not _reads(model, key):
                readers = self.meant_for(model, winner, key)
                is_read = any(m in self.valid_models and _reads(m, key) for m in readers)
                if value != _UNCHANGED.get(key, ...) and not is_read:
                    yield f"{winner.path}.{key}", _unread(key)
            elif winner.in_profile and not isinstance(value, dict):
                for located in self.hidden_by(winner, earlier, key):
                    if located.layer.values()[key] != value and self.is_changed(located, key):
                        yield f"{located.path}.{key}", f"{winner.path}.{key} wins"
        entry = model.resolved.numbers
        numbers = self.catalogue.numbers[entry]
        for name in sorted(numbers.options.keys() - {numbers.extractor}):
            yield f"numbers.{entry}.options.{name}", f"its extractor is `{numbers.extractor}`"


def ineffective_settings(
    catalogue: Catalogue, chosen: Sequence[Model] = (), typed: Collection[str] = ()
) -> list[str]:
    """A warning for each, as far as it concerns the chosen models: by default, all.

    `typed` has the paths that a command line has just set. They count as changed, and are
    reported even where they belong to a model that was not chosen.
    """
    search = _Search(catalogue, chosen, typed)
    affected = defaultdict(list)
    for model in search.valid_models:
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
