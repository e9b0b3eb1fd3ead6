"""Studies that are stated as designs, and the models that follow from them."""

from itertools import combinations

import numpy as np
import pytest

from pipeline.config.fractions import fewest_models, fraction
from pipeline.config.ineffective import ineffective_settings
from pipeline.config.project import Project
from pipeline.core.errors import UserError
from tests.support import params

pytestmark = pytest.mark.usefixtures("in_tmp")

SWITCHES = {
    "network.hints": [True, False],
    "numbers": ["paper", "extended"],
    "network.constants": [[], [1, 100]],
    "network.operands": [2, 3],
    "spans": {"one": {"network": {"heads": {"drop": ["multi_span"]}}}, "several": None},
    "counter": {
        "blind": {"network": {"heads": {"drop": ["question_count"], "add": ["count"]}}},
        "seeing": {},
    },
    "network.dropout": [0.1, 0.2],
}


def project_with(profile="demo", **studies):
    values = params()
    values["studies"] |= {name: {"baseline": "simple_ne"} | s for name, s in studies.items()}
    return Project.of(values, profile)


def models_of(**study):
    return project_with(mine=study).catalogue.study("mine").models


def dropout(rate):
    return {"network": {"dropout": rate}}


def test_vary_gives_the_baseline_and_each_change_alone():
    vary = {
        "no_hints": {"network": {"hints": False}},
        "two": {"title": "Two", "network": {"operands": 2}},
    }
    project = project_with(why={"baseline": "best", "seeds": [2, 1], "vary": vary})
    study = project.catalogue.study("why")
    assert study.labels == {"best": "Best", "why-no_hints": "no_hints", "why-two": "Two"}
    best, changed = (project.parameters(name).deciding() for name in ("best", "no_hints"))
    assert changed == best | {"network.hints": False}
    runs = project.choose(study="why")
    assert [(run.model.name, run.seed) for run in runs] == [
        (m, s) for s in (2, 1) for m in study.models
    ]
    assert {run.stage_file.path for run in runs} == {"studies/why/dvc.yaml"}
    assert runs[0].model.stage_file.path == "studies/dvc.yaml"
    assert [run.seed for run in project.choose(["best"])] == [13]


@pytest.mark.parametrize("stated", [{"models": ["simple_ne"]}, {"vary": {"one": dropout(0.2)}}])
@pytest.mark.parametrize(("own", "elsewhere"), [({}, {13}), ({"seeds": [7]}, {7})])
def test_a_study_can_have_other_seeds_on_one_profile(stated, own, elsewhere):
    study = stated | own | {"seeds_on": {"small": [1, 2]}}
    for profile, seeds in {"small": {1, 2}, "demo": elsewhere}.items():
        assert {run.seed for run in project_with(profile, mine=study).choose(study="mine")} == seeds


def test_steps_add_up_and_meet_the_listed_models():
    steps = {"numbers": {"numbers": "paper"}, "bert": {"encoder": "bert"}, "more": dropout(0.2)}
    project = project_with(road={"baseline": "simple_baseline", "steps": steps})
    models = ["simple_baseline", "simple_ne", "simple_ne_bert", "road-more"]
    assert [model for _, model in project.catalogue.study("road").steps] == models
    assert project.parameters("road-more").encoder == project.parameters("simple_bert").encoder
    assert project.catalogue.model("road-bert").name == "simple_ne_bert"


def test_a_grid_has_every_combination_and_wins_over_the_profile():
    sizes = {
        "narrow": {"network": {"hidden": 64, "attention_heads": 4}},
        192: {"network": {"hidden": 192}},
    }
    project = project_with(
        rates={"grid": {"training.learning_rate": [0.001, 1e-05], "size": sizes}}
    )
    study = project.catalogue.study("rates")
    found = {cell: project.parameters(model) for cell, model in study.cells.items()}
    assert {cell: (p.training.learning_rate, p.network.hidden) for cell, p in found.items()} == {
        (0, 0): (0.001, 64), (0, 1): (0.001, 192), (1, 0): (1e-5, 64), (1, 1): (1e-5, 192),
    }  # fmt: skip
    assert study.models[0] == study.baseline == "rates-size_narrow-learning_rate_0_001"
    assert [factor.values for factor in study.factors] == [[0.001, 1e-5], None]
    assert ineffective_settings(project.catalogue) == []


def test_words_change_labels_and_neither_a_name_nor_the_design():
    quick = {"training": {"batch_size": 32}}
    bare = {"network.dropout": [0.1, 0.3], "pace": {"values": None, "title": quick}}
    worded = {
        "network.dropout": {"title": "Noise", "values": [0.1, 0.3], "titles": ["low", "high"]},
        "pace": {"description": "Of steps.", "values": {"title": "slow"}, "title": quick},
    }
    before = project_with(mine={"grid": bare})
    after = project_with(mine={"grid": worded, "title": "Mine", "description": "A trial."})
    study = after.catalogue.study("mine")
    assert study.models == before.catalogue.study("mine").models
    assert after.studies["mine"].design == before.studies["mine"].design
    assert (study.description, study.factors[1].description) == ("A trial.", "Of steps.")
    assert study.labels["mine-dropout_0_3"] == "Noise high, pace slow"
    assert study.levels_of("mine-dropout_0_3") == {"network.dropout": "high", "pace": "slow"}


