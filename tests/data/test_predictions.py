import gzip
import json

import numpy as np
import pandas as pd
import pytest

from pipeline.core.errors import UserError
from pipeline.data.predictions import read_predictions
from pipeline.data.questions import Answer, Question

ANSWERS = {"a": "1,200", "b": ["oars", 'Zoë\'s "net"'], "c": 0.5, "d": 0, "e": None}
EXPECTED = {"a": ["1,200"], "b": ["oars", 'Zoë\'s "net"'], "c": ["0.5"], "d": ["0"]}
ROWS = [{"query_id": name, "answer": answer} for name, answer in ANSWERS.items()]
TABLE = pd.DataFrame(ROWS)
BESIDE_GOLD = TABLE.rename(columns={"answer": "prediction"}).assign(answer="12")
QUESTIONS = [Question("p", name, "", "Why?", (Answer("number", ("12",)),)) for name in ANSWERS]


def lines(rows):
    return "".join(json.dumps(row) + "\n" for row in rows).encode()


def read(tmp_path, content, column=None):
    (tmp_path / "answers").write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_predictions(tmp_path / "answers", QUESTIONS, column).answers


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
    "title": "Run 3; final, really\n\n" + TABLE.to_csv(index=False, sep="\t"),
    "two header rows": "Query,Passage,Model\nID,ID,Answer\n"
    + TABLE.assign(passage="p")[["query_id", "passage", "answer"]].to_csv(
        index=False, header=False
    ),
    "series": TABLE.set_index("query_id")["answer"].rename(None).to_csv(),
    "nan": TABLE.to_csv(na_rep="NaN"),
    "wrapped": json.dumps({k: {"text": v, "type": "span"} for k, v in ANSWERS.items()}),
    "wrapped twice": lines({"id": k, "output": {"answer": v}} for k, v in ANSWERS.items()),
    "wrapped file": json.dumps({"predictions": ANSWERS, "about": {"seed": 1}}),
    "wrapped rows": json.dumps({"model": "mine", "results": ROWS}),
    "by id": BESIDE_GOLD.set_index("query_id").to_json(),
    "lists": json.dumps(BESIDE_GOLD.to_dict("list")),
    **{
        orient: BESIDE_GOLD.to_json(orient=orient)
        for orient in ("columns", "index", "split", "table", "records")
    },
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_answers(tmp_path, form):
    assert read(tmp_path, FORMS[form]) == EXPECTED


@pytest.mark.parametrize(
    "name", ["pred", "model_answer", "gpt4", "text", "label", "actual_output", "gpt_with_context"]
)
@pytest.mark.parametrize("form", ["lines", "csv", "by id", "inside"])
def test_the_gold_beside_a_prediction_is_never_scored(tmp_path, name, form):
    fields = {"answer": "12", name: "9"}
    content = {
        "lines": lines([{"query_id": "a", **fields}]),
        "csv": f"query_id,answer,{name}\na,12,9\n",
        "by id": json.dumps({"a": fields}),
        "inside": lines([{"id": "a", "prediction": fields}]),
    }[form]
    column = f"prediction.{name}" if form == "inside" else name
    with pytest.raises(UserError, match=f"--column: .*answer', '{column}'"):
        read(tmp_path, content)
    assert read(tmp_path, content, column) == {"a": ["9"]}


@pytest.mark.parametrize(
    "content",
    [
        "id,gold\na,12",
        "uid,Gold answer\na,12",
        "id,question,label\na,Why?,12",
        "id,gold_answer_list\na,12",
        "id,answer,\n,gold,ours\na,12,9",
        "id,text,mine\na,Why?,9",
        "id,pred_a,pred_b\na,9,8",
    ],
)
def test_a_field_is_not_guessed(tmp_path, content):
    with pytest.raises(UserError, match="--column"):
        read(tmp_path, content)


@pytest.mark.parametrize(
    ("content", "answer"),
    [
        ("id,gold,pred\na,12,9", "9"),
        ("id,question,answer,answer_type,confidence,\na,Why?,12,number,0.9,", "12"),
        ("id,answer,gold_answer\na,12,12", "12"),
        ("id,answer,note\na,9,hard", "9"),
        ("Answer,ID\n9,a", "9"),
        ("id,mine\na,12", "12"),
        ("a,ID", "ID"),
        ("a,gold", "gold"),
    ],
)
def test_a_field_that_is_clear_is_read(tmp_path, content, answer):
    assert read(tmp_path, content) == {"a": [answer]}


