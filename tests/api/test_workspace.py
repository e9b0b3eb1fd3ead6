"""`cnaqanet.Workspace` on made-up records. tests/end_to_end/test_use.py trains through it."""

import os
import re
import shutil
import sys
from contextlib import chdir

import pandas as pd
import pytest
from ruamel.yaml import YAML

import cnaqanet
from pipeline.analysis import frames, outputs
from pipeline.analysis.pair import compare_models
from pipeline.analysis.profile import ProfileAnalysis
from pipeline.config.project import Project
from pipeline.core.errors import UserError
from pipeline.orchestration.workspace import copy_release
from tests.answered import HARBOUR, answered_record, write_data
from tests.records import fake_record, first
from tests.support import ROOT, manuals_parts, params

RIGHT = {("simple_baseline", 13): 3, ("simple_ne", 13): 5, ("simple_ne", 14): 6}


@pytest.fixture(scope="module")
def project():
    return Project.of(params() | {"seeds": [13, 14]})


@pytest.fixture(scope="module")
def study(tmp_path_factory, project):
    """It has a head of its own, which the installed code does not know."""
    folder = tmp_path_factory.mktemp("my study")
    copy_release(folder)
    (folder / "pipeline/heads/yes_no.py").write_text(manuals_parts()["pipeline/heads/yes_no.py"])
    values = params() | {"seeds": [13, 14]}
    network = {"heads": {"add": ["yes_no"]}, "options": {"yes_no": {"width": 32}}}
    values["models"]["mine"] = {"numbers": "paper", "encoder": "none", "network": network}
    yaml = YAML(typ="safe")
    yaml.sort_base_mapping_type_on_output = False
    yaml.dump(values, folder / "params.yaml")
    with chdir(folder):
        for (model, seed), right in RIGHT.items():
            fake_record(project, model, first(right), seed)
    return cnaqanet.Workspace(folder / "reports")


def test_two_workspaces_are_read_and_the_caller_is_left_as_it_was(study):
    before = os.getcwd(), dict(os.environ), list(sys.path)  # noqa: PTH109
    ours, published = study.runs(), cnaqanet.Workspace(ROOT, profile="small").runs()
    assert (os.getcwd(), dict(os.environ), sys.path) == before  # noqa: PTH109
    assert ours.set_index(["model", "seed"])["em"].to_dict() == {
        run: pytest.approx(10 * right) for run, right in RIGHT.items()
    }
    assert ours["numbers.extractor"].tolist() == ["naqanet", "paper", "paper"]
    assert "best" in set(published["model"])


def test_scores_without_the_data_have_a_row_for_each_question_and_seed(study):
    scores = study.scores("simple_ne")
    assert scores.groupby("seed")["em"].agg(["size", "mean"]).to_numpy().tolist() == [
        [200, 0.5],
        [200, 0.6],
    ]
    assert "question" not in scores


def test_scores_have_the_texts_and_answers_of_their_own_rows(study, project, tmp_path):
    source = write_data(tmp_path / "data.json")
    with chdir(study.root):
        folder = study.root / answered_record(project, "naqanet", source)
    try:
        scores = study.scores("naqanet", source=source).set_index("query_id")
        (folder / "answers.json").unlink()
        without_answers = study.scores("naqanet", source=source).set_index("query_id")
    finally:
        shutil.rmtree(folder)
    shown = ["passage", "question", "gold", "answer", "em"]
    assert [*scores.loc["who", shown]] == [
        HARBOUR,
        "Who ran it?",
        "Ana Reyes; Bo Lind",
        "Reyes and",
        0,
    ]
    assert [*scores.loc["pears", shown[2:]]] == ["7", "7", 1]
    assert without_answers["gold"].equals(scores["gold"]) and without_answers["answer"].isna().all()


def test_a_table_holds_numbers(study):
    table = study.table("table1").set_index("Model")
    assert table["Full EM"].tolist() == pytest.approx([30, 55])
    assert all(map(pd.api.types.is_numeric_dtype, table.dtypes))
    assert any("Not run" in note for note in table.attrs["notes"])


