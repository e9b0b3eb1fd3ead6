"""The paper is judged by a record's data, whatever its profile is called."""

import shutil

import pytest

from pipeline.analysis import drop_parts
from pipeline.analysis.notes import notices
from pipeline.analysis.results import load_result
from pipeline.analysis.tables.claims import claims_table
from pipeline.config.project import Project
from pipeline.data.reader import read_drop
from tests.records import fake_record, first
from tests.support import ROOT, params

pytestmark = pytest.mark.usefixtures("in_tmp")

DEV = "ea762b26a66b2caf3d1816edae19d5fb9c1092dff349f138125f0db6f7c334ef"
WHOLE = {"questions_hash": DEV, "training_questions": 70_000}
COUNTS = {
    "simple_baseline": 4,
    "simple_ne": 7,
    "simple_bert": 1,
    "simple_ne_bert": 4,
    "simple_bilstm": 1,
}


def results_on(profile, seeds, data):
    """On a copy of the profile, under another name."""
    values = params() | {"seeds": seeds}
    values["profiles"]["mine"] = values["profiles"][profile]
    project = Project.of(values, "mine")
    for model, count in COUNTS.items():
        for seed in seeds:
            fake_record(project, model, first(count), seed, **data)
    return {model: load_result(project, model) for model in COUNTS}


@pytest.mark.parametrize(
    ("seeds", "data", "mark"),
    [
        ([1, 2, 3], WHOLE, ""),
        ([1, 2], WHOLE, " (indicative)"),
        ([1, 2, 3], WHOLE | {"training_questions": 14_000}, " (indicative)"),
    ],
)
def test_verdicts_on_drop(seeds, data, mark):
    results = results_on("paper", seeds, data)
    table = claims_table(results)
    assert table.column("Paper")[:3] == ["+19.80", "+6.23", "+6.24"]
    assert table.column("Ours")[0].delta == pytest.approx(20)
    undecided = "undecided: no number of seeds would settle it on these questions"
    verdicts = ["supported"] * 3 + ["contradicted"] * 2 + [undecided] * 2 + ["supported"] * 2
    assert table.column("Verdict") == [verdict + mark for verdict in verdicts]
    assert table.notes[-1].endswith("not run: naqanet, cnaqanet.")
    assert bool(notices(results.values())) == (data != WHOLE)


def test_one_seed_judges_only_what_needs_no_training():
    verdicts = claims_table(results_on("paper", [1], WHOLE)).column("Verdict")
    assert verdicts == ["supported (indicative)"] + ["no verdict: one seed"] * 8


@pytest.mark.parametrize(("profile", "notice"), [("demo", "Made-up data"), ("paper", "Not DROP's")])
def test_other_data_does_not_judge_the_paper(profile, notice):
    results = results_on(profile, [1, 2, 3], {"training_questions": 70_000})
    assert claims_table(results).column("Verdict") == [None] * 9
    (only,) = notices(results.values())
    assert only.startswith(notice)


def test_another_copy_of_dev_is_known_by_its_ids():
    project = Project.of(params(), "small")
    folder = project.layout.published("simple_ne-13")
    shutil.copytree(ROOT / folder, folder)
    metrics = folder / "metrics.json"
    known = load_result(project, "simple_ne").summary.questions_hash
    metrics.write_text(metrics.read_text().replace(known, "another"))
    assert (
        drop_parts.scored_part(load_result(project, "simple_ne")) == "a quarter of DROP's dev set"
    )


def test_the_ids_of_dev_are_those_that_are_recognised(drop_dev):
    ids = [(question.passage_id, question.query_id) for question in read_drop(drop_dev).questions]
    assert drop_parts.ids_hash(ids) == drop_parts._SCORED_PARTS[0].ids_hash
