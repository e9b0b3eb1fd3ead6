"""The report in real Chromium: on a screen, on a phone and on paper."""

import base64
import shutil
import subprocess

import pytest
from selenium.webdriver.common.by import By

from pipeline.analysis.report import write_report
from pipeline.config.slices import SliceRule
from tests.analysis.support import project_with, run
from tests.browser import browser, set_width, text_of  # noqa: F401
from tests.support import ROOT

PUBLISHED = ROOT / "reports/small/report.html"
A4_TEXT_WIDTH = 688  # pixels, inside the page's margins
TITLE = "<img src=x onerror=alert(1)> " + "unbroken_" * 12


@pytest.fixture(scope="module")
def widest(tmp_path_factory):
    """With the widest tables that there are: a column for the test set, and many slices."""
    with pytest.MonkeyPatch.context() as patch:
        folder = tmp_path_factory.mktemp("page")
        patch.chdir(folder)
        vary = {"bert": {"encoder": "bert"}, "narrow": {"title": TITLE, "network": {"hidden": 64}}}
        project = project_with({"vary": vary, "test_column": True}, seeds=(1, 2))
        for model, count in zip(project.catalogue.study("own").models, [40, 160, 42], strict=True):
            run(project, model, count)
        slices = {f"AnswersThatAreWordsOfTheText{n}": SliceRule(type="span") for n in range(12)}
        write_report(project.model_copy(update={"slices": slices}))
    return folder / "reports/small/report.html"


@pytest.fixture(params=["widest", "published"])
def page(browser, request):  # noqa: F811
    file = PUBLISHED if request.param == "published" else request.getfixturevalue("widest")
    browser.get(file.as_uri())
    return browser


def each(page, selector, expression):
    script = f"return [...document.querySelectorAll('{selector}')].map(it => {expression})"
    values = page.execute_script(script)
    assert values
    return values


@pytest.mark.parametrize("page", ["widest"], indirect=True)
def test_the_finding_comes_first(page):
    summary = page.find_element(By.ID, "summary")
    assert "Established: bert (+" in summary.text and "exact match" in summary.text
    assert summary.rect["y"] < page.find_element(By.TAG_NAME, "table").rect["y"]
    assert TITLE in text_of(page)
    assert all(each(page, "img", "it.naturalWidth > 0"))


def test_on_a_phone_tables_scroll_and_names_stay(page):
    set_width(page, 390)
    assert each(page, "html", "it.scrollWidth")[0] <= 390
    assert max(each(page, ".scroll", "(it.scrollLeft = 10000, it.scrollLeft)")) > 100
    assert min(each(page, "tbody th", "it.getBoundingClientRect().left")) >= 0
    assert max(each(page, "tbody th", "it.getBoundingClientRect().right")) < 390 / 2
    assert max(each(page, "td:last-child", "it.getBoundingClientRect().right")) <= 390
    assert min(each(page, "img", "it.getBoundingClientRect().left")) >= 0
    assert max(each(page, "img", "it.getBoundingClientRect().right")) <= 390


@pytest.mark.parametrize("page", ["published"], indirect=True)
def test_on_a_desk_no_published_table_needs_scrolling(page):
    set_width(page, 1200)
    assert set(each(page, ".scroll", "it.scrollWidth - it.clientWidth")) == {0}


def test_in_print_nothing_is_cut_off_and_headers_repeat(page):
    set_width(page, A4_TEXT_WIDTH)
    page.execute_cdp_cmd("Emulation.setEmulatedMedia", {"media": "print"})
    assert max(each(page, "td, img", "it.getBoundingClientRect().right")) <= A4_TEXT_WIDTH
    assert set(each(page, ".scroll", "getComputedStyle(it).overflowX")) == {"visible"}
    assert set(each(page, "table", "getComputedStyle(it.tHead).display")) == {"table-header-group"}


@pytest.mark.skipif(not shutil.which("pdftotext"), reason="pdftotext is not on PATH")
def test_a_table_that_fills_several_sheets_has_its_header_on_each(browser, in_tmp, no_figures):  # noqa: F811
    project = project_with({"grid": {"network.max_count": list(range(9, 49))}})
    for model in project.catalogue.study("own").models:
        run(project, model, 50)
    write_report(project)
    browser.get((in_tmp / "reports/small/report.html").as_uri())
    pdf = base64.b64decode(browser.print_page())
    done = subprocess.run(
        ["pdftotext", "-layout", "-", "-"], input=pdf, capture_output=True, check=True
    )
    sheets = [
        sheet for sheet in done.stdout.decode().split("\f") if "network.max_count: 9" in sheet
    ]
    assert len(sheets) > 1
    assert all("What differs" in sheet for sheet in sheets)
