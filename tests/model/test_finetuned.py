"""The fine-tuned body, with a WordPiece and two byte-level tokenizers."""

import shutil

import numpy as np
import pytest
import torch

from pipeline.bodies.finetuned import hints, linear, packing
from pipeline.bodies.finetuned.pairs import PairCollator
from pipeline.data.labels import examples_of
from pipeline.data.questions import Corpus
from pipeline.embeddings.pretrained import load_pretrained
from pipeline.model.network import Network
from pipeline.training.answering import predict_all
from pipeline.training.batches import Batches
from tests.support import EXTENDED, PAPER, TINY_BERT, asked, generated, learning, question_set

pytestmark = pytest.mark.slow

LONG = " ".join(f"Farrowgate's {n}-yard café" for n in range(40))


def tuned(corpus, checkpoint=TINY_BERT, **training):
    network = {"body": "finetuned", "pretrained": checkpoint, "hints": True}
    return learning(corpus, network=network, training=training)


def test_every_token_finds_its_pieces_across_windows(any_encoder):
    tokenizer, _ = load_pretrained(any_encoder)
    corpus = Corpus(
        [asked("Short one", "span", "one"), asked(LONG, "number", "1", question="Who?")]
    )
    examples = examples_of(corpus, PAPER)
    inputs = PairCollator(examples, (1000, 50), tokenizer, 64)(np.arange(2), False)
    assert inputs["ids"].shape[0] > 5 and inputs["ids"].shape[1] == 64
    whole = tokenizer.encode("How many?", "Short one")
    real = inputs["piece_mask"][0]
    assert inputs["ids"][0, real].tolist() == whole.ids
    assert inputs["types"][0, real].tolist() == whole.type_ids
    for side, text in (("passage", LONG), ("question", "Who?")):
        alone = tokenizer.encode(text, add_special_tokens=False)
        offsets = examples.tokens.offsets_of(corpus.texts.index(text))
        expected = [[alone.ids[alone.char_to_token(at)] for at in (s, e - 1)] for s, e in offsets]
        places = inputs[f"{side}_pieces"][1, inputs[f"{side}_mask"][1]]
        assert inputs["ids"].ravel()[places].tolist() == expected
    assert inputs["opening"].tolist() == [0, 1]


def test_awkward_texts_train_and_do_not_depend_on_their_batch(any_encoder):
    questions = [
        asked("", "number", "0", question=""),
        asked("A 🦦 ate \u200b 2 🐟", "span", "🦦", question="Who 🤔?"),
        asked(LONG * 3, "number", "3", question="q̃zx" * 200),
        asked("9" * 400 + " and 5", "number", "5"),
    ]
    learner, batches = tuned(Corpus(questions), any_encoder, precision="bf16")
    (together,) = batches.load([batches.derivable])
    assert learner.step(together, 1).isfinite()
    assert len(predict_all(learner.network, batches)) == len(together.rows) == 4
    net = learner.network
    alone = [
        net(batch.inputs, batch.labels).by_head() for batch in batches.load(together.rows[:, None])
    ]
    assert torch.allclose(
        net(together.inputs, together.labels).by_head(), torch.cat(alone), atol=1e-4
    )


def test_it_starts_from_the_checkpoint_and_each_part_has_its_own_rate():
    rates = {"learning_rate": 0.01, "pretrained_learning_rate": 0.0001, "warmup_steps": 4}
    learner, batches = tuned(generated(3), l2=0, **rates)
    before = {name: weight.clone() for name, weight in learner.network.state_dict().items()}
    published = load_pretrained(TINY_BERT)[1].state_dict()
    inner = "encoder.layer.1.output.dense.weight"
    assert torch.equal(before[f"body.encoder.{inner}"], published[inner])
    learner.step(next(batches.load([batches.derivable])), 1)
    moved = {n: (w - before[n]).abs().max() for n, w in learner.network.state_dict().items()}
    # Adam's first step is as long as its rate.
    assert moved[f"body.encoder.{inner}"] == pytest.approx(0.0001 / 4, rel=0.02)
    assert moved["body.hints"] == pytest.approx(0.01 / 4, rel=0.02)
    still = [name for name, step in moved.items() if step == 0 and "bias" not in name]
    assert still == ["body.encoder.embeddings.word_embeddings.weight"]


