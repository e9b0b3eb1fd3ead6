"""Counters that can tell what they counted."""

import pytest
import torch

from pipeline.data.questions import Answer, Corpus, Question
from pipeline.inference.predictor import working
from pipeline.model.network import Prediction
from pipeline.records.answers import GivenAnswer, read_answers, write_answers
from tests.support import learning

PASSAGE = "Ames kicked a field goal. Nobody scored then. Boyd kicked one too."
QUESTION = Question("p", "q", PASSAGE, "How many field goals?", (Answer("number", ("2",)),))
TAGS = [0.02, 0.05, 0.02, 0.4, 0.5, 0.02, 0.3, 0.02, 0.02, 0.02, 0.02, 0.02, 0.8, 0.02, 0.02]


@pytest.mark.parametrize(
    ("name", "method", "parts", "counted"),
    [
        ("tagged_count", "_tags", TAGS, ["field goal", "one"]),
        ("bilstm_count", "_marks", TAGS, ["field goal", "one"]),
        ("bilstm_count_unmasked", "_marks", [0.09] * 15, []),
        ("sentence_count", "_by_sentence", [0.9, 0.3, 0.8], [PASSAGE[:25], PASSAGE[46:]]),
    ],
)
def test_what_was_counted_reaches_the_record(name, method, parts, counted, monkeypatch, tmp_path):
    learner, batches = learning(Corpus([QUESTION]), network={"heads": [name]})
    (head,), (batch,) = learner.network.heads, batches.load([batches.derivable], to_answer=True)
    reading = learner.network.read(batch.inputs)
    monkeypatch.setattr(head, method, lambda *_: torch.tensor([parts]))
    (decoded,) = head.decode(reading, [batches.examples[0]])
    given = GivenAnswer.from_working(working(QUESTION, Prediction(name, decoded, 1.0)))
    write_answers(tmp_path, [QUESTION], [given])
    (stored,) = read_answers(tmp_path, [QUESTION])
    assert stored.spans == decoded.spans
    assert [(own.role, own.text) for own in stored.evidence] == [("counted", t) for t in counted]
