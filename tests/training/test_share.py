import pytest

from pipeline.training.share import share_of
from tests.support import generated, learning, question_set

CORPUS = generated(40)


def passages(share, seed):
    examples = share_of(question_set(CORPUS).examples, share, seed)
    return {question.passage for question in examples.corpus.questions}


def test_shares_are_nested_whole_passages_that_follow_the_seed():
    quarter, half, whole = (passages(share, 13) for share in (0.25, 0.5, 1))
    assert [len(part) for part in (quarter, half, whole)] == [10, 20, 40]
    assert quarter < half < whole
    assert passages(0.25, 14) != quarter
    assert len(passages(1e-9, 13)) == 1


@pytest.mark.parametrize("model", ["simple_ne", "simple_bilstm"])
def test_every_model_of_a_seed_learns_from_the_same_questions_with_their_own_labels(model):
    _, whole = learning(CORPUS, seed=13, model=model)
    _, part = learning(CORPUS, seed=13, model=model, training={"share": 0.25})
    by_question = {example.question: example for example in whole.examples}
    assert {example.question.passage for example in part.examples} == passages(0.25, 13)
    for example in part.examples:
        same = by_question[example.question]
        assert (example.derivations, example.numbers) == (same.derivations, same.numbers)
        assert (example.question_offsets == same.question_offsets).all()
