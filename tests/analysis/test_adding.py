"""Systems trained elsewhere: `add`, `questions`, and what then takes their records."""

import json
from pathlib import Path

import pytest
from ruamel.yaml import YAML
from typer.testing import CliRunner

from pipeline.analysis.adding import add_system
from pipeline.analysis.pair import compare_models
from pipeline.analysis.render.examples_page import write_errors
from pipeline.analysis.report import write_report
from pipeline.analysis.results import require_result
from pipeline.cli.app import app
from pipeline.config.project import Project
from pipeline.core.errors import UserError
from pipeline.data.splits import load_parts
from pipeline.records import Record
from tests.analysis.own_data import (
    DATA,
    own_params,
    own_project,
    record_of,
    restart_ids,
    write_data,
)
from tests.analysis.support import csv_rows
from tests.support import write

ANSWERS = {"a": "40", "b": "2", "c": "Quill"}  # the last has an F1 of 0.67
WITH_MINE = ("simple_ne", "mine")


def answers(letters="abc", name="answers.json"):
    """Also to the questions of the training passage."""
    passages = ["t", *(f"p{number}" for number in range(8))]
    return write(Path(name), {f"{p}-{own}": ANSWERS[own] for p in passages for own in letters})


@pytest.fixture
def project(in_tmp):
    write_data()
    record_of(own_project(), "simple_ne", "b")
    return own_project()


def published():
    return {path: path.read_bytes() for path in Path("reports").rglob("*.*")}


def test_the_record_keeps_to_the_scored_questions_and_holds_no_text(project, capsys):
    made = add_system(project, "mine", answers("ac"))
    assert (made.questions, made.missing, made.ignored) == (24, 8, 2)
    assert (made.em, made.f1) == pytest.approx((100 / 3, 167 / 3))
    assert "score 0: 8 of 24, such as 'p0-b'" in capsys.readouterr().err
    assert Record.load(made.record).summary.f1 == made.f1
    assert not [content for content in published().values() if b"Quill" in content]


def test_it_names_the_fields_that_it_left_out_and_keeps_none(project):
    rows = [{"id": "p0-a", "answer": "40", "mine": "41", "rationale": "Zebras"}]
    made = add_system(project, "mine", write(Path("rows.json"), rows), column="mine")
    assert (made.f1, made.column, made.left_out) == (0, "mine", ["answer", "rationale"])
    assert not [content for content in published().values() if b"Zebras" in content]


def test_ids_that_start_again_in_each_passage_are_refused(project):
    restart_ids()
    with pytest.raises(UserError, match="24 questions have only 3 different ids"):
        add_system(project, "mine", write(Path("answers.json"), ANSWERS))
    assert not project.layout.published("mine-13").exists()


def test_its_wrong_answers_can_be_shown(project):
    add_system(project, "mine", answers("ac"))
    project = own_project()
    page = write_errors(project, require_result(project, "mine"))
    assert (page.shown, page.questions, page.disagreeing) == (16, 24, 0)


def test_a_study_takes_it_as_a_model_without_the_data(project):
    add_system(project, "mine", answers("ac"), title="My system")
    project = own_project({"familiar": {"training_overlap": 0.2}}, WITH_MINE[::-1])
    write_report(project)
    DATA.unlink()
    write_report(project)
    assert csv_rows("own")["My system"]["Full F1"] == "55.67"
    gain = csv_rows("analysis/own-differences")["Simple Baseline + Modified NE"]
    assert (gain["F1"], gain["What differs"]) == ("-22.33", "No ablation: another system")
    assert csv_rows("analysis/own-slices")["My system"]["familiar F1"] == "55.67"
    assert list(csv_rows("analysis/own-errors")) == ["Simple Baseline + Modified NE"]
    page = Path("reports/small/report.html").read_text()
    assert "Trained elsewhere: mine." in page and "mine has no answer to 8 questions" in page
    assert "stale" not in page
    assert list(compare_models(project, "simple_ne", "mine").differs) == ["system"]


def test_in_no_study_it_is_among_the_other_models(project, no_figures):
    add_system(project, "mine", answers())
    write_report(own_project())
    assert csv_rows("_other")["mine"]["Full EM"] == "66.67"


