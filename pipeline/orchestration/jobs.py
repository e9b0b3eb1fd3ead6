"""How many runs go side by side where the user does not say, and the threads that each gets."""

import os
import shutil
from collections.abc import Sequence
from pathlib import Path

import psutil

from pipeline.config.parameters import Parameters
from pipeline.core.processes import cores, threads_each

# Above the peaks in docs/performance.md, for the paper's body and for a fine-tuned encoder.
_BYTES_A_RUN, _BYTES_A_FINE_TUNED_RUN = 3 * 2**30, 6 * 2**30
_CONTAINER_LIMIT = Path("/sys/fs/cgroup/memory.max")


def _memory() -> int:
    limit = _CONTAINER_LIMIT.read_text().strip() if _CONTAINER_LIMIT.exists() else ""
    return int(limit) if limit.isdecimal() else psutil.virtual_memory().total


def _may_use_a_gpu() -> bool:
    is_hidden = os.environ.get("CUDA_VISIBLE_DEVICES") in ("", "-1")
    return bool(shutil.which("nvidia-smi")) and not is_hidden


def jobs_that_fit(recipes: Sequence[Parameters]) -> int:
    """As many as the cores and the memory allow: runs share cores better than threads do.

    A GPU's memory is not known without torch, so there it is one.
    """
    if _may_use_a_gpu():
        return 1
    fine_tunes = any(recipe.network.pretrained for recipe in recipes)
    by_memory = _memory() // (_BYTES_A_FINE_TUNED_RUN if fine_tunes else _BYTES_A_RUN)
    by_cores = cores() // threads_each(cores())
    return max(min(by_cores, by_memory, len(recipes)), 1)


def threads_of_runs(count: int, jobs: int) -> list[int]:
    """For each of so many runs in turn. The last few, which fill no round, share all cores."""
    last = count % jobs
    return [threads_each(jobs)] * (count - last) + [threads_each(max(last, 1))] * last
