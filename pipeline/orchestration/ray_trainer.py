"""The program that a Ray worker starts: trains one run as far as its finished checkpoint."""

import sys
from pathlib import Path

from pipeline.core.errors import plain_failures
from pipeline.core.processes import exit_with_parent, limit_spinning
from pipeline.identity.run_config import RunConfig

if __name__ == "__main__":
    exit_with_parent()
    limit_spinning()  # before these load torch
    from pipeline.training.job import train
    from pipeline.training.progress import Watcher

    with plain_failures():
        config, seed = RunConfig.load(Path(sys.argv[1])), int(sys.argv[2])
        source = Path(sys.argv[3]) if sys.argv[3:] else None
        with Watcher(config, seed) as watcher:
            train(config, seed, watcher, source)
