"""MLflow while a run trains, after it is trained again, on a server, and serving a model."""

import json
import time
from contextlib import suppress
from pathlib import Path

import psutil
import pytest
from huggingface_hub.constants import HF_HUB_CACHE

from pipeline.data.questions import Corpus
from pipeline.tracking import tags
from pipeline.tracking.ui import study_filter
from tests.support import free_port, wait_for
from tests.workspace import Workspace, fetch, trained, trainer_among


@pytest.fixture
def elsewhere(tmp_path):
    (tmp_path / "elsewhere").mkdir()
    return Workspace(tmp_path / "elsewhere")


@pytest.fixture
def server(elsewhere):
    """The address of a tracking server that keeps its database and its artifacts to itself."""
    port = free_port()
    uri = f"http://127.0.0.1:{port}"
    command = ["mlflow", "server", "--port", port, "--workers", 1]
    command += ["--backend-store-uri", "sqlite:///server.db", "--artifacts-destination", "files"]
    with elsewhere.serving(f"{uri}/health", *command, MLFLOW_SERVER_ENABLE_JOB_EXECUTION="false"):
        yield uri


def test_a_curve_grows_on_a_server_and_its_run_ends_with_all_its_files(with_long, server, tmp_path):
    client, _ = with_long.mlflow_runs(server)

    def state():
        """The one run's status, and how many epochs its curve has."""
        for run in with_long.mlflow_runs(server)[1]:
            if run.info.run_name == "long-13":
                return run.info.status, len(client.get_metric_history(run.info.run_id, "aside_f1"))

    def epochs_done():
        files = with_long.root.glob(".state/checkpoints/long-13-*/progress.json")
        return max((len(json.loads(file.read_bytes())["history"]) for file in files), default=0)

    before = time.time()
    with with_long.started("cnaqanet", "run", "long", MLFLOW_TRACKING_URI=server) as process:
        wait_for(epochs_done, "an epoch")
        family = psutil.Process(process.pid).children(recursive=True)
        trainer = trainer_among(family)
        trainer.suspend()  # so that the test does not race it
        wait_for(lambda: state() == ("RUNNING", epochs_done()), "the curve's beginning")
        assert with_long.mlflow_runs(server)[1][0].data.tags[tags.TITLE] == "long"
        shown = epochs_done()
        trainer.resume()
        wait_for(lambda: epochs_done() > shown, "another epoch")
        trainer.suspend()
        wait_for(lambda: state() == ("RUNNING", epochs_done()), "the curve to grow")
        for member in [process, *family]:  # as a job scheduler does
            with suppress(psutil.NoSuchProcess):
                member.terminate()
        trainer.resume()
        process.wait()
    assert state()[0] == "KILLED"

    with_long.run("cnaqanet", "run", "long", MLFLOW_TRACKING_URI=server)
    assert state() == ("FINISHED", 12)
    (run,) = with_long.mlflow_runs(server)[1]
    assert before < run.info.start_time / 1000 < run.info.end_time / 1000 < time.time()
    scores = client.download_artifacts(run.info.run_id, "record/scores.csv", tmp_path)
    assert Path(scores).read_bytes() == with_long.record("long-13", "scores.csv").read_bytes()
    kept = {path.name for path in (tmp_path / "elsewhere/files").rglob("*")}
    assert {"MLmodel", "weights.safetensors", "table1.md"} <= kept
    assert not (with_long.root / "mlflow.db").exists()


def test_a_retraining_in_a_moved_workspace_supersedes_a_run_and_keeps_its_note(workspace):
    workspace.run("cnaqanet", "run", "simple_baseline")
    client, (old,) = workspace.mlflow_runs()
    client.set_tag(old.info.run_id, tags.DESCRIPTION, "My note")

    moved = Workspace(workspace.root.rename(workspace.root.with_name("moved")))
    shorter = ("--set", "defaults.training.epochs=1")
    assert trained(moved.run("cnaqanet", "run", "simple_baseline", *shorter))
    client, runs = moved.mlflow_runs()
    by_state = {run.data.tags[tags.STATE]: run for run in runs}
    assert len(runs) == 2 and by_state["superseded"].info.run_id == old.info.run_id
    assert by_state["superseded"].data.tags[tags.DESCRIPTION] == "My note"
    assert by_state["current"].data.params["training.epochs"] == "1"
    assert by_state["current"].data.metrics["f1"] == moved.metrics("simple_baseline-13")["f1"]
    in_study = client.search_runs([old.info.experiment_id], study_filter("table1"))
    assert [run.info.run_id for run in in_study] == [by_state["current"].info.run_id]
    for run in runs:
        assert run.info.status == "FINISHED" and client.list_artifacts(run.info.run_id, "record")
        model_id = run.data.tags[tags.MODEL_URI].removeprefix("models:/")
        assert client.list_logged_model_artifacts(model_id, "model")
    assert not workspace.root.exists()


def test_a_served_model_has_its_encoder_loaded_and_answers_as_in_evaluation(finished, elsewhere):
    questions = Corpus.load(finished.root / "data/demo/corpus/dev").questions
    asked = [{"passage": question.passage, "question": question.text} for question in questions]
    lines = (finished.root / "data/demo/predictions/simple_ne_bert-13/working.jsonl").read_text()
    evaluated = [json.loads(line) | {"truncated": False} for line in lines.splitlines()]
    # Offsets count characters, and this one takes several bytes in any encoding.
    with_otter = [texts | {"passage": f"🦦 {texts['passage']}"} for texts in asked]

    client, runs = finished.mlflow_runs()
    (run,) = [run for run in runs if run.info.run_name == "simple_ne_bert-13"]
    assert not list((finished.root / ".state/artifacts").rglob("*.pkl"))
    port, uri = free_port(), run.data.tags[tags.MODEL_URI]
    url, downloads = f"http://127.0.0.1:{port}", elsewhere.root / "downloads"
    downloads.symlink_to(HF_HUB_CACHE)
    variables = {"MLFLOW_TRACKING_URI": client.tracking_uri}
    variables |= {"HF_HUB_CACHE": str(downloads), "HF_HUB_OFFLINE": "1"}

    def served(records):
        reply = json.loads(fetch(f"{url}/invocations", {"dataframe_records": records}))
        return [row | {"marks": json.loads(row["marks"])} for row in reply["predictions"]]

    command = ("mlflow", "models", "serve", "-m", uri, "--port", port, "--env-manager", "local")
    with elsewhere.serving(f"{url}/ping", *command, **variables):
        downloads.unlink()  # a first request could no longer load the encoder
        answers = served(asked)
        assert all(0 <= found.pop("probability") <= 1 for found in answers)
        assert answers == evaluated
        answers = served(with_otter)
        with pytest.raises(OSError, match="400"):
            served([{"passage": "No question."}])
    pairs = zip(with_otter, answers, strict=True)
    marks = [(texts[mark["in"]], mark) for texts, found in pairs for mark in found["marks"]]
    assert sum(mark["in"] == "passage" for _, mark in marks) > 10
    assert all(text[mark["start"] : mark["end"]] == mark["text"] != "" for text, mark in marks)
