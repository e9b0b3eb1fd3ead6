"""Exports of the first release's model, and `cnaqanet.score`."""

import json
import shutil
import subprocess

import numpy as np
import pandas as pd
import psutil
import pytest

import cnaqanet
from pipeline.core.errors import UserError
from pipeline.data.reader import read_drop
from pipeline.inference.exported import ExportedModel, write_export
from pipeline.inference.predictor import Predictor, leaderboard
from tests.support import ROOT, drop_json, write
from tests.workspace import CNAQANET

ASKED = "Ivo Usk sailed with 82 ships, and storms sank 30.", "How many ships were left?"


@pytest.fixture(scope="module")
def predictor():
    return Predictor(ROOT / "tests/released/format-1/model")


@pytest.fixture(scope="module")
def exported(predictor, tmp_path_factory):
    folder = tmp_path_factory.mktemp("my export")
    write_export(predictor, folder)
    return folder


def test_a_loaded_model_answers_survives_a_mistake_and_ends_with_its_object(predictor, exported):
    others = set(psutil.Process().children())
    model = cnaqanet.load_model(exported)
    (worker,) = set(psutil.Process().children()) - others
    with pytest.raises(cnaqanet.UserError, match="the question is past the limit"):
        model.answer("7 oars", "why " * 1_000)
    with pytest.raises(cnaqanet.UserError, match="two strings"):
        model.answer_all(["ab"])
    assert [model.answer(*ASKED)] == predictor.explain([ASKED])
    assert model.answer_all([]) == []
    del model
    assert not worker.is_running()


def test_predict_from_answers_a_file_outside_a_workspace(predictor, exported, tmp_path):
    questions = read_drop(write(tmp_path / "data.json", drop_json(3))).questions
    command = [CNAQANET, "predict", "--from", exported, "data.json", "--out", "out.json"]
    subprocess.run(command, cwd=tmp_path, check=True)
    expected = leaderboard(questions, predictor.answer(questions))
    assert json.loads((tmp_path / "out.json").read_text()) == expected


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("export.json", '{"format": 2}', "has format 2. This release of cnaqanet reads format 1"),
        ("export.json", None, "no exported model"),
        ("code/pipeline/__init__.py", None, "damaged: code/pipeline/__init__.py is missing"),
        ("model/weights.safetensors", "", "weights.safetensors is not as it was exported"),
    ],
)
def test_a_damaged_or_later_export_is_refused(exported, tmp_path, name, content, message):
    copy = shutil.copytree(exported, tmp_path / "copy")
    (copy / name).unlink()
    if content is not None:
        (copy / name).write_text(content)
    with pytest.raises(UserError, match=message):
        ExportedModel(copy)


def test_score_takes_a_file_or_answers_as_python_holds_them(in_tmp):
    golds = [{"number": "190"}, {"spans": ["oars", "nets"]}, {"number": "7"}, {"spans": ["nan"]}]
    pairs = [{"query_id": str(n), "question": "?", "answer": own} for n, own in enumerate(golds)]
    write(in_tmp / "gold.json", {"p": {"passage": "190 oars and nets", "qa_pairs": pairs}})
    held = pd.Series([np.int64(190), ("nets", "oars"), 8.0, np.nan])
    found = cnaqanet.score("gold.json", held)
    assert (found["em"], found["f1"], found["missing"]) == (50, 50, 1)
    write(in_tmp / "answers.json", {"0": "190", "1": ["nets", "oars"], "2": "8"})
    assert cnaqanet.score("gold.json", "answers.json") == found
