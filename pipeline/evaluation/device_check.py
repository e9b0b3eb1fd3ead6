"""Checks that a model trains on a device as it does on the CPU, that it resumes, and how fast."""

import math
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from pipeline.config.parameters import Parameters, Recipe
from pipeline.data.questions import Corpus
from pipeline.evaluation.bench import (
    sample_passages,
    spread_batches,
    temporary_question_set,
    time_steps,
)
from pipeline.model.interface import QuestionSet
from pipeline.training.batches import Batches
from pipeline.training.checkpoints import Checkpoints
from pipeline.training.job import start_learning
from pipeline.training.learner import Learner
from pipeline.training.loop import Loop

_SEED = 0
_COMPARED_BATCHES = 3
# A gap is the size of a difference as a share of the CPU's value. Rounding stays well under these.
_LARGEST_LOSS_GAP = {"fp32": 1e-4, "bf16": 2e-2}
_LARGEST_GRADIENT_GAP = {"fp32": 1e-2, "bf16": 0.3}
_FEWEST_SAME_ANSWERS = 0.95  # rounding may decide a near tie either way
_LARGEST_RESUME_GAP = 1e-5


class Gaps(NamedTuple):
    loss: float
    gradient: float


@dataclass(frozen=True)
class Agreement:
    """How a device's results differ from the CPU's in fp32, with the same weights and batches."""

    gaps: dict[str, Gaps]  # by the device's precision
    same_answers: int
    questions: int

    def faults(self) -> list[str]:
        found = []
        for precision, gaps in self.gaps.items():
            if not gaps.loss <= _LARGEST_LOSS_GAP[precision]:  # written so that NaN fails
                found.append(f"the loss in {precision} differs from the CPU's")
            if not gaps.gradient <= _LARGEST_GRADIENT_GAP[precision]:
                found.append(f"the gradient in {precision} differs from the CPU's")
        if self.same_answers < _FEWEST_SAME_ANSWERS * self.questions:
            found.append("the answers differ from the CPU's")
        return found


@dataclass(frozen=True)
class DeviceCheck:
    precision: str
    questions_per_second: float
    agreement: Agreement
    resumes: bool

    def faults(self) -> list[str]:
        found = self.agreement.faults()
        if not self.resumes:
            found.append("a resumed run does not go on as the unbroken one does")
        return found


class _Results(NamedTuple):
    losses: Tensor  # [batches]
    gradients: Tensor  # every weight's, end to end, summed over the batches


def check_model(
    corpus: Corpus, parameters: Parameters, device: torch.device, steps: int
) -> DeviceCheck:
    """Trains for an epoch on a sample of the corpus, and then compares, resumes and times."""
    one_epoch = _changed(parameters, training={"epochs": 1})
    with temporary_question_set(sample_passages(corpus), parameters) as question_set:
        learner, batches = start_learning(one_epoch, question_set, _SEED, device)
        restored, _ = start_learning(one_epoch, question_set, _SEED, device)
        step = _train_and_restore(learner, restored, batches)
        resumes = _go_on_alike(learner, restored, batches, step + 1)
        del restored
        agreement = compare_with_cpu(parameters, question_set, learner)
        speed = time_steps(learner, batches, steps)
    return DeviceCheck(learner.precision, speed.questions_per_second, agreement, resumes)


def _changed(recipe: Recipe, **groups: dict[str, object]) -> Recipe:
    copies = {name: getattr(recipe, name).model_copy(update=new) for name, new in groups.items()}
    return recipe.model_copy(update=copies)


def _train_and_restore(learner: Learner, restored: Learner, batches: Batches) -> int:
    """Trains `learner` to its end, reads its checkpoint into `restored`, and gives its step."""
    with tempfile.TemporaryDirectory() as scratch:
        checkpoints = Checkpoints(Path(scratch), "check")
        Loop(learner, checkpoints, "check", {}).run(batches, batches, lambda state: None)
        checkpoint = checkpoints.latest()
        assert checkpoint
        Loop(restored, checkpoints, "check", {}).resume(checkpoint)
    return checkpoint.state["step"]


def _go_on_alike(unbroken: Learner, restored: Learner, batches: Batches, step: int) -> bool:
    """Whether two learners have the same state, and the same loss with dropout in the next step.

    Later steps are not compared: a GPU sums gradients in no fixed order, so any two runs drift.
    """
    ours, theirs = unbroken.tensors(), restored.tensors()
    if ours.keys() != theirs.keys() or not all(torch.equal(ours[n], theirs[n]) for n in ours):
        return False
    (batch,) = batches.load(spread_batches(batches, unbroken.settings.batch_size, 1))
    losses = []
    for learner in (unbroken, restored):
        learner.network.train()
        losses.append(learner.step(batch, step).item())
    return math.isclose(*losses, rel_tol=_LARGEST_RESUME_GAP)


def compare_with_cpu(recipe: Recipe, question_set: QuestionSet, trained: Learner) -> Agreement:
    """Runs a learner's weights on its device and on the CPU, in fp32 and in its own precision."""
    # Each kind of device draws its own dropout masks.
    steady = _changed(recipe, network={"dropout": 0.0, "layer_dropout": 0.0})
    on_cpu = start_learning(steady, question_set, _SEED, torch.device("cpu"))
    on_device = start_learning(steady, question_set, _SEED, trained.weights[0].device)
    for learner, _ in (on_cpu, on_device):
        learner.network.load_state_dict(trained.network.state_dict())
    plan = spread_batches(on_cpu[1], recipe.training.batch_size, _COMPARED_BATCHES)
    expected = _losses_and_gradients(*on_cpu, plan, "fp32")
    gaps = {}
    for precision in dict.fromkeys(["fp32", trained.precision]):
        found = _losses_and_gradients(*on_device, plan, precision)
        gaps[precision] = Gaps(
            _gap(found.losses, expected.losses), _gap(found.gradients, expected.gradients)
        )
    pairs = zip(_answers(*on_cpu, plan), _answers(*on_device, plan), strict=True)
    same = [first == second for first, second in pairs]
    return Agreement(gaps, sum(same), len(same))


def _losses_and_gradients(
    learner: Learner, batches: Batches, plan: list[np.ndarray], precision: str
) -> _Results:
    learner.precision = precision
    learner.network.train()
    learner.optimizer.zero_grad(set_to_none=False)
    losses = []
    for step, batch in enumerate(batches.load(plan), start=1):
        loss = learner.loss(batch, step)
        loss.backward()
        losses.append(loss.item())
    gradients = [weight.grad.flatten() for weight in learner.weights if weight.grad is not None]
    return _Results(torch.tensor(losses), torch.cat(gradients).cpu())


@torch.no_grad()
def _answers(learner: Learner, batches: Batches, plan: list[np.ndarray]) -> list[list[str]]:
    learner.network.eval()
    answers = []
    for batch in batches.load(plan, to_answer=True):
        examples = [batches.examples[row] for row in batch.rows]
        answers += [found.answer.spans for found in learner.network.predict(batch.inputs, examples)]
    return answers


def _gap(found: Tensor, expected: Tensor) -> float:
    return float((found - expected).norm() / expected.norm())
