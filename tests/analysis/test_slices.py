import json
import time
from pathlib import Path

import pytest

from pipeline.analysis import membership
from pipeline.analysis.overlap import training_overlap
from pipeline.analysis.pair import compare_models
from pipeline.analysis.report import write_report
from pipeline.analysis.results import load_result
from pipeline.analysis.slices import slice_masks
from pipeline.analysis.tables.table import Established
from pipeline.config.project import Project
from pipeline.core.errors import UserError
from pipeline.data.splits import load_parts
from tests.analysis.own_data import DATA, own_project, record_of, restart_ids, write_data
from tests.analysis.support import csv_rows, project_with, tables_of
from tests.caps import memory_cap
from tests.records import fake_record
from tests.support import params

SLICES = {"percent": {"title": "Of shares", "question": "percent"}, "rest": {"not": "percent"}}


@pytest.fixture
def recorded(in_tmp, no_figures):
    write_data()
    record_of(own_project(), "simple_ne", "b")
    record_of(own_project(), "simple_bert", "ab")


def picked(rule):
    project = own_project({"own": rule, **SLICES})
    result = load_result(project, "simple_ne")
    masks = slice_masks(project, result)
    return result.questions["query_id"][masks["own"]].tolist() if "own" in masks else None


def ids(letters, passages=range(8)):
    return [f"p{number}-{letter}" for number in passages for letter in letters]


def table_text(name):
    return Path("reports/small/analysis", f"own-{name}.md").read_text()


@pytest.mark.parametrize(
    ("rule", "expected"),
    [
        ({"question": "^How|^Who"}, ids("bc")),
        ({"question": "PERCENT"}, []),
        ({"passage": "moor [23]"}, ids("abc", [2, 3])),
        ({"type": "span"}, ids("c")),
        ({"type": ["number", "date"]}, ids("ab")),
        ({"training_overlap": 0.2}, ids("abc", [0, 1])),
        ({"not": "rest"}, ids("a")),
        ({"not": "percent", "type": "number", "passage": "harbour"}, ids("b", [0, 1])),
    ],
)
def test_each_condition_picks_its_questions_with_and_then_without_the_data(
    recorded, rule, expected
):
    assert picked(rule) == expected
    DATA.unlink()
    assert picked(rule) == expected


@pytest.mark.parametrize(
    "content",
    [
        b"p1-a\np2\nof-another-set\n",
        "\ufeffp1-a \r\n\r\np2\r\n".encode(),
        "p1-a\np2".encode("utf-16"),
        b'["p1-a", "p2"]',
        b"p1-a, p2",
        b"note;Query_ID\np3;p1-a\nhard;p2\n",
    ],
)
def test_a_file_of_ids_as_it_is_really_saved(recorded, content):
    Path("ids.txt").write_bytes(content)
    assert picked({"ids": "ids.txt"}) == ["p1-a", *ids("abc", [2])]


@pytest.mark.parametrize(
    "header",
    [
        "Passage ID,Query ID",
        "passageId,questionId",
        "Hard questions\nPassage ID,Query ID",
        "Hard; picked on Tuesday,\n,\npassage_id,query_id",
        "Where,Which\nPassage ID,Query ID",
        "Passage,Query\nID,ID",
        "Passage ID,Query ID\n(text),(text)",
    ],
)
def test_a_table_of_questions_does_not_pick_their_whole_passages(recorded, header):
    Path("ids.csv").write_text(f"{header}\np1,p1-a\np2,p2-b\n")
    assert picked({"ids": "ids.csv"}) == ["p1-a", "p2-b"]


@pytest.mark.parametrize("header", ["", "Text,Item\n", "passage_id,uuid\n"])
def test_a_table_that_does_not_name_its_questions_is_refused(recorded, header):
    Path("ids.csv").write_text(f"{header}p1,p1-a\np2,p2-b\n")
    with pytest.raises(UserError, match=r"ids\.csv: has several columns"):
        picked({"ids": "ids.csv"})


def test_the_ids_that_match_nothing_are_counted(recorded, capsys):
    Path("ids.csv").write_text("Passage ID,note\np1,hard\np9,\np10,\n")
    assert picked({"ids": "ids.csv"}) == ids("abc", [1])
    assert "ids.csv: 2 ids match none of these 24 questions" in capsys.readouterr().err


