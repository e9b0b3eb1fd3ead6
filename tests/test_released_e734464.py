"""What commit e734464 stored, in tests/released/e734464, still opens and means the same.

That commit made every file, from generated questions and a tiny network:

    workspace/      its params.yaml with four more designs, and what it published for the study
                    `parts` and an added system
    export.tar.xz   `export --model simple_ne`
    mlflow.tar.xz   the store after those runs and a user's edits, less figures and report.html
    expected.json   what it said of all these
"""

import json
import shutil
import subprocess
import sys
import tarfile

import mlflow
import pytest

import cnaqanet
from pipeline.config.params_file import load_params
from pipeline.config.project import Project
from pipeline.data.generator import generate
from pipeline.data.settings import GeneratorSettings
from pipeline.orchestration.reporting import update_report
from tests.support import ROOT, write
from tests.workspace import CNAQANET, Workspace

pytestmark = pytest.mark.slow

RELEASED = ROOT / "tests/released/e734464"
HARBOURS = RELEASED / "workspace/harbours.json"
EXPECTED = json.loads((RELEASED / "expected.json").read_bytes())


def unpack(name, folder):
    with tarfile.open(RELEASED / name) as archive:
        archive.extractall(folder, filter="data")
    return folder


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    """Today's code around the stored files, with no data."""
    folder = tmp_path_factory.mktemp("upgraded")
    subprocess.run([CNAQANET, "init", folder], check=True)
    shutil.copytree(RELEASED / "workspace", folder, dirs_exist_ok=True)
    with Workspace(folder).editing() as params:  # or else the questions would be generated anew
        params["profiles"]["demo"]["data"]["source"] = "not here.json"
    return cnaqanet.Workspace(folder)


@pytest.fixture
def project(in_tmp):
    shutil.copytree(RELEASED / "workspace", in_tmp, dirs_exist_ok=True)
    return Project.of(load_params())


def test_the_designs_have_the_same_models(project):
    for name, expected in EXPECTED["studies"].items():
        study = project.catalogue.study(name)
        assert expected == {
            "baseline": study.baseline,
            "seeds": study.seeds,
            "models": study.models,
            "factors": [factor.name for factor in study.factors],
            "cells": {"".join(map(str, levels)): model for levels, model in study.cells.items()},
        }


def test_the_models_have_the_same_parameters(project):
    for model, changed in EXPECTED["changed_parameters"].items():
        expected = EXPECTED["parameters_of_simple_baseline"] | changed
        found = project.parameters(model).deciding()
        assert {key: found[key] for key in expected} == expected, model


def test_every_record_counts_with_its_scores(study):
    folders = (RELEASED / "workspace/reports/demo/runs").iterdir()
    stored = [json.loads((folder / "metrics.json").read_bytes()) for folder in folders]
    runs = study.runs().set_index("model")
    assert runs["f1"].to_dict() == {metrics["model"]: metrics["f1"] for metrics in stored}
    assert runs["title"]["my_system"] == "My system"


@pytest.mark.parametrize("on", [None, "harbours"])
def test_a_record_gives_its_answers(study, tmp_path, on):
    dev = write(tmp_path / "data.json", generate(GeneratorSettings(seed=0, passages=24)))
    scores = study.scores("simple_ne", on=on, source=HARBOURS if on else dev)
    answers = scores.set_index("query_id")["answer"].to_dict()
    assert answers == EXPECTED["answers_of_simple_ne"][on or "dev"]


@pytest.mark.parametrize(
    ("name", "other", "where"),
    [
        ("my_system", "my_system", {}),
        ("how_many", "my_system", {"slice": "how_many"}),
        ("new_passages", "my_system", {"slice": "new_passages"}),
        ("harbours", "simple_baseline", {"on": "harbours"}),
    ],
)
def test_differences_are_the_same_without_the_data(study, name, other, where):
    found = study.compare("simple_ne", other, **where)
    assert found.f1.delta == pytest.approx(EXPECTED["f1_differences_from_simple_ne"][name])


def harbour_questions():
    passages = json.loads(HARBOURS.read_bytes()).values()
    return {
        pair["query_id"]: (each["passage"], pair["question"])
        for each in passages
        for pair in each["qa_pairs"]
    }


def test_the_export_gives_the_same_answers(tmp_path):
    export, questions = unpack("export.tar.xz", tmp_path / "export"), harbour_questions()
    expected = EXPECTED["answers_of_the_export"]
    assert cnaqanet.load_model(export, trust_code=True).answer_all(questions.values()) == expected
    command = [CNAQANET, "predict", "--from", export, "--trust-code", HARBOURS, "--out", "out.json"]
    subprocess.run(command, cwd=tmp_path, check=True)
    answers = {name: found["answer"] for name, found in zip(questions, expected, strict=True)}
    assert json.loads((tmp_path / "out.json").read_bytes()) == answers


def test_filling_mlflow_keeps_the_runs_their_models_and_the_users_edits(project, in_tmp):
    uri = f"sqlite:///{unpack('mlflow.tar.xz', in_tmp)}/mlflow.db"
    client = mlflow.MlflowClient(uri)

    def runs():
        experiments = [each.experiment_id for each in client.search_experiments()]
        return {run.info.run_id: run for run in client.search_runs(experiments)}

    before = runs()
    update_report(project, project.choose(study="parts"))
    after = runs()
    assert after.keys() == before.keys()
    (mine,) = [run for run in after.values() if run.info.run_name == "my favourite"]
    assert mine.data.metrics == before[mine.info.run_id].data.metrics
    assert mine.data.tags["reviewed"] == "yes"
    assert mine.data.tags["mlflow.note.content"].startswith("Show this one on Tuesday.\n\n")
    assert client.list_artifacts(mine.info.run_id, "record")

    # In another process, since the model brings its own `pipeline`.
    program = (
        "import sys, mlflow; mlflow.set_tracking_uri(sys.argv[1]);"
        "asked = [{'passage': sys.argv[3], 'question': sys.argv[4]}];"
        "print(mlflow.pyfunc.load_model(sys.argv[2]).predict(asked)['answer'][0])"
    )
    asked = next(iter(harbour_questions().values()))
    command = [sys.executable, "-c", program, uri, mine.data.tags["cnaqanet.model_uri"], *asked]
    answer = subprocess.check_output(command, text=True).strip()
    assert answer == EXPECTED["answers_of_the_export"][0]["answer"]
