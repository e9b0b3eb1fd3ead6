"""The committed results: their records, their tables, and the docs that quote them."""

import re
import shutil
from pathlib import Path

import pytest

from pipeline.analysis.number_counts import training_numbers
from pipeline.analysis.pair import compare_models
from pipeline.analysis.report import write_report
from pipeline.analysis.results import load_result
from pipeline.analysis.slices import slice_masks
from pipeline.analysis.tables.table import show
from pipeline.config.project import Project
from pipeline.data.splits import load_parts
from pipeline.orchestration.plan import Planner
from pipeline.records import Record
from tests.support import ROOT, params

pytestmark = pytest.mark.slow

# Each published profile, with the fixture that finds its data.
SOURCES = {"small": "drop_dev", "fifth": "drop_folder"}
SLICE_SIZES = {"small": [313, 2129, 371, 2071], "fifth": [1060, 8476, 1507, 8029]}


def runs_of(profile):
    return sorted((ROOT / "reports" / profile / "runs").iterdir())


def with_records_of(profile):
    project = Project.of(params(), profile)
    for folder in (project.layout.reports / name for name in ("runs", "slices", "numbers")):
        if (ROOT / folder).exists():
            shutil.copytree(ROOT / folder, folder)
    shutil.copytree(ROOT / "passages", "passages")
    shutil.copy(ROOT / "kept.json", ".")
    return project


@pytest.fixture(params=SOURCES)
def project(request, in_tmp):
    return with_records_of(request.param)


@pytest.fixture
def source(request, project):
    return request.getfixturevalue(SOURCES[project.profile])


def tables(folder):
    paths = (path for form in ("md", "tex", "csv") for path in folder.rglob(f"*.{form}"))
    return {path.relative_to(folder): path.read_bytes() for path in paths}


def pages_that_a_report_changes(project):
    pages = [page.relative_to(ROOT) for page in [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]]
    Path("docs").mkdir()
    for page in pages:
        shutil.copy(ROOT / page, page)
    write_report(project, docs=True)
    return [page for page in pages if page.read_bytes() != (ROOT / page).read_bytes()]


def test_the_records_give_the_committed_tables_and_those_in_the_docs(project, capsys):
    assert not pages_that_a_report_changes(project)
    assert tables(project.layout.reports) == tables(ROOT / project.layout.reports)
    assert "warning" not in capsys.readouterr().err


def typed_rows(text):
    """The rows with a score that stand outside the marks of `report`, and that nothing checks."""
    outside = re.sub(r"(?ms)^<!-- report \{.*?^<!-- end of report -->", "", text)
    return re.findall(r"(?m)^\|.*\| *[+−]?\d+\.\d\d(?: [\[(][^|]*)? *\|.*$", outside)


def test_a_typed_row_is_found_whatever_its_title():
    rows = ["| Nobody's model | 17.36 | – |", "| Another | +3.06 [+0.95, +5.54] |"]
    block = "<!-- report {profile: small, table: table1} -->\n| A | 1.00 |\n<!-- end of report -->"
    assert typed_rows("\n".join([rows[0], block, "| Words | 2 |", rows[1]])) == rows


@pytest.mark.parametrize("page", ["README.md", "docs/results.md"])
def test_no_published_result_is_typed_into_a_table(page):
    """So no column can be swapped. Only a section of figures that have no record is exempt."""
    sections = re.split(r"(?m)^(?=## )", (ROOT / page).read_text())
    checked = [
        section for section in sections if "<!-- figures without a record -->" not in section
    ]
    assert not typed_rows("".join(checked))
    assert "<!-- report {" in "".join(sections)


