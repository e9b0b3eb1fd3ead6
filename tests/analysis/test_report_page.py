"""The report in real Chromium: on a screen, on a phone and on paper."""

import pytest
from selenium.webdriver.common.by import By

from pipeline.analysis.report import write_report
from tests.analysis.support import project_with, run
from tests.browser import browser, set_width, text_of  # noqa: F401

A4_TEXT_WIDTH = 688  # pixels, inside the page's margins
TITLE = "<img src=x onerror=alert(1)> " + "unbroken_" * 12


@pytest.fixture(scope="module")
def report_file(tmp_path_factory):
    """With the widest table that there is: a study with a column for the test set."""
    with pytest.MonkeyPatch.context() as patch:
        folder = tmp_path_factory.mktemp("page")
        patch.chdir(folder)
        vary = {"bert": {"encoder": "bert"}, "narrow": {"title": TITLE, "network": {"hidden": 64}}}
        project = project_with({"vary": vary, "test_column": True}, seeds=(1, 2))
        for model, count in zip(project.catalogue.study("own").models, [40, 160, 42], strict=True):
            run(project, model, count)
        write_report(project)
    return folder / "reports/small/report.html"


@pytest.fixture
def page(browser, report_file):  # noqa: F811
    browser.get(report_file.as_uri())
    return browser


def each(page, selector, expression):
    script = f"return [...document.querySelectorAll('{selector}')].map(it => {expression})"
    values = page.execute_script(script)
    assert values
    return values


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


def test_in_print_nothing_is_cut_off_and_headers_repeat(page):
    set_width(page, A4_TEXT_WIDTH)
    page.execute_cdp_cmd("Emulation.setEmulatedMedia", {"media": "print"})
    assert max(each(page, "td, img", "it.getBoundingClientRect().right")) <= A4_TEXT_WIDTH
    assert set(each(page, ".scroll", "getComputedStyle(it).overflowX")) == {"visible"}
    assert set(each(page, "table", "getComputedStyle(it.tHead).display")) == {"table-header-group"}
