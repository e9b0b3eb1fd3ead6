"""A study's tables, and `compare`, on the sets of `evaluate_on`."""

from pathlib import Path

import pytest

from pipeline.analysis.pair import compare_models
from pipeline.analysis.report import write_report
from pipeline.config.project import Project
from pipeline.core.errors import UserError
from tests.analysis.own_data import own_params
from tests.analysis.support import csv_rows, tables_of
from tests.records import fake_record, first

MODELS = ("simple_ne", "simple_bert", "simple_baseline")


@pytest.fixture
def project(in_tmp, no_figures):
    """BERT gains on the scored questions and loses on `news`, where three runs have no record."""
    sets = {"news": {"source": "news.json"}, "sport": {"source": "sport.json"}}
    values = own_params({"spans": {"type": "span"}}, MODELS, evaluate_on=sets)
    project = Project.of(values | {"seeds": [1, 2]})
    for model, count in zip(MODELS, [3, 5, 1], strict=True):
        for seed in project.seeds:
            fake_record(project, model, first(count), seed)
    for seed in project.seeds:
        fake_record(project, "simple_ne", first(9), seed, on="news", training_hash="other")
    fake_record(project, "simple_bert", first(4), 1, on="news")
    return project


def test_each_set_has_its_tables_and_names_the_runs_that_it_lacks(project):
    printed = write_report(project)
    assert csv_rows("analysis/own-differences")["Simple Baseline + BERT"]["EM"] == "20.0"
    gain = csv_rows("analysis/own-on-news-differences")["Simple Baseline + BERT"]
    assert (gain["EM"], gain["Verdict"]) == ("-50.0", "lower (noise assumed)")
    assert csv_rows("analysis/own-on-news-slices")["Simple Baseline + BERT"]["spans EM"] == "40.0"
    assert "On the set news: Scored so far: 2 of 3 models. The highest F1 is 92.50" in printed

    news = Path("reports/small/analysis/own-on-news-scores.md").read_text()
    assert "no record on this set: simple_baseline-1 and simple_baseline-2." in news
    assert "no record on this set: simple_bert-2." in news
    assert "simple_ne-1, simple_ne-2 against simple_bert-1" in news
    # The paper's figures, and the epoch's flattery, belong to the scored questions.
    assert "paper" not in news and "Epochs were picked" not in news
    sport = tables_of(project)["on-sport-scores"]
    assert not sport.rows and "simple_ne-1, simple_ne-2" in sport.notes[0]


def test_compare_on_a_set(project):
    pair = compare_models(project, "simple_ne", "simple_bert", on="news")
    assert (pair.em.delta, pair.seed_noise, pair.as_json()["on"]) == (-50, "borrowed", "news")
    assert "simple_bert-2" in " ".join(pair.notes)
    within = compare_models(project, "simple_ne", "simple_bert", "spans", "news")
    assert within.em.delta == pytest.approx(-40)
    assert within.lines()[0].startswith("simple_bert minus simple_ne on news in spans (50 q")
    with pytest.raises(UserError, match="no record of simple_baseline-1, simple_baseline-2 on"):
        compare_models(project, "simple_ne", "simple_baseline", on="news")
    with pytest.raises(UserError, match="Did you mean 'news'"):
        compare_models(project, "simple_ne", "simple_bert", on="new")


def test_a_set_without_a_source_shows_only_if_it_has_records(project):
    sets = {"news": {"source": None}, "sport": {"source": None}}
    tables = tables_of(Project.of(own_params({}, MODELS, evaluate_on=sets) | {"seeds": [1, 2]}))
    assert tables["on-news-scores"].rows and "on-sport-scores" not in tables
