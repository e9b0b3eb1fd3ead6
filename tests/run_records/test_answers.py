"""A record's answers hold no text of the data, and with the data they are whole again."""

import copy
import json
import re
import shutil
import zipfile

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pipeline.config.project import Project
from pipeline.core.errors import UserError
from pipeline.core.layout import record_on, state
from pipeline.core.storage import seal, write_atomically
from pipeline.data.reader import read_drop
from pipeline.records import Record, publish
from pipeline.records.answers import (
    Evidence,
    GivenAnswer,
    read_answers,
    without_text,
    write_answers,
)
from pipeline.records.rescoring import rescore
from pipeline.scoring import match
from tests.answered import ANSWERS, DATA, HARBOUR, answered_record, write_data
from tests.support import asked, drop_json, params

QUESTION = asked(HARBOUR, "span", "May", question="Who kept the Boats?")


@pytest.fixture
def project(in_tmp):
    return Project.of(params(), "paper")


@pytest.fixture
def source(in_tmp):
    return write_data(in_tmp / "dev.json")


@pytest.fixture
def folder(project, source):
    return answered_record(project, "simple_ne", source)


def by_id(found):
    return {q.query_id: answer for q, answer in zip(found.questions, found.answers, strict=True)}


def words_in(folder):
    return set(re.findall(r"[^\W\d]+", (folder / "answers.json").read_text()))


@pytest.mark.parametrize(
    ("span", "stored"),
    [
        ("12", "12"),
        ("-1,250.5", "-1,250.5"),
        ("yes", "yes"),
        ("", ""),
        ("12 boats", "p18:26"),
        ("Boats", "q13:18"),
        ("ana reyes", "p50:59"),
        ("it", "p76:78"),
        ("arbour", "p7:13"),
        ("June 2001 kept", "p44:48 2001 q4:8"),
        ("p1:2", None),
        ("12 yachts", None),
    ],
)
def test_a_string_becomes_a_value_or_offsets_where_it_can(span, stored):
    assert without_text(span, QUESTION) == stored


TEXTS = st.text("aAbİıſs1.-, \n🚢", max_size=12)
EVIDENCE = st.builds(
    Evidence, TEXTS, st.just("constants") | TEXTS, st.integers(), st.integers(), st.just("secret")
)


@given(TEXTS, TEXTS, st.lists(TEXTS, max_size=3), st.lists(EVIDENCE, max_size=2))
def test_whatever_a_head_answers_no_text_is_stored_and_what_is_rebuilt_scores_the_same(
    tmp_path_factory, passage, text, spans, evidence
):
    folder, question = tmp_path_factory.getbasetemp(), asked(passage, "span", "a", question=text)
    write_answers(folder, [question], [GivenAnswer(spans, evidence)])
    assert words_in(folder) <= {"format", "answers", "p", "q", "span", "null"}
    (answer,) = read_answers(folder, [question])
    for span, rebuilt in zip(spans, answer.spans, strict=True):
        assert rebuilt is None or match([rebuilt], [span]) == (1, 1)
        assert rebuilt is not None or not (span in passage or span in text)


def test_a_span_keeps_the_mention_that_its_head_meant_and_a_sum_its_constant(tmp_path):
    later = HARBOUR.rindex("May")
    answers = [
        GivenAnswer(["May"], [Evidence("span", "passage", later, later + 3, "May")]),
        GivenAnswer(
            ["88"],
            [
                Evidence("plus", "constants", 0, 0, "100"),
                Evidence("minus", "passage", 18, 20, "12"),
            ],
        ),
        GivenAnswer([]),
    ]
    questions = [QUESTION._replace(query_id=name) for name in "abc"]
    write_answers(tmp_path, questions[::-1], answers[::-1])
    assert read_answers(tmp_path, questions) == [
        GivenAnswer(a.spans, [*a.evidence]) for a in answers
    ]


def test_a_dev_file_alone_rebuilds_the_answers_and_their_scores(project, folder, source):
    record = Record.load(folder)
    found = rescore(project, record, source)
    assert by_id(found) == {
        name: GivenAnswer(answer.spans, [*answer.evidence])
        for name, (_, _, answer) in ANSWERS.items()
    }
    assert found.scores.equals(record.scores) and found.warnings == []
    assert [question.query_id for question in found.questions] == list(record.scores["query_id"])
    assert words_in(folder) == {"format", "answers", "p", "q", "plus"}


@pytest.mark.parametrize("place", ["corpus", "source", "download", "train file"])
def test_the_questions_are_found_wherever_the_workspace_has_them(project, folder, source, place):
    record = Record.load(folder)
    with pytest.raises(UserError, match=r"5 questions that simple_ne-13 .* `--source`"):
        rescore(project, record)
    if place == "corpus":
        read_drop(source).save(project.layout.data("corpus", "dev"))
        seal(project.layout.data("corpus"))
    elif place == "source":
        values = params()
        values["profiles"]["paper"]["data"]["source"] = "dev.json"
        project = Project.of(values, "paper")
    else:
        state("downloads").mkdir(parents=True)
        parts = {"dev": DATA | drop_json(2)}
        if place == "train file":
            parts = {"dev": drop_json(2), "train": DATA}
        with zipfile.ZipFile(state("downloads", "drop_dataset.zip"), "w") as archive:
            for part, data in parts.items():
                archive.writestr(f"{part}.json", json.dumps(data))
    found = rescore(project, record)
    assert by_id(found)["who"].spans == ["Reyes and"] and found.warnings == []


