import pytest
import safetensors.torch
import torch

from pipeline.core.errors import UserError
from pipeline.core.storage import write_json
from pipeline.training.job import start_learning
from pipeline.training.source_weights import SourceWeights
from tests.support import generated, learning, question_set, recipe


@pytest.fixture
def source(tmp_path):
    network = learning(generated(6), seed=1)[0].network
    safetensors.torch.save_file(network.state_dict(), tmp_path / "weights.safetensors")
    config = {"model": "first", "parameters": recipe().model_dump()}
    description = {"format": 1, "config": config, "facts": network.data_shape}
    write_json(tmp_path / "model.json", description)
    return network, SourceWeights(tmp_path)


def started(weights, **network):
    questions = question_set(generated(1))  # with fewer characters than the source's
    learner, _ = start_learning(recipe(network=network), questions, 0, torch.device("cpu"), weights)
    return learner


def is_equal(ours, theirs):
    return all(map(torch.equal, ours.parameters(), theirs.parameters()))


def test_heads_go_by_name_and_the_others_start_fresh(source, capsys):
    theirs, weights = source
    learner = started(weights, heads=["arithmetic", "multi_span", "count"], max_count=4)
    ours = learner.network
    assert ours.data_shape == theirs.data_shape and is_equal(ours.body, theirs.body)
    assert is_equal(ours.heads[0], theirs.heads[2])
    assert torch.equal(ours.chooser[3].weight[[0, 2]], theirs.chooser[3].weight[[2, 3]])
    assert all(map(torch.equal, learner.average, learner.weights))
    assert "fresh: multi_span, count (of another shape there)" in capsys.readouterr().err


def test_a_body_with_other_layers_is_refused(source):
    with pytest.raises(UserError, match="layers were edited since first was trained"):
        started(source[1], modelling_blocks=2)
