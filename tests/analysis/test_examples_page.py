"""The pages of `errors` and `compare --examples`, in real Chromium, from made-up records."""

import json

import pytest
from ruamel.yaml import YAML
from selenium.webdriver.common.by import By
from selenium.webdriver.support.ui import Select
from typer.testing import CliRunner

from pipeline.analysis.render.examples_page import write_errors
from pipeline.analysis.results import require_result
from pipeline.cli.app import app
from pipeline.config.project import Project
from pipeline.core.errors import UserError
from pipeline.core.layout import record_on
from pipeline.core.storage import seal
from pipeline.data.reader import read_drop
from pipeline.records.answers import Evidence, GivenAnswer
from tests.answered import ANSWERS, HARBOUR, ORCHARD, answered_record, at, write_data
from tests.browser import browser, set_width, text_of  # noqa: F401
from tests.support import params

# ruff: noqa: F811


@pytest.fixture
def project(in_tmp):
    values = params() | {"profile": "small"}
    values["slices"] = {"how_many": {"question": "How many"}, "listed": {"ids": "gone.txt"}}
    values["profiles"]["small"]["evaluate_on"] = {"mine": {"source": "dev.json"}}
    values["models"]["simple_ne"]["title"] = "<img src=x>"
    YAML().dump(values, in_tmp / "params.yaml")
    (in_tmp / "stages").mkdir()
    for mark in ("dvc.yaml", "stages/configure.py"):
        (in_tmp / mark).touch()
    return Project.of(values)


@pytest.fixture
def source(in_tmp):
    return write_data(in_tmp / "dev.json")


def command(*words):
    result = CliRunner().invoke(app, [*map(str, words), "--json"], catch_exceptions=False)
    return json.loads(result.stdout)


def open_errors(browser, project, source):
    page = write_errors(project, require_result(project, "simple_ne"), source)
    browser.get(page.path.resolve().as_uri())


def texts(place, selector):
    return [found.text for found in place.find_elements(By.CSS_SELECTOR, selector)]


def listed(browser):
    return [line.rpartition(" · ")[2] for line in texts(browser, "article > small")]


def card(browser, query_id):
    return browser.find_elements(By.TAG_NAME, "article")[listed(browser).index(query_id)]


def choose(browser, menu, option):
    Select(browser.find_element(By.ID, menu)).select_by_value(option)
    return listed(browser)


def test_an_error_shows_its_working_and_every_accepted_answer(browser, project, source):
    answered_record(project, "simple_ne", source)
    open_errors(browser, project, source)
    assert "wrong on 4 of 5 questions (EM 20.00, F1 26.60)" in text_of(browser)
    assert listed(browser) == ["month", "more", "who", "when"]

    more = card(browser, "more")
    assert texts(more, "mark.plus") == ["12", "30"]  # after an emoji, which JavaScript counts twice
    assert "simple_ne: 42 from 12 + 30" in more.text

    who = card(browser, "who")
    assert texts(who, ".accepted b") == ["Ana Reyes; Bo Lind", "Reyes; Lind", "the owners"]
    assert "".join(texts(who, "mark.gold")).replace(" ", "") == "AnaReyesBoLind"
    assert texts(who, "mark.span.gold") == ["Reyes"]
    assert texts(who, ".passage") == [HARBOUR]

    month = card(browser, "month")
    assert texts(month, ".question mark.span") == ["June"]
    assert texts(month, ".passage mark.gold") == ["May", "May"]

    when = card(browser, "when")
    assert texts(when, "mark.gold") == ["3", "March", "1990"]
    assert texts(when, ".passage") == [ORCHARD]
    assert texts(browser, "h1") == ["Errors of <img src=x>"] and not texts(browser, "img")

    set_width(browser, 390)
    assert browser.execute_script("return document.documentElement.scrollWidth") <= 390
    assert browser.get_log("browser") == []


