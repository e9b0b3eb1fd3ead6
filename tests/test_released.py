"""What the first release stored, in tests/released/format-1, still opens and means the same."""

import json
import shutil

import pytest
import torch
from dvc.repo import Repo

from pipeline.analysis.results import load_result
from pipeline.config.params_file import load_params
from pipeline.config.project import Project
from pipeline.data.settings import DataSettings
from pipeline.data.splits import load_parts
from pipeline.inference.predictor import Predictor, leaderboard
from pipeline.training.checkpoints import Checkpoints
from pipeline.training.learner import Learner
from pipeline.training.loop import Loop
from tests.support import ROOT

RELEASED = ROOT / "tests/released/format-1"


@pytest.fixture
def project():
    return Project.of(load_params(RELEASED / "params.yaml"))


def test_the_record_is_not_stale(project, in_tmp):
    shutil.copytree(RELEASED / "record", project.layout.published("simple_ne-13"))
    result = load_result(project, "simple_ne")
    assert result.stale_in == [] and result.summary.parameters.network.operands == 2


def test_the_model_gives_the_same_answers(project):
    predictor = Predictor(RELEASED / "model")
    assert predictor.parameters == project.parameters("simple_ne")
    questions = load_parts(DataSettings(**predictor.parameters.data), None)["dev"].questions
    expected = json.loads((RELEASED / "answers.json").read_bytes())
    assert leaderboard(questions, predictor.answer(questions)) == expected


def test_the_checkpoint_restores_the_loop(tmp_path):
    model = Predictor(RELEASED / "model").model
    folder = shutil.copytree(RELEASED / "checkpoint", tmp_path / "checkpoint")
    checkpoints = Checkpoints(folder, model.training["run_id"])
    learner = Learner(model.network, model.config.parameters.training, 13, "fp32")
    loop, stored = Loop(learner, checkpoints, "released", {}), checkpoints.latest()
    loop.resume(stored)
    assert loop.state.history == model.training["history"]
    restored = learner.tensors()
    lost = {name.partition("/")[0] for name in stored.tensors.keys() - restored.keys()}
    assert lost == {"best", "loss_sum"}  # which are the loop's
    assert all(torch.equal(stored.tensors[n], restored[n]) for n in restored if n != "optimizer")


def test_dvc_reads_the_parameters(in_tmp):
    shutil.copy(ROOT / "dvc.yaml", in_tmp)
    shutil.copy(RELEASED / "params.yaml", in_tmp)
    with Repo.init(no_scm=True) as repo:
        stages = {stage.addressing: stage for stage in repo.index.stages}
        assert len([name for name in stages if "train@" in name]) == 7
        for dependency in (param for stage in stages.values() for param in stage.params):
            dependency.get_hash()  # raises for a key that the file lacks
