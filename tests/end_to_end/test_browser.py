"""The pages and MLflow's UI, in real Chromium."""

import json
import shutil
from pathlib import Path

from selenium.webdriver.common.by import By

from tests.browser import browser, text_of  # noqa: F401
from tests.support import free_port, wait_for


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
    assert drawn == [True] * 3

    found = workspace.json("cnaqanet", "compare", "simple_baseline", "naqanet", "--examples")
    browser.get(Path(found["examples"]).as_uri())
    assert title in text_of(browser) and "naqanet right, simple_baseline wrong" in text_of(browser)
    assert browser.find_elements(By.CSS_SELECTOR, "article mark.span")
    assert browser.find_elements(By.CSS_SELECTOR, "article mark.plus")
    assert workspace.run("git", "check-ignore", found["examples"])


def test_ui_leads_from_the_runs_to_a_study_and_a_comparison(workspace, browser):  # noqa: F811
    def wait_to_read(*texts):
        wait_for(lambda: all(text in text_of(browser) for text in texts), texts, 60)

    shutil.rmtree(workspace.root / "data")  # the records are enough
    with workspace.editing() as params:
        params["studies"]["table1"]["models"].remove("naqanet")
    workspace.run("cnaqanet", "report")
    port = free_port()
    url = f"http://127.0.0.1:{port}"
    with workspace.serving(f"{url}/health", "cnaqanet", "ui", "--port", port) as server:
        assert "Warning" not in workspace.output(server)
        browser.get(url)
        # MLflow shows a whole number without a point.
        f1 = str(workspace.metrics("naqanet-13")["f1"]).removesuffix(".0")[:4]
        wait_to_read("3 matching runs", "Simple Baseline + Modified NE + BERT", f1)
        assert "Ask questions about your experiments" not in text_of(browser)

        browser.get(browser.find_element(By.LINK_TEXT, "table1").get_attribute("href"))
        wait_to_read("This study's runs", "Show more")
        browser.find_element(By.XPATH, "//*[text()='Show more']").click()
        wait_to_read("Full F1", "Verdict")
        assert browser.find_elements(By.XPATH, "//table//th[text()='Full F1']")
        browser.get(browser.find_element(By.LINK_TEXT, "This study's runs").get_attribute("href"))
        _, runs = workspace.mlflow_runs()
        by_name = {run.info.run_name: run for run in runs}
        difference = by_name["simple_ne_bert-13"].data.tags["cnaqanet.f1_difference.table1"]
        wait_to_read("2 matching runs", difference)

        pair = [by_name[name].info.run_id for name in ("simple_baseline-13", "simple_ne_bert-13")]
        experiments = json.dumps([runs[0].info.experiment_id])
        browser.get(f"{url}/#/compare-runs?runs={json.dumps(pair)}&experiments={experiments}")
        wait_to_read("simple_baseline-13", "numbers.extractor", "kept", "arithmetic.f1")
