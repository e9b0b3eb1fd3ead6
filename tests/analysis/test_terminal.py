"""What a run prints at its end, and what it leaves alone."""

from pathlib import Path

import pytest

from pipeline.analysis.report import write_report
from pipeline.config.project import Project
from pipeline.orchestration import reporting
from tests.analysis.support import csv_rows
from tests.records import fake_record, first
from tests.support import params

pytestmark = pytest.mark.usefixtures("in_tmp", "no_figures")


@pytest.fixture
def project(monkeypatch):
    monkeypatch.setattr(reporting, "_sync", lambda *_: None)
    project = Project.of(params(), "small")
    for count, model in enumerate([*project.models, "minilm"], start=1):
        fake_record(project, model, first(count))
    return project


def ending(project, *models, study=None):
    return reporting.update_report(project, project.choose(models, study), study)


def headings(text):
    return [line[3:].partition(":")[0] for line in text.splitlines() if line.startswith("## ")]


def test_a_run_ends_in_the_tables_asked_for_each_caveat_once_and_what_to_try(project):
    printed = ending(project)
    assert headings(printed) == ["Table 1", "Table 2"]
    for caveat in ("EM and F1 in", "Not DROP's dev", "Epochs were picked", "The last epoch"):
        assert printed.count(caveat) <= 1
    assert "Not DROP's dev set" in printed and "Epochs were picked" in printed
    assert [line.partition("#")[0].strip() for line in printed.splitlines()[-3:]] == [
        "cnaqanet compare simple_baseline simple_ne_bert --profile small",
        "cnaqanet errors simple_ne_bert --profile small",
        "cnaqanet ui --profile small",
    ]
    assert headings(ending(project, "simple_baseline", "simple_ne")) == ["Table 1"]
    assert headings(ending(project, "cnaqanet")) == ["Table 2"]
    assert "cnaqanet errors simple_ne " in ending(project, "simple_ne")
    assert headings(ending(project, study="controls")) == ["Controls for Table 1"]


def test_only_report_with_docs_edits_a_page(project):
    page, marks = Path("README.md"), "<!-- report {profile: small, table: table2} -->\n"
    page.write_text(marks := f"{marks}<!-- end of report -->\n")
    ending(project)
    write_report(project)
    assert page.read_text() == marks
    write_report(project, docs=True)
    assert "CNAQANet" in page.read_text()


@pytest.mark.parametrize("in_the_study", [False, True])
def test_trying_another_seed_hides_no_record(project, in_the_study):
    def files():
        return {path: path.read_bytes() for path in Path("reports").rglob("*.*")}

    values = params()
    values["further"]["models"]["mine"] = {"base": "simple_ne", "network": {"hidden": 8}}
    before = Project.of(values, "small")
    fake_record(before, "mine", first(2))  # it is in no study
    write_report(before)
    tables = files()
    (values["studies"]["table2"] if in_the_study else values)["seeds"] = [15]
    after = Project.of(values, "small")
    write_report(after)
    assert files() == tables

    fake_record(after, "naqanet", first(9), 15)
    printed = write_report(after)
    seeds = {model: row["Seeds"] for model, row in csv_rows("table2").items()}
    assert seeds == {"NAQANet": "1" if in_the_study else "2", "CNAQANet": "1"}
    assert ("names its own seeds, and so leaves out naqanet-13" in printed) == in_the_study
