"""`check-gpu`, with the CPU in the GPU's place."""

import json

import pytest
import torch
import typer
from typer.testing import CliRunner

from pipeline.cli import hardware as command
from pipeline.config.project import Project
from pipeline.core.errors import UserError
from pipeline.evaluation import device_check
from pipeline.evaluation.device_check import Agreement, Gaps
from pipeline.training import hardware
from pipeline.training.job import start_learning
from pipeline.training.loop import Loop
from tests.support import drop_json, generated, params, question_set, recipe, write

CPU = torch.device("cpu")


@pytest.fixture
def check_gpu(tmp_path, monkeypatch):
    values = params()
    values["defaults"]["network"]["hidden"] = 16
    monkeypatch.setattr(command, "paper_project", lambda: Project.of(values, "paper"))
    monkeypatch.setattr(hardware, "require_gpu", lambda: CPU)
    app = typer.Typer()
    app.command()(command.check_gpu)
    data = write(tmp_path / "dev.json", drop_json(4))
    arguments = [str(data), "--model", "simple_baseline", "--steps", "2"]
    return lambda *more: CliRunner().invoke(app, [*arguments, *more])


def test_the_cpu_agrees_with_itself_exactly(check_gpu):
    result = check_gpu("--json")
    assert result.exit_code == 0, result.exception
    found = json.loads(result.stdout)["models"]["simple_baseline"]
    assert found["gaps"] == {"fp32": {"loss": 0, "gradient": 0}}
    assert found["same_answers"] == found["questions"] > 0
    assert (found["resumes"], found["faults"]) == (True, [])
    assert found["questions_per_second"] > 0


def test_a_resume_that_loses_adams_state_fails_after_the_table(check_gpu, monkeypatch):
    resume = Loop.resume

    def forgetful(loop, checkpoint):
        resume(loop, checkpoint)
        loop.learner.optimizer.state[loop.learner.weights[-1]]["exp_avg"].zero_()

    monkeypatch.setattr(Loop, "resume", forgetful)
    result = check_gpu()
    row = " ".join(result.stdout.splitlines()[-1].split())
    assert row.startswith("| `simple_baseline` | fp32 |") and row.endswith("| no |")
    assert isinstance(result.exception, UserError)
    assert "simple_baseline: a resumed run" in str(result.exception)


def test_a_device_with_a_wrong_backward_pass_is_found(monkeypatch):
    parameters, questions = recipe(), question_set(generated(4))
    trained, _ = start_learning(parameters, questions, 0, CPU)
    on_cpu, on_device = (start_learning(parameters, questions, 0, CPU) for _ in range(2))
    for weight in on_device[0].weights:
        weight.register_hook(lambda gradient: 1.1 * gradient)
    learners = iter([on_cpu, on_device])
    monkeypatch.setattr(device_check, "start_learning", lambda *_: next(learners))
    agreement = device_check.compare_with_cpu(parameters, questions, trained)
    assert agreement.faults() == ["the gradient in fp32 differs from the CPU's"]


def test_nan_and_other_answers_are_faults():
    agreement = Agreement({"bf16": Gaps(float("nan"), float("nan"))}, same_answers=9, questions=10)
    assert len(agreement.faults()) == 3
