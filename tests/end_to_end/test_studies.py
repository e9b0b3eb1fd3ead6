"""Designed studies, their plans and their budgets, through real DVC."""

import signal

import pandas as pd
import pytest

from pipeline.records import Record
from tests import tutorial
from tests.support import drop_json, wait_for, write
from tests.workspace import Workspace, family_of, has_ended, ran, states, trained

RUN = ("cnaqanet", "run")


def test_the_tutorial(workspace):
    assert len(tutorial.BLOCKS[0][1].splitlines()) <= 8
    with workspace.editing() as params:
        params["models"]["simple_ne"] = params["models"]["simple_ne_bert"] | {"encoder": "none"}
        params["models"]["simple_bert"] = params["models"]["simple_baseline"] | {"encoder": "bert"}
    outputs = dict(tutorial.follow(workspace))

    by_study = {
        command.split()[-1]: trained(output)
        for command, output in outputs.items()
        if command.startswith("cnaqanet run")
    }
    assert by_study["parts"] == {"simple_ne-13", "simple_bert-13", "parts-no_counting-13"}
    assert by_study["counting"] == {"simple_ne_bert-14", "parts-no_counting-14"}
    assert [len(by_study[name]) for name in ("road", "rates", "how_much_data")] == [1, 3, 2]
    assert len(by_study["fair"]) == 6
    reports = workspace.root / "reports/demo/analysis"
    assert (reports / "fair-tuning.csv").read_text().count("chosen") == 2
    assert "Four times in five" in outputs["cnaqanet plan --study matters"]
    assert "the study's 1 comparison" in (reports / "matters-differences.md").read_text()
    assert len(by_study["switches"]) == 2  # Table 1 has the two with the usual dropout
    assert not trained(outputs["dvc repro studies/parts/dvc.yaml"])
    figures = "parts-differences road-steps rates-heatmap how_much_data-trend switches-effects"
    for figure in figures.split():
        assert (workspace.root / f"reports/demo/figures/{figure}.svg").stat().st_size
    sizes = [
        workspace.metrics(f"{model}-13")["training_questions"]
        for model in ("how_much_data-share_0_25", "how_much_data-share_0_5", "simple_baseline")
    ]
    assert sizes[0] < sizes[1] < sizes[2]
    assert "road-deeper-13" in {run.info.run_name for run in workspace.mlflow_runs()[1]}
    asked = ("--passage", "Ann has 3 cats.", "--question", "How many cats?")
    assert workspace.json("cnaqanet", "predict", "--model", "deeper", *asked)["head"]


def test_practice_questions_are_trained_on_and_are_not_counted_as_data(workspace):
    with workspace.editing() as params:
        changes = {"more": {"training": {"practice": 160}}}
        params["studies"]["mine"] = {"baseline": "simple_baseline", "vary": changes}
    assert trained(workspace.run(*RUN, "--study", "mine")) == {"mine-more-13"}
    runs = ("simple_baseline-13", "mine-more-13")
    plain, practised = map(workspace.metrics, runs)
    for key in ("training_questions", "training_hash", "questions_hash"):
        assert practised[key] == plain[key]
    histories = (workspace.root / "reports/demo/runs" / run / "history.csv" for run in runs)
    fewer, more = (pd.read_csv(history)["step"].max() for history in histories)
    assert more > fewer
    assert set(states(workspace, "--study", "mine").values()) == {"done"}

    rules = workspace.root / "pipeline/data/practice/writing.py"
    rules.write_text(rules.read_text().replace("_A_SHEET = 3", "_A_SHEET = 2"))
    assert trained(workspace.run("dvc", "repro", "studies/mine/dvc.yaml")) == {"mine-more-13"}


def test_plain_dvc_runs_a_generated_file_until_its_study_changes(workspace):
    file = "studies/mine/dvc.yaml"
    with workspace.editing() as params:
        changes = {"short": {"training": {"epochs": 1}}}
        params["studies"]["mine"] = {"baseline": "simple_baseline", "vary": changes}
    output = workspace.run(*RUN, "--stages-only", "--study", "mine")
    assert f"dvc repro {file}" in output and not ran(output)
    assert "mine-short" not in workspace.run("dvc", "repro", "--dry")
    assert trained(workspace.run("dvc", "repro", file)) == {"mine-short-13"}
    assert "short" in (workspace.root / "reports/demo/mine.md").read_text()
    assert set(states(workspace, "--study", "mine").values()) == {"done"}

    with workspace.editing() as params:
        params["studies"]["mine"]["vary"]["short"]["training"]["epochs"] = 2
    refusal = workspace.run("dvc", "repro", file, status=255)
    assert "the study 'mine' has changed" in refusal and not trained(refusal)
    _, planned = workspace.json("cnaqanet", "plan", "--study", "mine")["runs"]
    assert (planned["state"], planned["why"]) == (
        "partial",
        "goes on from epoch 1 of mine-short-13",
    )


