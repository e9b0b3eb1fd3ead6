"""Every head and body on a GPU, against the CPU."""

import pytest
import torch

from pipeline.config.parts import available
from pipeline.evaluation.device_check import compare_with_cpu
from pipeline.training import hardware
from pipeline.training.job import start_learning
from tests.support import TINY_BERT, generated, question_set, recipe

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="no CUDA device")

BODIES = {"qanet": {}, "finetuned": {"body": "finetuned", "pretrained": TINY_BERT, "hints": True}}


@pytest.fixture(scope="module")
def questions():
    return question_set(generated(24))


@pytest.mark.parametrize("body", BODIES)
@pytest.mark.parametrize("head", available("heads"))
def test_it_learns_without_waiting_and_agrees_with_the_cpu(questions, body, head):
    network = BODIES[body] | {"heads": [head]}
    if head == "expression":
        network |= {"operands": 3, "constants": [1, 100]}
    parameters = recipe(network=network, training={"precision": "auto"})
    learner, batches = start_learning(parameters, questions, 0, hardware.prepare_device())
    (batch,) = batches.load([batches.derivable[:13]])
    first = learner.step(batch, 1)
    torch.cuda.set_sync_debug_mode("error")
    try:
        losses = [learner.step(batch, step) for step in range(2, 12)]
    finally:
        torch.cuda.set_sync_debug_mode("default")
    assert min(torch.stack(losses).tolist()) < first
    agreement = compare_with_cpu(parameters, questions, learner)
    assert not agreement.faults(), agreement
