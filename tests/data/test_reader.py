import gzip
import json
import subprocess
import sys
import zipfile

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from pipeline.core.errors import UserError
from pipeline.core.storage import digest
from pipeline.data import limits
from pipeline.data.questions import NO_ANSWER, Answer, Corpus
from pipeline.data.reader import read_drop
from pipeline.data.splits import split_by_passage
from tests.support import ROOT, write

NO_DATE = {"day": "", "month": "", "year": ""}


def answer(number="", spans=(), **date):
    return {"number": number, "spans": list(spans), "date": NO_DATE | date}


def pair(name, main, *validated):
    return {
        "query_id": name,
        "question": f"{name}?",
        "answer": main,
        "validated_answers": list(validated),
    }


CLEAN = {
    "harbour": {
        "passage": "Zoë counted 12 boats 🚣 and 0.50 nets on 3 May 1901.",
        "qa_pairs": [
            pair("boats", answer("12"), answer("0")),
            pair("nets", answer("0.50")),
            pair("what", answer(spans=["boats", "nets"]), answer(spans=["boats", "nets"])),
            pair("when", answer(day="3", month="May", year="1901")),
        ],
    }
}
TEXT = json.dumps(CLEAN, indent=1, ensure_ascii=False)


@pytest.fixture
def clean(tmp_path):
    return read_drop(write(tmp_path / "clean.json", CLEAN))


def test_answers(clean):
    assert [question.answers[0] for question in clean.questions] == [
        Answer("number", ("12",)),
        Answer("number", ("0.50",)),
        Answer("spans", ("boats", "nets")),
        Answer("date", ("3", "May", "1901")),
    ]


@pytest.mark.parametrize(
    "content",
    [
        TEXT.encode("utf-8-sig"),
        TEXT.encode("utf-16"),
        TEXT.encode("utf-16-be"),
        TEXT.replace("\n", "\r\n").encode() + b"\r\n\r\n",
        TEXT.replace('"12"', "12").replace('"0.50"', "0.50").replace('"0"', "0").encode(),
        TEXT.replace('""', "null").replace("[]", "null").encode(),
        TEXT.replace('""', "NaN").encode(),
        TEXT.replace('"number": "",', "").replace('"day": "",', "").encode(),
        TEXT.replace('"question"', '"workerid": [1], "question"').encode(),
    ],
    ids=["bom", "utf-16", "big-endian", "crlf", "unquoted", "null", "nan", "missing", "further"],
)
def test_files_as_people_save_them(tmp_path, clean, content):
    path = tmp_path / "my own file.json"
    path.write_bytes(content)
    assert read_drop(path) == clean


def test_zip_and_folder(tmp_path, clean):
    with zipfile.ZipFile(tmp_path / "drop.zip", "w") as archive:
        archive.writestr("drop_dataset/drop_dataset_dev.json", TEXT)
        archive.writestr("__MACOSX/drop_dataset/._drop_dataset_dev.json", "junk")
        archive.extractall(tmp_path / "folder")
    assert read_drop(tmp_path / "drop.zip") == read_drop(tmp_path / "folder") == clean
    with pytest.raises(UserError, match="with 'train' in its name"):
        read_drop(tmp_path / "drop.zip", "train")


def hub_rows(flat, clean):
    for given, question in zip(CLEAN["harbour"]["qa_pairs"], clean.questions, strict=True):
        row = {"section_id": "harbour", "passage": question.passage, "question": question.text}
        row["query_id"] = question.query_id
        if flat:
            pairs = [(t, a.kind.rstrip("s")) for a in question.answers for t in a.scored_texts]
            yield row | {
                "answers_spans": {"spans": [t for t, _ in pairs], "types": [k for _, k in pairs]}
            }
        else:
            columns = {key: [a[key] for a in given["validated_answers"]] for key in answer()}
            yield row | {"answer": given["answer"], "validated_answers": columns}


