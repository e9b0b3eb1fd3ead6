"""The committed results of `small`: their records, their tables, and the docs that quote them."""

import re
import shutil
from collections import defaultdict

import pytest

from pipeline.analysis.report import write_report
from pipeline.analysis.results import load_result
from pipeline.config.project import Project
from pipeline.data.splits import load_parts
from pipeline.records import Record
from tests.support import ROOT, params

PUBLISHED = ROOT / "reports/small"
RUNS = sorted((PUBLISHED / "runs").iterdir())


@pytest.fixture
def project(in_tmp):
    project = Project.of(params(), "small")
    shutil.copytree(PUBLISHED / "runs", project.layout.reports / "runs")
    return project


def tables(folder):
    paths = (path for form in ("md", "tex", "csv") for path in folder.rglob(f"*.{form}"))
    return {path.relative_to(folder): path.read_bytes() for path in paths}


def test_the_records_give_the_committed_tables(project):
    write_report(project)
    assert tables(project.layout.reports) == tables(PUBLISHED)


def figures_by_row(page):
    rows = re.findall(r"^\| (.+?) +\|(.*)$", page.read_text(), re.M)
    return [(title, set(re.findall(r"[+−]?\d+\.\d\d", rest))) for title, rest in rows]


@pytest.mark.parametrize("page", ["README.md", "docs/results.md"])
def test_a_quoted_row_has_the_published_figures(page):
    published = defaultdict(set)
    for table in PUBLISHED.rglob("*.md"):
        for title, figures in figures_by_row(table):
            published[title] |= figures
    quoted = [row for row in figures_by_row(ROOT / page) if row[1] and row[0] in published]
    assert quoted
    assert not [(title, figures) for title, figures in quoted if figures - published[title]]


@pytest.mark.parametrize("run", RUNS, ids=lambda run: run.name)
def test_a_record_is_current_whole_and_above_the_commonest_answer(project, run):
    record = Record.load(run)
    metrics = record.metrics
    assert load_result(project, metrics["model"]).stale_in == []
    assert len(record.history) == metrics["parameters"]["training"]["epochs"]
    assert metrics["f1"] == pytest.approx(record.history["f1"].max())
    assert metrics["f1"] > metrics["commonest_answer_f1"]


def test_the_records_are_of_drops_dev_set_and_hold_none_of_its_text(project, drop_dev):
    parts = load_parts(project.profiles["small"].data, drop_dev)
    for metrics in (Record.load(run).metrics for run in RUNS):
        assert metrics["questions_hash"] == parts["dev"].identity()
        assert metrics["training_hash"] == parts["train"].identity()

    def phrases(text):
        words = re.findall(r"[A-Za-z]{2,}", text)
        return set(zip(*(words[start:] for start in range(5)), strict=False))

    files = (path for path in PUBLISHED.rglob("*.*") if path.suffix != ".pdf")
    ours = set().union(*(phrases(path.read_text()) for path in files))
    assert ours
    assert not [text for part in parts.values() for text in part.texts if phrases(text) & ours]
