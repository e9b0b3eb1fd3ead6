"""Trains several runs side by side on this machine."""

import os
import subprocess
import sys
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

import psutil

from pipeline.core.errors import warn
from pipeline.core.layout import run_name
from pipeline.identity.run_config import RunConfig
from pipeline.tracking.live import followed


class Job(NamedTuple):
    config_path: Path
    config: RunConfig
    seed: int

    @property
    def name(self) -> str:
        return run_name(self.config.model, self.seed)

    @property
    def checkpoints(self) -> Path:
        return self.config.checkpoints(self.seed)

    @property
    def arguments(self) -> list[str]:
        return ["-m", "pipeline.training.job", self.config_path.as_posix(), str(self.seed)]


def threads_each(cores: int, side_by_side: int) -> int:
    return int(os.environ.get("OMP_NUM_THREADS") or max(1, cores // side_by_side))


def failures(jobs: Sequence[Job], train: Callable[[Job], bool], side_by_side: int) -> list[str]:
    """Runs every job, whatever becomes of the others, and names those that failed."""

    def attempt(job: Job) -> bool:
        with followed(job.checkpoints):
            return train(job)

    pool = ThreadPoolExecutor(side_by_side)
    try:
        outcomes = list(pool.map(attempt, jobs))
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
    failed = [job.name for job, succeeded in zip(jobs, outcomes, strict=True) if not succeeded]
    for name in failed:
        warn(f"{name} failed")
    return failed


def _cores() -> int:
    usable = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min(filter(None, [usable, psutil.cpu_count(logical=False)]), default=1)


def train_here(jobs: Sequence[Job], side_by_side: int) -> list[str]:
    threads = threads_each(_cores(), min(side_by_side, len(jobs)))
    # Lines, not progress bars, which would overwrite one another.
    environment = os.environ | {"OMP_NUM_THREADS": str(threads), "TTY_COMPATIBLE": "0"}

    def train(job: Job) -> bool:
        return subprocess.call([sys.executable, *job.arguments], env=environment) == 0

    return failures(jobs, train, side_by_side)