@pytest.mark.parametrize("flat", [True, False])
def test_hugging_face_rows(tmp_path, clean, flat, capsys):
    rows = list(hub_rows(flat, clean))[::-1]
    (tmp_path / "rows.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    pq.write_table(pa.Table.from_pylist(rows), tmp_path / "rows.parquet")
    assert read_drop(tmp_path / "rows.jsonl") == read_drop(tmp_path / "rows.parquet") == clean
    assert ("does not say where one answer ends" in capsys.readouterr().err) == flat


def passage_of(text, **fields):
    pairs = [{"query_id": "q", "question": "Why?"} | fields]
    return json.dumps({"p": {"passage": text, "qa_pairs": pairs}}).encode()


UNEVEN = {"section_id": "p", "passage": "", "query_id": "q", "question": ""}
UNEVEN |= {"validated_answers": {"number": ["1"], "spans": []}}
BAD = {
    "empty": (b" \n", "empty"),
    "cut": (TEXT.encode()[:300], "cut short"),
    "html": (b"<!DOCTYPE html><title>403</title>", "HTML page"),
    "squad": (b'{"version": "1.1", "data": [{"paragraphs": []}]}', "SQuAD"),
    "nested": (b"[" * 100_000, "nested too deeply"),
    "latin": (TEXT.encode("latin-1", "ignore"), "not UTF-8"),
    "comma": (TEXT.replace('"passage"', ',"passage"').encode(), "not valid JSON"),
    "last-comma": (TEXT[:-1].encode() + b",}", "not valid JSON"),
    "none": (b"{}", "no questions"),
    "scalar": (b"7", "not in DROP's format"),
    "predictions": (b'{"q": "7"}', "passage 'q'"),
    "twice": (b'{"p": {}, "p": {}}', "occurs twice"),
    "gzip": (gzip.compress(TEXT.encode())[:-20], "not a whole, readable gzip"),
    "parquet": (b"PAR1 and no more", "Parquet file is cut short"),
    "half-emoji": (passage_of("\ud83d"), "unicode"),
    "half-emoji-id": (passage_of("").replace(b'"p"', b'"\\ud83d"'), "unicode"),
    "uneven": (json.dumps(UNEVEN).encode(), "row 1"),
    "long": (passage_of("a " * 30_000), "50,000 characters"),
    "word": (passage_of("!" * 2_000), "a word in passage 'p'"),
    "numbers": (passage_of("7 " * 1_001), "1,000 numbers"),
    "question": (passage_of("", question="a " * 2_000), "2,000 characters"),
    "spans": (passage_of("", answer={"spans": ["a"] * 101}), "100 spans"),
}


@pytest.mark.parametrize("name", BAD)
def test_a_bad_file_is_named_with_its_cause(tmp_path, name):
    content, cause = BAD[name]
    path = tmp_path / "input.json"
    path.write_bytes(content)
    with pytest.raises(UserError, match=f"input.json: .*{cause}"):
        read_drop(path)


@pytest.mark.parametrize("escaped", [True, False])
def test_a_file_cut_anywhere_says_so(tmp_path, escaped):
    content = json.dumps(CLEAN, ensure_ascii=escaped).encode()
    for length in range(1, len(content)):
        (tmp_path / "cut.json").write_bytes(content[:length])
        with pytest.raises(UserError, match="cut short"):
            read_drop(tmp_path / "cut.json")


def test_a_broken_zip(tmp_path):
    (tmp_path / "drop.zip").write_bytes(b"PK\x03\x04 cut")
    with pytest.raises(UserError, match=r"drop\.zip: not a whole"):
        read_drop(tmp_path / "drop.zip")


@pytest.mark.skipif(sys.platform != "linux", reason="the memory cap is Linux's")
@pytest.mark.parametrize("kind", ["file", "zip", "passage", "numbers"])
@pytest.mark.slow
def test_refusals_fit_in_two_gigabytes(tmp_path, kind):
    path = tmp_path / ("big.zip" if kind == "zip" else "big.json")
    if kind == "file":
        with path.open("wb") as file:
            file.truncate(3 * 2**30)
    elif kind == "zip":
        with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
            archive.writestr("dev.json", bytes(limits.FILE_BYTES + 1))
    else:
        path.write_bytes(passage_of("word " * 20_000_000 if kind == "passage" else "1 " * 20_000))
    capped = "import resource; resource.setrlimit(resource.RLIMIT_AS, (2**31, 2**31)); "
    program = capped + "from pipeline.cli.app import run_app; run_app()"
    command = [sys.executable, "-c", program, "score", path, path]
    result = subprocess.run(command, capture_output=True, text=True, cwd=ROOT)
    assert result.returncode == 1
    assert result.stderr.startswith("error: ") and "past the limit" in result.stderr


def test_a_number_beats_spans_and_an_answer_may_be_absent(tmp_path):
    path = tmp_path / "both.json"
    path.write_bytes(passage_of("", answer=answer("2", ["two"])))
    assert read_drop(path).questions[0].answers == (Answer("number", ("2",)),)
    path.write_bytes(passage_of(""))
    assert read_drop(path).questions[0].answers == (NO_ANSWER,)


def test_a_corpus_survives_storage(tmp_path, clean):
    clean.save(tmp_path / "corpus")
    assert Corpus.load(tmp_path / "corpus") == clean


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        ({"answers": ["190"]}, [("number", ("190",))]),
        ({"answers": [1.5, "Usk"]}, [("number", ("1.5",)), ("span", ("Usk",))]),
        ({"answers": [["oars", "nets"]]}, [("spans", ("oars", "nets"))]),
        ({"answers": {"text": ["May"], "answer_start": [3]}}, [("span", ("May",))]),
        ({"answers": [answer("2")]}, [("number", ("2",))]),
        ({"answer": "1,200"}, [("number", ("1,200",))]),
        ({"answer": answer("2"), "answers": "a further key"}, [("number", ("2",))]),
        ({"answers": []}, [NO_ANSWER]),
        ({"answers": None}, [NO_ANSWER]),
    ],
)
def test_answers_as_other_data_sets_write_them(tmp_path, fields, expected):
    (tmp_path / "nested.json").write_bytes(passage_of("", **fields))
    row = {"section_id": "p", "passage": "", "query_id": "q", "question": "Why?"} | fields
    for path in (tmp_path / "nested.json", write(tmp_path / "row.jsonl", row)):
        assert list(read_drop(path).questions[0].answers) == expected


