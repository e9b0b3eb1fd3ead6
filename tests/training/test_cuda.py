"""Every head and body on a GPU, against the CPU."""

import warnings
from contextlib import contextmanager
from pathlib import Path

import pytest
import torch

from pipeline.config.parts import available
from pipeline.data.questions import Corpus
from pipeline.evaluation.device_check import compare_with_cpu
from pipeline.training import hardware
from pipeline.training.job import start_learning
from tests.support import TINY_BERT, asked, generated, question_set, recipe

pytestmark = pytest.mark.slow

needs_cuda = pytest.mark.skipif(not torch.cuda.is_available(), reason="no CUDA device")
every_head = pytest.mark.parametrize("head", available("heads"))

BODIES = {"qanet": {}, "finetuned": {"body": "finetuned", "pretrained": TINY_BERT, "hints": True}}
STEPS = 10


@pytest.fixture(scope="module")
def questions():
    """The generated questions have no dates, which `duration` needs."""
    voyages = [
        asked(
            f"They left on 2 April 1702, landed on {2 + days} April and went home on 30 April.",
            "number",
            str(days),
            question="How many days was the voyage?",
            name=f"voyage{days}",
        )._replace(passage_id=f"voyage{days}")
        for days in range(3, 13)
    ]
    return question_set(Corpus([*generated(24).questions, *voyages]))


def recipe_with(body, head):
    network = BODIES[body] | {"heads": [head]}
    if head == "expression":
        network |= {"operands": 3, "constants": [1, 100]}
    return recipe(network=network, training={"precision": "auto"})


@contextmanager
def waits_for_the_gpu():
    """Gives a list, which ends up with the file behind each wait."""
    files = []
    torch.cuda.set_sync_debug_mode("warn")
    try:
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            yield files
    finally:
        torch.cuda.set_sync_debug_mode("default")
    files += [Path(each.filename) for each in caught if "synchronizing" in str(each.message)]


@every_head
def test_the_questions_have_labels_for_it(questions, head):
    """On any machine, so that a new head does not break the tests below unseen."""
    _, batches = start_learning(recipe_with("qanet", head), questions, 0, torch.device("cpu"))
    assert len(batches.derivable) >= 8


@needs_cuda
@every_head
@pytest.mark.parametrize("body", BODIES)
def test_it_agrees_with_the_cpu_and_learns_without_waiting(questions, body, head):
    parameters = recipe_with(body, head)
    learner, batches = start_learning(parameters, questions, 0, hardware.prepare_device())
    (batch,) = batches.load([batches.derivable[:13]])
    first = learner.step(batch, 1)
    # Before the batch is learnt: near a minimum, rounding is a large share of a small gradient.
    agreement = compare_with_cpu(parameters, questions, learner)
    assert not agreement.faults(), agreement
    with waits_for_the_gpu() as files:
        losses = [learner.step(batch, 2 + step) for step in range(STEPS)]
    assert min(torch.stack(losses).tolist()) < first
    # `transformers` looks once a step whether the batch has padding.
    assert all("transformers" in file.parts for file in files), files
    assert len(files) <= STEPS
