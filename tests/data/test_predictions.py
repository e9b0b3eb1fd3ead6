import gzip
import json

import pandas as pd
import pytest

from pipeline.core.errors import UserError
from pipeline.data.predictions import read_predictions

ANSWERS = {"a": "1,200", "b": ["oars", 'Zoë\'s "net"'], "c": 0.5, "d": 0, "e": None}
EXPECTED = {"a": ["1,200"], "b": ["oars", 'Zoë\'s "net"'], "c": ["0.5"], "d": ["0"]}
ROWS = [{"query_id": name, "answer": answer} for name, answer in ANSWERS.items()]
TABLE = pd.DataFrame(ROWS)


def lines(rows):
    return "".join(json.dumps(row) + "\n" for row in rows).encode()


def read(tmp_path, content):
    (tmp_path / "answers").write_bytes(content)
    return read_predictions(tmp_path / "answers")


FORMS = {
    "object": json.dumps(ANSWERS).encode(),
    "array": json.dumps(ROWS).encode(),
    "lines": lines(ROWS),
    "gzip": gzip.compress(lines(ROWS)),
    "beside gold": lines({"id": k, "answer": "gold", "prediction": v} for k, v in ANSWERS.items()),
    "pandas": TABLE.to_csv().encode(),
    "no header": TABLE.to_csv(index=False, header=False).encode(),
    "tabs": TABLE.to_csv(index=False, sep="\t").encode("utf-16"),
    "spreadsheet": TABLE.to_csv(
        index=False, header=["Query ID", "Answer"], sep=";", lineterminator="\r\n"
    ).encode("utf-8-sig")
    + b";\r\n",
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_answers(tmp_path, form):
    assert read(tmp_path, FORMS[form]) == EXPECTED


def test_the_lines_of_allennlp_predict(tmp_path):
    answers = {
        "a": {"answer_type": "passage_span", "value": "Usk", "spans": [[4, 7]]},
        "b": {"answer_type": "count", "count": 0},
        "c": {"answer_type": "arithmetic", "value": -3, "numbers": [{"value": 3, "sign": -1}]},
    }
    rows = [{"loss": 1.5, "question_id": k, "answer": v} for k, v in answers.items()]
    assert read(tmp_path, lines(rows)) == {"a": ["Usk"], "b": ["0"], "c": ["-3"]}
    assert read(tmp_path, lines(rows[:1])) == {"a": ["Usk"]}


@pytest.mark.parametrize("content", [b'{"a": "1", "a": "2"}', b"a,1\na,2\nb,\nb,\n"])
def test_the_last_answer_to_an_id_stands_with_a_warning(tmp_path, capsys, content):
    assert read(tmp_path, content) == {"a": ["2"]}
    assert "1 answers replace an earlier one" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "the file is empty"),
        (b'{"a": {"answer": "x"}}', "the answer to 'a' should be"),
        (lines([ROWS[0], {"answer": "x"}]), "row 2 has no id"),
        (lines([{"question_id": None, "answer": "x"}]), "row 1 has no id"),
        (lines([ROWS[0], {"id": "b"}]), "row 2 has no answer"),
        (b'["x", "y"]', "row 1 has no id"),
        (b"id,answer\na,1,200\n", "line 2 has 3 columns, not 2"),
        (b'a,1\nb,"cut sh', "line 2 is not valid CSV"),
        (b"only answers\n", "line 1 has 1 columns"),
    ],
)
def test_a_bad_file_is_named_with_its_cause(tmp_path, content, cause):
    with pytest.raises(UserError, match=f"answers: {cause}"):
        read(tmp_path, content)
