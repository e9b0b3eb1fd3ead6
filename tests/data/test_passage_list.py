"""`data.passages`, which picks the passages to train on."""

import json
import shutil

import pytest

from pipeline.config.edits import edited_params
from pipeline.core.errors import UserError
from pipeline.data.settings import DataSettings
from pipeline.data.splits import load_parts
from pipeline.identity.steps import Steps
from pipeline.identity.today import Today
from tests.support import ROOT, drop_json, params, write

FIFTH = (ROOT / "passages/fifth.txt").read_text().split()


@pytest.fixture
def source(in_tmp):
    """A train file with the passages a to d, and a dev file with e."""
    passages = dict(zip("abcde", drop_json(5).values(), strict=True))
    write(in_tmp / "dev.json", {"e": passages.pop("e")})
    write(in_tmp / "train.json", passages)
    return in_tmp


def parts_with(source, text):
    (source / "mine.txt").write_bytes(text.encode())
    parts = load_parts(DataSettings(split="official", passages="mine.txt"), source)
    return {name: {q.passage_id for q in part.questions} for name, part in parts.items()}


@pytest.mark.parametrize(
    "text",
    ["a\nc\n", "\ufeffc \r\n\r\n a\r\na", '["c", "a"]', "query_id,passage_id\n1,a\n2,c\n3,\n"],
)
def test_only_the_listed_passages_are_trained_on(source, text):
    assert parts_with(source, text) == {"train": {"a", "c"}, "dev": {"e"}}


def test_a_scored_passage_is_left_out_with_a_warning(source, capsys):
    assert parts_with(source, "a\ne")["train"] == {"a"}
    assert "lists scored passages (1)" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("text", "message"),
    [("a\nz", "lacks 1 of the 2 .* 'z'"), ("\n", "lists no passage"), ("e", "only scored")],
)
def test_a_list_that_does_not_fit_the_data_is_refused(source, text, message):
    with pytest.raises(UserError, match=message):
        parts_with(source, text)


def test_an_edit_of_the_list_reaches_the_download_stage_and_no_models_parameters(source):
    shutil.copy(ROOT / "params.yaml", source)

    project = edited_params("paper", source, ["profiles.paper.data.passages=mine.txt"]).project()

    def settings_with(text):
        (source / "mine.txt").write_text(text)
        return Steps(Today(project)).download().settings["data"]["passages"]

    assert settings_with("a\nb") == settings_with("b\na\n") != settings_with("a")
    assert project.parameters("naqanet").data == {"split": "official"}


def test_fifth_takes_the_same_questions_from_a_larger_train_file(in_tmp, monkeypatch):
    monkeypatch.setenv("DVC_ROOT", str(ROOT))
    assert len(set(FIFTH)) == 1_058
    made_up = list(drop_json(2_000).values())
    part = dict(zip(FIFTH, made_up, strict=False))
    rest = {f"history_x{n}": passage for n, passage in enumerate(made_up[len(FIFTH) : -5])}
    dev = {f"nfl_x{n}": passage for n, passage in enumerate(made_up[-5:])}
    found = []
    for name, train in (("part", part), ("whole", dict(reversed((part | rest).items())))):
        (in_tmp / name).mkdir()
        (in_tmp / name / "drop_dataset_train.json").write_text(json.dumps(train))
        (in_tmp / name / "drop_dataset_dev.json").write_text(json.dumps(dev))
        settings = DataSettings(**params()["profiles"]["fifth"]["data"])
        found.append(load_parts(settings, in_tmp / name))
    assert found[0] == found[1]
    trained, aside = ({q.passage_id for q in found[1][n].questions} for n in ("train", "aside"))
    assert trained | aside == set(FIFTH) and trained.isdisjoint(aside)
    assert {question.passage_id for question in found[1]["dev"].questions} == set(dev)
