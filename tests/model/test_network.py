import numpy as np
import pytest
import torch
from torch.nn import functional

from pipeline.data.questions import NO_ANSWER, Corpus, Question
from pipeline.model.dropout import Dropout, Noise
from pipeline.model.network import Network
from pipeline.scoring.summary import score_all
from pipeline.training.answering import predict_all
from tests.support import asked, generated, learning, params, resolve

WITH_BILSTM = {"heads": ["passage_span", "question_span", "arithmetic", "bilstm_count"]}
FURTHER = {
    "heads": ["passage_span", "expression", "multi_span", "question_count", "sentence_count"],
    "constants": [1, 100],
    "operands": 3,
}
HEAD_SETS = pytest.mark.parametrize(
    "network", [{}, WITH_BILSTM, FURTHER], ids=["classifier", "bilstm", "further"]
)


@pytest.mark.parametrize(
    ("model", "characters", "count"),
    [("simple_baseline", 118, 822_880), ("naqanet", 123, 1_496_480)],
)
def test_parameter_counts_are_the_authors(model, characters, count):
    data_shape = {"characters": "x" * (characters - 2), "word_width": 300, "context_width": 0}
    network = Network(resolve(params(), model, "paper").network, data_shape)
    assert sum(weight.numel() for weight in network.parameters()) == count


@HEAD_SETS
@torch.no_grad()
def test_an_answer_does_not_depend_on_its_batch(network):
    learner, batches = learning(generated(6), network=network | {"modelling_blocks": 2})
    net, rows = learner.network.eval(), batches.derivable
    (together,) = batches.load([rows])
    alone = [net(batch.inputs, batch.labels).by_head() for batch in batches.load(rows[:, None])]
    assert torch.allclose(
        net(together.inputs, together.labels).by_head(), torch.cat(alone), atol=1e-4
    )

    (shared,) = batches.load([rows], to_answer=True)
    assert len(shared.inputs["passage_words"]) == 6  # each passage is encoded once
    for head in net.heads:
        one_by_one = [
            head.decode(net.read(batch.inputs), [batches.examples[batch.rows[0]]])[0]
            for batch in batches.load(rows[:, None], to_answer=True)
        ]
        examples = [batches.examples[row] for row in rows]
        assert head.decode(net.read(shared.inputs), examples) == one_by_one


def test_a_head_answers_without_the_gold_answers_and_their_derivations(monkeypatch):
    learner, batches = learning(generated(6), network={"heads": ["arithmetic"]})
    (head,), seen = learner.network.heads, []
    decode = head.decode
    monkeypatch.setattr(head, "decode", lambda own, asked: seen.extend(asked) or decode(own, asked))
    predict_all(learner.network, batches)
    assert len(seen) == len(batches.examples) and all(example.question.text for example in seen)
    assert {example.question.answers for example in seen} == {(NO_ANSWER,)}
    assert not any(any(example.derivations) or any(example.parts) for example in seen)


@HEAD_SETS
def test_every_parameter_gets_a_gradient(network):
    learner, batches = learning(generated(6), network=network | {"layer_dropout": 0})
    learner.network.zero_grad(set_to_none=True)
    learner.loss(next(batches.load([batches.derivable])), 1).backward()
    # A bias in front of a softmax over tokens cancels out; NAQANet has these all the same.
    cancelled = ("start.output.bias", "end.output.bias", "weigh.bias", "interaction.bias")
    for name, weight in learner.network.named_parameters():
        assert weight.grad is not None and weight.grad.isfinite().all(), name
        assert name.endswith(cancelled) or weight.grad.any(), name


def test_the_fused_dropouts_give_the_gradients_of_plain_products(monkeypatch):
    def gradients():
        learner, batches = learning(generated(6))
        learner.loss(next(batches.load([batches.derivable])), 1).backward()
        return torch.cat([weight.grad.flatten() for weight in learner.weights])

    fused = gradients()
    monkeypatch.setattr(Dropout, "added_to", lambda self, total, change: total + self(change))
    monkeypatch.setattr(
        Dropout, "in_place", lambda self, x, real=None: self(x) * (1 if real is None else real)
    )
    assert torch.allclose(fused, gradients(), atol=1e-5)


def test_the_fourth_pass_may_leave_out_questions_without_arithmetic():
    learner, batches = learning(generated(6))
    net = learner.network.eval()
    (batch,) = batches.load([batches.derivable])
    assert 0 < len(batch.inputs["number_rows"]) < len(batch.rows)
    whole = {name: value for name, value in batch.inputs.items() if name != "number_rows"}
    ours, expected = (net(inputs, batch.labels).by_head() for inputs in (batch.inputs, whole))
    assert torch.allclose(ours, expected, atol=1e-5)


def bells(count):
    return asked(
        "ding " * count + "hush " * (16 - count), "number", str(count), name=f"q{count:02}"
    )


FEW = {
    "passage_span": [
        asked("Ada met Bo in Old Elsby", "span", answer, question=question)
        for answer, question in (("Ada", "Who met?"), ("Old Elsby", "Where?"), ("Bo", "Whom?"))
    ],
    "question_span": [
        asked(clue, "span", answer, question="Was it light or very dark?")
        for clue, answer in (("noon", "light"), ("deep night", "very dark"))
    ],
    "arithmetic": [
        asked("Take 40.5 and 17 and 100", "number", answer, question=question)
        for answer, question in (("57.5", "Sum?"), ("83", "Gap?"), ("23.5", "Lead?"))
    ],
    "count": [bells(count) for count in (0, 3, 9)],
    "bilstm_count": [bells(count) for count in (1, 6, 14)],
    "expression": [
        asked("Take 40.5 and 17 and 230", "number", answer, question=question)
        for answer, question in (
            ("59.5", "Rest?"), ("18", "Next?"), ("213", "Gap?"), ("287.5", "All?"), ("17", "Least?")
        )
    ],
    "multi_span": [
        asked("Ada met Bo Usk and Cy in Old Elsby", "spans", *answer, question=question)
        for answer, question in ((("Ada", "Bo Usk", "Cy"), "Who?"), (("Cy", "Old Elsby"), "Last?"))
    ],
    "question_count": [
        asked("ding dong ding ding dong", "number", answer, question=question)
        for answer, question in (("3", "Dings?"), ("2", "How many dongs?"))
    ],
    "sentence_count": [
        asked("It rang. " * count + "It hushed. " * (13 - count), "number", str(count))
        for count in (1, 6, 12)
    ],
}  # fmt: skip