def test_an_id_that_every_passage_has_needs_its_passage(in_tmp):
    write_data()
    restart_ids()
    record_of(own_project(), "simple_ne", "b")
    Path("ids.csv").write_text("passage_id,query_id\np1,a\np2,b\n")
    assert picked({"ids": "ids.csv"}) == ["a", "b"]
    assert picked({"question": "Who"}) == ["c"] * 8
    Path("ids.csv").write_text("a\n")
    with pytest.raises(UserError, match="8 passages have a question with the id 'a'"):
        picked({"ids": "ids.csv"})


def test_a_pattern_does_not_take_in_other_questions_with_the_same_ids(in_tmp):
    write_data()
    DATA.write_text(DATA.read_text().replace('-c"', '-b"'))
    record_of(own_project(), "simple_ne", "b")
    assert picked({"question": "Who"}) is None


def test_a_pattern_that_backtracks_without_end_is_answered_or_stopped(recorded, monkeypatch):
    monkeypatch.setattr(membership, "_SEARCH_SECONDS", 0.2)
    start = time.process_time()
    with memory_cap():
        assert picked({"passage": r"^(\w+\s?)+ yards$"}) == []
        with pytest.raises(UserError, match=r"pattern .* takes too long"):
            picked({"passage": r"^(\w|\w\w|.)*\d{4}"})
        for huge in ("a{100000000}", "((a{1000}){1000}){1000}", "(" * 30 + "a" + ")+" * 30):
            with pytest.raises(UserError, match=r"slices\.own\.passage: repeats too much"):
                picked({"passage": huge})
    assert time.process_time() - start < 5


def test_a_file_of_ids_is_followed_and_needs_no_data(recorded):
    DATA.unlink()
    assert picked({"ids": "ids.txt"}) is None
    for listed in ("p1-a", "p2-b"):
        Path("ids.txt").write_text(listed)
        assert picked({"ids": "ids.txt"}) == [listed]
    Path("ids.txt").unlink()
    assert picked({"ids": "ids.txt"}) == ["p2-b"]
    Path("ids.txt").write_text('{"p1-a": 1}')
    with pytest.raises(UserError, match=r"ids\.txt: should be a list of ids"):
        picked({"ids": "ids.txt"})


def test_overlap_is_with_one_training_passage_and_not_with_all():
    passage = "a b c d e f g h"  # four sequences
    shares = training_overlap([passage, "too short"], ["A, b c d e f", "d e f g h", "x"])
    assert shares == {passage: 0.5, "too short": 0}


def test_tables_and_compare_agree_and_a_clone_writes_the_same(recorded):
    project = own_project(SLICES)
    write_report(project)
    scores = csv_rows("analysis/own-slices")["Simple Baseline + BERT"]
    assert list(scores.values())[1:] == ["100.0", "100.0", "50.0", "50.0", "simple_bert"]
    gains = csv_rows("analysis/own-slice-differences")["Simple Baseline + BERT"]
    assert (gains["percent"], gains["rest"]) == ("100.0", "0.0")
    assert "- percent (Of shares) has 8 questions on 8 passages.\n- rest has 16" in table_text(
        "slices"
    )
    assert float(gains["percent low"]) < 100 and float(gains["rest high"]) > 0

    files = {path: path.read_bytes() for path in Path("reports").rglob("*.*")}
    assert not [path for path in files if b"boats" in files[path] or b"Quill" in files[path]]
    DATA.unlink()
    write_report(project)
    assert {path: path.read_bytes() for path in Path("reports").rglob("*.*")} == files
    pair = compare_models(project, "simple_ne", "simple_bert", "percent")
    assert (pair.f1.delta, pair.as_json()["questions"]) == (100, 8)
    assert "(0.00 → 100.00)" in pair.lines()[1]


