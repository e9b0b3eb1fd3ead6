"""Made-up records against a real SQLite store."""

import csv
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from pipeline.analysis.adding import add_system
from pipeline.analysis.results import PublishedResults
from pipeline.analysis.summaries import study_summaries
from pipeline.config.project import Project
from pipeline.orchestration.reporting import fill_mlflow, update_report
from pipeline.records import Record
from pipeline.tracking import sync, tags
from pipeline.tracking.internals import SAVED_VIEW, saved_view
from pipeline.tracking.live import log_progress
from pipeline.tracking.packaging import log_model
from pipeline.tracking.store import connect, runs_experiment, runs_in, studies_experiment
from pipeline.tracking.sync import sync_records
from pipeline.tracking.ui import study_filter
from tests.analysis import own_data
from tests.records import fake_record, first
from tests.support import ROOT, params, write


def enter(folder, monkeypatch):
    monkeypatch.chdir(folder)
    monkeypatch.setenv("DVC_ROOT", str(folder))


@pytest.fixture
def project(tmp_path, monkeypatch):
    folder = tmp_path / "my study? 100%25 #1"
    folder.mkdir()
    enter(folder, monkeypatch)
    return Project.of(params())


def runs(condition="", profile="demo"):
    client = connect()
    return runs_in(client, runs_experiment(client, profile), condition)


def test_a_run_grows_is_ended_and_is_filled_in_once(project, tmp_path, monkeypatch):
    changes = {"run_id": "x' OR 1=1 --", "hardware": {"precision": "fp32"}}
    record = Record.load(fake_record(project, "simple_ne", first(4), **changes))
    shutil.copy(ROOT / "params.yaml", ".")
    monkeypatch.setenv("DVC_EXP_NAME", "brave-otter")
    history = record.history.to_dict("records")

    def status_after(rows, ending=None):
        log_progress(tmp_path, json.dumps(record.metrics | {"history": rows}).encode(), 9, ending)
        return runs()[0].info.status

    assert status_after([], "FAILED") == "FAILED"
    assert runs()[0].data.tags[tags.TITLE] == "Simple Baseline + Modified NE"
    assert runs()[0].data.tags[tags.DVC_EXPERIMENT] == "brave-otter"
    assert status_after(history[:1]) == "RUNNING"
    studies = study_summaries(project, PublishedResults(project))
    published = {"simple_ne-13": record.folder}
    sync.ProfileSync(project, studies).run(published, [])  # logs it, since its name is there
    assert status_after(history[:1]) == "FINISHED"  # the same run, training again
    sync_records([record])
    (run,) = runs()
    assert (run.data.metrics["f1"], run.data.metrics["span.f1"]) == (record.summary.f1, 70)
    assert run.data.params["numbers.extractor"] == "paper"
    assert record.summary.parameters.training.precision == "auto"
    assert run.data.params["training.precision"] == "fp32"
    assert "aside_f1" in run.data.metrics and "dev_f1" not in run.data.metrics
    assert "training.checkpoint_seconds" not in run.data.params
    assert [m.step for m in connect().get_metric_history(run.info.run_id, "train_loss")] == [1, 2]

    shutil.rmtree(record.folder)
    log_progress(
        tmp_path, json.dumps(record.metrics | {"seed": 1, "history": []}).encode(), 9, None
    )
    fill_mlflow(project)  # no follower is alive
    assert sorted(run.info.status for run in runs()) == ["FINISHED", "KILLED"]


def test_nothing_that_a_user_does_doubles_a_run_or_loses_a_note(project):
    fake_record(project, "simple_ne", first(4))
    fill_mlflow(project)
    client, (run,) = connect(), runs()
    client.set_tag(run.info.run_id, tags.DESCRIPTION, "My note")
    client.rename_experiment(run.info.experiment_id, "mine")
    for act in (client.delete_run, client.restore_run):
        act(run.info.run_id)
        fill_mlflow(project)
        assert [each.info.run_id for each in runs()] == [run.info.run_id]
    fake_record(project, "simple_ne", first(5))
    fill_mlflow(project)
    by_state = {each.data.tags[tags.STATE]: each for each in runs()}
    assert by_state.keys() == {"current", "superseded"}
    assert by_state["superseded"].data.tags[tags.DESCRIPTION] == "My note"
    edited = params()
    edited["defaults"]["training"]["l2"] = 0.5
    fill_mlflow(Project.of(edited))
    assert client.get_run(by_state["current"].info.run_id).data.tags[tags.STALE_IN] == "training.l2"


