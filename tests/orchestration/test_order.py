"""The order in which runs start, and the progress that is shown meanwhile."""

import re

import pytest

from pipeline.config.project import Project
from pipeline.core.layout import POSITION
from pipeline.orchestration.answer_count import AnswerCount
from pipeline.orchestration.pace import FURTHER
from pipeline.orchestration.plan import Plan, PlannedRun, Planner, starting_order
from pipeline.orchestration.study_progress import StudyProgress, plain_console
from tests.answered import write_data
from tests.support import params

pytestmark = pytest.mark.usefixtures("in_tmp")
SIZES = {"train": 50, "dev": 10, "aside": 10}


def planned(*models, seeds=(13,)):
    runs = Project.of(params() | {"seeds": list(seeds)}).choose(models)
    return [PlannedRun(run, "new", "") for run in runs]


def test_after_each_seeds_baseline_the_longest_runs_start_first():
    runs = planned("simple_baseline", "simple_ne", "naqanet", seeds=(2, 1))
    assert [each.run.name for each in starting_order(runs, SIZES)] == [
        f"{model}-{seed}"
        for seed in (2, 1)
        for model in ("simple_baseline", "naqanet", "simple_ne")
    ]


def test_progress_does_not_fall_when_a_runs_checkpoints_are_removed(in_tmp, capsys):
    plan = Plan([], planned("simple_baseline", "simple_ne"), jobs=1)
    progress = StudyProgress(plan, SIZES, plain_console())
    progress.begin("simple_ne-13", in_tmp)
    (in_tmp / POSITION).write_text("1")
    progress.show(now=True)
    (in_tmp / POSITION).unlink()
    progress.show(now=True)
    assert capsys.readouterr().err.count("49% of the work") == 2


def test_a_trained_run_still_has_its_scoring_to_do(in_tmp, capsys):
    # Answering four questions is as much work as learning from one. So each of the demo's three
    # epochs is one part of learning and one of answering, and the scoring is a seventh part.
    sizes = {"train": 1, "dev": 4, "aside": 4}
    progress = StudyProgress(Plan([], planned("simple_baseline"), jobs=1), sizes, plain_console())
    progress.begin("simple_baseline-13", in_tmp)
    (in_tmp / POSITION).write_text("1")
    progress.show(now=True)
    assert "0 of 1 runs finished, 86% of the work" in capsys.readouterr().err


def test_the_progress_counts_the_scoring_of_every_set_as_it_goes(in_tmp, capsys):
    # Six parts of training as above, one of dev, and three of the test file and a further set.
    values = params()
    demo = values["profiles"]["demo"]
    demo["test"]["source"] = str(write_data(in_tmp / "test.json"))
    demo["evaluate_on"] = {"mine": {"source": "test.json"}, "off": {"source": None}}
    project = Project.of(values)
    assert Planner(project).plan(project.choose(["simple_baseline"]), 1).sizes[FURTHER] == 10

    sizes, answered = {"train": 1, "dev": 4, "aside": 4, FURTHER: 12}, AnswerCount("simple_ne-13")
    answered.add(16)  # by an earlier attempt
    progress = StudyProgress(Plan([], planned("simple_ne"), jobs=1), sizes, plain_console())
    progress.begin("simple_ne-13", in_tmp)
    (in_tmp / POSITION).write_text("1")
    for questions in (0, 4, 8):
        answered.add(questions)
        progress.show(now=True)
    assert re.findall(r"\d+%", capsys.readouterr().err) == ["60%", "70%", "90%"]