def test_an_answer_is_marked_as_a_whole_and_a_constant_is_shown(browser, project, source):
    passage = (
        "Of 1,200 (or 12.5%) only 12 came, 3.12 a day, to Oakley Oak and 港口 at a+b 大港口市."
    )
    accepted = ["12", "1200", "oak", "A+B", "港口市", " "]
    pairs = [{"query_id": "q", "question": "Which?", "answers": accepted}]
    write_data(source, {"p": {"passage": passage, "qa_pairs": pairs}})
    working = [Evidence("plus", "constants", 0, 0, "100"), at("minus", "12.5", passage)]
    answered_record(project, "simple_ne", source, {"q": ("e", "", GivenAnswer(["87.5"], working))})
    open_errors(browser, project, source)
    assert texts(browser, "article mark.gold") == ["12"]
    assert texts(browser, "article mark.also") == ["1,200", "Oak", "a+b", "港口市"]
    assert texts(browser, "article mark.minus") == ["12.5"]
    assert "87.5 from 100 − 12.5" in text_of(browser)


def test_each_filter_narrows_the_list_and_they_add_up(browser, project, source):
    read_drop(source).save(project.layout.data("corpus", "dev"))
    seal(project.layout.data("corpus"))
    answered_record(project, "simple_ne", source)
    open_errors(browser, project, None)
    assert "The slice listed is not offered: its file gone.txt is missing" in text_of(browser)
    for menu, option, expected in [
        ("type", "spans", ["who"]),
        ("head", "count", ["when"]),
        ("slice", "arithmetic", ["more", "when"]),
        ("kind-of-error", "No label", ["when"]),
        ("kind-of-error", "Wrong head", ["month"]),
        ("kind-of-error", "Right head, wrong answer", ["more", "who"]),
        ("kind-of-error", "Partly right (F1 above 0)", ["who"]),
    ]:
        assert choose(browser, menu, option) == expected
        Select(browser.find_element(By.ID, menu)).select_by_index(0)
    browser.find_element(By.ID, "text").send_keys(" JUNE\n")
    assert listed(browser) == ["month", "more", "who"]
    browser.find_element(By.ID, "in-passages").click()
    assert listed(browser) == ["month", "more"]
    assert choose(browser, "slice", "span") == ["month"]
    assert "question_span (1)" in text_of(browser) and "count (0)" in text_of(browser)
    assert choose(browser, "type", "date") == [] and "0 of 4 pass" in text_of(browser)


def test_many_errors_come_fifty_at_a_time_and_all_are_searched(browser, project, source):
    names = [f"q{number:03}" for number in range(70)]
    pairs = [{"query_id": name, "question": "How many?", "answer": "1"} for name in names]
    write_data(source, {"p": {"passage": "One.", "qa_pairs": pairs}})
    answered_record(
        project, "simple_ne", source, dict.fromkeys(names, ("own", "", GivenAnswer([])))
    )
    open_errors(browser, project, source)
    assert len(browser.find_elements(By.TAG_NAME, "article")) == 50
    browser.find_element(By.ID, "more").click()
    assert len(browser.find_elements(By.TAG_NAME, "article")) == 70
    assert not browser.find_element(By.ID, "more").is_displayed()
    browser.find_element(By.ID, "text").send_keys("q069")
    assert listed(browser) == ["q069"] and "(no answer)" in text_of(browser)


def test_examples_set_two_models_side_by_side_under_the_reports_notices(browser, project, source):
    older = project.parameters("simple_baseline").model_dump()
    older["training"]["epochs"] = 99
    older["data"]["generator"] = {"seed": 0, "passages": 1}
    swapped = {"more": ("count", "count", GivenAnswer(["18"])), "pears": ANSWERS["when"]}
    answered_record(project, "simple_ne", source)
    answered_record(project, "simple_baseline", source, ANSWERS | swapped, parameters=older)
    words = ["compare", "simple_ne", "simple_baseline", "--examples", "--source", source]
    browser.get(f"file://{command(*words)['examples']}")
    assert "Made-up data" in text_of(browser) and "simple_baseline is stale" in text_of(browser)
    assert "only the run simple_baseline-13 is right on 1, and only" in text_of(browser)
    assert listed(browser) == ["more", "pears"]
    assert texts(card(browser, "more"), ".down, .up") == ["simple_ne: 42", "simple_baseline: 18"]
    assert choose(browser, "outcome", "simple_ne right, simple_baseline wrong") == ["pears"]
    browser.get(f"file://{command(*words, '--slice', 'arithmetic')['examples']}")
    assert (
        Select(browser.find_element(By.ID, "slice")).first_selected_option.text == "arithmetic (2)"
    )
    choose(browser, "slice", "")
    browser.refresh()
    assert Select(browser.find_element(By.ID, "slice")).first_selected_option.text == "All"


