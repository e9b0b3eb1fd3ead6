import errno
import os
import pickle

import numpy as np
import pytest
import torch

from pipeline.core.errors import UserError, plain_failures
from pipeline.training.checkpoints import Checkpoints
from pipeline.training.learner import Learner
from pipeline.training.loop import BEST, Loop
from tests.support import TINY_BERT, generated, learning

CORPUS = generated(6)  # three steps an epoch


def train(
    folder,
    stop_at=None,
    run_id="run",
    fault=KeyboardInterrupt,
    network=None,
    observe=lambda state: None,
    **training,
):
    training = {"epochs": 3, "checkpoint_seconds": 0} | training
    learner, batches = learning(CORPUS, training=training, network=network or {})
    checkpoints = Checkpoints(folder, run_id)
    loop = Loop(learner, checkpoints, "test", {})
    if start := checkpoints.latest():
        loop.resume(start)

    def step(batch, number):
        if number == stop_at and fault is KeyboardInterrupt:
            raise KeyboardInterrupt
        loss = Learner.step(learner, batch, number)
        if number == stop_at:
            fault(learner)
        return loss

    learner.step = step
    loop.run(batches, batches, observe)
    return checkpoints.latest()


def assert_same_run(ours, theirs):
    assert all(torch.equal(ours.tensors[name], value) for name, value in theirs.tensors.items())
    curves = [[row | {"seconds": 0} for row in run.state["history"]] for run in (ours, theirs)]
    assert curves[0] == curves[1]


@pytest.fixture(scope="module")
def unbroken(tmp_path_factory):
    return train(tmp_path_factory.mktemp("unbroken"))


def test_a_resumed_run_is_the_same_run(tmp_path, unbroken, monkeypatch):
    for name in ("load", "loads", "Unpickler"):
        monkeypatch.setattr(pickle, name, None)
    for step in (2, 4, 9):
        with pytest.raises(KeyboardInterrupt):
            train(tmp_path, stop_at=step)
    finished = train(tmp_path)
    assert finished.state["resumed_from_steps"] == [1, 3, 8]
    assert_same_run(finished, unbroken)


@pytest.mark.parametrize("shorter", [{"epochs": 2}, {"epochs": 9, "patience": 1}])
def test_a_longer_run_goes_on_from_the_end_of_a_shorter(tmp_path, shorter):
    ended = train(tmp_path / "longer", **shorter).state["step"]
    longer = train(tmp_path / "longer", epochs=9)
    assert longer.state["resumed_from_steps"] == [ended] and ended < longer.state["step"]
    assert_same_run(longer, train(tmp_path / "fresh", epochs=9))


@pytest.mark.parametrize("step", [2, 3])
def test_an_observer_stops_the_run_at_a_checkpoint_of_that_very_step(tmp_path, unbroken, step):
    with pytest.raises(KeyboardInterrupt):
        train(tmp_path, observe=lambda state: state.step == step, checkpoint_seconds=999)
    finished = train(tmp_path)
    assert finished.state["resumed_from_steps"] == [step]
    assert_same_run(finished, unbroken)


@pytest.mark.slow
def test_a_fine_tuned_encoder_resumes_exactly_in_its_schedule(tmp_path):
    network = {"body": "finetuned", "pretrained": TINY_BERT, "hints": True}
    recipe = {"network": network, "epochs": 2, "warmup_steps": 2, "decay": "linear"}
    with pytest.raises(KeyboardInterrupt):
        train(tmp_path / "broken", stop_at=5, **recipe)
    finished = train(tmp_path / "broken", **recipe)
    assert finished.state["resumed_from_steps"] == [4]
    assert_same_run(finished, train(tmp_path / "whole", **recipe | {"checkpoint_seconds": 99}))


@pytest.mark.parametrize(
    ("schedule", "shares"),
    [
        ({}, [1] * 6),
        ({"warmup_steps": 2}, [0.5, 1, 1, 1, 1, 1]),
        ({"warmup_steps": 2, "decay": "linear"}, [0.5, 1, 1, 0.75, 0.5, 0.25]),
    ],
)
def test_warm_up_and_decay(schedule, shares):
    learner, _ = learning(CORPUS, training={"epochs": 2} | schedule)
    assert [learner.rate_share(step) for step in range(1, 7)] == shares


