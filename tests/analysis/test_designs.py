"""Each design's tables and figures. One right answer of the 200 is half a point of EM."""

from dataclasses import replace

import pytest

from pipeline.analysis.outputs import study_output, study_tables
from pipeline.analysis.pair import compare_models
from pipeline.analysis.profile import ProfileAnalysis
from pipeline.analysis.render import design_figures, model_figures
from pipeline.analysis.render.canvas import drawing, model_labels
from pipeline.analysis.slices import Slices
from pipeline.analysis.stats.contrast import Estimator
from pipeline.analysis.stats.intervals import Interval
from pipeline.analysis.stats.verdicts import Verdict
from pipeline.analysis.studies import StudyReport
from pipeline.config.project import Project
from pipeline.records import Record
from tests.analysis.support import project_with, report_of, run, run_grid, tables_of
from tests.records import fake_record, first
from tests.support import params

pytestmark = pytest.mark.usefixtures("in_tmp")

CHANGES = {
    "narrow": {"network": {"hidden": 64}},
    "bert": {"encoder": "bert"},
    "slow": {"training": {"learning_rate": 0.0001}},
}
GRID = {"network.dropout": [0.0, 0.1, 0.3], "network.hidden": [128, 64]}


def em(table):
    return {
        row[0]: round(cell.delta, 6)
        for row, cell in zip(table.rows, table.column("EM"), strict=True)
    }


def run_each(project, counts):
    for model, count in zip(project.catalogue.study("own").models, counts, strict=True):
        if count:
            run(project, model, count)


def test_vary_ranks_its_changes():
    project = project_with({"vary": CHANGES}, seeds=(1, 2, 3))
    run_each(project, [100, 99, 140, 40])
    output = study_output(report_of(project))
    table = output.tables["differences"]
    assert list(em(table).items()) == [("slow", -30), ("bert", 20), ("narrow", -0.5)]
    assert [text.split(":")[0] for text in table.column("Verdict")] == [
        "lower",
        "higher",
        "undecided",
    ]
    assert "Established: slow (−" in output.findings and "Undecided: narrow" in output.findings
    assert list(output.figures) == ["differences", "over-epochs", "errors", "curves"]


def test_steps_are_measured_from_the_one_before():
    project = project_with({"steps": CHANGES})
    run_each(project, [100, 90, 140, 150])
    report = report_of(project)
    table = study_tables(report)["steps"]
    assert em(table) == {"narrow": -5, "bert": 25, "slow": 5}
    assert table.column("What differs")[2] == "training.learning_rate: 0.0005 → 0.0001"
    f1 = [result.mean("f1") for result in report.present]
    bars = design_figures.steps_figure(report).axes[0].patches
    assert [bar.get_x() for bar in bars] == pytest.approx(f1[:-1])
    assert [bar.get_x() + bar.get_width() for bar in bars] == pytest.approx(f1[1:])


def test_a_missing_step_leaves_the_others():
    project = project_with({"steps": CHANGES})
    run_each(project, [100, None, 140, 150])
    output = study_output(report_of(project))
    assert em(output.tables["steps"]) == {"slow": 5} and "steps" in output.figures
    assert "Not run: narrow." in output.tables["scores"].notes


def test_a_grid_has_effects_a_heat_map_and_curves():
    project = project_with({"grid": GRID}, seeds=(1, 2, 3))
    run_grid(
        project, lambda rate, narrow: [90, 100, 60][rate] - 20 * narrow + 16 * narrow * (rate == 2)
    )
    report = report_of(project)
    assert list(em(study_tables(report)["effects"]).values()) == [
        5,
        -11,
        pytest.approx(-22 / 3),
        0,
        8,
    ]
    assert len(report.verdicts) == 5
    f1 = {cell: report.results[model].mean("f1") for cell, model in report.study.cells.items()}
    heat = design_figures.heat_map_figure(report).axes[0]
    assert heat.collections[0].get_array().ravel().tolist() == list(f1.values())
    assert sum("[" in text.get_text() for text in heat.texts) == 5
    curve = design_figures.trend_figure(report).axes[0].lines[0]
    assert curve.get_xdata().tolist() == [0, 0.1, 0.3]
    assert curve.get_ydata() == pytest.approx([(f1[at, 0] + f1[at, 1]) / 2 for at in range(3)])


def test_a_half_run_grid_without_its_baseline():
    project = project_with({"grid": {"network.dropout": [0.2, 0.3], "network.hidden": [32, 64]}})
    assert list(study_output(report_of(project)).tables) == ["scores"]
    run_grid(project, lambda rate, wide: 80 + 10 * rate + 30 * wide, skipped=[(0, 0)])
    output = study_output(report_of(project))
    assert list(em(output.tables["effects"]).values()) == [5, 15]
    assert output.tables["effects"].column("Combinations run") == ["1 of 2"] * 2
    assert "differences" not in output.tables and "heatmap" in output.figures


