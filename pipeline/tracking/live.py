"""Shows a run in MLflow while it trains."""

import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

SECONDS_TO_FINISH = 20


@contextmanager
def followed(checkpoints: Path) -> Iterator[None]:
    """A process of its own does the logging, so that a hung server cannot stall training.

    The one thing that it reads from its input is how training ended, as an MLflow status.
    """
    command = [sys.executable, "-m", "pipeline.tracking.follow", str(checkpoints)]
    # Apart from the terminal, so that Ctrl-C reaches the trainer alone, which then ends this.
    follower = subprocess.Popen(command, stdin=subprocess.PIPE, text=True, start_new_session=True)
    status = "KILLED"
    try:
        yield
        status = "FINISHED"
    except Exception:
        status = "FAILED"
        raise
    finally:
        try:
            with suppress(subprocess.TimeoutExpired):
                follower.communicate(status, timeout=SECONDS_TO_FINISH)
        finally:
            follower.kill()
            follower.wait()
