"""Warnings for settings that are changed to no effect."""

import shutil

import pytest

from pipeline.config.edits import edited_params
from pipeline.config.ineffective import ineffective_settings
from pipeline.config.project import Project
from tests.support import ROOT, params


@pytest.fixture
def warnings(in_tmp):
    shutil.copy(ROOT / "params.yaml", in_tmp)

    def of(assignment, model, profile="demo", typed=False):
        draft = edited_params(profile, None, [assignment])
        catalogue = draft.project().catalogue
        chosen = [catalogue.model(model)]
        return ineffective_settings(catalogue, chosen, draft.assigned if typed else [])

    return of


@pytest.mark.parametrize("profile", params()["profiles"])
def test_the_shipped_parameters_give_none(profile):
    catalogue = Project.of(params(), profile).catalogue
    assert ineffective_settings(catalogue) == []
    for model in catalogue.models.values():
        assert ineffective_settings(catalogue, [model]) == []


@pytest.mark.parametrize("typed", [False, True], ids=["edited", "with --set"])
@pytest.mark.parametrize(
    ("assignment", "model", "reason"),
    [
        (
            "models.simple_ne.training.learning_rate=0.01",
            "simple_ne",
            "demo.overrides.training.learning_rate wins",
        ),
        ("models.simple_ne.training.learning_rate=0.0005", "simple_ne", "learning_rate wins"),
        ("models.simple_baseline.network.hidden=64", "simple_ne", "hidden wins"),
        ("defaults.training.epochs=7", "simple_ne", "overrides.training.epochs wins"),
        (
            "further.models.finetuned.network.pretrained=x",
            "best",
            "finetuned.network.pretrained wins",
        ),
        ("profiles.demo.overrides.training.warmup_steps=5", "best", "warmup_steps wins"),
        ("further.models.best.network.modelling_blocks=6", "best", "no head or body reads it"),
        ("further.models.best.encoder=bert", "best", "no head or body reads it"),
        ("models.naqanet.network.operands=3", "naqanet", "no head or body reads it"),
        ("models.naqanet.network.hints=true", "naqanet", "no head or body reads it"),
        ("models.naqanet.training.options.cosine.floor=0.1", "naqanet", "or schedule reads it"),
        ("defaults.training.pretrained_learning_rate=0.1", "naqanet", "no head or body reads it"),
        ("profiles.demo.overrides.models.best.network.layer_dropout=0", "best", "reads it"),
    ],
)
def test_a_hidden_or_unread_setting_is_named(warnings, assignment, model, reason, typed):
    (warning,) = warnings(assignment, model, typed=typed)
    assert warning.startswith(f"{assignment.partition('=')[0]} has no effect on ")
    assert f"{model}: " in warning and warning.endswith(reason)


@pytest.mark.parametrize(
    ("assignment", "model"),
    [
        ("models.simple_ne.network.dropout=0.2", "simple_ne"),
        ("further.models.best.training.epochs=1", "best"),
        ("further.models.three_operands.network={heads: {drop: [expression]}}", "three_operands"),
        ("models.simple_ne.network.modelling_blocks=2", "best"),  # its base reads it
        ("models.naqanet.network.hints=true", "simple_ne"),
    ],
)
def test_a_setting_that_works_or_is_anothers_is_not(warnings, assignment, model):
    assert warnings(assignment, model) == []


@pytest.mark.parametrize("typed", [False, True], ids=["edited", "with --set"])
@pytest.mark.parametrize("profile", ["small", "tuning", "fifth", "fifth_tuning"])
def test_a_profile_replaces_its_bases_setting_without_a_warning(warnings, profile, typed):
    own = f"profiles.{profile}.overrides"
    assert warnings(f"{own}.training.epochs=1", "naqanet", profile, typed) == []
    assert warnings(f"{own}.models.finetuned.training.epochs=1", "best", profile, typed) == []


def test_an_inherited_setting_is_named_where_it_is_written(warnings):
    assert warnings("profiles.tuning.overrides.training.epochs=1", "best", "tuning") == [
        "profiles.tuning.overrides.training.epochs has no effect on best: "
        "profiles.fifth.overrides.models.finetuned.training.epochs wins"
    ]


def test_a_bases_replaced_setting_is_named_only_if_it_was_typed(warnings):
    assignment = "profiles.fifth.overrides.training.epochs=1"
    assert warnings(assignment, "naqanet", "small") == []
    (warning,) = warnings(assignment, "naqanet", "small", typed=True)
    assert warning.endswith("profiles.small.overrides.training.epochs wins")


def test_a_typed_setting_is_named_even_for_a_model_that_is_not_run(warnings):
    assert len(warnings("models.naqanet.network.hints=true", "simple_ne", typed=True)) == 1


def test_what_nothing_reads_makes_no_other_run():
    values = params()
    values["further"]["models"]["best"]["network"]["modelling_blocks"] = 6
    values["further"]["models"]["best"]["encoder"] = "bert"
    assert Project.of(values).parameters("best") == Project.of(params()).parameters("best")
