"""Trains one model with one seed, going on from its last checkpoint."""

import shutil

import pandas as pd
import torch

from pipeline.core.storage import read_versioned, write_atomically
from pipeline.identity.commit import Commit
from pipeline.identity.kept import kept_model
from pipeline.inference.saved_model import FORMAT, save_model
from pipeline.orchestration.timings import note_training
from pipeline.tracking.live import followed
from pipeline.training.job import train
from pipeline.training.progress import Watcher
from stages._stage import Stage, launch


def main(stage: Stage) -> None:
    model, seed = stage.model_and_seed
    config, folder = stage.config(model), stage.layout.model(stage.item)
    if kept := kept_model(config, seed):
        shutil.copytree(kept, folder, dirs_exist_ok=True)
    else:
        checkpoints = config.checkpoints(seed)
        commit = Commit.noted(checkpoints) or Commit.now(config.code_files or ())
        with followed(checkpoints), Watcher(config, seed) as watcher:
            try:
                finished = train(config, seed, watcher)
            finally:  # a stopped run's pace is a guide too
                threads = torch.get_num_threads()
                note_training(config, seed, threads, watcher.share_done, watcher.seconds)
        save_model(folder, config, seed, finished, commit)
    history = read_versioned(folder / "model.json", FORMAT)["history"]
    curve = pd.DataFrame(history).to_csv(index=False)
    write_atomically(stage.layout.data("curves", f"{stage.item}.csv"), curve)


if __name__ == "__main__":
    launch(main)
