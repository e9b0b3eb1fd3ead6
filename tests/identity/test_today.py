"""What makes a record stale, and which seeds are one row."""

import pytest

from pipeline.analysis.notes import caveats
from pipeline.analysis.results import load_result
from pipeline.config.project import Project
from pipeline.embeddings import weights
from pipeline.embeddings.weights import PINNED, Weights, exact_checkpoint, weights_of
from pipeline.identity.kept import Edit, Kept, Statement, model_key
from pipeline.identity.today import Today
from pipeline.orchestration.plan import Planner
from tests.records import fake_record, first
from tests.support import drop_json, params, write

pytestmark = pytest.mark.usefixtures("in_tmp")
BERT, COUNT = "google-bert/bert-base-uncased", "pipeline/heads/count.py"


def project_with(bert=BERT, source=None):
    values = params() | {"seeds": [13, 14, 15]}
    values["profiles"]["small"]["encoders"]["bert"] = bert
    values["profiles"]["small"]["data"]["source"] = source
    return Project.of(values, "small")


def current_record(project, model, seed=13, **changes):
    made = Today(project).provenance(project.parameters(model))
    known = made.model_dump(exclude={"seed", "parameters"})
    fake_record(project, model, first(3), seed, **{k: v for k, v in known.items() if v} | changes)


def planned(project, model):
    found = Planner(project).plan(project.choose([model])).runs[0]
    return found.state, found.why


def test_another_source_outdates_a_record_before_any_stage_has_run(in_tmp):
    for count in (20, 30):
        write(in_tmp / f"{count}.json", drop_json(count))
    current_record(project_with(source="20.json"), "simple_ne")
    assert planned(project_with(source="20.json"), "simple_ne")[0] == "published"
    state, why = planned(project_with(source="30.json"), "simple_ne")
    assert state == "stale" and "other training questions" in why


@pytest.mark.parametrize("odd_seeds", [[13], [13, 14]])
@pytest.mark.parametrize("cause", ["training.l2", "the code (heads/count)"])
def test_seeds_that_were_made_otherwise_are_left_out_of_the_row(cause, odd_seeds):
    project = project_with()
    other = project.parameters("simple_ne").with_values({"training.l2": 0.5}).model_dump()
    odd = {"parameters": other} if cause == "training.l2" else {"code": {COUNT: "other"}}
    for seed in project.seeds:
        current_record(project, "simple_ne", seed, **odd if seed in odd_seeds else {})
    result = load_result(project, "simple_ne")
    assert {record.summary.seed for record in result.records}.isdisjoint(odd_seeds)
    assert result.stale_in == []
    assert f"simple_ne-13 is left out: it has other settings ({cause})" in caveats([result])[0]


def test_a_kept_edit_counts_for_its_models_alone_and_only_as_a_whole():
    project = project_with()
    now = Today(project).code.of_training(project.parameters("simple_ne"))
    files = {path: ("before", now[path]) for path in (COUNT, "pipeline/model/layers.py")}
    models = {model_key(project.parameters(name)): name for name in ("simple_ne", "naqanet")}
    edit = Edit(of="code", files=files, models=models)
    Kept(statements=[Statement(why="Tidier", since="abc", edits=[edit])]).save()
    for name in ("simple_ne", "simple_baseline"):
        current_record(project, name, code=now | dict.fromkeys(files, "before"))
    current_record(project, "naqanet", code=now | {COUNT: "before"})
    assert load_result(project, "simple_ne").stale_in == []
    assert planned(project, "simple_baseline") == ("stale", "code: heads/count, model/layers")
    assert planned(project, "naqanet") == ("stale", "code: heads/count")


def test_naming_a_records_own_revision_keeps_it_current_and_another_does_not():
    fake_record(project_with(), "simple_bert", first(3))  # which names no revision
    assert planned(project_with(f"{BERT}@{PINNED[BERT]}"), "simple_bert")[0] == "published"
    assert planned(project_with(f"{BERT}@{'0' * 40}"), "simple_bert")[0] == "stale"


def test_a_moved_branch_outdates_a_record_whose_model_keeps_its_commit(in_tmp, monkeypatch):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(in_tmp / "hub"))
    cached = in_tmp / "hub/models--some--encoder"

    def move_branch(commit):
        (cached / "snapshots" / commit).mkdir(parents=True)
        (cached / "snapshots" / commit / "config.json").touch()
        (cached / "refs").mkdir(exist_ok=True)
        (cached / "refs/main").write_text(commit)

    project = project_with("some/encoder")
    move_branch("a" * 40)
    then = weights_of("some/encoder")
    current_record(project, "simple_bert")
    move_branch("b" * 40)
    assert planned(project, "simple_bert") == ("stale", "other weights of some/encoder")
    assert exact_checkpoint("some/encoder", then) == f"some/encoder@{'a' * 40}"
    assert planned(project_with(f"some/encoder@{'a' * 40}"), "simple_bert")[0] == "published"


def test_every_shipped_checkpoint_is_pinned():
    for profile in params()["profiles"]:
        project = Project.of(params(), profile)
        for model in project.catalogue.models.values():
            found = Today(project).weights(model.parameters)
            assert all(
                own.revision in PINNED.values() or own == Weights() for own in found.values()
            )
            named = (model.parameters.encoder, model.parameters.network.pretrained)
            assert all(name is None or weights.pinned_commit(name) for name in named)


def test_a_file_that_the_same_model_did_not_have_is_a_change_of_its_code():
    """Such as one more file in a folder that a head reads."""
    project = project_with()
    now = Today(project).code.of_training(project.parameters("simple_ne"))
    current_record(project, "simple_ne", code={path: now[path] for path in now if path != COUNT})
    assert planned(project, "simple_ne") == ("stale", "code: heads/count")


def test_only_inputs_that_differ_by_rounding_leave_a_model_current(in_tmp):
    def today_with(source):
        values = params()
        values["profiles"]["paper"]["vectors"]["source"] = source
        return Today(Project.of(values, "paper"))

    (in_tmp / "mine.txt").write_text("the 1 2")
    today, inputs = today_with("mine.txt"), {"vectors": "a", "labels": "a"}
    parameters = today.params.parameters("simple_ne")
    trained = today.provenance(parameters).model_copy(update={"inputs": inputs})
    assert today.why_retrain(trained, parameters, inputs | {"vectors": "b"}) == []
    assert today.why_retrain(trained, parameters, inputs | {"labels": "b"}) == ["data: labels"]
    assert today_with(None).why_retrain(trained, parameters, inputs | {"vectors": "b"}) == [
        "data: vectors"
    ]
