"""Kills, Ctrl-C and an MLflow server that comes and goes."""

import os
import signal

import psutil

from tests.support import wait_for

RUN = ("cnaqanet", "run", "long")


def wait_for_progress(workspace):
    before = workspace.checkpoints("long-13")
    wait_for(lambda: len(set(workspace.checkpoints("long-13")) - set(before)) > 1, "checkpoints")


def test_killed_and_interrupted_runs_end_as_an_unbroken_one(with_long, assert_as_unbroken):
    with with_long.started(*RUN) as process:
        wait_for_progress(with_long)
        os.killpg(process.pid, signal.SIGKILL)
    with with_long.started(*RUN, SHELL="/bin/sh") as process:
        wait_for_progress(with_long)
        children = psutil.Process(process.pid).children(recursive=True)
        process.kill()  # only the command: its stage must not live on
        process.wait()
        wait_for(lambda: all(map(has_ended, children)), "the orphans to end")
    (with_long.root / "dvc.lock").write_text("schema: '2.0'\nstages:\n  downl")
    (with_long.root / ".dvc/tmp/rwlock").write_text('{"wri')
    with with_long.started(*RUN) as process:
        wait_for_progress(with_long)
        os.killpg(process.pid, signal.SIGINT)
        assert process.wait() != 0
    assert "Interrupted" in with_long.output(process) and "Traceback" not in with_long.output(
        process
    )
    with_long.run(*RUN)

    assert_as_unbroken(with_long)
    assert len(with_long.metrics("long-13")["resumed_from_steps"]) == 3
    assert with_long.checkpoints("long-13") == []
    client, (run,) = with_long.mlflow_runs()
    assert [m.step for m in client.get_metric_history(run.info.run_id, "dev_f1")] == [*range(1, 13)]


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True
