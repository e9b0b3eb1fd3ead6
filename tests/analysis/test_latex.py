"""The tables compiled by pdflatex, on the pages of a two-column paper."""

import re
import shutil
import subprocess
from pathlib import Path

import pytest

from pipeline.analysis.render.latex import latex
from pipeline.analysis.report import write_report
from pipeline.analysis.tables.table import Table
from pipeline.config.project import Project
from tests.records import fake_record, scattered
from tests.support import ROOT, params

pytestmark = [
    pytest.mark.skipif(not shutil.which("pdflatex"), reason="pdflatex is not on PATH"),
    pytest.mark.usefixtures("in_tmp"),
]

PAGES = {
    "article": r"\documentclass[twocolumn]{article}",
    "acl": r"\documentclass[11pt,twocolumn]{article}\usepackage{times}"
    r"\textwidth16cm\textheight24cm",
}


def compile_all(files, page):
    tables = "".join(rf"\input{{{path}}}\clearpage" for path in files)
    assert tables
    preamble = PAGES[page] + r"\usepackage{array,booktabs,graphicx}"
    Path("paper.tex").write_text(rf"{preamble}\begin{{document}}{tables}\end{{document}}")
    done = subprocess.run(["pdflatex", "-halt-on-error", "paper"], capture_output=True, input=b"")
    log = done.stdout.decode(errors="replace")
    assert done.returncode == 0, log
    assert not re.findall("Overfull.*|Float too large.*", log)


@pytest.mark.parametrize("page", PAGES)
def test_every_published_table_fits(page):
    compile_all(ROOT.glob("reports/fifth/**/*.tex"), page)


@pytest.mark.parametrize("page", PAGES)
def test_the_papers_tables_have_its_layout_and_fit_unscaled_at_their_widest(page, no_figures):
    project = Project.of(params() | {"seeds": [1, 2]}, "paper")
    for place, model in enumerate(project.models):
        for seed in project.seeds:
            test = {"em": 30 * seed, "f1": 40 * seed}
            fake_record(project, model, scattered(60 * seed + place), seed, test=test)
    write_report(project)
    files = [Path(f"reports/paper/table{number}.tex") for number in (1, 2)]
    for text in (file.read_text() for file in files):
        assert "resizebox" not in text and r"\small" in text
        assert re.findall(r"\{2\}\{c\}\{(.*?)\}", text)[:3] == [
            f"Dev ({part})" for part in ("arithmetic", "span", "full")
        ]
        assert re.search(r"\\caption\{(.*)\}", text)[1].count(". ") == 1
    assert "{Test set}" in text
    compile_all(files, page)


def test_any_text_and_any_number_of_rows_fit():
    texts = [r"=1+1 <b> $\bad{ 50% a_b | & # ^ ~", "[a]", "*", "W" * 90, "long words " * 30]
    for place, text in enumerate(texts):
        table = Table("Title", [text, "F1"], [[text, 1.0]] * 60, [text[:25]])
        Path(f"table{place}.tex").write_text(latex(table, str(place)))
    compile_all(sorted(Path().glob("table*.tex")), "article")
