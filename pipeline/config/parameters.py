"""A model's resolved parameters, and how two sets of them differ."""

import json
from collections.abc import Mapping
from functools import cache
from operator import attrgetter
from typing import Any

from pipeline.core.schema import Changes, Settings
from pipeline.model.settings import Limits, NetworkSettings
from pipeline.training.settings import TrainingSettings

Differences = dict[str, tuple[Any, Any]]  # by dotted key: the value before, and the value after

# Stored run ids are made from all of these. Never add to them: a later setting counts only where it
# is not at its default, so that adding one leaves every run its id.
_FIRST_SETTINGS = frozenset([
    "train_passage", "train_question", "dev_passage", "dev_question", "encoder", "body", "heads",
    "hidden", "dropout", "max_count", "attention_heads", "modelling_blocks", "character_width",
    "character_filters", "character_min_count", "layer_dropout", "constants", "operands",
    "pretrained", "hints", "epochs", "patience", "batch_size", "learning_rate", "betas", "epsilon",
    "l2", "clip_norm", "average_decay", "precision", "checkpoint_seconds",
    "pretrained_learning_rate", "warmup_steps", "decay", "share", "practice",
])  # fmt: skip


class Recipe(Settings):
    """The settings that pass from the defaults through base and model to the profile."""

    limits: Limits
    network: NetworkSettings
    training: TrainingSettings


class Parameters(Recipe):
    """A recipe with what the data stages used, so that a record says all that shaped it."""

    data: dict[str, Any]
    vectors: dict[str, Any]
    numbers: dict[str, Any]
    encoder: str | None

    @property
    def practice_an_epoch(self) -> int:
        """How many practice questions each epoch has at most, beside the real ones."""
        return int(self.training.share * self.training.practice) // self.training.epochs

    def deciding(self) -> dict[str, Any]:
        """Every value that can change a result, by its dotted key."""
        values = flatten(self.model_dump(mode="json"))
        return {key: values[key] for key in values if key not in keys_that_change(Changes.NOTHING)}

    def unused_new_settings(self) -> set[str]:
        """The settings that were added after `_FIRST_SETTINGS`, and are at their defaults."""
        values = flatten(self.model_dump(mode="json"))
        new = (key for key in DEFAULTS if key.rpartition(".")[2] not in _FIRST_SETTINGS)
        return {key for key in new if values.get(key) == DEFAULTS[key]}

    def value(self, key: str) -> Any:
        """The value under a dotted key."""
        return attrgetter(key)(self)

    def with_values(self, values: Mapping[str, Any]) -> "Parameters":
        """A copy with other values under these dotted keys."""
        changed = self.model_dump()
        for key, value in values.items():
            group, _, name = key.rpartition(".")
            (changed[group] if group else changed)[name] = value
        return Parameters.model_validate(changed)


def flatten(mapping: dict[str, Any], prefix: str = "") -> dict[str, Any]:
    """Turns nested mappings into one, with dotted keys."""
    flat: dict[str, Any] = {}
    for key, value in mapping.items():
        name = f"{prefix}{key}"
        flat |= flatten(value, f"{name}.") if isinstance(value, dict) else {name: value}
    return flat


_DEFAULT_RECIPE = Recipe(limits=Limits(), network=NetworkSettings(), training=TrainingSettings())
DEFAULTS = flatten(_DEFAULT_RECIPE.model_dump(mode="json")) | {"encoder": None}


@cache
def keys_that_change(only: Changes) -> frozenset[str]:
    """The dotted keys of the settings whose field carries this mark."""
    return frozenset(
        f"{group}.{name}"
        for group, settings in _DEFAULT_RECIPE
        for name, field in type(settings).model_fields.items()
        if only in field.metadata
    )


def differences(before: Mapping[str, Any], after: Mapping[str, Any]) -> Differences:
    keys = sorted({*before, *after})
    return {k: (before.get(k), after.get(k)) for k in keys if before.get(k) != after.get(k)}


def describe_change(before: Any, after: Any) -> str:
    """A change as in `0.1 → 0.2`. Of two lists of numbers, only the places that differ, and of
    two lists of names, those added and dropped."""
    are_lists = isinstance(before, list) and isinstance(after, list)
    if are_lists and {type(own) for own in (*before, *after)} == {str}:
        changes = {
            "adds": ", ".join(name for name in after if name not in before),
            "drops": ", ".join(name for name in before if name not in after),
        }
        said = [f"{verb} {names}" for verb, names in changes.items() if names]
        return " and ".join(said) or "another order"
    if are_lists and len(before) == len(after):
        pairs = [(old, new) for old, new in zip(before, after, strict=True) if old != new]
    else:
        pairs = [(before, after)]
    return ", ".join(f"{plain(old)} → {plain(new)}" for old, new in pairs)


def plain(value: Any) -> str:
    """A value as a reader would write it."""
    if value is None:
        return "none"
    return value if isinstance(value, str) else json.dumps(value, default=str)
