import json
import tarfile

import pytest

from pipeline.identity.commit import Commit
from pipeline.identity.provenance import Provenance
from pipeline.identity.run_config import RunConfig
from pipeline.orchestration.workspace import git
from tests.support import ROOT, recipe

KNOWN = {
    "seed": 13,
    "code": {"pipeline/heads/count.py": "a", "pipeline/model/layers.py": "a"},
    "inputs": {"corpus": "a"},
    "training_hash": "a",
    "answers_hash": "a",
}


def made(training=None, **changes):
    return Provenance(parameters=recipe(training=training or {}), **KNOWN | changes)


def test_a_setting_that_changes_nothing_is_no_part_of_a_run():
    other = made({"checkpoint_seconds": 77}, commit="other")
    assert other.training_id() == made().training_id()
    assert not any(made().against(other))


def test_precision_retrains_and_outdates_no_record():
    other = made({"precision": "bf16"})
    assert other.training_id() != made().training_id()
    assert made().against(other).parameters == {"training.precision": ("fp32", "bf16")}
    assert not any(made().against(other).beyond_rounding())


@pytest.mark.parametrize("changes", [{"seed": 1}, {"code": {}}, {"inputs": {"corpus": "b"}}])
def test_the_seed_the_code_and_the_inputs_are_part_of_a_run(changes):
    assert made(**changes).training_id() != made().training_id()


def test_differences_are_named_and_the_unknown_is_none():
    code = {"pipeline/model/layers.py": "b", "pipeline/heads/other.py": "b"}
    found = made().against(made(code=code, training_hash="b", answers_hash="b"))
    assert found.code == ["model/layers"]
    assert [*found.training_data, *found.scored_data] == ["training questions", "scored answers"]
    assert not any(made().against(Provenance(parameters=recipe(), seed=13)))


@pytest.mark.slow
def test_a_commit_is_marked_when_it_lacks_the_runs_code_or_parameters(in_tmp):
    assert Commit.now() == Commit(commit=None, dirty=None)
    (in_tmp / "pipeline").mkdir()
    (in_tmp / "params.yaml").write_text("seeds: [13]")
    for arguments in (["init"], ["add", "."], ["commit", "-m", "Start"]):
        git(*arguments)
    (in_tmp / "notes.txt").touch()
    (in_tmp / "mine.py").touch()
    assert Commit.now() == Commit(commit=git("rev-parse", "HEAD"), dirty=False)
    assert Commit.now(["mine.py"]).dirty
    for name in ("pipeline/new_head.py", "params.yaml"):
        (in_tmp / name).write_text("seeds: [14]")
        assert Commit.now().dirty
        git("add", name)
        git("commit", "-m", "Edit")
        assert not Commit.now().dirty


@pytest.mark.parametrize(
    ("params", "dirty"),
    [
        ("{profile: b, profiles: {b: {data: {split: official, source: null}}}}", False),
        ("{profile: a, profiles: {b: {data: {split: official, source: x, sha256: y}}}}", False),
        ("{profile: a, profiles: {b: {data: {split: official, passages_hash: y}}}}", False),
        ("{profile: b, profiles: {b: {data: {split: by_passage, source: x}}}}", True),
        ("{profile: a, profiles: {b: {data: {split: official}}}, models: {source: x}}", True),
        ("{profile: half typed", True),
        ("", True),
    ],
)
@pytest.mark.slow
def test_choosing_a_profile_and_finding_its_files_leaves_a_commit_unmarked(in_tmp, params, dirty):
    path = in_tmp / "params.yaml"
    path.write_text("{profile: a, profiles: {b: {data: {split: official, source: null}}}}")
    for arguments in (["init"], ["add", "."], ["commit", "-m", "Start"]):
        git(*arguments)
    path.write_text(params)
    assert Commit.now().dirty is dirty


def test_a_stored_run_keeps_its_id_and_its_checkpoints_under_a_new_name(in_tmp):
    with tarfile.open(ROOT / "tests/released/e734464/export.tar.xz") as export:
        (name,) = (name for name in export.getnames() if name.endswith("model/model.json"))
        stored = json.load(export.extractfile(name))
    config = RunConfig.model_validate(stored["config"])
    assert config.run_id(stored["seed"]) == stored["run_id"]
    begun = config.checkpoints(stored["seed"])
    begun.mkdir(parents=True)
    assert config.model_copy(update={"model": "renamed"}).checkpoints(stored["seed"]) == begun
