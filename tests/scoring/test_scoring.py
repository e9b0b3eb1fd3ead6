import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pipeline.data.questions import NO_ANSWER, Answer
from pipeline.scoring import match, score_answer
from pipeline.scoring.summary import summarize
from tests.support import asked


@pytest.mark.parametrize(
    ("predicted", "gold", "expected"),
    [
        (["Elsby"], ["Corvale", "Elsby"], (0, 0.5)),
        (["Elsby", "Corvale"], ["Corvale", "Elsby"], (1, 1)),
        (["kick", "kick"], ["kick"], (0, 0.5)),
        (["31\nmore"], ["31"], (0, 0)),
        (["[1.25]"], ["1.25"], (0, 0)),
        (["9"], ["-9"], (1, 1)),
        (["0.75"], [".75"], (1, 1)),
        (["3,400.0"], ["3400"], (0, 0)),
        (["3,400"], ["3400.0"], (1, 1)),
        (["12-yard"], ["12 yard"], (1, 1)),
        (["13 ships"], ["12 ships"], (0, 0)),
        (["An Otter!"], ["otter"], (1, 1)),
        (["Queen Ada of Elsby"], ["Ada"], (0, 0.4)),
        ([""], ["5"], (0, 0)),
        ([], ["5"], (0, 0)),
    ],
)
def test_official_rules(predicted, gold, expected):
    assert match(predicted, gold) == expected


def test_the_best_of_the_answers_counts_and_blank_ones_match_nothing():
    answers = [Answer("span", ("red fox",)), Answer("date", ("2", "May")), NO_ANSWER]
    assert score_answer(["2 May"], answers) == (1, 1)
    assert score_answer([""], answers) == (0, 0)
    assert score_answer([""], [Answer("span", (" ",))]) == (0, 0)


def test_dates_are_arithmetic_and_an_empty_slice_has_no_score():
    questions = [asked("", "date", "1900"), asked("", "number", "2")]
    slices = summarize(questions, np.array([[1.0, 1.0], [0.0, 0.5]]))["slices"]
    assert slices["arithmetic"] == {"em": 50, "f1": 75, "questions": 2}
    assert slices["span"] == {"em": None, "f1": None, "questions": 0}


spans = st.lists(st.text("ab the-1.,0 \n", max_size=10), min_size=1, max_size=4)


@given(spans, spans)
def test_scores_are_bounded_and_ignore_order_and_case(predicted, gold):
    em, f1 = match(predicted, gold)
    assert em in (0, 1) and 0 <= f1 <= 1
    assert match(gold[::-1], gold) == (1, 1)
    assert match([span.upper() for span in predicted], gold) == (em, f1)
