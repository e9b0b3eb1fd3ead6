import json
import shutil
from pathlib import Path

import pytest

from pipeline.analysis.frames import runs
from pipeline.analysis.render.design_figures import effects_figure
from pipeline.analysis.render.latex import latex
from pipeline.analysis.report import write_report
from pipeline.analysis.tables.table import Table
from pipeline.config.project import Project
from pipeline.core.errors import UserError
from pipeline.core.layout import state
from pipeline.records import Record
from tests.analysis.support import csv_rows, project_with, report_of, run, run_grid, tables_of
from tests.records import fake_record, first
from tests.support import params

# A quarter of the questions are spans. These miss 4, 3, 3 and 1 of every 5 of them, for half of
# the F1 each. So their EM is 30, 50, 40 and 90, and their F1 is 40, 57.5, 47.5 and 92.5.
RIGHT = {"simple_baseline": 3, "simple_ne": 5, "simple_bert": 4, "simple_ne_bert": 9}
AWKWARD = r"=1+1 <script>x</script> $\bad{ 50% a_b | & #"


@pytest.fixture
def project(in_tmp, no_figures):
    project = Project.of(params(), "small")
    for model, count in RIGHT.items():
        fake_record(project, model, first(count))
    return project


def text(name):
    return Path("reports/small", name).read_text()


def contents():
    return {path: path.read_bytes() for path in Path("reports").rglob("*") if path.is_file()}


def test_scores_differences_effects_and_errors(project):
    printed = write_report(project)
    assert "40.00 (36.48) |" in printed
    scores = csv_rows("table1")
    ne = scores["Simple Baseline + Modified NE"]
    expected = {"Full EM": "50.0", "Full F1": "57.5", "Span EM": "40.0", "Span F1": "70.0"}
    expected |= {"Arithmetic F1": "53.33", "Span EM (paper)": "43.55", "Span F1 (paper)": "50.75"}
    assert {column: ne[column] for column in expected} == expected
    assert len(scores) == 4 and "- Not run: Simple Baseline + Counting-BiLSTM." in text("table1.md")

    bert = csv_rows("analysis/table1-differences")["Simple Baseline + BERT"]
    gains = [bert[column] for column in ("F1", "EM", "Arithmetic F1", "Span F1")]
    assert gains == ["7.5", "10.0", "6.67", "10.0"]
    assert 5 < float(bert["F1 low"]) < 7.5 < float(bert["F1 high"]) < 10
    assert bert["What differs"] == "encoder: none → google-bert/bert-base-uncased"
    effects = csv_rows("analysis/table1-effects")
    assert {name: (row["F1"], row["EM"]) for name, row in effects.items()} == {
        "Number extraction": ("31.25", "35.0"),
        "BERT": ("21.25", "25.0"),
        "Number extraction × BERT": ("27.5", "30.0"),
    }
    assert csv_rows("analysis/table1-types")["Simple Baseline"]["span (50)"] == "60.0"
    errors = list(csv_rows("analysis/table1-errors")["Simple Baseline"].values())[1:]
    assert errors == ["80.0", "30.0", "10.0", "10.0", "50.0", "simple_baseline"]
    assert "4 runs: 4 models with 1 seed each, scored on 200 questions" in text("report.html")
    assert "dua2019drop" in text("references.bib")


def test_a_report_is_the_same_bytes_again(in_tmp):
    project = project_with({"models": ["simple_ne"]})
    fake_record(project, "simple_ne", first(3))
    write_report(project)
    before = contents()
    shutil.rmtree(state("figures"))
    write_report(project)
    assert contents() == before and Path("reports/small/figures/own-curves.pdf") in before


def test_a_report_drops_what_it_no_longer_has(project):
    write_report(project)
    Path("reports/small/notes.md").write_text("mine")
    write_report(Project.of(params() | {"studies": {}}, "small"))
    assert not list(Path("reports").rglob("table1*")) and text("notes.md") == "mine"
    assert csv_rows("_other")["Simple Baseline + BERT"]["Full F1"] == "47.5"


def test_a_study_with_no_run_of_its_own_is_left_out(project):
    def reported():
        return {path.stem for path in Path("reports/small").glob("*.csv")}

    printed = write_report(project)
    assert reported() == {"table1"} and not list(Path("reports").rglob("controls*"))
    for shown in (printed, text("report.html")):
        assert "Table 1" in shown and "Table 2" not in shown and "Controls" not in shown
    fake_record(project, "kept_hyphens", first(4))
    studies = params()["studies"] | {"pair": {"baseline": "simple_ne", "models": ["simple_ne"]}}
    write_report(Project.of(params() | {"studies": studies}, "small"))
    assert reported() == {"table1", "controls", "pair"}  # the last has all of its models


def test_a_grids_files_have_a_column_for_each_factor_after_their_own(in_tmp, no_figures):
    rates = {"title": "Seeds", "values": [0.1, 0.3], "titles": ["low", "=high"]}
    project = project_with({"grid": {"encoder": ["none", "bert"], "network.dropout": rates}})
    run_grid(project, lambda encoder, dropout: 40 + 60 * encoder + dropout)
    write_report(project)
    for table in ("own", *(f"analysis/own-{kind}" for kind in ("differences", "types", "errors"))):
        *_, encoder, dropout, name = csv_rows(table)["encoder bert, Seeds =high"].values()
        assert (encoder, dropout, name) == ("bert", "'=high", "own-encoder_bert-dropout_0_3")
    assert text("own.csv").splitlines()[0].endswith(",Seeds,encoder,Seeds (factor),Name")
    assert "Name" not in text("own.tex")


