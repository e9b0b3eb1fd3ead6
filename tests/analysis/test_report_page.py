"""The report in real Chromium: on a screen, on a phone and on paper."""

import base64
import re
import shutil
import subprocess

import pytest
from selenium.webdriver.common.by import By

from pipeline.analysis.report import write_report
from pipeline.config.project import Project
from pipeline.config.slices import SliceRule
from tests.analysis.support import project_with, run
from tests.browser import browser, set_width, text_of  # noqa: F401
from tests.records import fake_record, scattered
from tests.support import ROOT, params

PUBLISHED = ROOT / "reports/small/report.html"
A4_TEXT_WIDTH = 688  # pixels, inside the page's margins
TITLE = "<img src=x onerror=alert(1)> " + "unbroken_" * 12
# The words of headers whose letters stand on more than one line.
BROKEN_WORDS = r"""
return [...document.querySelectorAll('thead th')].filter(th => th.offsetWidth).flatMap(th => {
  const tops = [], texts = document.createTreeWalker(th, NodeFilter.SHOW_TEXT);
  while (texts.nextNode()) for (let at = 0; at < texts.currentNode.length; at++) {
    const letter = new Range();
    letter.setStart(texts.currentNode, at);
    letter.setEnd(texts.currentNode, at + 1);
    tops.push(letter.getBoundingClientRect().top);
  }
  return [...th.textContent.matchAll(/\w+/g)]
    .filter(word => tops[word.index] != tops[word.index + word[0].length - 1])
    .map(word => word[0]);
})
"""


@pytest.fixture(scope="module")
def widest(tmp_path_factory):
    """With the widest tables that there are: a column for the test set, many slices, and the
    eight factors of `why`. The study `unrun` has only a run of `why`."""
    with pytest.MonkeyPatch.context() as patch:
        folder = tmp_path_factory.mktemp("page")
        patch.chdir(folder)
        vary = {"bert": {"encoder": "bert"}, "narrow": {"title": TITLE, "network": {"hidden": 64}}}
        studies = {"why": params()["studies"]["why"]}
        steps = {"longer": {"training": {"epochs": 4}}}
        studies["unrun"] = {"title": "Not yet run", "baseline": "minilm", "steps": steps}
        studies["own"] = {"baseline": "simple_ne", "vary": vary, "test_column": True}
        studies["own"]["description"] = TITLE
        project = Project.of(params() | {"studies": studies, "seeds": [1, 2]}, "small")
        for model, count in zip(project.catalogue.study("own").models, [40, 160, 42], strict=True):
            run(project, model, count)
        for cell, model in project.catalogue.study("why").cells.items():
            fake_record(project, model, scattered(40 + 100 * cell[2]), 1)  # the constants help
        slices = {f"AnswersThatAreWordsOfTheText{n}": SliceRule(type="span") for n in range(4)}
        slices |= {f"words_of_the_text_{n}": SliceRule(type="span") for n in range(3)}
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


def rows_of(page, selector):
    """The visible text of each row's cells, in the first table that the selector finds."""
    script = "return [...arguments[0].rows].map(row => [...row.cells].map(cell => cell.innerText))"
    rows = page.execute_script(script, page.find_element(By.CSS_SELECTOR, selector))
    return [[" ".join(cell.split()) for cell in row] for row in rows]


def table_under(page, study, heading):
    path = f"//*[@id='study-{study}']/h3[starts-with(., '{heading}')]/following::table[1]"
    page.execute_script(
        "arguments[0].id = arguments[1]", page.find_element(By.XPATH, path), heading
    )
    header, *rows = rows_of(page, f"#study-{study} #{heading}")
    return {row[0]: dict(zip(header, row, strict=True)) for row in rows}


def texts_of_figure(image):
    return base64.b64decode(image.get_attribute("src").partition(",")[2]).decode()


