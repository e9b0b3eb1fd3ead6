import csv
import json
from pathlib import Path

import pytest

from pipeline.analysis.render.table import Table
from pipeline.analysis.report import write_report
from pipeline.analysis.results import load_result
from pipeline.analysis.stats import comparison
from pipeline.analysis.stats.claims import claims_table
from pipeline.config.project import Project
from pipeline.core.errors import UserError
from pipeline.records import Record
from tests.records import fake_record, first
from tests.support import params

GAINS = {"simple_baseline": 3, "simple_ne": 5, "simple_bert": 4, "simple_ne_bert": 9}


@pytest.fixture
def project(in_tmp):
    project = Project.of(params(), "small")
    for model, count in GAINS.items():
        fake_record(project, model, first(count))
    return project


def table(name, profile="small"):
    with Path("reports", profile, f"{name}.csv").open() as file:
        return {next(iter(row.values())): row for row in csv.DictReader(file)}


def contents():
    return {path: path.read_bytes() for path in Path("reports").rglob("*") if path.is_file()}


def test_tables_effects_and_errors(project):
    printed = write_report(project)
    assert "40.00 (36.48) |" in printed and "labels are hidden" in printed
    scores = table("table1")
    assert scores["Simple Baseline + Modified NE"]["Full F1"] == "57.5"
    assert scores["Simple Baseline + Modified NE"]["Full EM"] == "50.0"
    assert scores["Simple Baseline + Modified NE"]["Span F1 (paper)"] == "50.75"
    assert scores["Simple Baseline + Counting-BiLSTM"]["Full F1"] == "not run"
    bert = table("analysis/table1-differences")["Simple Baseline + BERT"]
    assert (bert["F1"], bert["EM"]) == ("7.5", "10.0")
    assert float(bert["F1 low"]) < 7.5 < float(bert["F1 high"])
    assert bert["What differs"] == "encoder: none → google-bert/bert-base-uncased"
    effects = [row["F1"] for row in table("analysis/table1-effects").values()]
    assert effects == ["31.25", "21.25", "27.5"]
    errors = list(table("analysis/table1-errors")["Simple Baseline"].values())[1:]
    assert errors == ["80.0", "30.0", "10.0", "10.0", "50.0"]
    assert "leaves out training noise" in Path("reports/small/report.html").read_text()
    assert r"\toprule" in Path("reports/small/table1.tex").read_text()


def test_a_report_is_the_same_bytes_again_and_drops_what_it_no_longer_has(project):
    write_report(project)
    before = contents()
    write_report(project)
    assert contents() == before
    values = params()
    del values["studies"]["table1"], values["studies"]["controls"]
    Path("reports/small/notes.md").write_text("mine")
    write_report(Project.of(values, "small"))
    assert not list(Path("reports").rglob("table1*")) and Path("reports/small/notes.md").exists()
    assert table("_other")["Simple Baseline + BERT"]["Full F1"] == "47.5"


def test_other_questions_are_refused(project):
    fake_record(project, "simple_ne", first(5), questions_hash="other")
    pair = [load_result(project, model) for model in ("simple_baseline", "simple_ne")]
    with pytest.raises(UserError, match="different questions"):
        comparison.estimate(comparison.gain(*pair))
    write_report(project)
    assert table("table1")["Simple Baseline + Modified NE"]["Full F1"] == "other questions"
    assert table("analysis/table1-effects")["BERT"]["F1"] == "other questions"


def test_other_answers_are_not_paired(project):
    fake_record(project, "simple_baseline", first(3), answers_hash="old")
    fake_record(project, "simple_ne", first(5), answers_hash="corrected")
    write_report(project)
    assert table("table1")["Simple Baseline + Modified NE"]["Full F1"] == "other answers"


def test_other_code_is_named(project):
    for model in ("simple_baseline", "simple_ne"):
        fake_record(project, model, first(3), code={"pipeline/model/layers.py": model})
    assert "differ in code (model/layers)" in write_report(project)
    row = table("analysis/table1-differences")["Simple Baseline + Modified NE"]
    assert row["What differs"].endswith("code: model/layers")


