"""What a comparison says of its runs, and when it refuses to pair them."""

import json

import pytest
from typer.testing import CliRunner

from pipeline.analysis import causes
from pipeline.analysis.notes import notices
from pipeline.analysis.pair import compare_models
from pipeline.analysis.profile import ProfileAnalysis
from pipeline.analysis.results import load_result
from pipeline.analysis.tables.claims import claims_table
from pipeline.cli import reading
from pipeline.cli.app import app
from pipeline.config.project import Project
from pipeline.core.errors import UserError
from tests.analysis.support import tables_of
from tests.records import fake_record, first, scattered
from tests.support import params

PAIR = ("simple_baseline", "simple_ne")
COUNT = "pipeline/heads/count.py"


@pytest.fixture
def project(in_tmp):
    return Project.of(params() | {"seeds": [13, 14, 15]}, "small")


def notes_of(project, kind="scores", study="table1"):
    return " ".join(tables_of(project, study)[kind].notes)


@pytest.fixture
def compare(project, monkeypatch):
    """Gives what the command `compare` prints as JSON for two models."""
    monkeypatch.setattr(reading, "open_project", lambda profile: project)
    return lambda *pair: json.loads(CliRunner().invoke(app, ["compare", *pair, "--json"]).stdout)


def train(project, model, counts, **changes):
    for seed, count in zip(project.seeds, counts, strict=False):
        fake_record(project, model, scattered(count), seed, **changes)


def test_seed_noise_is_unknown_then_borrowed_then_measured(project, compare):
    train(project, "simple_baseline", [60])
    train(project, "simple_ne", [140])
    # No lender, since it cannot be paired.
    train(project, "naqanet", [20, 60, 100], questions_hash="other")
    alone = compare(*PAIR)
    assert (alone["seed_noise"], alone["verdict"]) == ("unknown", "no verdict: one seed")
    assert "covers passages only" in " ".join(alone["notes"])
    assert "over passages only" in tables_of(project, "table1")["differences"].title

    train(project, "kept_hyphens", [56, 60, 64])
    borrowed = compare(*PAIR)
    assert (borrowed["seed_noise"], borrowed["verdict"]) == ("borrowed", "higher (noise assumed)")
    assert borrowed["f1"]["low"] < alone["f1"]["low"] - 1
    assert "borrowed from kept_hyphens," in " ".join(borrowed["notes"])
    assert "borrowed from kept_hyphens," in notes_of(project, "differences")
    (in_report,) = tables_of(project, "table1")["differences"].column("F1")
    assert in_report._asdict() == borrowed["f1"]

    train(project, "simple_baseline", [60, 61])
    train(project, "simple_ne", [140, 141])
    assert compare(*PAIR)["seed_noise"] == "measured"


def test_noise_is_borrowed_from_models_with_the_same_body_if_there_are_any(project, compare):
    for model, count in {"simple_baseline": 60, "simple_ne": 140, "best": 200}.items():
        train(project, model, [count])
    train(project, "kept_hyphens", [40, 60, 80])
    before = compare(*PAIR)
    assert "best is assumed. It is borrowed from kept_hyphens" in " ".join(
        compare("simple_ne", "best")["notes"]
    )

    # Far quieter, and so it would narrow the others' intervals.
    train(project, "minilm", [180, 181, 180])
    assert compare(*PAIR) == before
    notes = " ".join(compare("simple_ne", "best")["notes"])
    assert "of simple_ne is assumed. It is borrowed from kept_hyphens" in notes
    assert "of best is assumed. It is borrowed from minilm" in notes


def test_a_study_that_names_no_seeds_counts_those_that_another_gave_its_models(in_tmp):
    pair = {"baseline": PAIR[0], "models": list(PAIR)}
    studies = {"three": pair | {"seeds": [13, 14, 15]}, "one": pair | {"seeds": [13]}, "any": pair}
    project = Project.of(params() | {"studies": studies}, "small")
    for model, counts in zip(PAIR, [(60, 62, 64), (90, 72, 74)], strict=True):
        for seed, count in zip((13, 14, 15), counts, strict=True):
            fake_record(project, model, scattered(count), seed)
    gains = {name: tables_of(project, name)["differences"].column("EM")[0] for name in studies}
    assert gains["any"] == gains["three"]
    assert (gains["one"].delta, gains["any"].delta) == pytest.approx((15, 25 / 3))
    assert [run.seed for run in project.choose(study="any")] == [13, 13]


@pytest.mark.parametrize(
    ("key", "values", "cause", "line"),
    [
        ("code", [{COUNT: "a"}, {COUNT: "b"}], "code (heads/count)", "code: heads/count"),
        ("training_hash", "ab", "training questions", "training questions: a → b"),
        ("training_answers_hash", "ab", "training answers", "training answers: a → b"),
    ],
)
def test_other_code_or_training_data_is_named(project, key, values, cause, line):
    for model, value in zip(PAIR, values, strict=True):
        fake_record(project, model, first(3), **{key: value})
    pair = compare_models(project, *PAIR)
    assert causes.describe(pair.differs).index(line) == (2 if key == "code" else 0)
    assert f"These runs differ in {cause}" in " ".join(pair.notes)
    assert line in tables_of(project, "table1")["differences"].column("What differs")[0]

    fake_record(project, "naqanet", first(3), 13, **{key: values[0]})
    fake_record(project, "naqanet", first(3), 14, **{key: values[1]})
    left_out = f"naqanet-14 is left out: it has other settings (the {cause})"
    assert left_out in notes_of(project, study="table2")