def test_a_grids_runs_follow_its_labels_and_levels_but_keep_what_the_user_gave_them(project):
    why = project.catalogue.study("why")
    models = [model for model in why.models if model != why.baseline][:2]
    for model in (*models, why.baseline):
        fake_record(project, model, first(4))
    fill_mlflow(project)
    client = connect()
    ours, mine, baseline = (runs(f"params.model = '{m}'")[0] for m in (*models, why.baseline))
    assert (ours.info.run_name, baseline.info.run_name) == (
        f"{why.labels[models[0]]}-13",
        "minilm-13",
    )
    assert baseline.data.tags["why.model"] == why.labels["minilm"]
    assert (baseline.data.tags["why.Hints"], baseline.data.tags["why.Operands"]) == ("with", "3")
    client.update_run(mine.info.run_id, name="My favourite")
    client.set_tag(mine.info.run_id, "why.Clues", "My tag")

    edited = params()
    edited["studies"]["why"]["grid"]["network.hints"]["title"] = "Clues"
    edited["studies"]["why"]["grid"]["numbers"]["title"] = "Numbers' `source`"
    fill_mlflow(Project.of(edited))
    found = client.get_run(baseline.info.run_id).data.tags
    assert (found["why.Clues"], found["why.numbers"]) == ("with", "extended")
    assert "why.Hints" not in found

    del edited["studies"]["why"]
    fill_mlflow(Project.of(edited))
    ours, mine = (client.get_run(run.info.run_id) for run in (ours, mine))
    assert (ours.info.run_name, mine.info.run_name) == (f"{models[0]}-13", "My favourite")
    assert not any(key.startswith("why.") or key == tags.TITLE for key in ours.data.tags)
    assert mine.data.tags["why.Clues"] == "My tag"


def test_an_earlier_run_gains_its_curves_under_their_true_name_and_our_views_are_renewed(
    project, monkeypatch
):
    fake_record(project, "simple_ne", first(4), curve=[10, 20])
    with monkeypatch.context() as patch:
        earlier = {"loss": "train_loss", "em": "dev_em", "f1": "dev_f1"}
        patch.setattr("pipeline.tracking.runs.curves_of", lambda _: earlier)
        fill_mlflow(project)
    client, (run,) = connect(), runs()
    client.set_tag(run.info.run_id, tags.DESCRIPTION, f"{run.data.tags[tags.DESCRIPTION]}\nMy note")
    ours, mine = f"{SAVED_VIEW}cnaqanet-why", f"{SAVED_VIEW}cnaqanet-table1"
    my_view = '{"name":"Study table1","createdAt":0,"updatedAt":9,"state":"{}"}'
    client.set_experiment_tag(run.info.experiment_id, ours, saved_view("Study why", {}))
    client.set_experiment_tag(run.info.experiment_id, mine, my_view)
    fill_mlflow(project)
    (run,) = runs()
    for name in ("dev_f1", "aside_f1"):
        assert [point.value for point in client.get_metric_history(run.info.run_id, name)] == [
            10,
            20,
        ]
    note, explanation = run.data.tags[tags.DESCRIPTION].split("\n\n")
    assert note == "My note" and "`aside_f1`" in explanation
    views = runs_experiment(client, "demo").tags
    assert "why.Hints" in views[ours] and views[mine] == my_view


def test_a_note_has_most_of_a_description_and_outlives_a_text_of_ours_that_filled_it():
    long_text = "\n".join(f"| Row {number} | of an earlier table |" for number in range(240))
    assert len(tags.description({}, long_text)[tags.DESCRIPTION]) <= 2_500
    note = "My note. " * 100 + "That is all."
    cut = {tags.DESCRIPTION: f"{note}\n{long_text}"[:8_000], tags.OUR_DESCRIPTION: long_text}
    assert tags.description(cut, "Our finding")[tags.DESCRIPTION] == f"{note}\n\nOur finding"


def test_a_study_has_an_entry_and_a_second_sync_does_nothing(project, monkeypatch):
    for model, right in (("simple_baseline", 3), ("simple_ne", 5)):
        fake_record(project, model, first(right))
    update_report(project, project.choose())
    client = connect()
    assert len(runs(study_filter("table1"))) == 2 and len(runs(study_filter("controls"))) == 1
    (better,) = runs("params.model = 'simple_ne'")
    difference = better.data.tags[f"{tags.DIFFERENCE_IN}table1"]
    assert difference.startswith("+") and difference.endswith("], no verdict")
    (entry,) = runs_in(client, studies_experiment(client, "demo"), "run_name = 'table1'")
    assert "Modified NE" in entry.data.tags[tags.DESCRIPTION]
    assert "/artifacts/report/report.html" in entry.data.tags[tags.DESCRIPTION]
    assert client.list_artifacts(entry.info.run_id, "report/figures")
    monkeypatch.delattr(sync, "ProfileSync")
    update_report(project, project.choose())


