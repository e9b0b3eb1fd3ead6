"""`training.start_from`, as far as params.yaml decides it."""

import pytest

from pipeline.config.project import Project
from pipeline.core.errors import UserError
from pipeline.identity.longer_runs import next_shorter
from pipeline.identity.today import Today
from tests.support import params


def project_with(studies=None, **models):
    values = params()
    values["further"]["models"] |= {
        name: {"base": "simple_ne", **entry} for name, entry in models.items()
    }
    values["studies"] |= studies or {}
    return Project.of(values)


def starting(source, **more):
    return {"training": {"start_from": source}, **more}


def test_a_source_is_run_first_with_each_seed():
    study = {"baseline": "second", "seeds": [1, 2], "vary": {"third": starting("second")}}
    project = project_with({"own": study}, first={}, second=starting("first"))
    names = ["first", "second", "own-third"]
    assert [run.name for run in project.choose(study="own")] == [
        f"{name}-{seed}" for seed in (1, 2) for name in names
    ]


@pytest.mark.parametrize(
    ("models", "message"),
    [
        ({"a": starting("a")}, "circle: a → a"),
        ({"a": starting("b"), "b": starting("a")}, "circle: b → a → b"),
        ({"a": starting("simple_nee")}, "Did you mean 'simple_ne'"),
        ({"a": starting("no/folder")}, "is no exported model"),
        ({"a": starting("naqanet")}, "network.modelling_blocks is 6 there, and 1 here"),
        ({"a": starting("finetuned")}, "network.body is finetuned there, and qanet here"),
        ({"a": starting("simple_bert")}, "encoder is google/bert.* there, and none here"),
    ],
)
def test_a_source_that_cannot_serve_is_refused(models, message):
    with pytest.raises(UserError, match=message):
        project_with(**models).choose(["a"])


def test_a_source_counts_by_what_makes_it_and_not_by_its_name():
    def changes(name, **source):
        project = project_with(a=starting(name), **{name: source})
        return Today(project).stale_in(made, project.parameters("a"))

    before = project_with(a=starting("b"), b={})
    made = Today(before).provenance(before.parameters("a"))
    assert changes("b") == changes("renamed") == []
    assert changes("b", training={"l2": 0}) == ["the weights of b"]
    assert changes("b", network={"heads": {"add": ["multi_span"]}}) == ["the weights of b"]


@pytest.mark.parametrize(
    ("training", "chain"),
    [({}, [(4, 2), (10, 4)]), ({"decay": "cosine"}, []), ({"practice": 10}, [])],
)
def test_runs_follow_each_other_only_where_their_steps_are_the_same(training, chain):
    study = {"baseline": "a", "seeds": [1, 2], "grid": {"training.epochs": [10, 2, 4]}}
    runs = project_with({"own": study}, a={"training": training}).choose(study="own")
    pairs = next_shorter(runs).items()
    assert all(run.seed == shorter.seed for run, shorter in pairs)
    epochs = [tuple(run.model.parameters.training.epochs for run in pair) for pair in pairs]
    assert sorted(epochs) == sorted(chain * 2)
