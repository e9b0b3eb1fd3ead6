"""An answer's probability, against sums over the heads' own outputs that use no labels."""

import math
import re
from itertools import product

import pytest
import torch

from pipeline.config.parts import available
from pipeline.data.questions import Corpus
from pipeline.inference.probability import predict_with_probabilities
from pipeline.model.interface import Decoded, Mark
from pipeline.model.network import Network
from pipeline.training.answering import predict_all
from pipeline.training.batches import Batches
from tests.support import NAQANET, PAPER, ROOT, asked, question_set, recipe

WORDS = "Ada met St. Bo and Ada took 7 of 12 or 5 or 19"
VALUES = (7, 12, 5, 19)


class Trial:
    """An untrained network that answers with its first head, on one passage."""

    def __init__(self, head, passage=WORDS, numbers=PAPER, questions=("Who?",)):
        torch.manual_seed(0)
        other = "question_span" if head == "count" else "count"
        settings = recipe(network={"heads": [head, other]}).network
        shape = {"characters": "abc", "word_width": 24, "context_width": 0}
        self.network, self.numbers = Network(settings, shape).eval().requires_grad_(False), numbers
        self.network.chooser[3].bias[0] += 2
        corpus = Corpus([asked(passage, "none", question=own) for own in questions])
        self.batches = Batches(question_set(corpus, numbers), self.network, (100, 100))
        (batch,) = self.batches.load(self.batches.by_passage(), to_answer=True)
        self.reading, self.head = self.network.read(batch.inputs), self.network.heads[0]
        self.summary = self.reading.passage_vector, self.reading.question_vector
        self.chosen = self.network.chooser(torch.cat(self.summary, -1)).softmax(-1)[0, 0].item()

    def found(self):
        return predict_with_probabilities(self.network, self.batches, self.numbers)

    def given_the_head(self, answer=None):
        """The first answer's probability, less the choice of the head. `answer` is forced on it."""
        if answer:
            self.head.decode = lambda reading, examples: [answer]
        probability = self.found()[0][1]
        assert 0.5 < self.chosen < 0.99
        return probability and probability / self.chosen


def mark(role, text):
    return Mark(role, "passage", WORDS.index(text), WORDS.index(text) + len(text))


def test_a_count_has_its_share_of_the_softmax():
    trial = Trial("count")
    shares = trial.head.classify(trial.reading.passage_vector).softmax(-1)
    assert trial.given_the_head() == pytest.approx(shares.max().item(), rel=1e-4)


@pytest.mark.parametrize(("text", "spans"), [("Ada", [(0, 0), (5, 5)]), ("St. Bo", [(2, 3)])])
def test_a_span_adds_up_its_mentions_and_counts_where_the_search_misses_it(text, spans):
    trial = Trial("passage_span")
    starts = trial.head.start(*trial.reading.span_start).flatten().softmax(0).tolist()
    ends = trial.head.end(*trial.reading.span_end).flatten().softmax(0).tolist()
    expected = sum(starts[first] * ends[last] for first, last in spans)
    found = trial.given_the_head(Decoded([text], [mark("span", text)]))
    assert found == pytest.approx(expected, rel=1e-4)


@pytest.mark.parametrize("numbers", [NAQANET, PAPER], ids=["naqanet", "paper"])
@pytest.mark.parametrize(
    "given",
    [(0, 1, 0, 0), (1, -1, 0, 0), (-1, 0, 0, 1), (1, 1, -1, 0), (1, 1, 1, -1), (0, 0, 0, 0)],
)
def test_a_sum_adds_up_its_own_signs_and_all_that_reach_it_with_two_numbers(given, numbers):
    def total(signs):
        return sum(sign * value for sign, value in zip(signs, VALUES, strict=True))

    trial = Trial("arithmetic", numbers=numbers)
    logits = trial.head.sign(trial.reading.numbers, trial.reading.passage_vector.unsqueeze(1))
    shares = logits[0].softmax(-1).tolist()  # of none, plus and minus, so a sign is an index
    expected = sum(
        math.prod(own[sign] for own, sign in zip(shares, signs, strict=True))
        for signs in product((0, 1, -1), repeat=len(VALUES))
        if signs == given or (total(signs) == total(given) and signs.count(0) >= 2)
    )
    used = [(sign, value) for sign, value in zip(given, VALUES, strict=True) if sign]
    marks = [mark("plus" if sign > 0 else "minus", str(value)) for sign, value in used]
    found = trial.given_the_head(Decoded([str(total(given))], marks))
    assert found == pytest.approx(expected, rel=1e-4)


def test_several_spans_add_up_their_taggings():
    trial = Trial("multi_span")
    logits = trial.head.tag(*trial.reading.span_start, trial.reading.question_vector.unsqueeze(1))
    shares = logits[0].softmax(-1).tolist()  # of outside, begin and inside
    taggings = [{0: 1, 2: 1, 3: 2}, {5: 1, 2: 1, 3: 2}]
    expected = sum(
        math.prod(own[tags.get(token, 0)] for token, own in enumerate(shares)) for tags in taggings
    )
    answer = Decoded(["Ada", "St. Bo"], [mark("span", "Ada"), mark("span", "St. Bo")])
    assert trial.given_the_head(answer) == pytest.approx(expected, rel=1e-3)


@pytest.mark.parametrize("head", available("heads"))
def test_every_head_gives_one_and_the_answers_of_scoring(head, capsys):
    passage = "Ada sailed on 3 May 1990 with 12 men. Bo came on 9 June 1990 with 7."
    trial = Trial(head, passage, questions=("How many days later, Ada or Bo?", "How many days?"))
    predictions, probabilities = zip(*trial.found(), strict=True)
    assert list(predictions) == predict_all(trial.network, trial.batches)
    assert {own.head for own in predictions} == {head}
    assert all(0 < own < 1 for own in probabilities) and not capsys.readouterr().err


@pytest.fixture
def yes_no():
    """With a head that has only the three methods of the released interface."""
    pages = (page.read_text() for page in (ROOT / "docs").glob("*.md"))
    blocks = (code for page in pages for code in re.findall(r"```python\n(.*?)```", page, re.S))
    trial, names = Trial("passage_span"), {"__name__": "pipeline.heads.yes_no"}
    exec(next(code for code in blocks if "class YesNo" in code), names)
    trial.head = trial.network.heads[0] = names["YesNo"](trial.network.settings)
    return trial


def test_a_users_head_needs_no_further_method(yes_no):
    shares = yes_no.head.classify(*yes_no.summary).softmax(-1)
    assert yes_no.given_the_head() == pytest.approx(shares.max().item(), rel=1e-4)


def test_there_is_none_for_scores_above_1_a_failing_head_or_an_answer_with_no_label(yes_no, capsys):
    yes_no.head.log_likelihood = lambda reading, labels: torch.ones(labels.real.shape)
    assert yes_no.given_the_head() is None
    assert yes_no.given_the_head(Decoded(["maybe"])) is None
    assert not capsys.readouterr().err
    yes_no.head.labels = lambda example, settings: [[int(example.question.answers[0].texts[0])]]
    assert yes_no.given_the_head() is None
    assert "gives its answers no probability: ValueError" in capsys.readouterr().err
