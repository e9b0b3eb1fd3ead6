"""Trains one model with one seed, unless the same things have made a model before."""

import shutil

import pandas as pd
import torch

from pipeline.core.storage import write_atomically
from pipeline.identity.commit import Commit
from pipeline.identity.model_store import TrainedModel, current_model, new_in_store, store_model
from pipeline.identity.run_config import RunConfig
from pipeline.inference.saved_model import save_model
from pipeline.orchestration.pace import note_training
from pipeline.tracking.live import followed
from pipeline.training.job import train
from pipeline.training.progress import Watcher
from stages._stage import Stage, launch


def _train(config: RunConfig, seed: int) -> TrainedModel:
    """Goes on from the run's last checkpoint, and leaves the finished model in the store."""
    checkpoints, code = config.checkpoints(seed), config.check_code()
    commit = Commit.noted(checkpoints) or Commit.now(code)
    with followed(checkpoints), Watcher(config, seed) as watcher:
        try:
            finished = train(config, seed, watcher)
        finally:  # a stopped run's pace is a guide too
            note_training(config, watcher.share_done, watcher.seconds, torch.get_num_threads())
    made_by = commit.model_dump() | {"code": code, "weights": config.hashed_weights()}
    model = new_in_store(config, seed, lambda at: save_model(at, config, seed, finished, made_by))
    shutil.rmtree(checkpoints, ignore_errors=True)
    return model


def main(stage: Stage) -> None:
    name, seed = stage.model_and_seed
    config, folder = stage.config(name), stage.layout.model(stage.item)
    if model := current_model(stage.today, config.parameters, seed, config.fingerprints):
        print(f"{stage.item}: already trained, as {model.name} in .state/models")
    else:
        model = _train(config, seed)
    model.copy_to(folder, config)
    store_model(folder)  # under this name too
    curve = pd.DataFrame(model.description["history"]).to_csv(index=False)
    write_atomically(stage.layout.data("curves", f"{stage.item}.csv"), curve)


if __name__ == "__main__":
    launch(main)
