"""The places in params.yaml that set some of a model's settings. Each is one layer of them."""

from typing import Any

from pipeline.core.schema import Settings

INPUTS = ("numbers", "encoder")  # the keys that say which data stages a model reads
OPTIONS = ("network.options.", "training.options.")  # each goes on with `<part>.<option>`


class Layer(Settings):
    """Some of a recipe's settings. Their values are checked once all layers are merged."""

    limits: dict[str, Any] = {}
    network: dict[str, Any] = {}
    training: dict[str, Any] = {}

    def values(self) -> dict[str, Any]:
        """What the layer sets, by dotted key. Each option of a part has its own key."""
        values = {
            f"{group}.{key}": value
            for group in Layer.model_fields
            for key, value in getattr(self, group).items()
        }
        for place in (prefix.rstrip(".") for prefix in OPTIONS):
            options = values.get(place)
            if isinstance(options, dict) and all(isinstance(own, dict) for own in options.values()):
                del values[place]
                for part, own in options.items():
                    values |= {f"{place}.{part}.{key}": value for key, value in own.items()}
        return values


class Change(Layer):
    """What a design changes in its baseline."""

    title: str | None = None
    numbers: str | None = None
    encoder: str | None = None

    def values(self) -> dict[str, Any]:
        return super().values() | self.model_dump(include=set(INPUTS), exclude_none=True)


class ModelEntry(Change):
    """A listed model: what it changes in its base, or else in the defaults."""

    base: str | None = None


class Overrides(Layer):
    """A profile's settings for every model, and then for the models that it names."""

    base: str | None = None  # another profile, whose overrides these add to
    models: dict[str, Layer] = {}


class HeadChange(Settings):
    """A value of `network.heads` that says only what differs from the layers before it."""

    add: list[str] = []
    drop: list[str] = []


def nested(values: dict[str, Any]) -> dict[str, Any]:
    """The inverse of `Layer.values`."""
    tree: dict[str, Any] = {}
    for key, value in values.items():
        *path, last = key.split(".", 3 if key.startswith(OPTIONS) else 1)
        branch = tree
        for step in path:
            if not isinstance(branch.get(step), dict):
                branch[step] = {}
            branch = branch[step]
        branch[last] = value
    return tree