def test_errors_takes_a_seed_or_a_further_set(project, source, in_tmp):
    folder = answered_record(project, "simple_ne", source)
    better = ANSWERS | {"more": ("count", "count", GivenAnswer(["18"]))}
    on_set = record_on(folder, "mine")
    answered_record(project, "simple_ne", source, better, folder=on_set, evaluated_on="mine")
    assert command("errors", "simple_ne", "--source", source, "--seed", 13) == {
        "page": str(in_tmp / "data/small/errors/simple_ne-13.html"),
        "errors": 4,
        "questions": 5,
        "disagreeing": 0,
    }
    found = command("errors", "simple_ne", "--on", "mine")
    assert found["errors"] == 3 and found["page"].endswith("simple_ne-13.mine.html")
    with pytest.raises(UserError, match=r"no record with seed 14\. Choose from: 13"):
        command("errors", "simple_ne", "--seed", 14)


def test_the_page_and_the_terminal_say_when_answers_and_scores_disagree(project, source, capsys):
    path = answered_record(project, "simple_ne", source) / "answers.json"
    path.write_text(path.read_text().replace('"7"', '"8"'))
    page = write_errors(project, require_result(project, "simple_ne"), source)
    assert (page.shown, page.disagreeing) == (5, 1)
    for text in (page.path.read_text(), capsys.readouterr().err):
        assert "disagree with its scores.csv on 1 of 5 questions" in text


GAME = "In Week 1, Ames kicked a field goal. Boyd kicked one of 45 yards."
COUNTS = {
    "tagged": ("tagged_count", "", GivenAnswer(["3"], [at("counted", "field goal", GAME)])),
    "blind": ("count", "", GivenAnswer(["2"])),
    "zero": ("arithmetic", "", GivenAnswer(["0"])),
    "year": ("count", "", GivenAnswer(["4"])),
}


@pytest.fixture
def counts_page(browser, project, source):
    def pairs(answer, *names):
        return [{"query_id": own, "question": "How many?", "answer": answer} for own in names]

    football = {"passage": GAME, "qa_pairs": pairs("1", "tagged", "blind", "zero")}
    history = {"passage": "The siege took 45 days.", "qa_pairs": pairs("45", "year")}
    write_data(source, {"nfl_1": football, "history_20": history})
    answered_record(project, "simple_ne", source, COUNTS)
    open_errors(browser, project, source)


def test_a_count_shows_what_was_counted_or_that_it_points_at_nothing(browser, counts_page):
    assert texts(card(browser, "tagged"), "mark.counted") == ["field goal"]
    assert "3 from counting in 1 shaded place" in card(browser, "tagged").text
    assert "2 (it points at nothing)" in card(browser, "blind").text
    assert "0 (it picked no number, so it points at nothing)" in card(browser, "zero").text
    (gold,) = browser.find_elements(By.CSS_SELECTOR, "article mark.gold")  # and not "Week 1"
    assert gold.text == "45" and gold.value_of_css_property("background-color").endswith(" 0)")


def test_the_filters_outlast_reload_back_and_a_link(browser, counts_page):
    def shown():
        menus = (Select(browser.find_element(By.ID, own)) for own in ("passage", "head"))
        typed = browser.find_element(By.ID, "text").get_property("value")
        return [menu.first_selected_option.text for menu in menus], typed, listed(browser)

    steps = [shown()]
    assert choose(browser, "passage", "nfl") == ["blind", "tagged", "zero"]
    steps.append(shown())
    browser.find_element(By.ID, "text").send_keys("ze")
    assert shown() == (["nfl (1)", "All"], "ze", ["zero"])
    steps.append(shown())
    browser.find_element(By.ID, "in-passages").click()
    link = browser.current_url
    browser.refresh()
    assert shown() == steps[-1] and not browser.find_element(By.ID, "in-passages").is_selected()
    for step in reversed(steps):
        browser.back()
        assert shown() == step
    browser.forward()
    assert shown() == steps[1]
    browser.switch_to.new_window()
    browser.get(f"{link}&head=gone")
    assert shown() == steps[-1] and browser.get_log("browser") == []


def test_a_hint_keeps_the_profile(project):
    with pytest.raises(UserError, match="`cnaqanet run best --profile fifth`"):
        command("errors", "best", "--profile", "fifth")
