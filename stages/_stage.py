"""What every stage does first.

DVC names a stage's item in its environment. By hand, as under a debugger, it is the argument:

    python -m stages.train simple_ne-13
"""

import os
import sys
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

from pipeline.config.catalogue import Catalogue
from pipeline.config.params_file import ParamsFile, load_params
from pipeline.config.project import Project
from pipeline.core.errors import UserError, plain_failures, unknown
from pipeline.core.layout import PROFILE_VARIABLE, Layout
from pipeline.core.processes import exit_with_parent
from pipeline.identity.resolved_files import read_resolved, resolve_model
from pipeline.identity.run_config import ResolvedModel, RunConfig
from pipeline.identity.steps import Step, Steps
from pipeline.identity.today import Today
from pipeline.orchestration.pace import note_step, sizes_here


@dataclass(frozen=True)
class Stage:
    name: str
    given_item: str  # what follows the @ in the stage's name
    by_hand: bool

    @property
    def item(self) -> str:
        if not self.given_item:
            raise UserError("name the stage's item, as in `python -m stages.train simple_ne-13`")
        return self.given_item

    @property
    def under_run(self) -> bool:
        """Whether `cnaqanet run` started it, and has given its warnings already."""
        return PROFILE_VARIABLE in os.environ

    @cached_property
    def params(self) -> ParamsFile:
        return ParamsFile.parse(load_params(), os.environ.get(PROFILE_VARIABLE))

    @cached_property
    def layout(self) -> Layout:
        return Layout(os.environ.get(PROFILE_VARIABLE) or self.params.profile)

    @cached_property
    def catalogue(self) -> Catalogue:
        return Catalogue(self.params)

    @cached_property
    def project(self) -> Project:
        """The parameters, checked as a whole."""
        return Project.of(load_params(), self.layout.profile)

    @cached_property
    def today(self) -> Today:
        return Today(self.params, fetch=True)

    @property
    def steps(self) -> Steps:
        return Steps(self.today)

    def one_of(self, kind: str, known: list[str]) -> str:
        if self.item not in known:
            raise unknown(kind, self.item, known)
        return self.item

    @property
    def model_and_seed(self) -> tuple[str, int]:
        model, _, seed = self.item.rpartition("-")
        if not (model and seed.isdecimal()):
            raise UserError(f"{self.item!r} should be a model and a seed, as in simple_ne-13")
        return model, int(seed)

    def resolved(self, model: str) -> ResolvedModel:
        """By hand the stages before it may not have run, so it is made afresh."""
        if self.by_hand:
            return resolve_model(self.today, self.catalogue.model(model))
        return ResolvedModel(**read_resolved(self.layout, model))

    def config(self, model: str) -> RunConfig:
        found = self.resolved(model)
        if not self.by_hand:
            return RunConfig.load(self.layout.config(model), found.resolved.parameters)
        try:
            return RunConfig.make(self.layout, model, found)
        except FileNotFoundError as error:
            raise UserError(
                f"{error.filename} is missing; `cnaqanet run {model}` makes it"
            ) from None


def launch(main: Callable[[Stage], Step | None]) -> None:
    """Runs a stage. One that returns its step gets a receipt, and its time is noted for `plan`."""
    by_hand = len(sys.argv) > 1 or "DVC_STAGE" not in os.environ
    if not by_hand:
        exit_with_parent()
    # From the environment and not from the command, so that no user's text meets a shell.
    name, _, item = os.environ.get("DVC_STAGE", "").rpartition(":")[2].partition("@")
    with plain_failures():
        stage = Stage(name, "".join(sys.argv[1:2]) if by_hand else item, by_hand)
        if step := main(stage):
            step.write_receipt()
            note_step(step, sizes_here(stage.layout))
