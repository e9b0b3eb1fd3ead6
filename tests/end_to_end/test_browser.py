"""The pages and MLflow's UI, in real Chromium."""

import json
import shutil
import subprocess
from pathlib import Path
from types import SimpleNamespace

import pytest
from selenium.webdriver.common.by import By
from selenium.webdriver.common.keys import Keys

from pipeline.config.project import Project
from tests.browser import browser, text_of  # noqa: F401
from tests.records import fake_record, scattered
from tests.support import free_port, params, wait_for
from tests.workspace import CNAQANET, Workspace


def test_the_report_and_the_examples_page(workspace, browser, tmp_path):  # noqa: F811
    title = "<img src=x onerror=alert(1)>"
    workspace.run("cnaqanet", "report")
    with workspace.editing() as params:
        params["models"]["naqanet"]["title"] = title
    workspace.run("cnaqanet", "report")
    browser.get(Path(shutil.copy(workspace.root / "reports/demo/report.html", tmp_path)).as_uri())
    assert title in text_of(browser)
    assert f"{workspace.metrics('naqanet-13')['f1']:.2f}" in text_of(browser)
    drawn = [
        image.get_property("naturalWidth") > 0
        for image in browser.find_elements(By.TAG_NAME, "img")
    ]
    assert drawn == [True] * 4

    found = workspace.json("cnaqanet", "compare", "simple_baseline", "naqanet", "--examples")
    browser.get(Path(found["examples"]).as_uri())
    assert title in text_of(browser) and "naqanet right, simple_baseline wrong" in text_of(browser)
    assert browser.find_elements(By.CSS_SELECTOR, "article mark.span")
    assert browser.find_elements(By.CSS_SELECTOR, "article mark.plus")
    assert workspace.run("git", "check-ignore", found["examples"])


@pytest.fixture(scope="module")
def ui(tmp_path_factory):
    """`cnaqanet ui` on made-up records: of the grid `why`, where hints help, and of two others."""
    workspace = Workspace(tmp_path_factory.mktemp("ui") / "my study")
    subprocess.run([CNAQANET, "init", workspace.root], check=True)
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(workspace.root)
        project = Project.of(params())
        why = project.catalogue.study("why")
        for at, model in enumerate(why.models):
            gain = 60 * project.parameters(model).network.hints
            fake_record(project, model, scattered(60 + gain + at % 3))
        for model, right in (("simple_baseline", 50), ("simple_ne", 70)):
            fake_record(project, model, scattered(right), hardware={"precision": "fp32"})
    url = f"http://127.0.0.1:{(port := free_port())}"
    with workspace.serving(f"{url}/health", "cnaqanet", "ui", "--port", port) as server:
        runs = {run.info.run_name: run for run in workspace.mlflow_runs()[1]}
        yield SimpleNamespace(url=url, workspace=workspace, server=server, runs=runs, port=port)


def wait_to_read(page, *texts):
    wait_for(lambda: all(text in text_of(page) for text in texts), texts, 60)


def follow(page, link):
    """In this tab, where the UI would open another."""
    wait_to_read(page, link)
    page.get(page.find_element(By.LINK_TEXT, link).get_attribute("href"))


def click(page, xpath):
    wait_for(lambda: page.find_elements(By.XPATH, xpath), xpath, 60)[0].click()


def test_a_list_of_runs_keeps_its_columns_and_filter_on_reload_and_back(ui, browser):  # noqa: F811
    f1 = f"{ui.runs['simple_ne-13'].data.metrics['f1']:g}"
    all_runs = ("18 matching runs", "Simple Baseline + Modified NE", "seed", f1, "current")
    browser.get(ui.url)
    wait_to_read(browser, *all_runs)
    assert "Ask questions about your experiments" not in text_of(browser)
    browser.refresh()
    wait_to_read(browser, *all_runs)
    click(browser, "//a[.='simple_ne-13']")
    wait_to_read(browser, "aside_f1", "passages set aside")
    assert "dev_f1" not in text_of(browser)
    browser.back()
    wait_to_read(browser, *all_runs)

    follow(browser, "why")
    follow(browser, "This study's runs")
    wait_to_read(browser, "16 matching runs", "why.7-13", "seed", "why.Hints", "why.Numbers")
    search = browser.find_element(By.CSS_SELECTOR, "input[placeholder^='metrics.rmse']")
    search.send_keys(" and tags.`why.Hints` = 'with'", Keys.ESCAPE, Keys.ENTER)
    wait_to_read(browser, "8 matching runs")
    browser.refresh()
    wait_to_read(browser, "8 matching runs", "why.Hints")
    browser.back()
    wait_to_read(browser, "16 matching runs", "why.Hints")
    click(browser, "//*[text()='Group by']")
    click(browser, "//*[@role='menuitemcheckbox'][contains(., 'why.Numbers')]")
    wait_to_read(browser, "Group: paper", "Group: extended")

    browser.get(f"{ui.url}/#/experiments/1")  # the UI's own link, which names no view
    wait_to_read(browser, *all_runs)


def test_a_study_gives_its_finding_takes_a_note_and_leads_to_a_comparison(ui, browser):  # noqa: F811
    browser.get(ui.url)
    follow(browser, "why")
    wait_to_read(browser, "Established: ", "Show more")
    click(browser, "//*[text()='Show more']")
    wait_to_read(browser, "These are MiniLM models", "Verdict")
    rows = browser.find_elements(By.XPATH, "//table[.//th[text()='Effect']]//tbody/tr")
    assert len(rows) == 8 and "hints" in rows[0].text.lower() and "higher" in rows[0].text

    note = " ".join(["I shall look at this again."] * 150) + " That is all."
    click(browser, "//*[text()='Description']//button")
    wait_for(lambda: browser.find_elements(By.CSS_SELECTOR, "textarea.mde-text"), "the editor", 60)
    browser.find_element(By.CSS_SELECTOR, "textarea.mde-text").send_keys(Keys.ENTER)
    browser.execute_cdp_cmd("Input.insertText", {"text": f"\n{note}"})
    click(browser, "//button[.//*[text()='Save']]")
    client, _ = ui.workspace.mlflow_runs()
    (entry,) = client.search_runs(["2"], "run_name = 'why'")

    def saved():
        return client.get_run(entry.info.run_id).data.tags["mlflow.note.content"]

    wait_for(lambda: "look at this again" in saved(), "the note", 60)
    assert note in saved()

    pair = [ui.runs[name].info.run_id for name in ("simple_baseline-13", "simple_ne-13")]
    browser.get(f'{ui.url}/#/compare-runs?runs={json.dumps(pair)}&experiments=["1"]')
    wait_to_read(browser, "simple_baseline-13", "numbers.extractor", "kept", "arithmetic.f1")

    # The server complains of each file that is opened.
    browser.get(f"{ui.url}/#/experiments/1/runs/{pair[0]}/artifacts/record/metrics.json")
    log = ui.workspace.root / f".state/logs/mlflow-{ui.port}.log"
    wait_for(lambda: "ERROR" in log.read_text(), "a complaint", 60)
    output = ui.workspace.output(ui.server)
    assert output.splitlines()[-1].startswith(f"Open {ui.url}") and "Warning" not in output
