"""One figure has one verdict, and what a study's keys do to it."""

import json

import numpy as np
import pytest
from typer.testing import CliRunner

from pipeline.analysis.detection import detection
from pipeline.analysis.outputs import study_output
from pipeline.analysis.pair import compare_models
from pipeline.analysis.profile import ProfileAnalysis
from pipeline.analysis.tables.claims import claims_table
from pipeline.cli import running
from pipeline.cli.app import app
from pipeline.config.project import Project
from pipeline.core.errors import UserError
from pipeline.identity.kept import Edit, Kept, Statement, model_key
from tests.analysis.support import project_with, report_of, run, run_grid, tables_of
from tests.analysis.test_claims import WHOLE
from tests.records import CODE, fake_record, scattered
from tests.support import ROOT, params

pytestmark = pytest.mark.usefixtures("in_tmp")

RATES = {"numbers": ["naqanet", "paper"], "training.learning_rate": [0.0001, 0.0005, 0.01]}


def train(project, model, count, spread=1, **changes):
    for place, seed in enumerate(project.seeds):
        fake_record(project, model, scattered(count + spread * place), seed, **changes)


def test_a_figure_has_one_verdict_in_two_studies_in_the_claims_and_in_compare():
    values = params() | {"seeds": [1, 2, 3]}
    pair = {"baseline": "naqanet", "models": ["naqanet", "cnaqanet"]}
    project = Project.of(values | {"studies": {"pair": pair}}, "paper")
    for model in project.models:
        train(project, model, 109 if model == "cnaqanet" else 100, spread=4, **WHOLE)

    def verdicts(project):
        in_table = tables_of(project, "pair")["differences"].column("Verdict")[0]
        claim = claims_table(ProfileAnalysis(project)).column("Verdict")[-3]
        compared = compare_models(project, "naqanet", "cnaqanet").verdict
        backwards = compare_models(project, "cnaqanet", "naqanet").verdict
        return in_table, compared, claim, backwards

    assert verdicts(project) == ("higher", "higher", "supported", "lower")
    many = pair | {"models": list(project.models)}
    for model in list(project.models)[:5]:  # so that these differ from the baseline too
        train(project, model, 98, spread=4, **WHOLE)
    project = Project.of(values | {"studies": {"pair": pair, "many": many}}, "paper")
    (verdict,) = set(verdicts(project))
    assert "leaves out zero, but among the 6 comparisons of the study many" in verdict


def test_a_grid_is_corrected_for_its_main_effects_and_its_interactions_are_exploratory():
    grid = {"network.dropout": [0.1, 0.2], "network.hidden": [128, 64]}
    project = project_with({"grid": grid}, seeds=(1, 2, 3))
    run_grid(project, lambda a, b: 20 + 40 * a + 40 * b + 60 * a * b)
    table = tables_of(project)["effects"]
    assert table.column("Verdict") == ["higher", "higher", "higher (exploratory)"]
    assert "the study's 2 comparisons" in table.notes[1]


def test_within_sets_what_is_small():
    project = project_with({"models": ["simple_ne", "simple_bert"], "within": 20}, seeds=(1, 2, 3))
    run(project, "simple_ne", 100)
    run(project, "simple_bert", 101)
    assert compare_models(project, "simple_ne", "simple_bert").verdict == "smaller than 20"
    assert "Smaller than 20: Simple Baseline + BERT" in study_output(report_of(project)).findings


def test_a_record_whose_parameters_have_changed_lends_nothing():
    values = params() | {"seeds": [1, 2, 3]}
    project = Project.of(values, "small")
    train(project, "simple_bert", 60)
    for model, count in {"simple_baseline": 60, "simple_ne": 140}.items():
        fake_record(project, model, scattered(count), 1)
    assert compare_models(project, "simple_baseline", "simple_ne").seed_noise == "borrowed"
    values["models"]["simple_bert"]["network"] = {"dropout": 0.3}
    changed = Project.of(values, "small")
    assert compare_models(changed, "simple_baseline", "simple_ne").seed_noise == "unknown"


def test_runs_that_all_predate_one_edit_keep_their_verdicts_under_one_note():
    project = project_with({"models": ["simple_ne", "simple_bert"]}, seeds=(1, 2))
    earlier = CODE.of_training(project.parameters("simple_ne")) | {"stages/train.py": "earlier"}
    train(project, "simple_ne", 40, code=earlier)
    train(project, "simple_bert", 140, code=earlier)
    table = tables_of(project)["differences"]
    assert (table.rows[0][0], table.column("Verdict")) == ("Simple Baseline + BERT", ["higher"])
    (note,) = (own for own in table.notes if "stages/train" in own)
    assert "all made with the same code" in note

    # An edit that was kept for one model and not for the other sets no two runs apart.
    files = {"stages/train.py": ("earlier", CODE.of_stage("train")["stages/train.py"])}
    edit = Edit(of="code", files=files, models={model_key(project.parameters("simple_ne")): ""})
    Kept(statements=[Statement(why="", since="", edits=[edit])]).save()
    table = tables_of(project)["differences"]
    assert "code: " not in table.column("What differs")[0]
    (note,) = (own for own in table.notes if "stages/train" in own)
    assert "same code" in note and "For simple_bert a new run" in note

    train(project, "simple_ne", 40)
    assert tables_of(project)["differences"].rows[0][0] == "Simple Baseline + BERT (stale)"


