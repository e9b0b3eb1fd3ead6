"""A variant: a study's baseline with some changes, before it is known whether it is a new model."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from pipeline.config.parameters import Parameters
from pipeline.config.params_file import ParamsFile
from pipeline.config.resolution import LocatedLayer, Resolved, layers_of, mistakes_in, resolve
from pipeline.core.schema import LONGEST_NAME
from pipeline.core.storage import digest


def signature(parameters: Parameters) -> str:
    """A hash that tells models apart: that of the parameters which can change a result."""
    return digest(parameters.deciding())


class Variant(NamedTuple):
    name: str  # the one that it takes if no other model has its parameters
    title: str
    layers: list[LocatedLayer]
    resolved: Resolved
    signature: str
    entry: str | None = None  # its key under `vary` or `steps`, or a grid's short label
    levels: tuple[int, ...] = ()  # in a grid, each factor's

    @property
    def is_numbered(self) -> bool:
        return bool(self.levels and self.entry)


@dataclass(frozen=True)
class Baseline:
    """What a study's variants are made from."""

    file: ParamsFile
    study: str
    profile: str

    def changed(self, changes: Sequence[LocatedLayer], entry: str, title: str = "") -> Variant:
        """The changes come last, and so win over the profile's overrides."""
        with mistakes_in(f"study {self.study!r}, {title or entry!r}"):
            baseline = self.file.studies[self.study].baseline
            layers = [*layers_of(self.file, baseline, self.profile), *changes]
            resolved = resolve(self.file, layers, self.profile)
        name = _model_name(f"{self.study}-{entry}")
        return Variant(name, title or entry, layers, resolved, signature(resolved.parameters))

    def unchanged(self) -> Variant:
        return self.changed([], "baseline")


def _model_name(text: str) -> str:
    """Where the text cannot be a name as it is, a hash of it keeps the name unique."""
    readable = re.sub(r"(?<=\d)\.(?=\d)", "_", text)
    name = re.sub(r"[^A-Za-z0-9_-]+", "_", readable)
    if name == readable and len(name) <= LONGEST_NAME:
        return name
    return f"{name[: LONGEST_NAME - 7].rstrip('_-')}-{digest(text)[:6]}"