def test_another_passage_is_refused_and_other_answers_are_named(project, folder, source):
    data = copy.deepcopy(DATA)
    data["harbour"]["qa_pairs"][0] |= {"answer": "42", "question": "How many in all?"}
    found = rescore(project, Record.load(folder), write_data(source, data))
    wording, answers, scores = found.warnings
    assert "words some question otherwise" in wording and "lists other answers" in answers
    assert "on 1 of 5 questions, such as more. They get EM 40.00" in scores
    data["harbour"]["passage"] = f"In short: {HARBOUR}"
    with pytest.raises(UserError, match=r"dev\.json does not hold the 5 questions"):
        rescore(project, Record.load(folder), write_data(source, data))


def test_answers_that_disagree_with_the_scores_are_named(project, folder, source):
    path = folder / "answers.json"
    path.write_text(path.read_text().replace('"7"', '"8"'))
    found = rescore(project, Record.load(folder), source)
    assert [found.questions[row].query_id for row in found.disagreeing] == ["pears"]
    assert "EM 0.00" in found.warnings[0] and "the record says 20.00" in found.warnings[0]


def test_a_repeated_id_agrees_however_the_scores_are_sorted(project, source):
    pairs = [{"query_id": "pears", "question": f"{n}?", "answer": n} for n in "78"]
    write_data(source, {"p": {"passage": "Pears.", "qa_pairs": pairs}})
    folder = answered_record(project, "simple_ne", source)
    pd.read_csv(folder / "scores.csv").iloc[::-1].to_csv(folder / "scores.csv", index=False)
    found = rescore(project, Record.load(folder), source)
    assert found.warnings == [] and list(found.scores["em"]) == [1, 0]


@pytest.mark.parametrize(
    ("old", "new", "fault"),
    [
        ('"format": 1', '"format": 2', "has format 2"),
        ("]}", "", "is damaged"),
        ('[["7"],[]],', "", "4 answers for 5 questions"),
        ('"7"', '"pears"', "is damaged: answers.3"),
        ("plus p18:20", "plus", "is damaged: answers.1"),
    ],
)
def test_a_damaged_file_is_named_and_the_scores_still_open(
    project, folder, source, old, new, fault
):
    path = folder / "answers.json"
    path.write_text(path.read_text().replace(old, new))
    record = Record.load(folder)
    with pytest.raises(UserError, match=rf"answers\.json .*{fault}|answers\.json {fault}"):
        rescore(project, record, source)


def keep_predictions(project, folder, answers):
    """As the workspace that made the record has them."""
    shutil.copytree(folder, project.layout.data("records", folder.name))
    lines = [json.dumps({"answer": answer, "head": "h", "marks": []}) for answer in answers]
    write_atomically(
        project.layout.data("predictions", folder.name, "working.jsonl"), "\n".join(lines)
    )


def test_a_record_of_the_first_release_falls_back_on_this_workspaces_predictions(
    project, folder, source
):
    (folder / "answers.json").unlink()
    with pytest.raises(
        UserError, match=r"not its answers.*`cnaqanet run simple_ne --profile paper`"
    ):
        rescore(project, Record.load(folder), source)
    keep_predictions(project, folder, ["June", "42", "Reyes and", "7", "2"])
    found = rescore(project, Record.load(folder), source)
    assert by_id(found)["more"].spans == ["42"] and found.warnings == []


def test_free_text_is_left_out_and_keeps_its_score(project, source):
    answers = ANSWERS | {"who": ("own", "", GivenAnswer(["owners"]))}
    folder = answered_record(project, "simple_ne", source, answers)
    found = rescore(project, Record.load(folder), source)
    assert by_id(found)["who"].spans == [None] and found.scores["em"].sum() == 2
    assert ["leaves out 1 of its answers" in warning for warning in found.warnings] == [True]
    keep_predictions(project, folder, ["June", "42", "owners", "7", "2"])
    assert by_id(rescore(project, Record.load(folder), source))["who"].spans == ["owners"]


def test_publishing_copies_answers_and_sets_and_removes_those_that_are_gone(
    project, folder, source, in_tmp
):
    def files(record):
        return {p.relative_to(record): p.is_file() and p.read_bytes() for p in record.rglob("*")}

    target = in_tmp / "copy"
    for name in ("first", "second"):
        answered_record(
            project, "simple_ne", source, folder=record_on(folder, name), evaluated_on=name
        )
    publish(folder, target)
    assert files(target) == files(folder)
    assert Record.load(record_on(target, "first")).run_name == "copy"
    shutil.rmtree(record_on(folder, "first"))
    publish(folder, target)
    assert files(target) == files(folder)
    shutil.rmtree(record_on(folder, ""))
    (folder / "answers.json").unlink()
    publish(folder, target)
    assert files(target) == files(folder)