def test_what_a_record_does_not_know_is_no_difference(project):
    fake_record(project, "simple_baseline", first(3), code={COUNT: "a"}, answers_hash="a")
    fake_record(project, "simple_ne", first(3), code=None)
    pair = compare_models(project, *PAIR)
    assert list(pair.differs) == ["numbers.extractor", "numbers.tokens"]
    assert "differ" not in " ".join(pair.notes)


def with_a_number_made_a_span(folder):
    """As a record without a hash of its answers looks after one of them was corrected."""
    scores, metrics = folder / "scores.csv", folder / "metrics.json"
    scores.write_text(scores.read_text().replace(",number,", ",span,", 1))
    metrics.write_text(json.dumps(json.loads(metrics.read_text()) | {"by_type": {}}))


@pytest.mark.parametrize(
    ("changes", "reason", "message"),
    [
        ({"questions_hash": "other"}, "other questions", "different questions"),
        ({"answers_hash": "other"}, "other answers", "different answers"),
        (None, "other answers", "different answers"),
    ],
)
def test_nothing_is_paired_across_questions_or_answers(project, changes, reason, message):
    def odd_record(model, seed):
        folder = fake_record(project, model, first(9), seed, **changes or {})
        if not changes:
            with_a_number_made_a_span(folder)

    for model in ("simple_baseline", "simple_bert", "simple_ne_bert"):
        for seed in (14, 15):
            fake_record(project, model, first(3), seed, answers_hash="same")
    odd_record("simple_ne", 13)
    odd_record("simple_bert", 13)
    with pytest.raises(UserError, match=message):
        compare_models(project, *PAIR)
    tables = tables_of(project, "table1")
    assert tables["scores"].column("Full F1")[1].ours == reason
    assert tables["differences"].column("F1")[0] == reason
    assert tables["effects"].column("F1") == [reason] * 3
    assert len(tables["types"].rows) == len(tables["errors"].rows) == 3
    assert load_result(project, "simple_bert").mean("em") == 30
    assert f"simple_bert-13 is left out: it has {reason}" in notes_of(project)


@pytest.mark.parametrize(
    ("test_hash", "questions", "shown"),
    [("a", 9, "+2.00"), ("b", 9, "other test sets"), (None, 8, "other test sets")],
)
def test_test_scores_of_different_files_are_not_subtracted(project, test_hash, questions, shown):
    fake_record(
        project, "naqanet", first(1), test={"em": 1, "f1": 2, "questions": 9}, test_hash="a"
    )
    test = {"em": 2, "f1": 4, "questions": questions}
    fake_record(project, "cnaqanet", first(2), test=test, test_hash=test_hash)
    assert claims_table(ProfileAnalysis(project)).column("Ours")[-1] == shown
    comparable = shown == "+2.00"
    assert ("different files" not in notes_of(project, study="table2")) == comparable
    assert tables_of(project, "table2")["scores"].column("Test F1")[1].is_best == comparable


def test_many_differences_are_no_ablation_and_idle_ones_are_not_listed(project):
    parameters = project.parameters("simple_ne").with_values({"training.precision": "fp32"})
    fake_record(project, "simple_ne", first(3), parameters=parameters.model_dump())
    fake_record(project, "best", first(8))
    fake_record(project, "simple_bert", first(4))
    pair = compare_models(project, "simple_ne", "best")
    assert "no ablation" in pair.notes[0] and "no ablation" in notes_of(
        project, "differences", "beyond"
    )
    assert not {"training.precision", "training.checkpoint_seconds"} & pair.differs.keys()
    assert "no ablation" not in " ".join(compare_models(project, "simple_ne", "simple_bert").notes)
    fake_record(project, "simple_bert", first(4), hardware={"precision": "bf16"})
    assert "training.precision" in compare_models(project, "simple_ne", "simple_bert").differs


def test_scored_questions_that_were_trained_on_are_counted_under_the_tables(project):
    fake_record(project, "simple_baseline", first(3), trained_on=0)
    assert "trained on" not in notes_of(project)
    fake_record(project, "simple_ne", first(3), trained_on=7)
    for kind in ("scores", "differences"):
        assert "7 of the scored questions were also trained on." in notes_of(project, kind)


def test_notes_on_how_an_epoch_was_picked(project):
    fake_record(project, "simple_baseline", first(3), best_epoch=1)
    fake_record(project, "simple_ne", first(3), best_epoch=2)
    assert "picked on the scored questions" in notes_of(project)
    assert "The last epoch was the best for simple_ne-13," in notes_of(project)
    parameters = project.parameters("naqanet").model_dump()
    parameters["data"]["choose_on"] = "aside"
    fake_record(project, "naqanet", first(3), parameters=parameters, best_epoch=1)
    assert "poch" not in notes_of(project, study="table2")


def test_a_changed_parameter_makes_a_record_stale_but_precision_does_not(project):
    for model in PAIR:
        fake_record(project, model, first(3))
    values = params()
    values["defaults"]["training"]["precision"] = "bf16"
    values["models"]["simple_ne"]["network"] = {"dropout": 0.2}
    today = Project.of(values, "small")
    assert notices(load_result(today, model) for model in PAIR)[1:] == [
        "simple_ne is stale: since its run, network.dropout changed."
    ]
    assert tables_of(today, "table1")["scores"].column("Model")[1].endswith("NE (stale)")