def test_the_models_of_many_factors_are_numbered_and_commands_take_the_number():
    catalogue = project_with().catalogue
    study = catalogue.study("why")
    assert list(study.labels.values()) == [f"why.{number}" for number in range(1, 17)]
    assert [catalogue.model(label).name for label in study.labels.values()] == study.models
    assert study.levels_of("minilm")["network.hints"] == "with"
    assert study.levels_of("best") == {}


def test_added_heads_take_the_place_of_dropped_ones():
    swap = {"network": {"heads": {"drop": ["arithmetic"], "add": ["expression"]}}}
    more = {"network": {"heads": {"add": ["multi_span"]}}}
    assert models_of(vary={"a": swap, "b": more}) == ["simple_ne", "expression", "multi_span"]


def test_names_stay_when_a_study_grows_or_is_reordered():
    rates, shares = {"network.dropout": [0.1, 0.2]}, {"training.share": [0.5, 1]}
    small = set(models_of(grid=rates))
    assert small == {"simple_ne", "mine-dropout_0_2"}
    assert small < set(models_of(grid={"network.dropout": [0.3, 0.2, 0.1]}))
    assert small < set(models_of(grid=rates | shares)) == set(models_of(grid=shares | rates))


def test_any_value_gives_a_name_of_its_own():
    checkpoints = ["a/b", "a_b", "a b; rm", "x" * 80, "x" * 81]
    names = models_of(baseline="best", grid={"network.pretrained": checkpoints})
    assert len(set(names)) == 5
    assert all(len(name) <= 64 and name.replace("-", "_").isidentifier() for name in names)


def test_the_same_parameters_are_one_model_which_keeps_a_name_that_it_was_run_under():
    studies = {"b": {"vary": {"more": dropout(0.2), "again": dropout(0.2)}}}
    project = project_with(**studies)
    assert project.catalogue.study("b").models == ["simple_ne", "b-again"]
    project.layout.published("b-again-13").mkdir(parents=True)
    studies["a"] = {
        "baseline": "simple_baseline",
        "grid": {"network.dropout": [0.2], "numbers": ["paper"]},
    }
    catalogue = project_with(**studies).catalogue
    assert catalogue.study("a").models == ["b-again"]
    assert len(catalogue.runs("b-again")) == 1


@pytest.mark.parametrize(("most", "models"), [(8, 8), (15, 8), (16, 16), (999, 128)])
def test_a_fraction_holds_the_baseline_and_is_balanced(most, models):
    study = {"baseline": "best", "grid": SWITCHES, "max_models": most}
    found = project_with(mine=study).catalogue.study("mine")
    assert len(found.models) == models and found.baseline == "best"
    signs = 2 * np.array(list(found.cells)) - 1
    assert (signs.T @ signs == models * np.eye(7)).all()
    assert set(models_of(**study | {"grid": dict(reversed(SWITCHES.items()))})) == set(found.models)


def resolution(factors, models):
    """The fewest factors whose product is the same in every model, looked for up to five."""
    signs = 1 - 2 * np.array(fraction(factors, models))
    for size in range(1, 6):
        if any(np.ptp(signs[:, c].prod(axis=1)) == 0 for c in combinations(range(factors), size)):
            return size
    return 6


@pytest.mark.parametrize(
    ("factors", "models", "textbook"),
    [
        (3, 4, 3), (4, 8, 4), (5, 8, 3), (7, 8, 3), (5, 16, 5), (6, 16, 4), (7, 16, 4), (8, 16, 4),
        (9, 16, 3), (10, 16, 3), (15, 16, 3), (6, 32, 6), (7, 32, 4), (8, 32, 4), (9, 32, 4),
        (10, 32, 4), (16, 32, 4), (8, 64, 5), (9, 64, 4), (9, 128, 6), (10, 128, 5), (11, 128, 5),
    ],
)  # fmt: skip
def test_a_fraction_has_the_textbooks_resolution(factors, models, textbook):
    assert models >= fewest_models(factors)
    assert len(set(fraction(factors, models))) == models
    assert resolution(factors, models) == textbook


