"""Processes: their share of the cores, and their end when the run that began them is killed."""

import multiprocessing
import os
import threading
import time
from contextlib import suppress
from functools import cache

import psutil


@cache
def cores() -> int:
    """The physical cores that this process may use, within a container's quota."""
    import joblib

    return joblib.cpu_count(only_physical_cores=True)


def threads_each(side_by_side: int, of_cores: int | None = None) -> int:
    """The threads for each of so many runs, unless OMP_NUM_THREADS gives them."""
    return int(os.environ.get("OMP_NUM_THREADS") or max(1, (of_cores or cores()) // side_by_side))


def limit_spinning() -> None:
    """Has torch's threads sleep soon when they wait for one another. Call it before torch loads.

    By default they spin for milliseconds, on a core that the awaited thread may need.
    """
    if "OMP_WAIT_POLICY" not in os.environ:
        os.environ.setdefault("GOMP_SPINCOUNT", "1000")  # measured in docs/performance.md


def exit_with_parent() -> None:
    """Ends this process with its parent: an orphan would go on holding a lock and writing files."""
    chain = [psutil.Process()]
    # DVC starts a stage through `$SHELL -c`, and some shells stay on in between.
    if (parent := chain[0].parent()) and parent.name() in ("sh", "dash", "fish"):
        chain.append(parent)
    parents = [process.ppid() for process in chain]

    def watch() -> None:
        if starter := multiprocessing.parent_process():  # not the server that it was forked from
            starter.join()
        else:
            with suppress(psutil.NoSuchProcess):
                while [process.ppid() for process in chain] == parents:
                    time.sleep(0.2)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
