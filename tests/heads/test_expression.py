from decimal import Decimal
from itertools import combinations, product

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from pipeline.data.examples import MOST_LABELS
from pipeline.data.questions import Corpus
from pipeline.heads._expressions import DIFFERENCE, ONE, SUM, THREE, find_expressions
from pipeline.inference.predictor import working
from pipeline.model.interface import Labels
from pipeline.model.network import Prediction
from tests.support import asked, learning


def every_label(count, operands):
    places = range(count)
    labels = [[ONE, a, 0, 0] for a in places] + [[SUM, a, b, 0] for a, b in combinations(places, 2)]
    labels += [[DIFFERENCE, a, b, 0] for a in places for b in places if a != b]
    for three in combinations(places, 3) if operands == 3 else ():
        labels += [[THREE, *terms] for terms in product(*((2 * k, 2 * k + 1) for k in three))]
    return labels


def worth(label, values):
    form, a, b, _ = label
    if form == THREE:
        return sum((-1) ** term * values[term // 2] for term in label[1:])
    return values[a] + {ONE: 0, SUM: 1, DIFFERENCE: -1}[form] * values[b]


@given(st.lists(st.integers(-5, 40), max_size=7), st.integers(-3, 70), st.sampled_from([2, 3]))
def test_the_search_finds_every_shortest_expression(tenths, target, operands):
    values, target = [Decimal(value) / 10 for value in tenths], Decimal(target) / 10
    right = [e for e in every_label(len(values), operands) if worth(e, values) == target >= 0]
    expected = [label for label in right if label[0] != THREE] or right
    assert sorted(find_expressions(values, [target], operands)) == sorted(expected)


def test_the_search_is_bounded():
    assert len(find_expressions([Decimal(5)] * 200, [Decimal(15)], 3)) == MOST_LABELS


def read(passages, seed=0, **network):
    corpus = Corpus([asked(passage, "number", "1") for passage in passages])
    learner, batches = learning(corpus, seed, network={"heads": ["expression", "count"]} | network)
    (batch,) = batches.load([batches.derivable])
    net = learner.network.eval()
    return net.heads[0], net.read(batch.inputs), batches.examples


@pytest.mark.parametrize(("operands", "seed"), [(2, 0), (2, 1), (3, 0), (3, 1), (3, 2)])
@torch.no_grad()
def test_probabilities_sum_to_one_and_decoding_takes_the_best_valid(operands, seed):
    passages = ["Take 7 and 250 and -3 and 7", "A longer 1 2 3 4 5 6 7 pads the first"]
    head, reading, examples = read(passages, seed, constants=[1, 100], operands=operands)
    head.role.output.weight *= 30
    head.form.output.bias[-1] += 3 * seed
    values = [1, 100, 7, 250, -3, 7]
    labels = every_label(len(values), operands)
    given_labels = Labels(torch.tensor([labels] * 2), None, None)
    scores = head.log_likelihood(reading, given_labels)[0]
    assert scores.exp().sum() == pytest.approx(1, abs=1e-3)
    valid = [(s, worth(e, values)) for s, e in zip(scores.tolist(), labels, strict=True)]
    best = max(pair for pair in valid if pair[1] >= 0)[1]
    decoded = head.decode(reading, examples)[0]
    assert decoded.spans == [str(best)]
    marks = working(examples[0].question, Prediction("expression", decoded, 1.0))["marks"]
    assert sum(int(m["text"]) * (1 if m["role"] == "plus" else -1) for m in marks) == best


@pytest.mark.parametrize("operands", [2, 3])
def test_with_no_operand_the_answer_is_zero(operands):
    head, reading, examples = read(["No figures"], operands=operands)
    assert head.decode(reading, examples) == [(["0"], [])]