@pytest.mark.parametrize("data", ["gone", "other"])
def test_a_changed_definition_never_shows_the_old_numbers(recorded, data):
    write_report(own_project(SLICES))
    if data == "gone":
        DATA.unlink()
    else:
        DATA.write_text(DATA.read_text().replace("Who won", "Who lost"))
    changed = own_project(SLICES | {"percent": {"question": "boats"}})
    write_report(changed)
    reason = "is not here" if data == "gone" else "is not that of the records"
    assert "no figures for percent and rest" in table_text("slices")
    assert reason in table_text("slices") and "|" not in table_text("slices")
    assert not list(Path("reports").rglob("*slice-differences*"))
    with pytest.raises(UserError, match=f"'rest' cannot be shown.*{reason}.*small.data.source"):
        compare_models(changed, "simple_ne", "simple_bert", "rest")
    assert compare_models(own_project(SLICES), "simple_ne", "simple_bert", "percent").questions == 8


def test_resemblance_follows_the_training_passages_of_the_records(recorded):
    rule = {"training_overlap": 0.2}
    assert picked(rule) == ids("abc", [0, 1])
    write_data(training="Ada Quill raced kites over a windy moor")
    assert picked(rule) == ids("abc", [0, 1])
    record_of(own_project(), "simple_ne", "b")
    DATA.rename("away")
    assert picked(rule) is None
    Path("away").rename(DATA)
    assert picked(rule) == ids("abc", range(2, 8))


def test_the_corpus_of_the_download_stage_is_data_at_hand(recorded):
    project = own_project()
    for name, part in load_parts(project.active.data, DATA).items():
        part.save(project.layout.data("corpus", name))
    DATA.unlink()
    assert picked({"training_overlap": 0.2, "question": "Who"}) == ids("c", [0, 1])


def test_published_slices_of_a_newer_format_are_refused_by_name(recorded):
    picked({"question": "Who"})
    (path,) = Path("reports/small/slices").iterdir()
    path.write_text(json.dumps({"format": 2}))
    with pytest.raises(UserError, match=f"{path.name} has format 2"):
        picked({"question": "Who"})


def test_compare_takes_the_papers_slices_and_refuses_an_empty_or_unknown_one(recorded):
    project = own_project({"dates": {"type": "date"}})
    assert compare_models(project, "simple_ne", "simple_bert", "arithmetic").f1.delta == 50
    for name, message in (("dates", "no question in the slice"), ("date", "Did you mean 'dates'")):
        with pytest.raises(UserError, match=message):
            compare_models(project, "simple_ne", "simple_bert", name)
    assert tables_of(project)["slices"].notes == ["No question is in dates."]


def test_a_grids_effects_by_slice_with_seeds(in_tmp):
    study = {"grid": {"network.hidden": [128, 64], "network.dropout": [0.1, 0.2]}}
    slices = {"spans": {"type": "span"}, "others": {"not": "spans"}}
    stated = project_with(study, seeds=(1, 2, 3))
    project = stated.model_copy(update={"slices": own_project(slices).slices})
    for (narrow, _), model in project.catalogue.study("own").cells.items():
        for seed in project.seeds:  # narrow models get the spans right, which are each fourth row
            right = [(narrow and row % 4 == 3) or row == 4 * seed for row in range(200)]
            fake_record(project, model, right, seed)
    table = tables_of(project)["slice-differences"]
    assert [cell.delta for cell in table.column("spans")] == pytest.approx([50, 0, 0])
    marked = [cell for row in table.rows for cell in row if isinstance(cell, Established)]
    assert marked == table.column("spans")[:1]
    assert "7 comparisons (Holm)" in " ".join(table.notes)


@pytest.mark.parametrize(
    ("slices", "message"),
    [
        ({"a": {"title": "A"}}, "needs one of `question`"),
        ({"a": {"question": "(open"}}, "slices.a.question: is not a regular expression"),
        ({"a": {"question": "\bnot\b"}}, "use single quotes"),
        ({"a": {"type": "numbers"}}, "slices.a.type.*'number'"),
        ({"a": {"regex": "x"}}, "unknown parameter 'slices.a.regex'"),
        ({"a": {"training_overlap": 20}}, "less than 1"),
        ({"a": {"not": "b"}}, "unknown slice 'b'"),
        ({"a": {"not": "b"}, "b": {"not": "a"}}, "circle: a → b → a"),
    ],
)
def test_a_mistake_in_a_slice_is_named(slices, message):
    with pytest.raises(UserError, match=message):
        Project.of(params() | {"slices": slices})
