import os
import shutil
import subprocess

import pytest
from filelock import FileLock

from tests.workspace import CNAQANET, Workspace

# Enough steps that a kill lands in mid-run.
LONG = {
    "base": "simple_baseline",
    "numbers": "naqanet",
    "encoder": "none",
    "training": {"epochs": 12},
}


def once(tmp_path_factory, name, build):
    """Builds a workspace that all of pytest's processes share."""
    base = tmp_path_factory.getbasetemp()
    folder = (base.parent if "PYTEST_XDIST_WORKER" in os.environ else base) / name
    folder.mkdir(exist_ok=True)
    workspace = Workspace(folder / "my study")
    with FileLock(folder / "lock"):
        if not (folder / "done").exists():
            build(workspace)
            (folder / "done").touch()
    return workspace


def copy(source, target):
    """Without the MLflow database, whose paths are absolute."""
    shutil.copytree(source.root, target.root, ignore=shutil.ignore_patterns("mlflow.db", ".state"))
    return target


@pytest.fixture(scope="session")
def finished(tmp_path_factory):
    """Three tiny models after a plain `dvc repro`. Tests only read this one."""

    def build(workspace):
        subprocess.run([CNAQANET, "init", workspace.root], check=True)
        workspace.shrink()
        workspace.run("dvc", "repro")
        workspace.run("git", "add", ".")
        workspace.run("git", "commit", "-m", "Run")

    return once(tmp_path_factory, "finished", build)


@pytest.fixture
def workspace(finished, tmp_path):
    return copy(finished, Workspace(tmp_path / "my copy"))


@pytest.fixture(scope="session")
def unbroken(finished, tmp_path_factory):
    """A serial run of the model `long` that nothing disturbed."""

    def build(workspace):
        with copy(finished, workspace).editing() as params:
            params["models"]["long"] = LONG
        workspace.run("cnaqanet", "run", "long")

    return once(tmp_path_factory, "unbroken", build)


@pytest.fixture
def with_long(workspace):
    with workspace.editing() as params:
        params["models"]["long"] = LONG
    return workspace


@pytest.fixture
def assert_as_unbroken(unbroken):
    def check(workspace):
        scores, curves = [], []
        for place in (workspace, unbroken):
            scores.append(place.record("long-13", "scores.csv").read_bytes())
            rows = place.record("long-13", "history.csv").read_text().splitlines()
            curves.append([row.rpartition(",")[0] for row in rows])  # all but the seconds
        assert scores[0] == scores[1] and curves[0] == curves[1]

    return check