@pytest.mark.parametrize(
    ("kind", "arguments"),
    [("runs", []), ("scores", ["simple_ne", None, None]), ("table", ["table1-differences"])],
)
def test_a_frame_arrives_as_it_was_made(study, project, kind, arguments):
    found = getattr(study, kind)(*arguments[:1])
    with chdir(study.root):
        made = getattr(frames, kind)(project, *arguments)
    pd.testing.assert_frame_equal(found, made, check_exact=True, check_index_type=True)
    assert found.attrs == made.attrs


def test_curves_have_a_row_for_each_epoch_of_each_run(study):
    curves = study.curves()
    assert list(curves) == ["model", "seed", "epoch", "step", "loss", "em", "f1", "seconds"]
    assert curves.set_index(["model", "seed", "epoch"])["loss"].to_dict() == {
        (*run, epoch): 1 / epoch for run in RIGHT for epoch in (1, 2)
    }


def test_a_figure_needs_no_report_shows_in_a_notebook_and_can_be_saved(study, tmp_path):
    figure = study.figure("table1-curves")
    assert not list(study.root.rglob("table1-curves.*")) and "Training loss" in figure._repr_svg_()
    for name, start in {"a.svg": b"<?xml", "a.pdf": b"%PDF", "a.PNG": b"\x89PNG"}.items():
        figure.save(tmp_path / name)
        assert (tmp_path / name).read_bytes().startswith(start)
    for name, message in {"a.jpg": r"one of \.svg, \.pdf, \.png", "no/a.svg": "No such"}.items():
        with pytest.raises(cnaqanet.UserError, match=message):
            figure.save(tmp_path / name)


def test_a_figure_is_the_reports_and_only_those_of_the_report_are_suggested(study, project):
    with chdir(study.root):
        analysis = ProfileAnalysis(project)
        of_report = outputs.study_output(analysis.report("table1"), analysis.reports).figures
        found = outputs.named_figure(analysis, "table1-curves")
        assert {form: found[form] for form in ("svg", "pdf")} == of_report["curves"]
        with pytest.raises(UserError, match=r"unknown figure.*Did you mean") as error:
            outputs.named_figure(analysis, "table1-trend")
    assert re.findall(r"table1-([\w-]+)", str(error.value))[1] in of_report


def test_without_runs_there_are_no_curves_and_no_figures(project, in_tmp):
    assert frames.curves(project).shape == (0, 8)
    with pytest.raises(UserError, match="no figures until a model is run"):
        outputs.named_figure(ProfileAnalysis(project), "equal-steps")


def test_compare_gives_what_the_command_does(study, project):
    found = study.compare("simple_baseline", "simple_ne", slice="arithmetic")
    with chdir(study.root):
        expected = compare_models(project, "simple_baseline", "simple_ne", "arithmetic")
    assert (found.f1.delta, found.f1.low, found.f1.high) == tuple(expected.f1)
    assert found.seed_noise == "borrowed"


def test_plan_knows_the_workspaces_own_head_and_changes_nothing(study):
    before = (study.root / "params.yaml").read_bytes()
    planned = study.plan("mine", set={"seeds": [7], "defaults.training.l2": 1e-07})
    assert [(run["model"], run["seed"], run["state"]) for run in planned["runs"]] == [
        ("mine", 7, "new")
    ]
    assert (study.root / "params.yaml").read_bytes() == before


def test_the_command_chooses_the_jobs_unless_the_caller_does(study, monkeypatch):
    lines = []
    monkeypatch.setattr(
        "cnaqanet._workspace.run_command", lambda _, line, **how: lines.append(line)
    )
    study.run()
    study.plan()
    study.run(jobs=1)
    given = [[word for word in line if word.startswith("--jobs")] for line in lines]
    assert given == [[], [], ["--jobs=1"]]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda study: study.scores("mine"), "^mine has no record"),
        (lambda study: study.table("tabel1"), "Did you mean 'table1'"),
        (lambda study: study.export("mine", study.root / "out"), "^mine is not trained"),
        (lambda study: study.run("--jobs"), "unknown model '--jobs'"),
        (lambda study: study.run(["mine"]), "a string of its own"),
        (lambda study: cnaqanet.Workspace(study.root, "smal").runs(), "Did you mean 'small'"),
        (lambda study: cnaqanet.Workspace(study.root / "missing"), "not a workspace"),
    ],
)
def test_a_mistake_is_a_user_error(study, call, message):
    with pytest.raises(cnaqanet.UserError, match=message):
        call(study)
