"""The program that a Ray worker starts: trains one run as far as its finished checkpoint."""

import sys
from pathlib import Path

from pipeline.core.errors import plain_failures
from pipeline.core.processes import exit_with_parent
from pipeline.identity.run_config import RunConfig
from pipeline.training.job import train
from pipeline.training.progress import Watcher

if __name__ == "__main__":
    exit_with_parent()
    with plain_failures():
        config, seed = RunConfig.load(Path(sys.argv[1])), int(sys.argv[2])
        with Watcher(config, seed) as watcher:
            train(config, seed, watcher)
