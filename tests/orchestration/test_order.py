"""The order in which runs start, and the progress that is shown meanwhile."""

import pytest

from pipeline.config.project import Project
from pipeline.core.layout import POSITION
from pipeline.orchestration.plan import Plan, PlannedRun, starting_order
from pipeline.orchestration.study_progress import StudyProgress, plain_console
from tests.support import params

pytestmark = pytest.mark.usefixtures("in_tmp")
SIZES = {"train": 50, "aside": 10, "dev": 10}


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
    sizes = {"train": 1, "aside": 4, "dev": 4}
    progress = StudyProgress(Plan([], planned("simple_baseline"), jobs=1), sizes, plain_console())
    progress.begin("simple_baseline-13", in_tmp)
    (in_tmp / POSITION).write_text("1")
    progress.show(now=True)
    assert "0 of 1 runs finished, 86% of the work" in capsys.readouterr().err
