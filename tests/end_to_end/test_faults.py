"""Kills, Ctrl-C and an MLflow server that comes and goes."""

import os
import signal
import socket
import time

from tests.support import free_port, wait_for
from tests.workspace import family_of, has_ended, kill_tree, trainer_among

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
        children = family_of(process)
        process.kill()  # only the command: its stage must not live on
        process.wait()
        wait_for(lambda: all(map(has_ended, children)), "the orphans to end")
    (with_long.root / "dvc.lock").write_text("schema: '2.0'\nstages:\n  downl")
    (with_long.root / ".dvc/tmp/rwlock").write_text('{"wri')
    with with_long.started(*RUN) as process:
        wait_for_progress(with_long)
        os.killpg(process.pid, signal.SIGINT)
        assert process.wait() != 0
    output = with_long.output(process)
    # The command's own message: its stage may be ended between its checkpoint and its last line.
    assert "Stopped. The same command goes on" in output and "Traceback" not in output
    with_long.run(*RUN)

    assert_as_unbroken(with_long)
    assert len(with_long.metrics("long-13")["resumed_from_steps"]) == 3
    assert with_long.checkpoints("long-13") == []
    client, (run,) = with_long.mlflow_runs()
    assert [m.step for m in client.get_metric_history(run.info.run_id, "aside_f1")] == [
        *range(1, 13)
    ]


def test_training_outlives_the_mlflow_server(with_long, assert_as_unbroken, tmp_path):
    port = free_port()
    uri = f"http://127.0.0.1:{port}"

    def server():
        store = ["--backend-store-uri", f"sqlite:///{tmp_path}/server.db"]
        store += ["--artifacts-destination", tmp_path / "artifacts"]
        command = ["mlflow", "server", "--port", port, "--workers", 1, *store]
        return with_long.serving(
            f"{uri}/health", *command, MLFLOW_SERVER_ENABLE_JOB_EXECUTION="false"
        )

    def logged():
        return [run for run in with_long.mlflow_runs(uri)[1] if run.data.metrics]

    with server() as serving, with_long.started(*RUN, MLFLOW_TRACKING_URI=uri) as process:
        wait_for(lambda: with_long.checkpoints("long-13"), "a checkpoint")
        family = family_of(process)
        trainer = trainer_among(family)
        wait_for(lambda: "epoch 2" in with_long.output(process), "an epoch")
        trainer.suspend()  # so that the run is still going when the server dies
        wait_for(logged, "a point of the curve")
        kill_tree(serving)
        trainer.resume()
        assert process.wait() == 0
    assert with_long.output(process).count("warning: MLflow") == 1
    assert "cannot be reached" in with_long.output(process)
    assert_as_unbroken(with_long)

    with with_long.editing() as params:
        params["models"]["naqanet"]["training"]["epochs"] = 1
    with socket.create_server(("127.0.0.1", port)):  # takes every request, and answers none
        output = with_long.run("cnaqanet", "run", "naqanet", MLFLOW_TRACKING_URI=uri)
    assert output.count("warning: MLflow") == 1 and "does not answer" in output
    assert time.time() - with_long.record("naqanet-13", "metrics.json").stat().st_mtime < 60

    with server():
        with_long.run("cnaqanet", "ui", MLFLOW_TRACKING_URI=uri)
        client, runs = with_long.mlflow_runs(uri)
        by_name = {run.info.run_name: run for run in runs}
        assert len(runs) == len(by_name) == 4
        assert by_name["naqanet-13"].data.metrics["f1"] == with_long.metrics("naqanet-13")["f1"]
        curve = client.get_metric_history(by_name["long-13"].info.run_id, "train_loss")
        assert [point.step for point in curve] == [*range(1, 13)]
    assert not (with_long.root / "mlflow.db").exists()


def test_a_fault_in_publishing_ends_run_even_under_a_long_temporary_folder(workspace, tmp_path):
    with workspace.editing() as params:
        params["seeds"] = [1, 2]
        params["defaults"]["training"]["epochs"] = 1
    workspace.record("simple_baseline-1", "").write_text("A file, where the record should go")
    (temporary := tmp_path / ("long" * 30)).mkdir()
    command = ("cnaqanet", "run", "simple_baseline", "--jobs", 1)
    with workspace.started(*command, TMPDIR=str(temporary)) as process:
        assert process.wait(timeout=180) == 1
    output = workspace.output(process)
    assert "not finished: simple_baseline-1\n" in output and "Traceback" not in output
    assert workspace.metrics("simple_baseline-2")["seed"] == 2