def test_one_key_serves_for_the_whole_file(tmp_path):
    rows = [{"id": "a", "answer": "12"}, {"id": "b", "answer": "12", "prediction": "9"}]
    assert read(tmp_path, lines(rows)) == {"b": ["9"]}
    assert read(tmp_path, lines(rows), "answer") == {"a": ["12"], "b": ["12"]}
    for content in (lines(rows), '{"a": "12"}', "a,12"):
        with pytest.raises(UserError, match="has no column 'mine'"):
            read(tmp_path, content, "mine")


SPANS = ["Ana", "Bo's", 'a "long" name, it\'s [true] ' * 4, "Zoë\\", "12"]


@pytest.mark.parametrize(
    "held",
    [
        np.array(SPANS),
        np.array(SPANS, dtype=object),
        repr(np.array(SPANS)),
        list(np.array(SPANS)),
        tuple(SPANS),
        json.dumps(SPANS),
        [{"text": span, "type": "span_extraction"} for span in SPANS],
        {"number": "", "date": {"day": "", "month": "", "year": ""}, "spans": SPANS},
    ],
)
def test_spans_in_a_cell_as_pandas_writes_them(tmp_path, held):
    table = pd.DataFrame({"id": ["a"], "answer": [held]})
    assert read(tmp_path, table.to_csv()) == {"a": SPANS}
    assert read(tmp_path, table.to_json(orient="records")) == {"a": SPANS}


@pytest.mark.parametrize(
    ("cell", "spans"),
    [
        ("[ 3 -12.5]", ["3", "-12.5"]),
        ("['Ana' nan]", ["Ana"]),
        ("[]", []),
        *((text, [text]) for text in ("[sic] Ana", "[1,200]", "(1, 2)", "['cut", "[3] [4]", "{x}")),
    ],
)
def test_what_only_resembles_a_list_is_text(tmp_path, cell, spans):
    assert read(tmp_path, f'a,"{cell}"') == {"a": spans}


@pytest.mark.parametrize(
    "ranked",
    [
        [{"text": "Bo", "probability": 0.1}, {"text": "Ana", "probability": 0.9}],
        [{"answer": "Ana", "score": 0.9, "start": 0}, {"answer": "Bo", "score": 1e-3, "start": 4}],
        [{"text": "Bo", "rank": 2}, {"text": "Ana", "rank": 1}],
        {"answers": ["Bo", "Ana"], "scores": [-3, -1]},
        {"nbest": ["Ana", "Bo"]},
    ],
)
def test_of_a_ranked_list_only_the_best_counts(tmp_path, ranked):
    assert read(tmp_path, json.dumps({"a": ranked})) == {"a": ["Ana"]}


def test_the_lines_of_allennlp_predict(tmp_path):
    answers = {
        "a": {"answer_type": "passage_span", "value": "Usk", "spans": [[4, 7]]},
        "b": {"answer_type": "count", "count": 0},
        "c": {"answer_type": "arithmetic", "value": -3, "numbers": [{"value": 3, "sign": -1}]},
    }
    rows = [
        {"loss": 1.5, "similarity": [[0.1]], "question_id": k, "answer": v}
        for k, v in answers.items()
    ]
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
        (b'{"a": [["x", 0.9], ["y", 0.1]]}', "the answer to 'a' should be"),
        (b'{"a": true}', "the answer to 'a' should be"),
        (b'{"a": ' + b'{"answer": ' * 200 + b"1" + b"}" * 201, "an answer is past the limit"),
        (b'{"a": [{"text": "x", "score": 1}, {"text": "y"}]}', "a ranked list has a 'score'"),
        (b"id,answer,prob\na,x,0.9\na,y,0.1", "has several ranked rows for 'a'"),
        (b"id,answer,answer\n,gold,ours\na,12,9", "has several columns named 'answer'"),
        (lines([ROWS[0], {"answer": "x"}]), "row 2 has no id"),
        (lines([{"question_id": None, "answer": "x"}]), "row 1 has no id"),
        (b'["x", "y"]', "row 1 has no id"),
        (b"id,answer\na,1,200\n", "line 2 has 3 columns, not 2"),
        (b'a,1\nb,"cut sh', "line 2 is not valid CSV"),
        (b"only answers\n", "line 1 has 1 columns"),
    ],
)
def test_a_bad_file_is_named_with_its_cause(tmp_path, content, cause):
    with pytest.raises(UserError, match=f"answers: {cause}"):
        read(tmp_path, content)
