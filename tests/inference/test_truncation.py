"""A text past a model's limit is answered, and never in silence."""

import json
import shutil

import pytest

from pipeline.cli import predicting, trained
from pipeline.config.params_file import load_params
from pipeline.config.project import Project
from pipeline.inference.predictor import Predictor, typed_question
from tests.support import ROOT, write

RELEASED = ROOT / "tests/released/format-1"
AT_LIMIT = "oar " * 500


def test_only_a_text_past_its_limit_is_flagged(capsys):
    predictor = Predictor(RELEASED / "model")
    assert predictor.parameters.limits.of("dev") == (500, 100)
    texts = [(AT_LIMIT, "why " * 100), (AT_LIMIT + "7", "Why?"), ("Short", "why " * 101)]
    assert [found["truncated"] for found in predictor.explain(texts)] == [False, True, True]
    assert "2 of 3 answers rest on only the beginning" in capsys.readouterr().err
    predictor.answer([typed_question(*texts[0])])
    assert not capsys.readouterr().err


@pytest.fixture
def workspace(in_tmp, monkeypatch):
    project = Project.of(load_params(RELEASED / "params.yaml"))
    shutil.copytree(RELEASED / "model", project.layout.data("models", "simple_ne-13"))
    monkeypatch.setattr(trained, "open_project", lambda profile: project)
    return in_tmp


def test_predict_says_so_for_one_question(workspace, capsys):
    predicting.predict("simple_ne", passage=AT_LIMIT + "7", question="Why?", as_json=True)
    printed = capsys.readouterr()
    assert json.loads(printed.out)["truncated"] is True
    assert "limit is 500 tokens of a passage" in printed.err


def test_predict_counts_them_in_a_file(workspace, capsys):
    passages = {
        name: {"passage": text, "qa_pairs": [{"query_id": name, "question": "Why?"}]}
        for name, text in {"long": AT_LIMIT + "7", "short": "7 oars"}.items()
    }
    data = write(workspace / "data.json", passages)
    predicting.predict("simple_ne", data, workspace / "out.json", as_json=True)
    printed = capsys.readouterr()
    assert json.loads(printed.out)["truncated"] == 1 and "1 of 2 answers" in printed.err
