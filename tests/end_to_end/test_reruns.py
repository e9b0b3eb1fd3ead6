"""Real DVC reruns exactly what it should."""

import copy
import json
import re
import time

from tests.support import drop_json, wait_for, write
from tests.workspace import ran, trained

TRAIN = ("dvc", "repro", "--glob", "train@*")


def test_a_second_run_does_nothing_and_dvc_shows_the_results(workspace):
    assert ran(workspace.run("dvc", "repro")) == set()
    assert "train@naqanet-13" in workspace.run("dvc", "dag", "--dot")
    shown = workspace.run("dvc", "metrics", "show")
    assert "span_f1" in shown and "train.numbers" in shown
    for path in ("analysis/report.py", "model/layers.py", "heads/count.py"):
        with (workspace.root / "pipeline" / path).open("a") as file:
            file.write("# edited\n")
    assert ran(workspace.run("dvc", "repro")) == {"code"}


def test_changes_to_parameters_and_code(workspace):
    with workspace.editing() as params:
        params["models"]["simple_baseline"]["training"] = {"epochs": 1}
    assert "simple_baseline.training.epochs" in workspace.run("dvc", "params", "diff")
    output = workspace.run(*TRAIN)
    assert trained(output) == {"simple_baseline-13", "simple_ne_bert-13"}
    assert {name.partition("@")[0] for name in ran(output)} == {"resolve", "configure", "train"}

    with workspace.editing() as params:
        del params["models"]["simple_baseline"]["training"]  # back to what the run cache has
        del params["models"]["naqanet"]["training"]["epochs"]
        params["models"]["naqanet"]["title"] = "Only a title"
        params["models"]["my-idea"] = {"base": "naqanet", "numbers": "paper", "encoder": "none"}
    assert trained(workspace.run(*TRAIN)) == {"naqanet-13", "my-idea-13"}

    with workspace.editing() as params:
        params["seeds"].append(2)
        for name in ("my-idea", "naqanet", "simple_ne_bert"):
            del params["models"][name]
    assert trained(workspace.run(*TRAIN)) == {"simple_baseline-2"}

    with (workspace.root / "pipeline/heads/count.py").open("a") as file:
        file.write("EDITED = True\n")
    stale = workspace.run("dvc", "repro", "-sf", "train@simple_baseline-2", status=255)
    assert "the code changed" in stale
    output = workspace.run("dvc", "repro", "train@simple_baseline-2")
    assert trained(output) == {"simple_baseline-2"} and "resumed" not in output


def test_another_profile_on_local_files_and_back(workspace, tmp_path):
    source = tmp_path / "my data"
    source.mkdir()
    passages = list(drop_json(12).items())
    write(source / "train.json", dict(passages[:9]))
    write(source / "dev.json", dict(passages[9:]))
    words = sorted(set(re.findall(r"\w+", str(passages))))
    lines = [f"{len(words)} 20", *(word + " 0.5" * 20 for word in words)]
    (tmp_path / "wiki.vec").write_text("\n".join(lines))
    with workspace.editing() as params:
        paper = params["profiles"]["paper"]
        paper["overrides"] = copy.deepcopy(params["profiles"]["demo"]["overrides"])
        paper["vectors"]["source"] = str(tmp_path / "wiki.vec")
        paper["test"]["source"] = str(source / "dev.json")
    output = workspace.run(
        "cnaqanet", "run", "simple_baseline", "--profile", "paper", "--source", source
    )
    assert trained(output) == {"simple_baseline-13"} and "not run" in output
    assert re.search(r"There are vectors for \d+ of the data's \d+ words", output)
    metrics = json.loads(
        (workspace.root / "reports/paper/runs/simple_baseline-13/metrics.json").read_text()
    )
    assert metrics["test"] == {key: metrics[key] for key in ("em", "f1", "questions", "trained_on")}
    assert metrics["trained_on"] == 0
    assert str(tmp_path) not in json.dumps(metrics)
    assert (workspace.root / "data/paper/predictions/simple_baseline-13/leaderboard.json").exists()
    assert ran(workspace.run("cnaqanet", "run", "--profile", "demo")) <= {
        "code",
        "resolve",
        "report",
    }


def test_experiments_reach_the_same_mlflow_database(workspace):
    def experiment(epochs, *options):
        setting = f"models.naqanet.training.epochs={epochs}"
        workspace.run("dvc", "exp", "run", "-S", setting, "--name", f"for-{epochs}", *options)

    def outcome():
        time.sleep(8)  # asking takes a second of a core
        return re.findall("Success|Failed", workspace.run("dvc", "queue", "status"))

    experiment(1)
    experiment(2, "--queue")
    try:
        workspace.run("dvc", "queue", "start")
        assert wait_for(outcome, "the queue", 400) == ["Success"]
    finally:
        workspace.run("dvc", "queue", "stop", "--kill")
    _, runs = workspace.mlflow_runs()
    own = [run for run in runs if run.info.run_name == "naqanet-13"]
    named = {r.data.tags["cnaqanet.dvc_experiment"]: r.data.params["training.epochs"] for r in own}
    assert len(own) == 2 and named == {"for-1": "1", "for-2": "2"}
    assert {run.info.status for run in runs} == {"FINISHED"}
