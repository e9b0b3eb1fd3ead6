import pytest
import torch

from pipeline.data.questions import Corpus
from tests.support import asked, learning

HEADS = {"heads": ["passage_span", "multi_span"]}


def test_a_label_takes_one_mention_of_each_span_and_no_other_head_keeps_any():
    passage = "Ada met Old Bo and Ada left"
    answers = [("Old Bo", "Ada"), ("Old Bo", "Bo"), ("Ada", "Cy"), ("Ada",)]
    corpus = Corpus([asked(passage, "spans" if len(a) > 1 else "span", *a) for a in answers])
    _, batches = learning(corpus, network=HEADS)
    assert batches.has_label.tolist() == [[False, True], *[[True, False]] * 3]
    (batch,) = batches.load([batches.derivable])
    assert batch.labels[1].values[0, :, :5].tolist() == [[0, 1, 2, 4, 0], [2, 4, 5, 6, 0]]
    _, cut = learning(corpus, network=HEADS, limits={"train_passage": 3})
    assert cut.has_label[0].tolist() == [True, False]


@torch.no_grad()
def test_the_likelihood_is_that_of_the_tags():
    corpus = Corpus([asked("Ada met Old Bo there", "spans", "Ada", "Old Bo")])
    learner, batches = learning(corpus, network=HEADS)
    (batch,) = batches.load([batches.derivable])
    net = learner.network.eval()
    head, reading = net.heads[1], net.read(batch.inputs)
    expected = head._tags(reading)[0, range(5), [1, 0, 1, 2, 0]].sum().item()
    assert head.log_likelihood(reading, batch.labels[1]).item() == pytest.approx(expected, abs=1e-4)
