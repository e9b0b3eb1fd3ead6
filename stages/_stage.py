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
from pipeline.config.resolved_files import ResolvedFile
from pipeline.core.errors import UserError, plain_failures, unknown
from pipeline.core.layout import PROFILE_VARIABLE, Layout
from pipeline.core.processes import exit_with_parent
from pipeline.identity.code import Code
from pipeline.identity.run_config import RunConfig
from pipeline.orchestration.steps import Step, Steps
from pipeline.orchestration.timings import note_step


@dataclass(frozen=True)
class Stage:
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

    @property
    def steps(self) -> Steps:
        return Steps(self.params)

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

    def resolved(self, model: str) -> ResolvedFile:
        """By hand the stages before it may not have run, so it is made afresh."""
        if self.by_hand:
            return ResolvedFile.of(Catalogue(self.params), model)
        return ResolvedFile.model_validate_json(self.layout.resolved(model).read_bytes())

    def config(self, model: str) -> RunConfig:
        resolved = self.resolved(model).require()
        if not self.by_hand:
            return RunConfig.load(self.layout.config(model), resolved.parameters)
        try:
            return RunConfig.make(self.layout, model, resolved, Code())
        except FileNotFoundError as error:
            target = Catalogue(self.params).model(model).stage_file.target(f"configure@{model}")
            raise UserError(f"{error.filename} is missing; `dvc repro {target}` makes it") from None


def launch(main: Callable[[Stage], Step | None]) -> None:
    """Runs a stage. One that returns its step gets a receipt, and its time is noted for `plan`."""
    by_hand = len(sys.argv) > 1 or "DVC_STAGE" not in os.environ
    if not by_hand:
        exit_with_parent()
    # From the environment and not from the command, so that no user's text meets a shell.
    item = "".join(sys.argv[1:2]) if by_hand else os.environ["DVC_STAGE"].partition("@")[2]
    with plain_failures():
        stage = Stage(item, by_hand)
        if step := main(stage):
            step.write_receipt()
            note_step(step, stage.layout)