def test_a_repeated_key_is_given_its_place(tmp_path):
    lines = ['{"a": {"b": 1},', ' "text": "{\\"b\\": }", "b": {"c": 1,', '   "\\u0063": 2}}']
    (tmp_path / "twice.json").write_text("\n".join(lines))
    with pytest.raises(UserError, match=r"'c' occurs twice.*line 3, column 4"):
        read_drop(tmp_path / "twice.json")


def test_gzip_alone_and_in_a_folder(tmp_path, clean):
    rows = "".join(json.dumps(row) + "\n" for row in hub_rows(False, clean))
    path = tmp_path / "dev.jsonl.gz"
    path.write_bytes(gzip.compress(rows.encode()))
    assert read_drop(path) == read_drop(tmp_path) == clean
    (tmp_path / "dev.jsonl").write_text(rows)
    assert read_drop(tmp_path) == clean


def test_gzip_is_unpacked_no_further_than_the_limit(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "FILE_BYTES", 100_000)
    # Its end is missing, which reading to the end would report.
    (tmp_path / "big.json.gz").write_bytes(gzip.compress(bytes(10_000_000))[:-20])
    with pytest.raises(UserError, match="past the limit of 100,000 bytes"):
        read_drop(tmp_path / "big.json.gz")


def test_the_small_split_of_real_drop(drop_dev):
    parts = split_by_passage(read_drop(drop_dev))
    assert [len(part.questions) for part in parts.values()] == [7_094, 2_442]
    assert len({question.passage_id for question in parts["dev"].questions}) == 148


def test_a_file_that_is_edited_is_read_again_and_its_hash_is_of_its_rows(tmp_path):
    path = tmp_path / "dev.json"
    for passage in ('Caf\u00e9 "one"\n\U0001f6a2', 'Caf\u00e9 "two"\n\U0001f6a2'):
        pairs = [{"query_id": name, "question": "Wh\u00f6?", "answer": "1"} for name in "ab"]
        path.write_text(json.dumps({"p": {"passage": passage, "qa_pairs": pairs}}))
        rows = [["p", name, passage, "Wh\u00f6?"] for name in "ab"]
        assert read_drop(path).identity() == digest(rows)
