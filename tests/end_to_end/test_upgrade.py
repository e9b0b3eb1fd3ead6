"""A workspace of the last release, with a user's head in it, under today's release."""

import shutil
import subprocess
import sys

import pytest

from tests.support import ROOT
from tests.workspace import Workspace, trained

LAST_RELEASE = "e734464"
HEAD = """\
from pipeline.heads.count import Count
from pipeline.model.layers import Scorer
from pipeline.model.settings import NetworkSettings


class Mine(Count):
    def __init__(self, settings: NetworkSettings) -> None:
        super().__init__(settings)
        self.unused = Scorer(settings.hidden, 4, 1)
"""
ASK = (
    "cnaqanet",
    "predict",
    "--model",
    "mine",
    "--passage",
    "Ann has 3 cats.",
    "--question",
    "Who?",
)


@pytest.fixture
def old(tmp_path):
    archive = tmp_path / "release.zip"
    if subprocess.call(["git", "archive", "--output", archive, LAST_RELEASE], cwd=ROOT):
        pytest.skip(f"this copy has no commit {LAST_RELEASE}")
    shutil.unpack_archive(archive, tmp_path / "release")
    workspace = Workspace(tmp_path / "old study")
    program = "from pipeline.cli.launch import main; main()"
    Workspace(tmp_path / "release").run(sys.executable, "-c", program, "init", workspace.root)
    workspace.shrink()
    (workspace.root / "pipeline/heads/mine.py").write_text(HEAD)
    with (workspace.root / "pipeline/bodies/qanet/encoder.py").open("a") as file:
        file.write("\n\nMY_EDIT = True\n")
    with workspace.editing() as params:
        baseline = params["models"]["simple_baseline"]
        heads = {"heads": ["passage_span", "arithmetic", "mine"]}
        params["models"] = {"simple_baseline": baseline, "mine": baseline | {"network": heads}}
        params["studies"]["table1"]["models"] = list(params["models"])
    return workspace


def test_it_runs_before_and_after_its_upgrade_and_keeps_its_models(old):
    assert trained(old.run("cnaqanet", "run", "mine")) == {"mine-13"}
    assert (old.root / "studies/dvc.yaml").exists() and not (old.root / "kept.json").exists()
    answer, scores = old.json(*ASK), old.record("mine-13", "scores.csv").read_bytes()
    run_id = old.metrics("mine-13")["run_id"]

    output = old.run("cnaqanet", "upgrade")
    assert "Upgraded" in output and "Kept: mine." in output
    assert "MY_EDIT" in (old.root / "pipeline/bodies/qanet/encoder.py").read_text()
    assert "stale" not in old.run(*ASK) and answer.items() <= old.json(*ASK).items()
    output = old.run("cnaqanet", "run")
    assert "simple_baseline-13: epoch" in output and "mine-13: epoch" not in output
    assert old.record("mine-13", "scores.csv").read_bytes() == scores
    assert old.metrics("mine-13")["run_id"] == run_id
    assert {run["state"] for run in old.json("cnaqanet", "plan")["runs"]} == {"done"}
    assert "up to date" in old.run("dvc", "status")
    assert "differ in" not in old.run("cnaqanet", "compare", "simple_baseline", "mine")
    assert [run.info.run_name for run in old.mlflow_runs()[1]].count("mine-13") == 1
    assert "up to date" in old.run("cnaqanet", "upgrade")

    with (old.root / "pipeline/heads/mine.py").open("a") as file:
        file.write("\n\nEDITED = True\n")
    (planned,) = old.json("cnaqanet", "plan", "mine")["runs"]
    assert (planned["state"], planned["why"]) == ("stale", "code: heads/mine")