@pytest.mark.parametrize("head", FEW)
@pytest.mark.slow
def test_each_head_can_overfit_a_few_questions(head):
    network = {"dropout": 0, "layer_dropout": 0, "hidden": 32}
    if head in ("bilstm_count", "sentence_count"):
        network |= {"heads": [head], "max_count": 20}
    elif head in FURTHER["heads"][1:]:
        network |= FURTHER | {"heads": FURTHER["heads"][:-1]}
    corpus = Corpus.of(FEW[head])
    decay = "linear" if head == "sentence_count" else "none"  # or its sum circles the answer
    rate = 0.001 if head == "question_span" else 0.004  # faster, and half of the seeds stall
    training = {"learning_rate": rate, "epochs": 150, "decay": decay}
    learner, batches = learning(corpus, network=network, training=training)
    (batch,) = batches.load([batches.derivable])
    for step in range(1, 151):
        learner.step(batch, step)
    predictions = predict_all(learner.network, batches)
    assert {prediction.head for prediction in predictions} == {head}
    assert score_all(corpus.questions, [p.answer.spans for p in predictions]).min() == 1


@pytest.mark.parametrize("head", ["bilstm_count", "bilstm_count_unmasked"])
def test_only_the_unmasked_counter_learns_zero_from_a_question_with_no_count(head):
    corpus = Corpus([asked("Ada met Bo", "span", "Ada")])
    learner, batches = learning(corpus, network={"heads": ["passage_span", head]})
    assert batches.has_label.tolist() == [[True, False]]
    (batch,) = batches.load([batches.derivable])
    for step in range(1, 11):
        learner.step(batch, step)
    expected = (head, ["0"]) if "unmasked" in head else ("passage_span", ["Ada"])
    assert [(p.head, p.answer.spans) for p in predict_all(learner.network, batches)] == [expected]


def test_sentences_end_at_full_stops_alone():
    corpus = Corpus([asked("Mr. Usk won 5.1 points. Why? So", "number", "1"), asked("No.", "span")])
    _, batches = learning(corpus)
    (batch,) = batches.load([np.arange(2)])
    assert batch.inputs["sentences"].sum(-1).tolist() == [[6, 2, 1], [2, 0, 0]]


def test_the_counter_starts_near_a_typical_count():
    corpus = Corpus([asked("word " * 200, "number", "3")])
    learner, batches = learning(corpus, network={"heads": ["bilstm_count"]})
    assert 1 <= int(predict_all(learner.network, batches)[0].answer.spans[0]) <= 5


@HEAD_SETS
@pytest.mark.parametrize("precision", ["fp32", "bf16"])
def test_awkward_questions_train_and_evaluate(network, precision):
    questions = [
        asked("", "number", "0"),
        asked("", "number", "1", question=""),
        asked("No figures here", "span", "figures"),
        asked("A 🦦 ate 2 🐟", "span", "🦦", question="Who 🤔?"),
        asked("filler " * 300 + "needle", "span", "needle"),
        asked("Blank answers", "span", ""),
        Question("p", "q", "No answer", "Why?", (NO_ANSWER,)),
    ]
    learner, batches = learning(
        Corpus(questions), network=network, training={"precision": precision}
    )
    assert batches.derivable.tolist() == [0, 1, 2, 3]
    for batch in batches.load([batches.derivable, *batches.derivable[:, None]]):
        assert learner.step(batch, 1).isfinite()
    assert len(predict_all(learner.network, batches)) == len(questions)


def test_the_character_cnn_pools_a_words_own_windows():
    corpus = Corpus([asked("an extraordinary banana " * 5, "number", "1")])
    learner, batches = learning(corpus)
    body = learner.network.body
    spelt = body.embedder.spell(next(batches.load([np.array([0])])).inputs)
    for row, word in enumerate(["an", "extraordinary", "banana"]):
        codes = [body.characters.index(c) + 2 for c in word] + [0] * (5 - len(word))
        kernel = body.embedder.filters.weight.unflatten(1, (5, -1)).mT
        letters = body.embedder.characters(torch.tensor(codes)).T
        expected = functional.conv1d(letters, kernel, body.embedder.filters.bias).relu().amax(1)
        assert torch.allclose(spelt[row], expected, atol=1e-6)


@pytest.mark.parametrize("rate", [0.1, 0.19, 0.5])
def test_pooled_masks_keep_the_rate_and_follow_from_the_step(rate):
    fresh, used, like = Noise(), Noise(), torch.empty(500, 400)
    used.start_step(7, 1)
    used.mask(torch.empty(3_000_000), rate)
    for noise in (fresh, used):
        noise.start_step(7, 2)
    first, second = fresh.mask(like, rate), fresh.mask(like, rate)
    assert torch.equal(first, used.mask(like, rate))
    assert (first == 0).float().mean() == pytest.approx(rate, abs=0.005)
    assert first.mean() == pytest.approx(1, abs=0.01)
    assert ((first == 0) & (second == 0)).float().mean() == pytest.approx(rate**2, abs=0.005)
