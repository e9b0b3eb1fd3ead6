"""A record is read into a checked value, however its files were saved."""

import json
import shutil

import pandas as pd
import pytest

from pipeline.config.project import Project
from pipeline.core.errors import UserError
from pipeline.records import Record
from pipeline.records.agreement import why_unpaired
from tests.records import fake_record, first
from tests.support import ROOT, params


@pytest.fixture
def folder(in_tmp):
    return fake_record(Project.of(params()), "simple_ne", first(4))


def edit_scores(folder, change, **saving):
    scores = pd.read_csv(folder / "scores.csv", dtype=str, keep_default_na=False)
    change(scores).to_csv(folder / "scores.csv", index=False, **saving)


def test_a_published_record_that_a_spreadsheet_has_sorted_and_saved_is_the_same(tmp_path):
    published = ROOT / "reports/small/runs/simple_ne-13"
    copy = shutil.copytree(published, tmp_path / "copy")

    def as_a_spreadsheet(scores):
        return scores.sort_values("f1").replace({"0.0": "0", "1.0": "1"}).iloc[:, ::-1]

    edit_scores(copy, as_a_spreadsheet, encoding="utf-8-sig", lineterminator="\r\n")
    assert Record.load(copy).scores.equals(Record.load(published).scores)


def test_ids_are_the_same_with_or_without_the_apostrophe_that_guards_a_formula(folder):
    before = Record.load(folder).scores
    edit_scores(folder, lambda scores: scores.replace(r"^'", "", regex=True))
    assert Record.load(folder).scores.equals(before) and before["passage_id"][0] == "=p00"


@pytest.mark.parametrize(
    ("column", "value", "fault"),
    [
        ("em", "0.0", "disagree"),
        ("em", "0.5", "neither 0 nor 1"),
        ("em", "inf", "neither 0 nor 1"),
        ("f1", "0.5", "disagree"),
        ("f1", "-inf", "between 0 and 1"),
        ("f1", "nan", "scores.csv"),
        ("f1", "", "scores.csv"),
        ("type", "span", "disagree"),
        ("head", "count", "disagree"),
        ("numbers", "many", "scores.csv"),
    ],
)
def test_an_edited_cell_is_refused(folder, column, value, fault):
    edit_scores(folder, lambda s: s.assign(**{column: [value, *s[column][1:]]}))
    with pytest.raises(UserError, match=f"simple_ne-13 is damaged: .*{fault}"):
        Record.load(folder)


def test_other_separators_and_a_broken_history_are_named(folder):
    history = (folder / "history.csv").read_text()
    (folder / "history.csv").write_text(history.replace("0.5", "inf"))
    with pytest.raises(UserError, match=r"history\.csv has a value that is not a finite number"):
        Record.load(folder)
    edit_scores(folder, lambda scores: scores, sep=";")
    with pytest.raises(UserError, match="separated by commas"):
        Record.load(folder)


def test_every_missing_or_spoilt_key_of_the_metrics_is_named(folder):
    whole = json.loads((folder / "metrics.json").read_text())
    for key in whole.keys() - {"format", "commit", "code"}:
        without = {name: value for name, value in whole.items() if name != key}
        for spoilt in (without, whole | {key: [float("inf")]}):
            (folder / "metrics.json").write_text(json.dumps(spoilt))
            with pytest.raises(UserError, match=rf"damaged: metrics\.json: '?{key}"):
                Record.load(folder)


def test_records_of_the_same_questions_with_other_ids_are_not_paired(folder):
    before = Record.load(folder)
    edit_scores(folder, lambda scores: scores.replace("q007", "q999"))
    with pytest.raises(UserError, match="differ in `query_id`"):
        why_unpaired(before, Record.load(folder))
