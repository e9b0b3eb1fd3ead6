"""The runs that a run builds on: the source of its first weights, and shorter runs of itself.

`cnaqanet run` trains those first. Plain DVC cannot always know of them, so `train` asks here.
"""

from collections.abc import Callable
from pathlib import Path

from pipeline.config.catalogue import Catalogue, Model
from pipeline.config.starts import KEY, source_export, source_name
from pipeline.core.errors import UserError
from pipeline.core.layout import run_name
from pipeline.identity.longer_runs import next_shorter, reuse_earlier_work
from pipeline.identity.model_store import TrainedModel, current_model, store_model
from pipeline.identity.resolved_files import resolve_model
from pipeline.identity.run_config import RunConfig
from pipeline.identity.steps import Steps
from pipeline.identity.today import Today
from pipeline.inference.exported import MODEL, check_export
from pipeline.orchestration.stage_files import names_asked_for


def _config_of(today: Today, model: Model, later: RunConfig) -> RunConfig:
    """Of a model that `later` builds on, whose own `configure` stage may not have run."""
    found = resolve_model(today, model)
    if model.parameters.numbers == later.parameters.numbers:  # and so are all of its inputs
        own = {"parameters": model.parameters, "code_files": found.code, "weights": found.weights}
        return later.model_copy(update=own | {"model": model.name})
    if Steps(today).numbers(model.resolved.numbers).why_due(today.code):
        raise UserError(f"{model.name} is needed first; `cnaqanet run {model.name}` trains it")
    return RunConfig.make(today.params.layout, model.name, found)


def source_folder(
    today: Today, config: RunConfig, seed: int, train: Callable[[RunConfig], TrainedModel]
) -> Path | None:
    """The saved model that the run starts from. `train` is called if it does not exist yet."""
    if not config.parameters.training.start_from:
        return None
    if today.weights(config.parameters)[KEY] != config.weights[KEY]:
        raise UserError(f"the source of {config.model} changed after it was configured; run again")
    if export := source_export(config.parameters):
        check_export(export)
        return export / MODEL
    name = str(source_name(config.parameters))
    store_model(today.params.layout.model(run_name(name, seed)))  # DVC may have restored it
    source = _config_of(today, Catalogue(today.params).model(name), config)
    return (reuse_earlier_work(today, source, seed) or train(source)).folder


def shorter_configs(today: Today, config: RunConfig, seed: int) -> list[RunConfig]:
    """Of the runs that have a stage and lie on this one's way, the shortest first."""
    if current_model(today, config.parameters, seed, config.fingerprints):
        return []
    catalogue, names = Catalogue(today.params), names_asked_for()
    runs = [
        run
        for run in catalogue.every_run()
        if run.seed == seed and run.is_among(names) and run.model.is_valid
    ]
    before = {run.model.name: earlier.model for run, earlier in next_shorter(runs).items()}
    found: list[RunConfig] = []
    while model := before.get(config.model):
        config = _config_of(today, model, config)
        found.insert(0, config)
    return found