def test_each_panel_of_effects_has_its_own_axis(in_tmp):
    project = project_with({"grid": {"encoder": ["none", "bert"]}}, seeds=(1, 2))
    run_grid(project, lambda encoder: 40 + 60 * encoder)
    panels = effects_figure(report_of(project)).axes
    assert len({axes.get_xlim() for axes in panels}) == 3


def test_a_report_of_nothing(in_tmp):
    assert "Nothing has been run" in write_report(Project.of(params(), "small"))
    assert "Nothing has been run yet." in text("report.html")


def test_test_scores_come_from_the_record_or_a_leaderboard(in_tmp):
    project = Project.of(params() | {"leaderboard": {"id-naqanet": {"em": 1, "f1": 2}}}, "paper")
    fake_record(project, "naqanet", first(1))
    fake_record(project, "cnaqanet", first(2))
    assert "labels are hidden" in " ".join(tables_of(project, "table2")["scores"].notes)
    fake_record(project, "cnaqanet", first(2), test={"em": 3, "f1": 4})
    scores = tables_of(project, "table2")["scores"]
    assert "hidden" not in " ".join(scores.notes)
    assert [score.ours for score in scores.column("Test F1")] == [2, 4]


@pytest.fixture
def for_a_paper(in_tmp, no_figures):
    vary = {"a": {"title": AWKWARD, "encoder": "bert"}, "b": {"network": {"hidden": 64}}}
    project = project_with({"title": "Table 7: my study", "vary": vary}, seeds=(1, 2, 3))
    for model, count in zip(project.catalogue.study("own").models, [60, 120, 120], strict=True):
        run(project, model, count)
    write_report(project)


def test_latex_for_a_paper(for_a_paper):
    scores, differences = text("own.tex"), text("analysis/own-differences.tex")
    assert scores.count(r"\textbf{60.00} $\pm$0.50") >= 2  # a tie for the best EM
    assert r"& 30.00 $\pm$0.50 &" in scores and "37.50" not in scores
    assert (
        r"\caption{My study. EM and F1 in percent on 200 held-out questions, as the mean $\pm$ the "
        "standard deviation over 3 seeds (best in bold).}"
    ) in scores
    assert r"\label{tab:own}" in scores and r"\label{tab:own-differences}" in differences
    assert differences.count("$^{*}$") == 2 and "(Holm)" in differences
    assert csv_rows("own")["b"]["Full EM spread"] == "0.5"


def test_ours_beside_the_papers_is_a_table_of_its_own(project):
    write_report(project)
    assert r"Simple Baseline & Paper & 27.78 & 27.96 & 43.95" in text("analysis/table1-paper.tex")
    assert r"Simple Baseline & Ours & 33.33 & 33.33 & 20.00" in text("analysis/table1-paper.tex")


def test_compute_and_settings(project):
    hardware = {"device": "cpu", "cpu": "Z80", "threads": 2, "precision": "bf16"}
    fake_record(project, "simple_ne", first(5), hardware=hardware, trainable_parameters=1_234)
    write_report(project)
    compute = csv_rows("analysis/compute")
    row = list(compute["Simple Baseline + Modified NE"].values())[1:]
    assert row == ["1", "1.0", "Z80, 2 threads", "bf16", "1234", "20"]
    assert (compute["Total"]["Runs"], compute["Total"]["Hours"]) == ("4", "4.0")
    columns = ["hours", "hardware", "precision", "trainable_parameters", "steps"]
    in_python = runs(project).set_index("model").loc["simple_ne", columns].tolist()
    assert in_python == [1.0, "Z80, 2 threads", "bf16", 1_234, 20]
    settings = text("analysis/settings.csv").splitlines()
    assert "network.hidden,128,All" in settings and "network.operands,2,All" not in settings
    assert settings[-2:] == [
        "numbers.tokens,split,Simple Baseline; Simple Baseline + BERT",
        "numbers.tokens,kept,All others",
    ]


def test_users_text_stays_text(for_a_paper):
    assert f"'{AWKWARD}" in csv_rows("own")
    assert "<script" not in text("report.html")
    assert r"\$\textbackslash{}bad\{ 50\% a\_\allowbreak{}b \textbar{} \& \#" in text("own.tex")
    assert r"\<script\>x\</script\> \$\\bad{ 50% a_b \| \& \#" in text("own.md")
    assert text("runs/simple_ne-1/scores.csv").count("\n'=p") == 200
    assert "{[}a] b \\\\" in latex(Table("", ["x"], [["[a]\n\nb"]]), "x")


def test_a_damaged_or_newer_record_is_named(project):
    folder = project.layout.published("simple_ne-13")
    lines = (folder / "scores.csv").read_text().splitlines()
    (folder / "scores.csv").write_text("\n".join(lines[:50]))
    with pytest.raises(UserError, match="simple_ne-13 is damaged"):
        write_report(project)
    (folder / "metrics.json").write_text(json.dumps({"format": 2}))
    with pytest.raises(UserError, match="has format 2"):
        Record.load(folder)