def test_nothing_trains_it_on_any_profile(project):
    add_system(project, "mine", answers())
    values = own_params(models=WITH_MINE)
    values["studies"]["own"]["seeds"] = [1, 2]
    for profile in ("small", "demo"):
        project = Project.of(values, profile)
        assert [run.name for run in project.choose(study="own")] == ["simple_ne-1", "simple_ne-2"]
        assert not any("mine" in run.name for run in project.catalogue.every_run())
        with pytest.raises(UserError, match="mine was trained elsewhere"):
            project.choose(["mine"])
    with pytest.raises(UserError, match="`cnaqanet add mine PREDICTIONS --profile demo`"):
        compare_models(project, "mine", "mine")


def test_its_seeds_give_its_own_noise_and_lend_none(project):
    add_system(project, "mine", answers("abc"), seed=1, title="Old")
    add_system(project, "mine", answers("ab"), seed=2, title="New")
    pair = compare_models(own_project(), "simple_ne", "mine")
    assert (len(pair.second.records), pair.second.title) == (2, "New")
    assert pair.seed_noise == "unknown"
    add_system(project, "other", answers("a"), seed=1)
    add_system(project, "other", answers("c"), seed=2)
    assert compare_models(own_project(), "other", "mine").seed_noise == "measured"


def test_other_answers_replace_a_record_only_when_asked(project):
    add_system(project, "mine", answers())
    before = published()
    add_system(project, "mine", answers())
    with pytest.raises(UserError, match=r"--seed .* or --replace"):
        add_system(project, "mine", answers("a"))
    with pytest.raises(UserError, match="answers none of the 24 scored questions"):
        add_system(project, "mine", write(Path("other.json"), {"x": "1"}), replace=True)
    assert published() == before
    assert add_system(project, "mine", answers("a"), replace=True).missing == 16


def test_a_name_that_is_taken_or_unfit_is_refused(project):
    project.layout.published("simple_ne-13").rename(project.layout.published("retired-7"))
    before = published()
    for name, message in {
        "best": "is a model of params.yaml",
        "retired": "is a model's record",
        "../up": "becomes a folder",
    }.items():
        with pytest.raises(UserError, match=message):
            add_system(project, name, answers())
    assert published() == before

    add_system(project, "mine", answers())
    values = own_params()
    values["further"]["models"]["mine"] = {"numbers": "paper", "encoder": "none"}
    with pytest.raises(UserError, match="'mine' has the name of a system that was added"):
        Project.of(values)


def test_answers_to_a_further_set_with_its_slices(project):
    def with_a_set():
        sets = {"whole": {"source": str(DATA)}}
        return own_project({"who": {"question": "Who"}}, evaluate_on=sets)

    with pytest.raises(UserError, match="first add mine"):
        add_system(with_a_set(), "mine", answers(), on="whole")
    for name, letters in (("mine", "ab"), ("other", "abc")):
        for on in (None, "whole"):
            add_system(with_a_set(), name, answers(letters), on=on)
    pair = compare_models(with_a_set(), "mine", "other", "who", "whole")
    assert (pair.questions, pair.f1.delta) == (9, pytest.approx(67))


def test_the_commands_from_a_subfolder_with_a_study_that_names_it_first(project, monkeypatch):
    YAML().dump(own_params(models=WITH_MINE), Path("params.yaml"))
    Path("stages").mkdir()
    for name in ("dvc.yaml", "stages/configure.py"):
        Path(name).touch()
    root = Path.cwd()

    def value(*arguments):
        monkeypatch.chdir(root / "stages")
        done = CliRunner().invoke(app, [*arguments, "--json"], catch_exceptions=False)
        return json.loads(done.stdout)

    assert value("questions", "out")["dev"]["questions"] == 24
    official = project.active.data.model_copy(update={"split": "official"})
    assert load_parts(official, Path("stages/out")) == load_parts(project.active.data, DATA)
    answers(name="stages/answers.json")
    assert value("add", "mine", "answers.json")["f1"] == pytest.approx(89)
    assert value("compare", "simple_ne", "mine", "--slice", "span")["f1"]["delta"] == 67