def test_other_training_data_is_a_difference(project):
    fake_record(project, "simple_bilstm", first(5), training_hash="other")
    pair = [load_result(project, model) for model in ("simple_baseline", "simple_bilstm")]
    assert comparison.describe(comparison.what_differs(*pair)) == [
        "network.heads: count → bilstm_count",
        "training questions: same → other",
    ]


def test_a_changed_parameter_makes_a_record_stale_but_precision_does_not(project):
    values = params()
    values["defaults"]["training"]["precision"] = "bf16"
    values["models"]["simple_ne"]["network"] = {"dropout": 0.2}
    today = Project.of(values, "small")
    assert [load_result(today, model).stale_in for model in GAINS] == [
        [],
        ["network.dropout"],
        [],
        [],
    ]
    assert "Modified NE (stale)" in write_report(today)


@pytest.mark.parametrize(
    ("profile", "seeds", "mark"),
    [
        ("paper", [1, 2, 3], ""),
        ("paper", [1, 2], " (indicative)"),
        ("small", [1, 2, 3], " (indicative)"),
        ("demo", [1], None),
    ],
)
def test_verdicts(in_tmp, profile, seeds, mark):
    project = Project.of(params() | {"seeds": seeds}, profile)
    counts = {
        "simple_baseline": 4,
        "simple_ne": 6,
        "simple_bert": 1,
        "simple_ne_bert": 4,
        "simple_bilstm": 2,
    }
    for model, count in counts.items():
        for seed in seeds:
            fake_record(project, model, first(count), seed)
    rows = claims_table({model: load_result(project, model) for model in counts}, profile).rows
    assert [row[3] for row in rows[:3]] == ["+19.80", "+6.23", "+6.24"]
    assert rows[0][4].delta == pytest.approx(20) and rows[-1][4] == "not run"
    verdicts = ["supported"] * 3 + ["contradicted"] * 2 + ["undecided"] * 2 + ["supported"] * 2
    assert [row[5] for row in rows[:9]] == [None if mark is None else v + mark for v in verdicts]


def test_test_scores_come_from_the_record_or_a_leaderboard(in_tmp):
    project = Project.of(params() | {"leaderboard": {"id-naqanet": {"em": 1, "f1": 2}}}, "paper")
    fake_record(project, "naqanet", first(1))
    fake_record(project, "cnaqanet", first(2), test={"em": 3, "f1": 4})
    assert "hidden;" not in write_report(project)
    assert [row["Test F1"] for row in table("table2", "paper").values()] == ["2.0", "4.0"]


def test_users_text_stays_text(project):
    title = r"=1+1 <script>x</script> $\bad{ 50% a_b | & #"
    values = params()
    values["models"]["simple_ne"]["title"] = values["studies"]["table1"]["title"] = title
    write_report(Project.of(values, "small"))
    assert f"'{title}" in table("table1")
    assert "<script" not in Path("reports/small/report.html").read_text()
    assert (
        r"\$\textbackslash{}bad\{ 50\% a\_b \textbar{} \& \#"
        in Path("reports/small/table1.tex").read_text()
    )
    assert (
        r"\<script\>x\</script\> \$\\bad{ 50% a_b \| \& \#"
        in Path("reports/small/table1.md").read_text()
    )
    assert Path("reports/small/runs/simple_ne-13/scores.csv").read_text().count("\n'=p") == 200
    assert "{[}a] b \\\\" in Table("", ["x"], [["[a]\n\nb"]]).latex()


def test_a_damaged_or_newer_record_is_named(project):
    folder = project.layout.published("simple_ne-13")
    lines = (folder / "scores.csv").read_text().splitlines()
    (folder / "scores.csv").write_text("\n".join(lines[:50]))
    with pytest.raises(UserError, match="simple_ne-13 is damaged"):
        Record.load(folder)
    (folder / "metrics.json").write_text(json.dumps({"format": 2}))
    with pytest.raises(UserError, match="has format 2"):
        Record.load(folder)
