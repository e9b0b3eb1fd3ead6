"""Runs that have no record yet: their curves so far, and whether they are still training."""

import json
import socket
from pathlib import Path
from typing import Any

import psutil

from pipeline.identity.commit import Commit
from pipeline.identity.provenance import Provenance
from pipeline.tracking import tags
from pipeline.tracking.experiments import is_deleted, runs_experiment
from pipeline.tracking.records import provenance_tags
from pipeline.tracking.runs import Training, log_training
from pipeline.tracking.store import Attempts, connect, own_database, store_lock, tolerating_outage
from pipeline.tracking.times import MEASURED

_FOLLOWER_MODULE = "pipeline.tracking.follow"


def log_progress(checkpoints: Path, progress: bytes, started: float, ending: str | None) -> None:
    """`progress` is the file that training keeps, and `ending` its status once it has ended."""
    about = json.loads(progress)
    commit = Commit.noted(checkpoints) or Commit()
    made_by = Provenance(parameters=about["parameters"], seed=about["seed"], **commit.model_dump())
    history = about["history"]
    training = Training(
        model=about["model"],
        run_id=about["run_id"],
        seed=made_by.seed,
        parameters=made_by.deciding,
        history=history,
        final_scores={},
        started=started,
        times_from=MEASURED,
    )
    # With fewer epochs it has either run out of patience or lost its Ray worker. In the one case
    # `evaluate` ends the run, and in the other `end_if_abandoned` does.
    if ending == "FINISHED" and len(history) < made_by.parameters.training.epochs:
        ending = None
    with tolerating_outage():
        client = connect()
        with Attempts(client).to_log(training.name), store_lock():
            run = log_training(client, runs_experiment(client, about["profile"]), training)
            if tags.RECORD in run.data.tags:  # it is trained again, and gives the same curve
                return
            follower = f"{psutil.Process().pid}@{socket.gethostname()}"
            tags.write_tags(client, run, {**provenance_tags(made_by), tags.FOLLOWER: follower})
            if ending:
                client.set_terminated(run.info.run_id, ending)
            elif run.info.status != "RUNNING":
                client.update_run(run.info.run_id, "RUNNING")


def is_running(run: Any) -> bool:
    return run.info.status == "RUNNING" and not is_deleted(run)


def _is_abandoned(run: Any) -> bool:
    if tags.FOLLOWER not in run.data.tags:  # as in the first release
        return own_database()
    pid, _, host = run.data.tags[tags.FOLLOWER].partition("@")
    if host != socket.gethostname():  # only that machine can tell
        return False
    try:
        return _FOLLOWER_MODULE not in psutil.Process(int(pid)).cmdline()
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
