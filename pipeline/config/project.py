"""A workspace's parameters, checked as a whole, with the catalogue of its models."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

from pipeline.config.catalogue import ROOT, Catalogue, Run, StudyModels
from pipeline.config.parameters import Parameters
from pipeline.config.params_file import ParamsFile
from pipeline.config.parts import checked_numbers
from pipeline.config.resolution import mistakes_in, resolve_listed
from pipeline.config.slices import check_complements
from pipeline.config.starts import check_fit, source_name
from pipeline.core.errors import UserError, unknown
from pipeline.core.layout import PARAMS


class Project(ParamsFile):
    @classmethod
    def of(cls, params: dict[str, Any], profile: str | None = None) -> "Project":
        """Refuses a mistake in anything but a further model that no study uses."""
        project = cls.parse(params, profile)
        project._check_names()
        for model in project.models:
            project.check(model)
        for name, study in project.catalogue.studies.items():
            trained = (model for model in study.models if model not in project.catalogue.added)
            with mistakes_in(f"study {name!r}"):
                models = [project.catalogue.model(model) for model in trained]
            for each in models:
                project.check(each.name)
        return project

    @cached_property
    def catalogue(self) -> Catalogue:
        return Catalogue(self)

    def _check_names(self) -> None:
        for entry, settings in self.numbers.items():  # a bare `dvc repro` labels with each
            with mistakes_in("numbers"):
                checked_numbers(entry, settings)
        with mistakes_in("slices"):
            check_complements(self.slices)
        for role in self.encoders:
            self.checkpoint(role)
        twice = (
            self.models.keys() & self.further.models | self.further.encoders.keys() & self.encoders
        )
        if twice:
            names = ", ".join(map(repr, sorted(twice)))
            raise UserError(f"{PARAMS}: {names} is listed under `further` and outside it")
        for profile in self.profiles.values():
            if strangers := profile.overrides.models.keys() - self.listed_models:
                raise unknown("model", min(strangers), self.listed_models)
        for name, study in self.studies.items():
            with mistakes_in(f"study {name!r}, seeds_on"):
                if strangers := study.seeds_on.keys() - self.profiles:
                    raise unknown("profile", min(strangers), self.profiles)

    def check(self, model: str) -> None:
        """Raises unless a listed model could run on every profile."""
        entry = self.listed_models.get(model)
        if entry is None:  # a generated model was checked as it was made
            return
        for profile in self.profiles:
            resolve_listed(self, model, profile)
        # A bare `dvc repro` must not come to need what only studies/dvc.yaml makes.
        for needed, further in (
            (entry.base, self.further.models),
            (source_name(self.parameters(model)), self.further.models),
            (entry.encoder, self.further.encoders),
        ):
            if model in self.models and needed in further:
                raise UserError(
                    f"{PARAMS}: {model!r} needs {needed!r}, so put it in further.models"
                )

    def parameters(self, model: str) -> Parameters:
        return self.catalogue.model(model).parameters

    def choose(self, models: Sequence[str] = (), study: str | None = None) -> list[Run]:
        """The runs that a command names, seed by seed. By default, those of a bare `dvc repro`."""
        runs = []
        if study:
            chosen = self.catalogue.study(study)
            if chosen.idle:
                place = f"{PARAMS}, study {study!r} on profile {self.profile!r}"
                raise UserError(f"{place}: {'; '.join(chosen.idle)}")
            runs += self.catalogue.runs_of_study(chosen)
        for model in map(self.catalogue.model, models if models or study else self.models):
            self.check(model.name)
            runs += self.catalogue.runs(model.name, self.seeds if model.is_listed else None)
        runs = self.catalogue.with_sources(runs)
        for model in dict.fromkeys(run.model for run in runs):
            with mistakes_in(f"model {model.name!r} on profile {self.profile!r}"):
                check_fit(self, model.parameters)
        seeds = list(dict.fromkeys(run.seed for run in runs))
        return sorted(runs, key=lambda run: seeds.index(run.seed))

    def as_study(self, models: Sequence[str] = (), study: str | None = None) -> StudyModels:
        """What a command names. Models that are named without a study are set against the first."""
        if study:
            return self.catalogue.study(study)
        labels = {run.model.name: run.model.title for run in self.choose(models)}
        return StudyModels("", "", "list", next(iter(labels), ""), self.seeds, labels)

    def reported_studies(self) -> dict[str, StudyModels]:
        """The studies, and one more for the models that are in none, against the first model.

        A further model or an added system joins that one once it has a record.
        """
        catalogue = self.catalogue
        in_studies = {model for study in catalogue.studies.values() for model in study.models}
        others = [
            name
            for name, model in catalogue.models.items()
            if name not in in_studies
            if model.stage_file == ROOT or catalogue.published_runs(name)
        ]
        others += [
            n for n, system in catalogue.added.items() if system.runs and n not in in_studies
        ]
        if not others:
            return catalogue.studies
        first = next(iter(catalogue.models))
        labels = {name: catalogue.title(name) for name in [first, *others]}
        rest = StudyModels("_other", "Other models", "list", first, self.seeds, labels)
        return catalogue.studies | {rest.name: rest}