def test_a_colleague_with_only_git_trains_just_the_new_seed(workspace, tmp_path):
    source = write(workspace.root / "questions.json", drop_json(30))
    with workspace.editing() as params:
        changes = {"short": {"training": {"epochs": 1}}}
        params["studies"]["mine"] = {"baseline": "simple_baseline", "vary": changes}
    workspace.run(*RUN, "--study", "mine", "--source", source)
    workspace.run("git", "add", ".")
    workspace.run("git", "commit", "-m", "Publish a study")
    workspace.run("git", "clone", ".", tmp_path / "clone")
    source.unlink()

    clone = Workspace(tmp_path / "clone")
    assert set(states(clone, "--study", "mine").values()) == {"published"}
    assert clone.run("git", "status", "--porcelain") == ""
    with clone.editing() as params:
        params["studies"]["mine"]["seeds"] = [13, 14]
    output = clone.run(*RUN, "--study", "mine", "--missing")
    assert trained(output) == {"simple_baseline-14", "mine-short-14"}
    compared = clone.json("cnaqanet", "compare", "simple_baseline", "short")
    assert compared["seed_noise"] == "measured"
    assert not any("differ in" in note for note in compared["notes"])


def test_a_budget_stops_at_a_checkpoint_and_says_what_is_left(workspace):
    with workspace.editing() as params:
        endless = {"training": {"epochs": 100_000, "patience": 100_000}}
        params["studies"]["mine"] = {
            "baseline": "simple_baseline",
            "seeds": [13, 14],
            "vary": {"endless": endless},
        }
    output = workspace.run(*RUN, "--study", "mine", "--jobs", 1, "--hours", 40 / 3600)
    assert output.index("mine-endless-13") < output.index("Device: cpu") < output.index("epoch 1")
    _, _, left = output.partition("The time is up")
    assert "mine-endless-13" in left and "simple_baseline-13" not in left
    assert list(states(workspace, "--study", "mine").values()) == ["done", "partial", "new", "new"]


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_to_the_parent_alone_stops_every_run_at_a_checkpoint(workspace, number):
    with workspace.editing() as params:
        params["seeds"] = [1, 2]
        params["defaults"]["training"] |= {"epochs": 100_000, "patience": 100_000}
        params["profiles"]["demo"]["overrides"]["training"]["checkpoint_seconds"] = 1_000
    with workspace.started(*RUN, "simple_baseline", "--jobs", 2) as process:
        wait_for(lambda: workspace.output(process).count("epoch 1,") == 2, "both runs to train")
        family = family_of(process)
        process.send_signal(number)
        assert process.wait(timeout=120) != 0
        wait_for(lambda: all(map(has_ended, family)), "the runs to end")
    assert "Traceback" not in workspace.output(process)
    assert list(states(workspace, "simple_baseline").values()) == ["partial", "partial"]


def test_a_failure_stops_no_other_run(workspace, tmp_path):
    with workspace.editing() as params:
        network = {"body": "finetuned", "pretrained": str(tmp_path / "misspelt")}
        params["models"]["wrong"] = {"numbers": "paper", "encoder": "none", "network": network}
        params["models"]["naqanet"]["training"]["epochs"] = 1
    output = workspace.run(*RUN, "wrong", "naqanet", "--jobs", 1, status=1)
    assert len(workspace.record("naqanet-13", "history.csv").read_text().splitlines()) == 2
    _, _, failures = output.partition("not finished: wrong-13")
    assert "misspelt" in failures and "(log: .state/logs/demo/train@wrong-13.log)" in failures


def test_the_epoch_is_picked_on_the_passages_set_aside(workspace, tmp_path):
    workspace.run(*RUN, "simple_ne_bert")
    assert "picked on the scored questions" not in workspace.run(
        "cnaqanet", "compare", "simple_ne_bert", "simple_ne_bert"
    )
    parts = workspace.json("cnaqanet", "questions", tmp_path / "parts")
    aside, answers = parts["aside"]["path"], tmp_path / "answers.json"
    workspace.run("cnaqanet", "predict", "--model", "simple_ne_bert", aside, "--out", answers)
    f1_aside = workspace.json("cnaqanet", "score", aside, answers)["f1"]

    record = Record.load(workspace.record("simple_ne_bert-13", ""))
    assert record.history["f1"].max() == pytest.approx(f1_aside) != record.summary.f1
    assert record.summary.questions_hash == workspace.metrics("naqanet-13")["questions_hash"]
