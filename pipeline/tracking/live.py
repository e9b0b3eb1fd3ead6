"""Shows a run in MLflow while it trains."""

import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from pipeline.core.layout import PROGRESS

_SECONDS_TO_FINISH = 20


@contextmanager
def followed(checkpoints: Path) -> Iterator[None]:
    """A process of its own does the logging, so that a hung server cannot stall training."""
    command = [sys.executable, "-m", "pipeline.tracking.follow", str(checkpoints / PROGRESS)]
    # Apart from the terminal, so that Ctrl-C reaches the trainer alone, which then ends this.
    follower = subprocess.Popen(command, stdin=subprocess.PIPE, start_new_session=True)
    try:
        yield
        with suppress(subprocess.TimeoutExpired):
            follower.communicate(timeout=_SECONDS_TO_FINISH)  # closes its input: "last call"
    finally:
        follower.kill()
        follower.wait()