@pytest.mark.parametrize(
    ("study", "message"),
    [
        ({"vary": {"one": {"network": {"hiden": 8}}}}, r"'mine', 'one'.*'network.hiden'"),
        ({"vary": {"one": {"netwrok": {}}}}, r"studies.mine.vary.one.netwrok"),
        ({"vary": {"one": dropout(2)}}, r"'mine', 'one'.*network.dropout"),
        ({"vary": {"one": {"numbers": "papre"}}}, r"'mine', 'one'.*Did you mean 'paper'"),
        ({"vary": {"one": dropout(0.1)}}, r"'mine'.*'one'.*changes nothing.*network.dropout"),
        ({"vary": {"one": None}}, r"'mine'.*'one'.*sets no key"),
        ({"vary": {"one": {"network": {"hints": True}}}}, r"'one'.*nothing reads.*network.hints"),
        ({"vary": {"one": {"training": {"checkpoint_seconds": 9}}}}, r"'one'.*changes nothing"),
        ({"vary": {"a b": dropout(0.2)}}, r"only letters"),
        ({"steps": {"one": dropout(0.2), "two": dropout(0.2)}}, r"'two'.*changes nothing"),
        ({"grid": {"network.dropuot": [0.1]}}, r"'mine'.*Did you mean 'network.dropout'"),
        ({"grid": {"network.dropout": 0.2}}, r"'network.dropout'.*should be a list"),
        ({"grid": {"numbers": {"values": ["paper"], "titles": []}}}, r"mine.*one title for each"),
        ({"grid": {"numbers": {"values": ["paper"], "titel": "N"}}}, r"mine.*no level.*'titel'"),
        ({"grid": {"a": {"title": "b", "x": {}}, "b": {"y": {}}}}, r"mine.*the same title"),
        ({"grid": {"network.dropout": [0.2, 0.2]}}, r"'network.dropout'.*change nothing"),
        ({"grid": {"network.dropout": [0.2, 7]}}, r"'mine', 'dropout 7'.*network.dropout"),
        ({"grid": {"network.operands": [2, 3]}}, r"'network.operands'.*nothing reads"),
        ({"grid": {"size": {"big": {"netwrok": {}}}}}, r"'mine', 'size'.*big.netwrok"),
        (
            {"grid": {"network.dropout": [0.2], "b": {"x": dropout(0.3)}}},
            r"both set network.dropout",
        ),
        ({"grid": {"network.dropout": [0, 0.1, 0.2]}, "max_models": 2}, r"two levels a factor"),
        ({"baseline": "best", "grid": SWITCHES, "max_models": 4}, r"at least 8 for 7 factors"),
        ({"vary": {"one": dropout(0.2)}, "max_models": 4}, r"fraction of a `grid`"),
        ({"vary": {"one": dropout(0.2)}, "models": ["simple_ne"]}, r"has `models` and `vary`"),
        ({}, r"needs one of"),
        (
            {"baseline": "simple_en", "vary": {"one": dropout(0.2)}},
            r"'mine'.*Did you mean 'simple_ne'",
        ),
        ({"grid": {f"key{n}": list(range(10)) for n in range(9)}}, r"1,000,000,000 runs"),
        ({"grid": {"training.epochs": [*range(1, 502)]}, "seeds": [1, 2]}, r"'mine'.*1,002 runs"),
        (
            {"grid": {"training.epochs": [*range(1, 502)]}, "seeds_on": {"demo": [1, 2]}},
            r"'mine'.*1,002 runs",
        ),
        ({"models": ["simple_ne"], "seeds_on": {"smal": [1]}}, r"'mine'.*Did you mean 'small'"),
        ({"models": ["simple_ne"], "seeds_on": {"small": [1, 1]}}, r"seeds_on.*none twice"),
    ],
)
def test_a_mistake_names_the_study_the_entry_and_the_key(study, message):
    with pytest.raises(UserError, match=message):
        project_with(mine=study).choose(study="mine")


@pytest.mark.parametrize("counter", [[], ["question_count"]])
def test_no_shipped_design_is_in_the_way_of_other_default_heads(counter):
    values = params()
    values["defaults"]["network"]["heads"] = [
        "passage_span",
        "question_span",
        "arithmetic",
        *counter,
    ]
    assert len(Project.of(values).choose(study="table1")) == 5


def test_a_change_that_one_profile_has_already_stops_only_its_own_study_there():
    study = {"vary": {"short": {"training": {"epochs": 3}}}}
    assert len(project_with("small", mine=study).choose(study="mine")) == 2
    on_demo = project_with(mine=study)
    assert len(on_demo.choose(study="table2")) == 2
    with pytest.raises(UserError, match=r"on profile 'demo'.*'short'.*changes nothing"):
        on_demo.choose(study="mine")


def test_a_setting_that_only_some_cells_read_merges_the_others():
    head = {
        "plain": {},
        "valid": {"network": {"heads": {"drop": ["arithmetic"], "add": ["expression"]}}},
    }
    project = project_with(mine={"grid": {"head": head, "network.operands": [2, 3]}})
    study = project.catalogue.study("mine")
    assert len(study.cells) == 4 and len(study.models) == 3
    assert ineffective_settings(project.catalogue) == []
