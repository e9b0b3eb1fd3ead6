"""Shows a run in MLflow while it trains.

The trainer starts this module as a process of its own, the follower, so that a hung server cannot
stall training. The follower copies each new epoch from the progress file beside the checkpoints.
The one thing that it reads from its input is how training ended, as an MLflow status.
"""

import json
import os
import queue
import signal
import socket
import subprocess
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import psutil

from pipeline.core.layout import PROGRESS
from pipeline.tracking import store, tags

_FOLLOWER = "pipeline.tracking.live"
_SECONDS_TO_FINISH = 20
# A shorter run is logged by `evaluate` alone, which spares it the time that MLflow takes to load.
_SECONDS_BEFORE_FOLLOWING = 8


@contextmanager
def followed(checkpoints: Path) -> Iterator[None]:
    """Has a follower log the run that trains in this block."""
    command = [sys.executable, "-m", _FOLLOWER, str(checkpoints)]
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
                follower.communicate(status, timeout=_SECONDS_TO_FINISH)
        finally:
            follower.kill()
            follower.wait()


def _follow(checkpoints: Path) -> None:
    started, endings = time.time(), queue.SimpleQueue[str]()

    def await_ending() -> None:
        endings.put(sys.stdin.read() or "KILLED")  # a trainer that is killed says nothing
        time.sleep(_SECONDS_TO_FINISH)
        os._exit(1)  # the store hangs, and there may be no trainer left to end this process

    def ending_within(seconds: float) -> str | None:
        with suppress(queue.Empty):
            return endings.get(timeout=seconds)
        return None

    threading.Thread(target=await_ending, daemon=True).start()
    if ending_within(_SECONDS_BEFORE_FOLLOWING):
        return
    progress, tried, ending = checkpoints / PROGRESS, b"", None
    while not ending:
        ending = ending_within(1)
        content = progress.read_bytes() if progress.exists() else tried
        if content and (content != tried or ending):
            tried = content  # after a failure, the next epoch brings the next try
            log_progress(checkpoints, content, started, ending)


def log_progress(checkpoints: Path, progress: bytes, started: float, ending: str | None) -> None:
    """`progress` is the file that training keeps, and `ending` its status once it has ended."""
    from pipeline.identity.commit import Commit  # these are slow, and a short run never needs them
    from pipeline.identity.provenance import Provenance
    from pipeline.tracking.labels import first_tags
    from pipeline.tracking.runs import Training, log_training, provenance_tags

    about = json.loads(progress)
    commit = Commit.noted(checkpoints) or Commit()
    made_by = Provenance(parameters=about["parameters"], seed=about["seed"], **commit.model_dump())
    training = Training(
        model=about["model"],
        seed=made_by.seed,
        run_id=about["run_id"],
        parameters=made_by.deciding,
        history=about["history"],
        started=started,
        first_tags=first_tags(about["profile"], about["model"], made_by.seed),
    )
    # With fewer epochs it has either run out of patience or lost its Ray worker. In the one case
    # `evaluate` ends the run, and in the other `end_if_abandoned` does.
    if ending == "FINISHED" and len(training.history) < made_by.parameters.training.epochs:
        ending = None
    with suppress(store.Outage):  # the report speaks of it, once
        client = store.connect(unless_it_hung=True)
        with store.Attempts(client).to_log(training.name), store.lock():
            run = log_training(client, store.runs_experiment(client, about["profile"]), training)
            if tags.RECORD in run.data.tags:  # it is trained again, and gives the same curve
                return
            follower = f"{os.getpid()}@{socket.gethostname()}"
            tags.write_tags(client, run, {**provenance_tags(made_by), tags.FOLLOWER: follower})
            if ending:
                client.set_terminated(run.info.run_id, ending)
            elif run.info.status != "RUNNING":
                client.update_run(run.info.run_id, "RUNNING")


def _is_abandoned(run: Any) -> bool:
    if tags.FOLLOWER not in run.data.tags:  # as in the first release
        return store.own_database()
    pid, _, host = run.data.tags[tags.FOLLOWER].partition("@")
    if host != socket.gethostname():  # only that machine can tell
        return False
    try:
        return _FOLLOWER not in psutil.Process(int(pid)).cmdline()
    except psutil.Error:
        return True


def end_if_abandoned(client: Any, run: Any) -> bool:
    """Ends a running run whose follower died with it, at its last point. Hold the store's lock."""
    if not _is_abandoned(run):
        return False
    curve = client.get_metric_history(run.info.run_id, "train_loss")
    last_seen = max([run.info.start_time, *(point.timestamp for point in curve)])
    client.set_terminated(run.info.run_id, "KILLED", last_seen)
    return True


if __name__ == "__main__":
    # A job scheduler sends this to every process of a job, whatever its session. The trainer then
    # stops at a checkpoint, and tells this process.
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    _follow(Path(sys.argv[1]))
