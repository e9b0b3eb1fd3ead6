"""The whole of params.yaml, checked."""

from collections.abc import Iterable
from typing import Annotated, Any

from pydantic import AfterValidator, Field, PrivateAttr

from pipeline.config.params_file import PARAMS, lookup
from pipeline.config.resolution import Further, Layer, ModelEntry, Overrides, model_entry, resolve
from pipeline.config.studies import Study, TestScores
from pipeline.core.errors import UserError, unknown
from pipeline.core.layout import Layout, run_name
from pipeline.core.schema import Name, Settings, validate
from pipeline.data.labels import check_names
from pipeline.data.settings import DataSettings, NumberSettings, Source
from pipeline.embeddings import NO_ENCODER
from pipeline.embeddings.settings import VectorSettings
from pipeline.identity.run_config import Parameters


def _distinct(values: list[Any]) -> list[Any]:
    if not values or len(set(values)) < len(values):
        raise ValueError("should list at least one value, and none twice")
    return values


Seed = Annotated[int, Field(ge=0, lt=2**32, strict=True)]


class Profile(Settings):
    data: DataSettings
    test: Source
    vectors: VectorSettings
    encoders: dict[Name, str | None]
    overrides: Overrides


class Project(Settings):
    format: int
    profile: Name
    seeds: Annotated[list[Seed], AfterValidator(_distinct)]
    defaults: Layer
    numbers: dict[Name, NumberSettings]
    encoders: Annotated[list[Name], AfterValidator(_distinct)]
    models: dict[Name, ModelEntry]
    further: Further = Further()
    studies: dict[Name, Study]
    leaderboard: dict[str, TestScores]
    profiles: dict[Name, Profile]
    _params: dict[str, Any] = PrivateAttr()

    @classmethod
    def of(cls, params: dict[str, Any], profile: str | None = None) -> "Project":
        project = validate(cls, params | {"profile": profile or params.get("profile")}, str(PARAMS))
        project._params = params
        if project.profile not in project.profiles:
            raise unknown("profile", project.profile, project.profiles)
        for settings in project.numbers.values():
            check_names(settings)
        for role in project.encoders:
            if role != NO_ENCODER and not lookup(
                params, "profiles", project.profile, "encoders", role
            ):
                raise UserError(f"profile {project.profile!r} gives no checkpoint for {role!r}")
        further = project.further
        for own, other in ((project.models, further.models), (project.encoders, further.encoders)):
            if twice := sorted({*own} & {*other}):
                raise UserError(f"{PARAMS}: {twice[0]!r} is listed under `further` and outside it")
        # Further models only where a study uses them, so that removing their base breaks nothing.
        project.check([*project.models, *project._in_studies])
        for each_profile in project.profiles.values():
            project.runs(each_profile.overrides.models)
        return project

    def check(self, models: Iterable[str]) -> None:
        """Raises unless these models could run, on every profile."""
        for name in dict.fromkeys(models):
            encoder = model_entry(self._params, name).encoder
            if encoder not in (known := [*self.encoders, *self.further.encoders]):
                raise unknown("encoder role", encoder, known)
            if encoder in self.further.encoders and name in self.models:
                raise UserError(
                    f"{PARAMS}: {name!r} reads {encoder!r}, so put it in further.models"
                )
            for profile in self.profiles:
                resolve(self._params, name, profile)

    @property
    def _in_studies(self) -> list[str]:
        return [model for study in self.studies.values() for model in study.models]

    @property
    def layout(self) -> Layout:
        return Layout(self.profile)

    @property
    def every_model(self) -> dict[str, ModelEntry]:
        return self.models | self.further.models

    def target(self, stage: str, model: str, seed: int | None = None) -> str:
        """The stage's name for DVC."""
        file = "studies/dvc.yaml:" if model in self.further.models else ""
        return f"{file}{stage}@{model if seed is None else run_name(model, seed)}"

    def parameters(self, model: str) -> Parameters:
        return resolve(self._params, model, self.profile)

    def title(self, model: str) -> str:
        return self.every_model[model].title or model

    def studies_with_strays(self) -> dict[str, Study]:
        """Models in no study make one of their own, against the first model. A further model
        joins it once it has been run."""
        published = [
            model
            for model in self.further.models
            if any(self.layout.published(run).exists() for run in self.runs([model]))
        ]
        strays = [model for model in [*self.models, *published] if model not in self._in_studies]
        if not strays:
            return self.studies
        models = list(dict.fromkeys([next(iter(self.models)), *strays]))
        return {
            **self.studies,
            "_other": Study(title="Other models", baseline=models[0], models=models),
        }

    def runs(self, models: Iterable[str]) -> list[str]:
        """From the parameters, never the folders: a removed model leaves its folder behind."""
        names = list(dict.fromkeys(models))
        for model in names:
            if model not in self.every_model:
                raise unknown("model", model, self.every_model)
        return [run_name(model, seed) for model in names for seed in self.seeds]
