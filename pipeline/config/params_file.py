"""Reads params.yaml, and gives each of its keys a type."""

from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import AfterValidator, Field

from pipeline.config.layers import INPUTS, Layer, ModelEntry, Overrides
from pipeline.config.slices import SliceRule
from pipeline.config.studies import Seeds, Study
from pipeline.core.errors import UserError, unknown
from pipeline.core.layout import PARAMS, Layout
from pipeline.core.schema import Name, Settings, distinct, validate
from pipeline.core.storage import check_format
from pipeline.core.yaml_text import parse_yaml
from pipeline.data.settings import DataSettings, NumberSettings, Source
from pipeline.embeddings import NO_ENCODER
from pipeline.embeddings.settings import VectorSettings

_MOST_SEEDS = 1_000  # each makes a run of every model


def load_params(path: Path = PARAMS) -> dict[str, Any]:
    """The file's plain values."""
    params = parse_yaml(path.read_bytes(), str(path))
    check_format(params.get("format") if isinstance(params, dict) else None, 1, path)
    return params


class Profile(Settings):
    data: DataSettings
    test: Source
    evaluate_on: dict[Name, Source] = {}  # further questions that every model is scored on
    vectors: VectorSettings
    encoders: dict[Name, str | None]
    overrides: Overrides


class Further(Settings):
    """Models and encoders that a bare `dvc repro` leaves alone."""

    encoders: dict[Name, str] = {}
    models: dict[Name, ModelEntry] = {}


class TestScores(Settings):
    em: Annotated[float, Field(ge=0, le=100)]
    f1: Annotated[float, Field(ge=0, le=100)]


class ParamsFile(Settings):
    """The whole file. Whether its names refer to one another rightly is checked by `Project`."""

    format: int
    profile: Name
    seeds: Seeds
    defaults: Layer
    numbers: dict[Name, NumberSettings]
    encoders: Annotated[list[Name], AfterValidator(distinct)]
    models: dict[Name, ModelEntry]
    further: Further = Further()
    studies: dict[Name, Study]
    slices: dict[Name, SliceRule] = {}
    leaderboard: dict[str, TestScores]
    profiles: dict[Name, Profile]

    @classmethod
    def parse(cls, params: dict[str, Any], profile: str | None = None) -> Self:
        """`profile` stands in for the one that the file names."""
        file = validate(cls, params | {"profile": profile or params.get("profile")}, str(PARAMS))
        if file.profile not in file.profiles:
            raise unknown("profile", file.profile, file.profiles)
        for name in file.profiles:
            file.overrides_of(name)
        own = (
            s for study in file.studies.values() for s in (study.seeds, *study.seeds_on.values())
        )
        if max(len(seeds or ()) for seeds in (file.seeds, *own)) > _MOST_SEEDS:
            raise UserError(f"{PARAMS}: a list of seeds is past the limit of {_MOST_SEEDS:,}")
        for name, entry in file.models.items():
            if missing := [f"`{key}`" for key in INPUTS if getattr(entry, key) is None]:
                raise UserError(
                    f"{PARAMS}: the model {name!r} must name {' and '.join(missing)}, since "
                    "dvc.yaml cannot follow `base`. A model in further.models need not."
                )
        return file

    def overrides_of(self, profile: str) -> dict[str, Overrides]:
        """All that apply on a profile, by the profile that states them: its furthest base first."""
        chain = [profile]
        while (base := self.profiles[chain[-1]].overrides.base) is not None:
            place = f"{PARAMS}, profiles.{chain[-1]}.overrides.base"
            if base not in self.profiles:
                raise UserError(f"{place}: {unknown('profile', base, self.profiles)}")
            if base in chain:
                circle = " → ".join([*chain, base])
                raise UserError(f"{place}: the bases go round in a circle: {circle}")
            chain.append(base)
        return {name: self.profiles[name].overrides for name in reversed(chain)}

    @property
    def layout(self) -> Layout:
        return Layout(self.profile)

    @property
    def active(self) -> Profile:
        """The profile in use."""
        return self.profiles[self.profile]

    @property
    def listed_models(self) -> dict[str, ModelEntry]:
        return self.models | self.further.models

    def seeds_of(self, study: str) -> list[int]:
        """On the profile in use."""
        return self.studies[study].own_seeds(self.profile) or self.seeds

    def check_set(self, name: str) -> None:
        """Raises unless the profile has this further set of questions."""
        sets = self.active.evaluate_on
        if not sets:
            raise UserError(f"{PARAMS}: the profile {self.profile!r} has no set in `evaluate_on`")
        if name not in sets:
            raise unknown("set of `evaluate_on`:", name, sets)

    def checkpoint(self, encoder: str, profile: str | None = None) -> str | None:
        """The weights behind an encoder's name. A further encoder names its own, and a role
        takes the profile's."""
        if encoder == NO_ENCODER:
            return None
        if encoder in self.further.encoders:
            return self.further.encoders[encoder]
        profile = profile or self.profile
        if not (checkpoint := self.profiles[profile].encoders.get(encoder)):
            raise UserError(f"profile {profile!r} gives no checkpoint for {encoder!r}")
        return checkpoint
