"""Lets a run with more `epochs` or `patience` go on from where a shorter one ended.

Batches and noise follow from the seed and the step. So two runs that differ only in when they stop
take the same steps, unless a part such as a decaying rate looks at the run's length. A finished
run's last checkpoint, its *ending*, stays in .state/endings until `cnaqanet clean`.
"""

import shutil
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from pipeline.config.catalogue import Run
from pipeline.config.parameters import Parameters
from pipeline.config.parts import why_steps_depend_on_epochs
from pipeline.core.layout import CHECKPOINTS, INHERITED, state
from pipeline.core.storage import digest, write_atomically
from pipeline.identity.model_store import (
    TrainedModel,
    current_model,
    new_in_store,
    stored_models,
    with_parameters,
)
from pipeline.identity.run_config import RunConfig
from pipeline.identity.today import Today

_LENGTH = ("training.epochs", "training.patience")


def endings() -> Path:
    return state("endings")


def _ending_of(model: TrainedModel) -> Path | None:
    return next((endings() / model.run_id).glob(CHECKPOINTS), None)


def _scores(model: TrainedModel) -> list[float]:
    return [row["f1"] for row in model.description["history"]]


def keep_ending(model: TrainedModel, checkpoints: Path) -> None:
    """Removes a finished run's checkpoints, but for the last if a longer run could use it."""
    parameters = model.config.parameters
    stopped_early = len(_scores(model)) < parameters.training.epochs
    last = max(checkpoints.glob(CHECKPOINTS), default=None)  # another process may have ended it too
    if last and (stopped_early or not why_steps_depend_on_epochs(parameters)):
        folder = endings() / model.run_id
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir(parents=True, exist_ok=True)
        with suppress(FileNotFoundError):
            last.replace(folder / f"{INHERITED}-{last.name.partition('-')[2]}")
    shutil.rmtree(checkpoints, ignore_errors=True)


class Shorter(NamedTuple):
    """A stored model that differs from a run only in its length, and did not train past it."""

    model: TrainedModel
    epochs: int
    ends_alike: bool  # the run would stop at the same epoch, and so give this very model
    obstacle: str | None  # why the run cannot go on from it


def shorter_model(
    today: Today,
    stored: Iterable[TrainedModel],
    parameters: Parameters,
    inputs: dict[str, str] | None,
) -> Shorter | None:
    """Among the models of one seed, the one that spares the run the most."""
    found, training = [], parameters.training
    for model in with_parameters(today, stored, parameters, apart_from=_LENGTH):
        theirs, scores = model.config.parameters, _scores(model)
        as_long = parameters.with_values({key: theirs.value(key) for key in _LENGTH})
        went_past = any(training.ends_after(scores[:count]) for count in range(len(scores)))
        if went_past or today.why_retrain(model.provenance, as_long, inputs):
            continue
        ends_alike, obstacle = training.ends_after(scores), None
        if theirs.training.epochs != training.epochs:
            obstacle = why_steps_depend_on_epochs(parameters)
        if not (obstacle or ends_alike or _ending_of(model)):
            obstacle = "the state that it ended in is not in .state/endings"
        found.append(Shorter(model, len(scores), ends_alike, obstacle))
    return max(found, key=lambda own: (not own.obstacle, own.epochs), default=None)


def reuse_earlier_work(today: Today, config: RunConfig, seed: int) -> TrainedModel | None:
    """The model that the run would make, if the store has it. Otherwise None, and the run has a
    shorter one's ending as its first checkpoint if there is one."""
    if model := current_model(today, config.parameters, seed, config.fingerprints):
        return model
    shorter = shorter_model(today, stored_models(seed), config.parameters, config.fingerprints)
    if not shorter or shorter.obstacle:
        return None
    if shorter.ends_alike:
        made_by = {"run_id": config.run_id(seed), "code": config.check_code()}
        return new_in_store(config, seed, lambda at: shorter.model.copy_to(at, config, made_by))
    ending, checkpoints = _ending_of(shorter.model), config.checkpoints(seed)
    if ending and not any(checkpoints.glob(CHECKPOINTS)):
        write_atomically(checkpoints / ending.name, ending.read_bytes())
    return None


def next_shorter(runs: Iterable[Run]) -> dict[Run, Run]:
    """For each of the runs that could go on from another of them, the longest such other."""
    lines: dict[str, list[Run]] = {}
    for run in sorted(runs, key=lambda own: [own.model.parameters.value(k) for k in _LENGTH]):
        values = run.model.parameters.deciding()
        shared = {key: value for key, value in values.items() if key not in _LENGTH}
        lines.setdefault(digest([shared, run.seed]), []).append(run)

    def leads_to(shorter: Parameters, longer: Parameters) -> bool:
        same_epochs = shorter.training.epochs == longer.training.epochs
        same_steps = same_epochs or not why_steps_depend_on_epochs(longer)
        return same_steps and shorter.training.patience <= longer.training.patience

    return {
        run: earlier
        for line in lines.values()
        for at, run in enumerate(line)
        for earlier in line[:at]
        if leads_to(earlier.model.parameters, run.model.parameters)
    }