@pytest.mark.parametrize(
    ("levels", "name"),
    [
        ({"without": {"encoder": "none"}, "with": {}}, "part"),
        ({"with": {}, "without": {"encoder": "none"}}, "part"),
        ({"with": {}, "bare": {"encoder": "none"}}, "part (bare → with)"),
        ({"bare": {"encoder": "none"}, "bert": {}}, "part (bare → bert)"),
    ],
)
def test_an_effect_is_what_having_the_part_gains_though_the_baseline_has_it(levels, name):
    project = project_with({"baseline": "simple_bert", "grid": {"part": levels}})
    run(project, "simple_baseline", 60)
    run(project, "simple_bert", 100)
    table = tables_of(project)["effects"]
    assert (table.rows[0][0], table.column("EM")[0].delta) == (name, pytest.approx(20))


def test_a_fraction_with_one_seed_takes_its_noise_from_its_unused_contrasts():
    grid = {"network.dropout": [0.1, 0.2], "network.hidden": [128, 64], "training.l2": [1e-7, 1]}
    project = project_with({"grid": grid | {"encoder": ["none", "bert"]}, "max_models": 8})
    run_grid(project, lambda a, b, c, d: 40 + 80 * d + 2 * (a == b) + 40 * (a == d))
    table = tables_of(project)["effects"]
    f1 = [result.mean("f1") for result in report_of(project).present]
    cells = np.array(list(project.catalogue.study("own").cells))
    _, (unexplained,), *_ = np.linalg.lstsq(np.column_stack([np.ones(8), cells]), f1)
    (_, contrast), *_ = report_of(project).effects
    assert contrast.estimate.shares[0].noise.variance() == pytest.approx(unexplained / 3)
    # The interaction is no part of the noise that it is judged by.
    assert table.column("Verdict")[-1] == "higher (noise assumed, exploratory)"


def tuned_project():
    project = project_with({"grid": RATES, "tuned": ["training.learning_rate"]}, (1, 2), "fifth")
    # On the scored questions another rate would win, and with `paper` the highest rate fails.
    aside, scored = [[30, 40, 50], [40, 55, 2]], [[60, 130, 100], [80, 120, 4]]
    for (arm, rate), model in project.catalogue.study("own").cells.items():
        train(project, model, scored[arm][rate], curve=[1, aside[arm][rate]])
    return project


def test_each_arm_stands_at_the_rate_that_is_best_on_the_passages_set_aside():
    tables = tables_of(tuned_project())
    effects = tables["effects"]
    assert effects.column("Effect") == ["numbers (naqanet → paper)"]
    assert effects.column("EM")[0].delta == pytest.approx(10)
    notes = " ".join(effects.notes)
    assert "0.01 for numbers naqanet and 0.0005 for numbers paper" in notes
    assert "at the edge of its range for numbers naqanet," in notes
    choices = [None, None, "chosen, at the edge", None, "chosen", None]
    assert tables["tuning"].column("Choice") == choices and len(tables["scores"].rows) == 2


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({}, "the scored questions pick the epoch"),
        ({"tuned": ["training.learning_rat"]}, "no factor of its `grid`"),
        ({"tuned": list(RATES)}, "none to ask about"),
        ({"max_models": 4}, "leave out `max_models`"),
    ],
)
def test_tuning_is_refused(changes, message):
    study = {"grid": RATES, "tuned": ["training.learning_rate"]}
    with pytest.raises(UserError, match=message):
        project_with(study | changes).choose(study="own")
    assert len(project_with(study, profile="demo").choose(study="own")) == 6


@pytest.mark.parametrize(
    ("gains", "is_moving"),
    [
        ([0, 0, 0.1, 1, 2.1, 3], True),
        ([0, 2, 3, 3.1, 3, 3.1], False),
        ([0, 1, 2, 0, 5, 2], False),
        ([0, 0.1, 0.2, 0.3, 0.4, 0.5], False),
    ],
)
def test_a_difference_is_drawn_over_the_epochs_and_said_to_be_moving(gains, is_moving):
    project = project_with({"models": ["simple_ne", "simple_bert"]})
    baseline = np.arange(10.0, 16)
    fake_record(project, "simple_ne", scattered(60), curve=list(baseline))
    fake_record(project, "simple_bert", scattered(80), curve=[*(baseline + gains), 99])
    (curve,) = report_of(project).curves.values()
    assert curve.tolist() == pytest.approx(gains)
    assert ("Still moving" in " ".join(tables_of(project)["differences"].notes)) == is_moving


def test_plan_says_what_a_study_could_detect(in_tmp, monkeypatch):
    def found(seeds, **keys):
        project = project_with({"vary": {"bert": {"encoder": "bert"}}, **keys}, seeds)
        return detection(project, project.catalogue.study("own"))

    assert found((1, 2)) is None
    train(project_with({"models": ["simple_ne"]}, (1, 2)), "simple_ne", 100, spread=6)
    assert found((1, 2)).f1 > found((1, 2, 3)).f1 > 1
    enough = found((1, 2), within=4).seeds_for_within
    assert found(range(1, enough + 1)).f1 <= 4 < found(range(1, enough)).f1

    (in_tmp / "params.yaml").write_text((ROOT / "params.yaml").read_text())
    monkeypatch.setattr(running, "enter_workspace", lambda: None)
    command = ["plan", "--study", "needs", "--profile", "small", "--json"]
    assert json.loads(CliRunner().invoke(app, command).stdout)["detectable"] > 1
    (in_tmp / "reports/small/runs/simple_ne-2/metrics.json").unlink()
    assert json.loads(CliRunner().invoke(app, command).stdout)["detectable"] is None