def test_ui_needs_no_report_and_says_whose_code_is_unknown(project):
    fake_record(project, "simple_baseline", first(3), code={"pipeline/heads/count.py": "1234"})
    fake_record(project, "simple_ne", first(5), code=None)
    fill_mlflow(project)
    known, unknown = (runs(f"params.model = '{m}'")[0] for m in ("simple_baseline", "simple_ne"))
    assert unknown.data.tags[tags.CODE] == "unknown" != known.data.tags[tags.CODE]
    assert [path.name for path in project.layout.reports.iterdir()] == ["runs"]
    update_report(project, project.choose())
    with (project.layout.reports / "analysis/table1-differences.csv").open() as table:
        (row,) = csv.DictReader(table)
    f1, low, high = (float(row[column]) for column in ("F1", "F1 low", "F1 high"))
    shown = unknown.data.tags[f"{tags.DIFFERENCE_IN}table1"]
    assert shown == f"{f1:+.2f} [{low:+.2f}, {high:+.2f}], no verdict"


def test_with_nothing_to_do_no_slow_library_is_loaded_until_the_artifacts_are_lost(project):
    fake_record(project, "simple_ne", first(4))
    update_report(project, project.choose())
    program = (
        "import sys, pipeline.tracking.live, pipeline.orchestration.reporting as reporting;"
        "print(*sys.modules.keys() & {'pandas', 'mlflow', 'torch'});"
        "from tests.support import params; project = reporting.Project.of(params());"
        "reporting.update_report(project, project.choose());"
        "print(*sys.modules.keys() & {'matplotlib', 'mlflow'})"
    )
    variables = os.environ | {"PYTHONPATH": str(ROOT)}
    assert subprocess.check_output([sys.executable, "-c", program], env=variables).split() == []
    shutil.rmtree(".state/artifacts")
    update_report(project, project.choose())
    assert connect().list_artifacts(runs()[0].info.run_id, "record")


def test_a_study_has_the_runs_that_its_tables_count(project):
    on_fifth = Project.of(params(), "fifth")
    for seed in (13, 14):  # only Table 1 asks for the second
        fake_record(on_fifth, "simple_baseline", first(4), seed)
    fill_mlflow(on_fifth)
    assert len(runs(study_filter("controls"), "fifth")) == 2


def test_an_added_system_is_a_run_of_its_study_with_its_scores_on_a_further_set(project):
    sets = {"whole": {"source": str(own_data.DATA)}}

    def add(answers, **options):
        ids = ["t-a", *(f"p{number}-a" for number in range(8))][:answers]
        file = write(Path("answers.json"), dict.fromkeys(ids, "40"))
        made = add_system(own_data.own_project(evaluate_on=sets), "mine", file, seed=99, **options)
        today = Project.of(own_data.own_params(models=("simple_ne", "mine"), evaluate_on=sets))
        update_report(today, today.choose(study="own"))
        return made

    own_data.write_data()
    own_data.record_of(own_data.own_project(), "simple_ne", "b")
    scored = add(9, title="My system")
    further = add(5, on="whole")
    (run,) = runs("params.model = 'mine'", "small")
    assert run.data.params == {"model": "mine", "seed": "99"} and run.info.status == "FINISHED"
    assert (run.data.metrics["f1"], run.data.metrics["on.whole.f1"]) == (scored.f1, further.f1)
    assert (run.data.tags[tags.TITLE], run.data.tags[tags.STATE]) == ("My system", "current")
    assert tags.CODE not in run.data.tags
    assert len(runs(study_filter("own"), "small")) == 2
    assert connect().list_artifacts(run.info.run_id, "record/on/whole")

    replaced = add(3, on="whole", replace=True)
    (current,) = runs(f"params.model = 'mine' and tags.`{tags.STATE}` = 'current'", "small")
    assert current.data.metrics["on.whole.f1"] == replaced.f1 != further.f1


def test_a_damaged_record_is_no_outage_and_stops_no_other(project, capsys):
    (fake_record(project, "naqanet", first(4)) / "scores.csv").write_text("")
    fake_record(project, "simple_ne", first(4))
    fill_mlflow(project)
    assert [run.info.run_name for run in runs()] == ["simple_ne-13"]
    assert "could not log naqanet-13, though MLflow answers" in capsys.readouterr().err


def test_a_logged_model_answers_after_a_move(project, tmp_path, monkeypatch):
    released = ROOT / "tests/released/format-1"
    record = Record.load(released / "record")
    sync_records([record])
    client = connect()
    (run,) = runs_in(client, runs_experiment(client, record.summary.profile))
    uri = log_model(client, run, released / "model", record.summary)
    enter(next(tmp_path.iterdir()).rename(tmp_path / "moved"), monkeypatch)
    client = connect()
    assert len(client.list_artifacts(run.info.run_id, "record")) == 3
    program = (
        "import mlflow, pandas, sys; mlflow.set_tracking_uri(sys.argv[1]);"
        "model = mlflow.pyfunc.load_model(sys.argv[2]);"
        "asked = pandas.DataFrame([{'passage': 'Ann has 3 cats.', 'question': 'How many?'}]);"
        "print(*model.predict(asked), sys.modules['pipeline'].__file__)"
    )
    command = [sys.executable, "-I", "-c", program, client.tracking_uri, uri]
    printed = subprocess.check_output(command, text=True)
    assert printed.startswith("answer head marks truncated") and "/code/pipeline/" in printed
