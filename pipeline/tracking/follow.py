"""The process that `live.followed` starts: copies a run's progress to MLflow until input ends."""

import os
import queue
import signal
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path

from pipeline.core.layout import PROGRESS
from pipeline.tracking.live import SECONDS_TO_FINISH

# A shorter run is logged by `evaluate` alone, which spares it the time that MLflow takes to load.
_SECONDS_BEFORE_FOLLOWING = 8


def _await_ending(endings: queue.SimpleQueue[str]) -> None:
    endings.put(sys.stdin.read() or "KILLED")  # a trainer that is killed says nothing
    time.sleep(SECONDS_TO_FINISH)
    os._exit(1)  # the store hangs, and there may be no trainer left to end this process


def follow(checkpoints: Path) -> None:
    started = time.time()
    endings: queue.SimpleQueue[str] = queue.SimpleQueue()
    threading.Thread(target=_await_ending, args=[endings], daemon=True).start()

    def ending_within(seconds: float) -> str | None:
        with suppress(queue.Empty):
            return endings.get(timeout=seconds)
        return None

    if ending_within(_SECONDS_BEFORE_FOLLOWING):
        return
    from pipeline.tracking.unfinished import log_progress

    progress, tried, ending = checkpoints / PROGRESS, b"", None
    while not ending:
        ending = ending_within(1)
        content = progress.read_bytes() if progress.exists() else tried
        if content and (content != tried or ending):
            tried = content  # after a failure, the next epoch brings the next try
            log_progress(checkpoints, content, started, ending)


if __name__ == "__main__":
    # A job scheduler sends this to every process of a job, whatever its session. The trainer then
    # stops at a checkpoint, and tells this process.
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    follow(Path(sys.argv[1]))
