import json

import pytest

from pipeline.cli.scoring import score
from pipeline.core.errors import UserError
from tests.support import write


def gold(folder, *fields):
    pairs = [{"query_id": f"q{n}", "question": "Why?"} | own for n, own in enumerate(fields)]
    return write(folder / "gold.json", {"p": {"passage": "190 oars", "qa_pairs": pairs}})


@pytest.fixture
def predictions(tmp_path):
    (tmp_path / "answers.csv").write_text("id,answer\nq0,190\nq1,oars\n")
    return tmp_path / "answers.csv"


def test_a_list_of_answers_is_scored_in_a_grid(tmp_path, predictions, capsys):
    score(gold(tmp_path, {"answers": ["190"]}, {"answers": ["nets", "long oars"]}), predictions)
    rows = [line.split() for line in capsys.readouterr().out.splitlines()]
    assert rows[0] == ["EM", "F1", "Questions"]
    assert ["full", "50.00", "83.50", "2"] in rows


def test_questions_without_an_answer_are_named(tmp_path, predictions, capsys):
    score(gold(tmp_path, {"answer": {"number": "190"}}, {}), predictions, as_json=True)
    printed = capsys.readouterr()
    assert json.loads(printed.out)["unanswered"] == 1
    assert "1 questions have no answer and score 0, such as 'q1'" in printed.err


def test_it_says_which_field_it_scored(tmp_path, capsys):
    (tmp_path / "rows.csv").write_text("id,answer,mine\nq0,190,9\n")
    score(gold(tmp_path, {"answer": "190"}), tmp_path / "rows.csv", column="mine")
    printed = capsys.readouterr().out
    assert "100" not in printed and "those under `mine`. Left out: answer." in printed


def test_questions_that_share_an_id_are_refused_unless_they_are_one(tmp_path, predictions):
    twice = {"query_id": "q0", "question": "Why/", "answer": "190"}
    score(gold(tmp_path, {"answer": "190"}, twice), predictions)
    with pytest.raises(UserError, match=r"gold\.json: 2 questions have only 1 different ids"):
        score(gold(tmp_path, {"answer": "190"}, twice | {"question": "Who?"}), predictions)


def test_drops_own_repeated_id_passes(drop_dev, predictions):
    score(drop_dev, predictions)


def test_a_file_with_no_answers_is_refused(tmp_path, predictions):
    with pytest.raises(UserError, match=r"gold\.json: no question has an answer"):
        score(gold(tmp_path, {"label": "190"}, {"answer": {"spans": [" "]}}), predictions)
