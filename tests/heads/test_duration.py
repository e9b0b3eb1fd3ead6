from pipeline.data.labels import examples_of
from pipeline.data.questions import Corpus
from pipeline.heads.duration import Duration
from pipeline.model.settings import NetworkSettings
from pipeline.training.answering import predict_all
from tests.support import PAPER, asked, learning

PASSAGE = "They left on 28 April 1702, landed on 3 May and went home in July 1703."
DAYS = asked(PASSAGE, "number", "5", question="How many days was the voyage?", name="a")
MONTHS = asked(PASSAGE, "number", "14", question="How many months did they stay?", name="b")


def labels(question, limit=100):
    example = examples_of(Corpus([question]), PAPER).cut(0, limit, 50)
    words = [PASSAGE[start:end] for start, end in example.passage_offsets]
    return [
        [words[token] for token in pair] for pair in Duration.labels(example, NetworkSettings())
    ]


def test_a_label_is_a_pair_of_dates_in_the_unit_of_the_question():
    assert labels(DAYS) == [["April", "May"]]
    assert labels(MONTHS) == [["May", "July"]]
    assert labels(DAYS._replace(text="How many ships sailed?")) == []
    assert labels(MONTHS, limit=14) == []


def test_it_learns_to_answer_and_marks_both_dates():
    training = {"learning_rate": 0.01}
    network = {"heads": ["duration"]}
    learner, batches = learning(Corpus.of([DAYS, MONTHS]), network=network, training=training)
    (batch,) = batches.load([batches.derivable])
    for step in range(1, 81):
        learner.step(batch, step)
    days, months = (found.answer for found in predict_all(learner.network, batches))
    assert (days.spans, months.spans) == (["5"], ["14"])
    marked = {mark.role: PASSAGE[mark.start : mark.end] for mark in days.marks}
    assert marked == {"plus": "3 May", "minus": "28 April 1702"}