@pytest.mark.parametrize("page", ["widest"], indirect=True)
def test_the_page_opens_with_a_table_of_what_is_established(page, widest):
    summary = page.find_element(By.ID, "summary")
    assert "Improving Numerical Reasoning" in summary.text and "exact match" in summary.text
    rows = [row for row in rows_of(page, "table") if len(row) == 2][1:]
    assert [name for name, _ in rows] == ["Constants (noise assumed)", "bert"]
    for (name, gain), file in zip(rows, ["why-effects", "own-differences"], strict=True):
        lines = (widest.parent / f"analysis/{file}.md").read_text().splitlines()
        assert gain in next(line for line in lines if line.startswith(f"| {name.split()[0]} "))
    assert page.find_element(By.ID, "established").rect["y"] < 400
    assert set(each(page, "#summary a", "!!document.querySelector(it.hash)")) == {True}
    assert page.find_element(By.CSS_SELECTOR, "#study-own > p").text == TITLE
    assert all(each(page, "img", "it.naturalWidth > 0"))
    assert "Not yet run" not in text_of(page)
    assert not list(widest.parent.rglob("unrun*"))


@pytest.mark.parametrize("page", ["widest"], indirect=True)
def test_a_grid_opens_with_its_effects_and_says_what_each_model_is(page):
    study = page.find_element(By.ID, "study-why")
    image = study.find_element(By.TAG_NAME, "img")
    assert image.get_attribute("alt").startswith("Effects")
    assert image.rect["y"] - study.rect["y"] < 250
    assert "These are MiniLM models" in study.text and "Hints Features given" in study.text
    assert "why-" not in study.text
    first = table_under(page, "why", "Scores")["why.1"]
    assert (first["Hints"], first["Counter"], first["Operands"]) == ("with", "sees question", "3")
    for figure in ("Ceilings", "Training loss"):
        drawn = texts_of_figure(study.find_element(By.CSS_SELECTOR, f"img[alt^='{figure}']"))
        assert all(f">{text}<" in drawn for text in ("why.1", "Operands", "sees question"))
        assert "…" not in drawn
    differs = table_under(page, "why", "Differences")["why.4"]["What differs"]
    assert differs.startswith(
        "network.heads: adds short_span, choice_span, duration and drops passage_span, "
        "question_span, multi_span; "
    )
    assert "bert simple_ne_bert" in table_under(page, "own", "Differences")


def test_on_a_phone_tables_scroll_and_names_stay(page):
    set_width(page, 390)
    assert each(page, "html", "it.scrollWidth")[0] <= 390
    assert max(each(page, ".scroll", "(it.scrollLeft = 10000, it.scrollLeft)")) > 100
    assert min(each(page, ".scroll tbody th", "it.getBoundingClientRect().left")) >= 0
    assert max(each(page, ".scroll tbody th", "it.getBoundingClientRect().right")) < 390 / 2
    assert max(each(page, "td:last-child, img", "it.getBoundingClientRect().right")) <= 390


@pytest.mark.parametrize("page", ["widest"], indirect=True)
def test_on_a_phone_f1_is_in_view_figures_are_legible_and_a_cue_shows_what_scrolls(page):
    set_width(page, 390)
    places = each(page, "thead th", "[it.textContent, it.getBoundingClientRect().right]")
    assert 0 < max(right for name, right in places if name in ("Full F1", "F1")) <= 390
    for image in page.find_elements(By.TAG_NAME, "img"):
        drawn = texts_of_figure(image)
        smallest = min(map(float, re.findall(r"font(?:-size)?: ([\d.]+)px", drawn)))
        width = float(re.search(r'viewBox="0 0 ([\d.]+)', drawn)[1])
        assert smallest * image.rect["width"] / width >= 10
    for width, kinds in ((390, {(True, True)}), (1400, {(False, False)})):
        set_width(page, width)
        shown = "it.querySelector('.cue').offsetHeight > 0"
        found = each(page, ".scroll", f"[it.scrollWidth > it.clientWidth + 1, {shown}]")
        assert kinds <= set(map(tuple, found)) <= {(True, True), (False, False)}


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


@pytest.mark.parametrize("page", ["widest"], indirect=True)
def test_in_print_no_header_breaks_inside_a_word_and_no_column_is_lost(page):
    visible = "it.offsetWidth ? it.textContent : ''"
    on_a_screen = set(each(page, "thead th", visible))
    set_width(page, A4_TEXT_WIDTH)
    page.execute_cdp_cmd("Emulation.setEmulatedMedia", {"media": "print"})
    assert set(each(page, "thead th", visible)) == on_a_screen
    assert page.execute_script(BROKEN_WORDS) == []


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
