"""Trains one model with one seed, unless the same things have made a model before."""

from pathlib import Path

import pandas as pd
import torch

from pipeline.core.storage import write_atomically
from pipeline.identity.commit import Commit
from pipeline.identity.longer_runs import keep_ending, reuse_earlier_work
from pipeline.identity.model_store import TrainedModel, new_in_store, store_model
from pipeline.identity.run_config import RunConfig
from pipeline.inference.saved_model import save_model
from pipeline.orchestration.earlier_runs import shorter_configs, source_folder
from pipeline.orchestration.pace import note_training
from pipeline.tracking.live import followed
from pipeline.training.job import train
from pipeline.training.progress import Watcher
from pipeline.training.seen_questions import save_seen
from stages._stage import Stage, launch


def _train(stage: Stage, config: RunConfig, seed: int) -> TrainedModel:
    """Goes on from the run's last checkpoint, and leaves the finished model in the store."""
    source = source_folder(stage.today, config, seed, lambda own: _train(stage, own, seed))
    checkpoints, code = config.checkpoints(seed), config.check_code()
    commit = Commit.noted(checkpoints) or Commit.now(code)
    with followed(checkpoints), Watcher(config, seed) as watcher:
        try:
            finished = train(config, seed, watcher, source)
        finally:  # a stopped run's pace is a guide too
            note_training(config, watcher.share_done, watcher.seconds, torch.get_num_threads())
    made_by = commit.model_dump() | {"code": code, "weights": config.hashed_weights()}

    def save(folder: Path) -> None:
        save_model(folder, config, seed, finished, made_by)
        save_seen(folder, config, seed, source)

    model = new_in_store(config, seed, save)
    keep_ending(model, checkpoints)
    return model


def main(stage: Stage) -> None:
    name, seed = stage.model_and_seed
    config, folder = stage.config(name), stage.layout.model(stage.item)
    if not (stage.under_run or stage.by_hand):  # DVC may well come to the longest run first
        for shorter in shorter_configs(stage.today, config, seed):
            if not reuse_earlier_work(stage.today, shorter, seed):
                _train(stage, shorter, seed)
    if model := reuse_earlier_work(stage.today, config, seed):
        print(f"{stage.item}: already trained, as {model.name} in .state/models")
    else:
        model = _train(stage, config, seed)
    model.copy_to(folder, config)
    store_model(folder)  # under this name too
    curve = pd.DataFrame(model.description["history"]).to_csv(index=False)
    write_atomically(stage.layout.data("curves", f"{stage.item}.csv"), curve)


if __name__ == "__main__":
    launch(main)