def test_two_cells_that_are_one_model_count_as_one():
    """Only the head `expression` reads `operands`."""
    heads = {
        "old": {},
        "new": {"network": {"heads": {"add": ["expression"], "drop": ["arithmetic"]}}},
    }
    project = project_with({"grid": {"head": heads, "network.operands": [2, 3]}}, seeds=(1, 2, 3))
    run_grid(project, lambda new, three: 80 + new * (10 + 20 * three))
    report = report_of(project)
    assert len(report.present) == 3
    _, operands, interaction = (own.estimate.interval for _, own in report.effects)
    assert interaction == pytest.approx([2 * value for value in operands])
    assert list(em(study_tables(report)["effects"]).values()) == [10, 5, 10]


def test_compare_gives_a_numbered_model_the_interval_of_its_study():
    project = project_with(params()["studies"]["why"])
    run_grid(project, lambda *levels: 40 + 30 * levels[0] + 9 * levels[1] * levels[2])
    report = report_of(project)
    in_the_study = report.differences[report.study.models[3]].estimate.interval
    assert compare_models(project, "own.1", "own.4").f1 == in_the_study


def test_a_fraction_names_what_it_cannot_tell_apart():
    grid = {"network.dropout": [0.1, 0.2], "network.hidden": [128, 64], "encoder": ["none", "bert"]}
    project = project_with({"grid": grid, "max_models": 4})
    run_grid(project, lambda a, b, c: 80 + 2 * a - 8 * b + 40 * c)
    table = tables_of(project)["effects"]
    assert list(em(table).values()) == [1, -4, 20]
    assert table.column("Cannot be told apart from")[2] == "network.dropout × network.hidden"


@pytest.mark.parametrize(("kept", "gain"), [("type == 'span'", 20), ("type == 'none'", None)])
def test_results_cut_down_to_some_rows_give_those_rows_figures(kept, gain):
    project = project_with({"models": ["simple_ne", "simple_bert"]})
    fake_record(project, "simple_ne", first(3))
    fake_record(project, "simple_bert", first(4))
    whole = report_of(project)
    assert em(study_tables(whole)["differences"]) == {"Simple Baseline + BERT": 10}
    part = {
        model: replace(
            result, records=[replace(r, scores=r.scores.query(kept)) for r in result.records]
        )
        for model, result in whole.results.items()
    }
    shared = Estimator(), lambda own: Verdict.of(own, []), lambda result: Slices([], {})
    tables = study_output(StudyReport(whole.study, part, *shared)).tables
    (cell,) = tables["differences"].column("EM")
    assert (cell.delta if isinstance(cell, Interval) else cell) == gain
    assert tables["differences"].column("Arithmetic F1") == [None]
    assert not any("commonest" in note for note in tables["scores"].notes)


def test_many_models_are_read_once_and_drawn_in_part(monkeypatch):
    project = project_with({"grid": {"training.epochs": list(range(1, 31))}})
    run_grid(project, lambda level: 50 + level)
    loaded, load = [], Record.load
    monkeypatch.setattr(Record, "load", lambda folder: loaded.append(folder) or load(folder))
    reports = ProfileAnalysis(project).reports
    assert len(loaded) == len(set(loaded)) == 30
    curves = model_figures.curves_figure(reports[0], model_figures.palette_of(reports))
    assert curves.legends[0].get_texts()[-1].get_text() == "The other 23 models"
    assert len(design_figures.effects_figure(reports[0]).axes[0].get_yticks()) == 25


def test_a_model_keeps_its_colour_and_shares_it_with_no_neighbour():
    project = Project.of(params(), "small")
    for model in ("simple_baseline", "simple_ne", "simple_bert", "best", "kept_hyphens"):
        fake_record(project, model, first(3))
    reports = [report for report in ProfileAnalysis(project).reports if report.shown]
    palette, colours = model_figures.palette_of(reports), {}
    for report in reports:
        lines = model_figures.curves_figure(report, palette).axes[0].lines
        assert len({line.get_color() for line in lines}) == len(report.shown)
        for result, line in zip(report.shown, lines, strict=True):
            assert colours.setdefault(result.model, line.get_color()) == line.get_color()


@pytest.mark.filterwarnings("error")
def test_any_title_can_be_drawn_and_told_apart():
    titles = {"narrow": "模型", "bert": "Same " * 60, "slow": "Same " * 60}
    vary = {name: change | {"title": titles[name]} for name, change in CHANGES.items()}
    project = project_with({"steps": vary})
    run_each(project, [100, 90, 140, 150])
    report = report_of(project)
    assert len(set(study_output(report).tables["scores"].column("Model"))) == 4
    with drawing():
        labels = model_labels(report, report.study.models)
    assert len(set(labels)) == 4 and labels[1] == report.study.models[1]
    assert max(map(len, labels)) < 90