@pytest.mark.parametrize(
    ("project", "run"),
    [(profile, run.name) for profile in SOURCES for run in runs_of(profile)],
    indirect=["project"],
)
def test_a_record_is_current_whole_and_above_the_commonest_answer(project, run):
    record = Record.load(project.layout.published(run))
    metrics, curve = record.metrics, record.history.set_index("epoch")["f1"]
    # That extractor has come to read more forms of numbers, as docs/results.md says.
    outdated = metrics["parameters"]["numbers"]["extractor"] == "extended" and "code" in metrics
    stale_in = load_result(project, metrics["model"]).stale_in
    assert [what.partition(" (")[0] for what in stale_in] == ["the code"] * outdated
    assert len(record.history) == metrics["parameters"]["training"]["epochs"]
    assert metrics["best_epoch"] == curve.idxmax()
    picked_on_scored_questions = project.active.data.choose_on == "scored"
    assert (metrics["f1"] == pytest.approx(curve.max())) == picked_on_scored_questions
    collapses = metrics["model"] == "bilstm_unmasked"  # which is what this control shows
    assert (metrics["f1"] > metrics["commonest_answer_f1"]) != collapses


def test_the_published_slices_are_those_of_the_data(project, source):
    profile, slices = project.profile, project.layout.reports / "slices"
    shutil.rmtree(slices)
    values = params()
    values["profiles"][profile]["data"]["source"] = str(source)
    masks = slice_masks(Project.of(values, profile), load_result(project, "simple_baseline"))
    assert [int(rows.sum()) for rows in masks.values()] == SLICE_SIZES[profile]
    (published,) = (ROOT / slices).iterdir()
    assert (slices / published.name).read_bytes() == published.read_bytes()


def test_the_published_counts_of_numbers_are_those_of_the_data(project, source):
    folder, values = project.layout.reports / "numbers", params()
    shutil.rmtree(folder)
    values["profiles"][project.profile]["data"]["source"] = str(source)
    for model in ("simple_baseline", "simple_ne"):
        training_numbers(Project.of(values, project.profile), load_result(project, model))
    written = {path.name: path.read_bytes() for path in folder.iterdir()}
    assert written == {path.name: path.read_bytes() for path in (ROOT / folder).iterdir()}


def test_the_records_are_of_drop_and_hold_none_of_its_text(project, source):
    parts = load_parts(project.active.data, source)
    for metrics in (Record.load(run).metrics for run in runs_of(project.profile)):
        assert metrics["questions_hash"] == parts["dev"].identity()
        assert metrics["training_hash"] == parts["train"].identity()

    def phrases(text):
        words = re.findall(r"[A-Za-z]{2,}", text)
        return set(zip(*(words[start:] for start in range(5)), strict=False))

    published = ROOT / project.layout.reports
    files = (path for path in published.rglob("*.*") if path.suffix != ".pdf")
    ours = set().union(*(phrases(path.read_text()) for path in files))
    assert ours
    assert not [text for part in parts.values() for text in part.texts if phrases(text) & ours]


def test_the_row_of_best_among_the_published_systems_is_its_record():
    metrics = Record.load(ROOT / "reports/fifth/runs/best-13").metrics
    row = f"| [`best`](docs/models.md#best) | {show(metrics['f1'])} |"
    assert row in (ROOT / "README.md").read_text()


def planned_on_fifth():
    project = with_records_of("fifth")
    runs = [run for study in ("table1", "table2") for run in project.choose(study=study)]
    return Planner(project).plan(runs).runs


def test_plan_calls_the_records_of_both_tables_published(in_tmp):
    """After an edit of the training code that changes no result, `cnaqanet keep` mends this."""
    planned = planned_on_fifth()
    assert len(planned) == 17
    assert {(p.state, p.why) for p in planned} == {
        ("published", "a current record, and no model of it here")
    }


def test_a_shorter_list_of_passages_outdates_them_even_without_the_data(in_tmp):
    project = with_records_of("fifth")
    listed = Path(project.active.data.passages)
    listed.write_text("\n".join(listed.read_text().split()[:100]))
    (planned,) = Planner(project).plan(project.choose(["naqanet"])).runs
    assert (planned.state, planned.why) == ("stale", "other training questions")


def test_a_record_without_a_digest_says_that_its_code_is_unknown(in_tmp):
    project = with_records_of("small")
    (planned,) = Planner(project).plan(project.choose(["naqanet"])).runs
    assert "code unknown" in planned.why
    assert any(
        "code unknown" in note for note in compare_models(project, "naqanet", "cnaqanet").notes
    )
