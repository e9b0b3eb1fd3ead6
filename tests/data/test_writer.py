import json

import pytest

from pipeline.core.errors import UserError
from pipeline.data.questions import Corpus
from pipeline.data.reader import read_drop
from pipeline.data.writer import as_passages, write_parts
from tests.support import asked, generated


def written(corpus, folder):
    return read_drop(write_parts({"dev": corpus}, folder)["dev"])


def test_every_kind_of_answer_comes_back(tmp_path):
    questions = [
        asked("Né à Paris.", "spans", "Né", "Paris", name="a"),
        asked("Né à Paris.", "span", "12", name="b"),
        asked("Né à Paris.", "date", "May", "1990", name="c"),
        asked("Né à Paris.", "none", name="d"),
    ]
    corpus = Corpus.of([*questions, *generated().questions])
    assert written(corpus, tmp_path) == corpus


def test_all_of_drops_dev_set_comes_back(drop_dev, tmp_path):
    corpus = read_drop(drop_dev)
    assert written(corpus, tmp_path) == corpus


@pytest.mark.parametrize(
    "date", [("3", "May", "1990"), ("3", "May", ""), ("", "", "476"), ("", "May", "")]
)
def test_a_dates_parts_get_their_names(date):
    passages = as_passages(Corpus([asked("x", "date", *filter(None, date))]))
    assert tuple(passages["p"]["qa_pairs"][0]["answer"]["date"].values()) == date


def test_two_passages_with_one_id_both_survive(tmp_path):
    corpus = Corpus.of([asked("One.", "number", "1"), asked("Two.", "number", "2", name="r")])
    assert [question.passage for question in written(corpus, tmp_path).questions] == [
        "One.",
        "Two.",
    ]


def test_a_file_with_other_content_is_never_replaced(tmp_path):
    parts = {"train": generated(2), "dev": generated(3)}
    (tmp_path / "drop_dataset_dev.json").write_text("{}")
    with pytest.raises(UserError, match="exists and holds something else"):
        write_parts(parts, tmp_path)
    assert [json.loads(path.read_text()) for path in tmp_path.iterdir()] == [{}]
    assert write_parts(parts, tmp_path / "new") == write_parts(parts, tmp_path / "new")