def test_a_trained_network_needs_no_checkpoint(any_encoder, tmp_path):
    tokenizer, model = load_pretrained(any_encoder)
    model.save_pretrained(tmp_path / "mine")
    tokenizer.save(str(tmp_path / "mine/tokenizer.json"))
    corpus = generated(3)
    learner, batches = tuned(corpus, str(tmp_path / "mine"))
    shutil.rmtree(tmp_path / "mine")
    again = Network(learner.network.settings, learner.network.data_shape)
    again.load_state_dict(learner.network.state_dict())
    fresh = Batches(question_set(corpus), again, (200, 50))
    assert predict_all(again, fresh) == predict_all(learner.network, batches)


@pytest.mark.parametrize("length", [1, 5, 32, 70])
def test_attention_in_bf16_ignores_what_rounds_its_length_up(length):
    torch.manual_seed(0)
    given = torch.randn(3, 2, length, 8).bfloat16()
    exact = packing._attend(*given.float(), scale=0.3)
    assert torch.allclose(packing._attend(*given, scale=0.3).float(), exact, atol=0.03)


@pytest.mark.parametrize(
    ("name", "avx512", "takes_onednn"),
    [("AMD EPYC", True, True), ("AMD EPYC", False, False), ("Intel Xeon", True, False)],
)
def test_onednn_is_taken_only_where_it_is_faster(monkeypatch, name, avx512, takes_onednn):
    features = {"cpu_name": name, "avx512_f": avx512}
    monkeypatch.setattr(torch.cpu, "get_capabilities", lambda: features)
    monkeypatch.setattr(torch.backends.mkldnn, "is_available", lambda: True)
    assert linear.onednn_is_faster.__wrapped__() == takes_onednn


@pytest.mark.skipif(not torch.backends.mkldnn.is_available(), reason="this torch has no oneDNN")
def test_both_libraries_give_the_same_loss_and_gradients(any_encoder, monkeypatch):
    learner, batches = tuned(generated(3), any_encoder)
    network = learner.network.eval()
    (batch,) = batches.load([batches.derivable])

    def step(with_onednn):
        monkeypatch.setattr(linear, "onednn_is_faster", lambda: with_onednn)
        network.zero_grad()
        with torch.profiler.profile() as profile:
            loss = -network(batch.inputs, batch.labels).by_head().logsumexp(1).sum()
        assert any(event.name == "aten::mkldnn_linear" for event in profile.events()) == with_onednn
        loss.backward()
        return loss, {name: weight.grad for name, weight in network.named_parameters()}

    torch.testing.assert_close(step(True), step(False), rtol=1e-3, atol=1e-4)


def test_in_bf16_the_body_answers_in_bf16_and_the_heads_in_fp32():
    learner, batches = tuned(generated(3))
    network, seen = learner.network, {}
    for name, layer in (("body", network.body.first), ("heads", network.chooser)):
        layer.register_forward_hook(lambda _, __, out, name=name: seen.update({name: out.dtype}))
    assert len(predict_all(network, batches, "bf16")) == len(batches.examples)
    assert seen == {"body": torch.bfloat16, "heads": torch.float32}
    predict_all(network, batches)
    assert seen["body"] == torch.float32


def test_hints():
    found = hints.shared(np.array([1, 2, 3, 1, 4]), np.array([1, 2, 4]))
    assert found.T.tolist() == [[1, 1, 0, 1, 1], [0.5, 1, 0, 0.5, 1], [1, 1, 0, 0, 0]]
    text = "In 1990 a 40-yard run, 7 yards, 12 yards and 5 men; in 1985 none"
    (numbers,) = examples_of(Corpus([asked(text, "number", "1")]), EXTENDED).numbers
    rank, largest, smallest = hints.magnitudes(text, numbers).T[2:5].tolist()
    assert rank == [1, 1, -1, 0, 0, -1]
    assert (largest, smallest) == ([1, 1, 0, 0, 0, 0], [0, 0, 1, 0, 0, 1])
