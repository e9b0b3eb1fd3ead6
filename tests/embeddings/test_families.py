"""Each family of encoders works frozen and fine-tuned, and a broken checkpoint is refused."""

import shutil

import numpy as np
import pytest
import safetensors.torch
import torch

from pipeline.core.errors import UserError
from pipeline.data.questions import Corpus
from pipeline.embeddings.encoder import FrozenEncoder
from pipeline.embeddings.pretrained import load_pretrained
from pipeline.embeddings.static import static_vectors
from pipeline.model.network import Network
from pipeline.training.answering import predict_all
from tests.encoders import FAMILIES, edit_config, save_encoder
from tests.support import asked, learning

SHORT, LONG = "The harbour had 12 boats.", "Farrowgate's quay sank 3 boats. " * 50


@pytest.fixture(scope="module", params=FAMILIES)
def family(request):
    return request.param


@pytest.fixture(scope="module")
def checkpoint(family, tmp_path_factory):
    return save_encoder(tmp_path_factory.mktemp(family), family)


def test_frozen_it_fills_its_window_and_ignores_padding(family, checkpoint):
    encoder = FrozenEncoder(checkpoint)
    encoder.pieces_at_once = 4_096
    assert encoder.window == FAMILIES[family][2] - 2
    together = encoder.encode([SHORT, LONG])
    assert together.first[2] - together.first[1] > encoder.window
    ids = torch.tensor([encoder.tokenizer.encode(SHORT).ids])
    alone = encoder.model(ids).last_hidden_state[0, 1:-1].detach().numpy()
    assert np.allclose(together.vectors[: together.first[1]], alone, atol=5e-3)


@pytest.mark.parametrize("precision", ["fp32", "bf16"])
@pytest.mark.slow
def test_fine_tuned_it_learns_and_opens_again(checkpoint, precision):
    corpus = Corpus([asked(SHORT, "number", "12"), asked(LONG, "span", "quay")])
    learner, batches = learning(
        corpus,
        network={"body": "finetuned", "pretrained": checkpoint, "hints": True},
        training={"precision": precision},
        limits={"train_passage": 400},
    )
    (batch,) = batches.load([batches.derivable])
    assert len(batch.inputs["ids"]) > 2
    assert learner.step(batch, 1).isfinite()
    assert all(weight.isfinite().all() for weight in learner.weights)
    again = Network(learner.network.settings, learner.network.data_shape)
    again.load_state_dict(learner.network.state_dict())
    assert predict_all(again, batches) == predict_all(learner.network, batches)


def test_fine_tuned_it_has_the_same_gradients_without_padding(checkpoint, monkeypatch):
    corpus = Corpus([asked(SHORT, "number", "12"), asked(LONG, "span", "quay")])
    network = {"body": "finetuned", "pretrained": checkpoint, "hints": True, "dropout": 0}
    learner, batches = learning(corpus, network=network, limits={"train_passage": 400})
    (batch,) = batches.load([batches.derivable])
    with torch.no_grad():  # attention starts too weak and too even for a fault in it to show
        for weight in learner.network.body.pretrained_weights():
            weight *= 10 if weight.ndim == 2 else 1

    def gradient():
        loss = learner.loss(batch, 1)
        parts = torch.autograd.grad(loss, learner.weights, materialize_grads=True)
        return torch.cat([part.flatten() for part in parts])

    packed = gradient()
    monkeypatch.setattr("pipeline.bodies.finetuned.PACKABLE", ())
    padded = gradient()
    assert (packed - padded).norm() < 1e-5 * padded.norm()


def test_it_gives_word_vectors(checkpoint):
    harbour, boats = static_vectors(checkpoint).look_up(["harbour", "boats"])
    assert np.isfinite(harbour).all() and (harbour != boats).any()


def test_without_its_tokenizer_it_is_refused(checkpoint, tmp_path):
    for name in ("config.json", "model.safetensors"):
        shutil.copy(f"{checkpoint}/{name}", tmp_path)
    with pytest.raises(UserError, match="has no tokenizer"):
        load_pretrained(str(tmp_path))


def rename_weights(folder, rename):
    path = folder / "model.safetensors"
    weights = {rename(name): w.clone() for name, w in safetensors.torch.load_file(path).items()}
    safetensors.torch.save_file({name: w for name, w in weights.items() if name}, path)


@pytest.mark.parametrize("prefix", ["module.", "_orig_mod."])
def test_weights_under_other_names_are_refused(tmp_path, prefix):
    save_encoder(tmp_path, "bert")
    rename_weights(tmp_path, lambda name: prefix + name)
    with pytest.raises(UserError, match=f"would be random.*has '{prefix}"):
        load_pretrained(str(tmp_path))


def test_a_pooler_may_be_missing_and_a_layer_may_not(tmp_path):
    save_encoder(tmp_path, "bert")
    rename_weights(tmp_path, lambda name: None if "pooler" in name else f"bert.{name}")
    load_pretrained(str(tmp_path))
    edit_config(tmp_path, num_hidden_layers=2)
    with pytest.raises(UserError, match=r"lacks 16 .*'encoder\.layer\.1\."):
        load_pretrained(str(tmp_path))


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda folder: edit_config(folder, intermediate_size=32), "another shape"),
        (lambda folder: (folder / "model.safetensors").write_text("version 1"), "could not load"),
        (lambda folder: (folder / "tokenizer.json").write_text("{}"), "could not load"),
        (
            lambda folder: (folder / "vocab.txt").write_text("\n".join(map(str, range(999)))),
            "another model's",
        ),
    ],
    ids=["shape", "weights", "tokenizer", "vocabulary"],
)
def test_a_damaged_checkpoint_is_refused(tmp_path, damage, cause):
    save_encoder(tmp_path, "bert")
    damage(tmp_path)
    with pytest.raises(UserError, match=cause):
        load_pretrained(str(tmp_path))
