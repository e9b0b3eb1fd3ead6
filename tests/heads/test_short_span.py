from itertools import product

import pytest
import torch

from pipeline.data.questions import Corpus
from pipeline.heads.short_span import ShortSpan
from pipeline.model.settings import NetworkSettings
from pipeline.training.answering import predict_all
from tests.support import asked, learning

WORDS = ["Orla", "kicked", "twice", "before", "Quill", "scored"]
QUESTION = asked(" ".join(WORDS), "span", "kicked twice before Quill")


@pytest.mark.parametrize("longest", [1, 2, 6, 50])
def test_the_span_is_the_likeliest_of_those_that_are_short_enough(longest):
    head = ShortSpan(NetworkSettings(options={"short_span": {"longest": longest}}))
    edges = torch.randn(2, 20, len(WORDS), generator=torch.Generator().manual_seed(0))
    found = head.likeliest(tuple(edges)).tolist()
    spans = [(a, b) for a, b in product(range(len(WORDS)), repeat=2) if 0 <= b - a < longest]
    for answer, starts, ends in zip(found, *edges, strict=True):
        _, first, last = max((starts[a] + ends[b], a, b) for a, b in spans)
        assert answer == [first, last]


@pytest.mark.parametrize(("longest", "is_whole"), [(4, True), (3, False)])
def test_its_option_bounds_even_an_answer_that_it_has_learnt(longest, is_whole):
    network = {"heads": ["short_span"], "options": {"short_span": {"longest": longest}}}
    learner, batches = learning(
        Corpus.of([QUESTION]), network=network, training={"learning_rate": 0.01}
    )
    (batch,) = batches.load([batches.derivable])
    for step in range(1, 31):
        learner.step(batch, step)
    ((span,),) = (found.answer.spans for found in predict_all(learner.network, batches))
    assert len(span.split()) <= longest
    assert (span == "kicked twice before Quill") is is_whole
