"""The paper is judged by a record's data, whatever its profile is called."""

import re
import shutil
from pathlib import Path

import pytest

from pipeline.analysis import drop_parts
from pipeline.analysis.notes import notices
from pipeline.analysis.profile import ProfileAnalysis
from pipeline.analysis.render.authors_figure import equal_steps_figure
from pipeline.analysis.report import write_report
from pipeline.analysis.results import load_result
from pipeline.analysis.tables.claims import claims_in_short, claims_table
from pipeline.config.project import Project
from pipeline.core.storage import write_json
from pipeline.data.reader import read_drop
from pipeline.paper.logs import LOGS
from pipeline.paper.printed import paper_score
from tests.analysis.support import csv_rows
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


def project_on(profile, seeds, data):
    """On a copy of the profile, under another name."""
    values = params() | {"seeds": seeds}
    values["profiles"]["mine"] = values["profiles"][profile]
    project = Project.of(values, "mine")
    for model, count in COUNTS.items():
        for seed in seeds:
            fake_record(project, model, first(count), seed, **data)
    for model, counts in {"simple_baseline": [10] * 40, "simple_ne": [10, 12] * 20}.items():
        write_json(Path(f"reports/mine/numbers/id-{model}.json"), {"format": 1, "counts": counts})
    return project


def claims_of(project):
    return claims_table(ProfileAnalysis(project))


def notices_of(project):
    return notices(load_result(project, model) for model in COUNTS)


@pytest.mark.parametrize(
    ("seeds", "data", "mark"),
    [
        ([1, 2, 3], WHOLE, ""),
        ([1, 2], WHOLE, " (indicative)"),
        ([1, 2, 3], WHOLE | {"training_questions": 14_000}, " (indicative)"),
    ],
)
def test_verdicts_on_drop(seeds, data, mark):
    project = project_on("paper", seeds, data)
    table = claims_of(project)
    assert table.column("Paper")[:3] == ["+19.80", "+6.23", "+6.24"]
    undecided = "undecided: the scores differ on only 0 passages"
    verdicts = ["supported"] * 3 + ["contradicted"] * 2 + [undecided] * 2 + ["supported"] * 2
    assert table.column("Verdict") == [verdict + mark for verdict in verdicts]
    assert table.notes[-1].endswith("not run: naqanet, cnaqanet.")
    in_short = claims_in_short(table)
    words = ["supported", "supported", "contradicted", "undecided", "supported"]
    assert in_short.column("Verdict") == words
    assert ("indicative" in " ".join(in_short.notes)) == bool(mark)
    assert bool(notices_of(project)) == (data != WHOLE)


def test_numbers_are_counted_in_the_training_passages_and_never_in_the_scored_ones():
    project = project_on("paper", [1], WHOLE)  # whose scored passages have 20% more
    assert claims_of(project).column("Ours")[0].delta == pytest.approx(10)
    shutil.rmtree("reports/mine/numbers")
    assert claims_of(project).rows[0][-2:] == ["not counted", None]


def test_one_seed_judges_only_what_needs_no_training():
    verdicts = claims_of(project_on("paper", [1], WHOLE)).column("Verdict")
    assert verdicts == ["supported (indicative)"] + ["no verdict: one seed"] * 8


@pytest.mark.parametrize(("profile", "notice"), [("demo", "Made-up data"), ("paper", "Not DROP's")])
def test_other_data_does_not_judge_the_paper(profile, notice):
    project = project_on(profile, [1, 2, 3], {"training_questions": 70_000})
    assert claims_of(project).column("Verdict") == [None] * 9
    (only,) = notices_of(project)
    assert only.startswith(notice)


def test_made_up_data_stands_beside_no_figure_of_the_papers(no_figures):
    Path("page.md").write_text(
        "<!-- report {profile: mine, overview: [table1]} -->\n<!-- end of report -->\n"
        "<!-- report {profile: mine, pairs: [[simple_baseline, simple_ne]]} -->\n"
        "<!-- end of report -->\n"
    )
    printed = write_report(project_on("demo", [1], {"steps": 3_000}), docs=True)
    files = [path for path in Path("reports").rglob("*.*") if "runs" not in path.parts]
    assert "Modified NE" in Path("page.md").read_text()
    for text in (printed, *(path.read_text() for path in [Path("page.md"), *files])):
        assert not re.search(r"40\.3\b|40\.30|36\.48|\+3\.82|\+6\.24|19\.80", text)
    assert not [path for path in files if "equal-steps" in path.name or "-paper" in path.name]
    assert csv_rows("table1", "mine")["Simple Baseline"]["Full F1 (paper)"] == ""


def test_our_runs_stand_beside_the_authors_after_as_many_steps():
    # Their baseline had 21.28 and 26.91 after 4,158 and 8,316 steps. Halfway in the logarithm:
    project = project_on("fifth", [1], WHOLE | {"steps": 2_940, "training_questions": 10_000})
    write_report(project)
    rows = csv_rows("analysis/equal-steps", "mine")
    assert list(rows["Simple Baseline"].items())[1:] == [
        ("Steps", "5880"),
        ("Our F1", "47.5"),
        ("Authors' F1", "24.09"),
    ]
    assert len(rows) == 4  # the counter has no log
    notes = Path("reports/mine/analysis/equal-steps.md").read_text()
    assert all(words in notes for words in ("10,000 against 65,652", "GloVe", "two modelling"))
    at_our_steps = claims_of(project).column("Authors at our steps")
    assert at_our_steps[::2] == [None, "−0.39", "+2.05", "+2.28", None]
    assert Path("reports/mine/figures/equal-steps.pdf").exists()


@pytest.mark.parametrize(("profile", "lines"), [("paper", 2), ("fifth", 1)])
def test_our_curve_is_a_line_only_where_it_is_on_dev(profile, lines):
    result = load_result(project_on(profile, [1], WHOLE), "simple_ne")
    drawn = equal_steps_figure([result]).axes[0].lines
    assert sum(len(line.get_xdata()) > 1 for line in drawn) == lines


def test_the_authors_logs_are_not_extrapolated_and_their_dips_are_passed_over():
    log = LOGS["cnaqanet"]
    assert log.score_after(4_000) is None and LOGS["naqanet"].score_after(200_000) is None
    assert [epoch for epoch in range(1, 30) if log.is_dip(epoch)] == [10, 11, 23, 24, 25, 26]
    assert 48.59 < log.score_after(23 * log.steps_an_epoch) < 49.04
    for model in LOGS.keys() - {"naqanet", "cnaqanet"}:
        last = LOGS[model].em[-1], LOGS[model].f1[-1]
        assert last == (paper_score(model, "full", "em"), paper_score(model, "full", "f1"))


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
