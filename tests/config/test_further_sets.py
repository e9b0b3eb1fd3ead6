"""How the sets of `evaluate_on` are pinned, and how a change in them makes scoring due."""

import shutil

import pytest

from pipeline.config.edits import edited_params
from pipeline.config.further_sets import read_sets
from pipeline.core.errors import UserError
from pipeline.core.layout import CODE_DIGESTS
from pipeline.core.storage import file_digest, write_json
from pipeline.identity.code import Code
from pipeline.identity.steps import Steps, scoring_step
from pipeline.identity.today import Today
from tests.answered import DATA, write_data
from tests.support import ROOT

KEY = "profiles.demo.evaluate_on.mine"


@pytest.fixture
def source(in_tmp):
    shutil.copy(ROOT / "tests/released/format-1/params.yaml", in_tmp)  # it lacks the key
    (in_tmp / "vectors.txt").touch()
    return write_data(in_tmp / "my set.json")


def settled(*assignments):
    draft = edited_params("demo", None, assignments)
    draft.pin_sources()
    draft.save()
    return draft.project()


def test_a_set_is_pinned_by_its_hash_and_its_path_from_the_workspace(source):
    pinned = settled(f"{KEY}.source={source}").active
    assert pinned.evaluate_on["mine"].source == "my set.json"
    assert pinned.evaluate_on["mine"].sha256 == file_digest(source)
    write_data(source, {"orchard": DATA["orchard"]})
    assert len(read_sets(pinned)["mine"].questions) == 2


def test_a_set_without_answers_is_refused_before_it_is_saved(source, in_tmp):
    before = (in_tmp / "params.yaml").read_bytes()
    write_data(source, {"p": {"passage": "A.", "qa_pairs": [{"query_id": "q", "question": "B?"}]}})
    with pytest.raises(UserError, match=r"has no answers.*'mine'"):
        settled(f"{KEY}.source={source}")
    assert (in_tmp / "params.yaml").read_bytes() == before


def test_scoring_is_due_when_a_set_comes_changes_or_goes(source, in_tmp):
    code = Code()
    write_json(CODE_DIGESTS / "evaluate.json", code.of_stage("evaluate"))
    write_json(in_tmp / "data/demo/records/simple_ne-13/metrics.json", {})

    def why_scored(*assignments):
        project = settled(*assignments)
        settings = Steps(Today(project)).scoring_settings(project.parameters("simple_ne"))
        step = scoring_step(project.layout, "simple_ne-13", "models", settings)
        why = step.why_due(code)
        step.write_receipt()
        return why

    assert [why_scored(), why_scored()] == ["not run yet", None]
    first = f"sha256 {file_digest(source)[:12]}"
    assert why_scored(f"{KEY}.source={source}") == f"evaluate_on.mine none → {first}"
    moved = source.rename("moved.json")
    assert why_scored(f"{KEY}.source={moved}") is None
    second = f"sha256 {file_digest(write_data(moved, {'orchard': DATA['orchard']}))[:12]}"
    assert why_scored() == f"evaluate_on.mine {first} → {second}"
    assert why_scored(f"{KEY}.source=null") == f"evaluate_on.mine {second} → none"
