"""Trains one model with one seed, going on from its last checkpoint."""

import pandas as pd

from pipeline.core.storage import write_atomically
from pipeline.identity.run_config import RunConfig
from pipeline.inference.saved_model import save_model
from pipeline.tracking.live import followed
from pipeline.training.job import train
from stages._stage import Stage, launch


def main(stage: Stage) -> None:
    model, seed = stage.model_and_seed
    config = RunConfig.load(stage.layout.config(model))
    with followed(config.checkpoints(seed)):
        finished = train(config, seed)
    save_model(stage.layout.data("models", stage.item), config, seed, finished)
    curve = pd.DataFrame(finished.state["history"]).to_csv(index=False)
    write_atomically(stage.layout.data("curves", f"{stage.item}.csv"), curve)


if __name__ == "__main__":
    launch(main)
