import random

import pytest

from pipeline.data.labels import examples_of
from pipeline.data.questions import Corpus
from pipeline.heads._choices import OptionComparison, compare_options
from pipeline.training.answering import predict_all
from pipeline.training.batches import Batches
from tests.support import PAPER, asked, learning, question_set

FLEET = "In 1702 the fleet had 14 ships, 310 rowing boats and 9 rafts. Its barges were lost."
AGES = "Of the town, 8% were 10 to 19, 31% were 20 to 39, and 12% were 70 or older."
TOWN = (
    "The mill burnt on 3 May 1811. A flood had come in April 1811, and the bridge dates from 1790."
)


def compared(passage, question, limit=100):
    corpus = Corpus([asked(passage, "span", "any", question=question)])
    return compare_options(examples_of(corpus, PAPER).cut(0, limit, 50))


@pytest.mark.parametrize(
    ("passage", "question", "favoured"),
    [
        (FLEET, "Were there more ships or rafts?", 1),
        (FLEET, "Which were fewer: the ships, or the rowing boats?", 1),
        (FLEET, "Did it lose ships or rafts?", 0),
        (FLEET, "Did it have more rafts or barges?", 0),
        (AGES, "Which band has more folk: 10 to 19 or 20 to 39?", -1),
        (AGES, "Which band has more folk: 20 to 39 or 70 or older?", 1),
    ],
)
def test_the_amounts_beside_the_options_favour_the_one_that_is_asked_for(
    passage, question, favoured
):
    assert compared(passage, question).by_amount == favoured


def test_the_order_in_time_is_told_from_the_order_in_the_passage():
    found = compared(TOWN, "What came first, the mill burning or the flood?")
    assert (found.or_token, found.by_date, found.by_mention) == (7, -1, 1)
    assert compared(TOWN, "What came first, the bridge or the flood?").by_date == 1
    assert compared(TOWN, "What came later, the bridge or the flood?").by_date == -1


@pytest.mark.parametrize(
    "question",
    ["How many ships were there?", "Were there more ships or camels?", "Or?", "Ships or"],
)
def test_without_two_options_in_the_passage_nothing_is_known(question):
    assert compared(FLEET, question) == OptionComparison()


def test_an_option_past_the_limit_is_not_found():
    assert compared(FLEET, "Were there more ships or rafts?", limit=8) == OptionComparison()


def comparisons(count, sizes):
    """Questions whose answers only the numbers tell, which are drawn from `sizes`."""
    draw = random.Random(count)
    for index in range(count):
        amounts = dict(zip(("ships", "rafts"), draw.sample(sizes, 2), strict=True))
        word, pick = draw.choice([("more", max), ("fewer", min)])
        passage = "There were {ships} ships, and {rafts} rafts.".format(**amounts)
        question = f"Were there {word} ships or rafts?"
        yield asked(
            passage, "span", pick(amounts, key=amounts.get), question=question, name=str(index)
        )


@pytest.mark.parametrize(("head", "compares"), [("choice_span", True), ("question_span", False)])
def test_only_choice_span_learns_to_compare_numbers_that_it_has_never_seen(head, compares):
    settings = {"network": {"heads": [head]}, "training": {"learning_rate": 0.01}}
    learner, batches = learning(Corpus.of(list(comparisons(32, range(10, 99)))), **settings)
    (batch,) = batches.load([batches.derivable])
    for step in range(1, 81):
        learner.step(batch, step)
    new = Corpus.of(list(comparisons(20, range(100, 999))))
    unseen = Batches(question_set(new), learner.network, (100, 50))
    answers = [tuple(found.answer.spans) for found in predict_all(learner.network, unseen)]
    assert (answers == [question.answers[0].texts for question in new.questions]) is compares
