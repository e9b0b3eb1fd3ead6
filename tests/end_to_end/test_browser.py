"""The pages and MLflow's comparison, in real Chromium."""

import json
import os
import shutil
from pathlib import Path

import pytest
from selenium import webdriver
from selenium.webdriver.common.by import By

from tests.support import free_port, wait_for


@pytest.fixture
def browser():
    chromium, driver = shutil.which("chromium"), shutil.which("chromedriver")
    if not (chromium and driver):
        pytest.skip("chromium and chromedriver are not on PATH")
    options = webdriver.ChromeOptions()
    options.binary_location = chromium
    flags = ["headless", "disable-gpu", "disable-quic", "no-first-run", "disable-sync"]
    flags += ["disable-background-networking", "disable-component-update", "window-size=1400,1200"]
    flags += ["host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]
    for flag in flags + ["no-sandbox"] * (os.geteuid() == 0):
        options.add_argument(f"--{flag}")
    with webdriver.Chrome(options, webdriver.ChromeService(driver)) as chrome:
        yield chrome


def text_of(browser):
    return browser.find_element(By.TAG_NAME, "body").text


def test_the_report_and_the_examples_page(workspace, browser, tmp_path):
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


def test_ui_fills_mlflow_from_records_alone_and_compares(workspace, browser):
    shutil.rmtree(workspace.root / "data")
    for _ in range(2):
        port = free_port()
        url = f"http://127.0.0.1:{port}"
        with workspace.serving(f"{url}/health", "cnaqanet", "ui", "--port", port) as server:
            _, runs = workspace.mlflow_runs()
            ids = {run.info.run_name: run.info.run_id for run in runs}
            assert len(runs) == len(ids) == 3
            browser.get(workspace.output(server).partition("Open ")[2].split()[0])
            wait_for(lambda: "simple_ne_bert-13" in text_of(browser), "the list of runs")
            pair = json.dumps([ids["simple_baseline-13"], ids["simple_ne_bert-13"]])
            experiments = json.dumps([runs[0].info.experiment_id])
            browser.get(f"{url}/#/compare-runs?runs={pair}&experiments={experiments}")
            for word in ("simple_baseline-13", "numbers.extractor", "kept", "arithmetic.f1"):
                wait_for(
                    lambda word=word: word in text_of(browser), f"{word} in the comparison", 30
                )