@pytest.mark.parametrize("damage", [lambda b: b[: len(b) // 2], lambda b: b[:-9] + b"x" + b[-8:]])
def test_a_torn_checkpoint_falls_back_to_the_one_before(tmp_path, unbroken, damage, capsys):
    with pytest.raises(KeyboardInterrupt):
        train(tmp_path, stop_at=6)
    newest = max(tmp_path.glob("*.safetensors"))
    newest.write_bytes(damage(newest.read_bytes()))
    finished = train(tmp_path)
    assert finished.state["resumed_from_steps"] == [4]
    assert "is torn" in capsys.readouterr().err
    assert_same_run(finished, unbroken)


def test_another_runs_checkpoint_is_never_resumed(tmp_path, unbroken):
    with pytest.raises(KeyboardInterrupt):
        train(tmp_path, stop_at=3, run_id="other", learning_rate=0.1)
    finished = train(tmp_path)
    assert finished.state["resumed_from_steps"] == []
    assert_same_run(finished, unbroken)


def test_nan_stops_the_run_before_it_reaches_a_checkpoint(tmp_path, unbroken):
    with pytest.raises(UserError, match=r"NaN or infinite by step 5.* starts the run afresh"):
        train(tmp_path, stop_at=5, fault=lambda learner: learner.weights[3].data.fill_(np.nan))
    assert_same_run(train(tmp_path), unbroken)


def test_a_full_disk_is_a_message_and_loses_no_checkpoint(tmp_path, unbroken, monkeypatch):
    def full(descriptor):
        raise OSError(errno.ENOSPC, "No space left on device")

    with pytest.raises(SystemExit, match="the disk is full"), plain_failures():
        train(tmp_path, stop_at=5, fault=lambda _: monkeypatch.setattr(os, "fsync", full))
    monkeypatch.undo()
    assert len(list(tmp_path.iterdir())) == 2
    assert_same_run(train(tmp_path), unbroken)


def test_patience_ends_training_and_the_best_epoch_is_kept(tmp_path, monkeypatch):
    scores = iter([0.2, 0.5, 0.5, 0.4])
    monkeypatch.setattr(
        "pipeline.training.loop.score_all", lambda *_: np.full((1, 2), next(scores))
    )
    stopped = train(tmp_path / "long", epochs=9, patience=2)
    assert (len(stopped.state["history"]), stopped.state["best_epoch"]) == (4, 2)
    monkeypatch.undo()
    second = train(tmp_path / "short", epochs=2).tensors
    for name in (name for name in second if name.startswith("average/")):
        assert torch.equal(stopped.tensors[name.replace("average/", BEST)], second[name])


def test_a_step_is_adam_with_the_penalty_and_a_moving_average():
    learner, batches = learning(CORPUS, training={"l2": 0.01, "clip_norm": 1e9})
    reference, _ = learning(CORPUS)
    adam = torch.optim.Adam(reference.weights, 0.002, (0.8, 0.999), 1e-7)
    average = reference.weights[-1].detach().clone()
    for step, batch in enumerate(batches.load(batches.shuffled(16, 0, 1)), start=1):
        learner.step(batch, step)
        adam.zero_grad()
        penalty = 0.01 * sum(weight.square().sum() for weight in reference.weights)
        (reference.loss(batch, step) + penalty).backward()
        adam.step()
        decay = (1 + step) / (10 + step)
        average = decay * average + (1 - decay) * reference.weights[-1]
    assert torch.allclose(learner.weights[-1], reference.weights[-1], atol=1e-6)
    assert torch.allclose(learner.average[-1], average, atol=1e-6)


def test_an_epoch_has_each_labelled_question_once_in_a_new_order():
    _, batches = learning(generated(30))
    first, second = (np.concatenate(batches.shuffled(16, 0, epoch)) for epoch in (1, 2))
    assert sorted(first) == sorted(second) == list(batches.derivable)
    assert list(first) != list(second)
    groups = [set(batches.passage_of[rows]) for rows in batches.by_passage()]
    assert sum(map(len, groups)) == 30


@pytest.mark.parametrize("counter", ["count", "bilstm_count", "sentence_count"])
def test_a_step_off_the_cpu_never_reads_a_value_back(counter):
    """A meta tensor has no values, so whatever would wait for a GPU raises here."""
    heads = ["passage_span", "question_span", "arithmetic", "expression", "multi_span", counter]
    learner, batches = learning(
        CORPUS,
        device="meta",
        network={"heads": heads, "operands": 3, "constants": [1], "layer_dropout": 0},
        training={"precision": "fp32"},
    )
    plan = batches.shuffled(4, 0, 1)
    loaded = list(batches.load(plan))  # through the prefetching thread
    assert [batch.rows for batch in loaded] == plan
    learner.network.zero_grad(set_to_none=True)  # or each would have its zeros from the start
    learner.loss(next(batches.load([batches.derivable])), 1).backward()
    assert all(weight.grad is not None for weight in learner.weights)


@pytest.mark.skipif(not torch.cuda.is_available(), reason="no CUDA device")
def test_a_cuda_step_learns_and_does_not_wait():
    learner, batches = learning(CORPUS, device="cuda")
    (batch,) = batches.load([batches.derivable])
    first = learner.step(batch, 1)
    torch.cuda.set_sync_debug_mode("error")
    try:
        losses = [learner.step(batch, step) for step in range(2, 40)]
    finally:
        torch.cuda.set_sync_debug_mode("default")
    assert losses[-1] < first
