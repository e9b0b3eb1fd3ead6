"""Exports of the first release's model, and `cnaqanet.score`."""

import json
import shutil
import signal
import subprocess
import sys
import threading

import numpy as np
import pandas as pd
import psutil
import pytest

import cnaqanet
from pipeline.core.errors import UserError
from pipeline.core.storage import file_digest
from pipeline.data.reader import read_drop
from pipeline.inference.exported import explain_with_export, write_export
from pipeline.inference.predictor import Predictor, leaderboard
from tests.support import ROOT, drop_json, wait_for, write
from tests.workspace import CNAQANET, has_ended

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
        explain_with_export(copy, [ASKED])
    with pytest.raises(cnaqanet.UserError, match=message):
        cnaqanet.load_model(copy)


def with_edited_code(exported, folder, addition):
    shutil.copytree(exported, folder)
    with (folder / "code/pipeline/inference/predictor.py").open("a") as file:
        file.write(addition)
    index = json.loads((folder / "export.json").read_bytes())
    index["files"] = {name: file_digest(folder / name) for name in index["files"]}
    write(folder / "export.json", index)
    return folder


def test_an_export_answers_with_its_own_code_whatever_that_prints(exported, in_tmp):
    (in_tmp / "pipeline.py").write_text("raise SystemExit('the wrong pipeline')")
    mine = "Predictor.explain = lambda self, texts: print('{') or [{'answer': 'mine'}]"
    copy, ours = with_edited_code(exported, in_tmp / "copy", mine), sys.modules["pipeline"]
    with pytest.raises(cnaqanet.UserError, match=r"predictor\.py.*trust_code=True"):
        cnaqanet.load_model(copy)
    assert explain_with_export(copy, [ASKED], trust_code=True) == [{"answer": "mine"}]
    assert sys.modules["pipeline"] is ours


def test_a_package_that_an_export_lacks_is_named(exported, tmp_path):
    copy = with_edited_code(exported, tmp_path / "copy", "import no_such_package")
    with pytest.raises(UserError, match="imports no_such_package, which is not installed"):
        explain_with_export(copy, [ASKED], trust_code=True)


@pytest.fixture
def slow(exported, tmp_path):
    """An export that leaves the file code/busy and hangs, when it is asked to wait."""
    addition = """
def explain(self, texts):
    if texts and texts[0][1] == "wait":
        Path("busy").touch()
        __import__("time").sleep(100)
    return [{"answer": "done"}]
Predictor.explain = explain
"""
    return with_edited_code(exported, tmp_path / "slow", addition)


def test_a_model_answers_again_after_an_interrupt(slow):
    def interrupt():
        wait_for((slow / "code/busy").exists, "the slow answer")
        signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)

    model = cnaqanet.load_model(slow, trust_code=True)
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    threading.Thread(target=interrupt).start()
    with pytest.raises(KeyboardInterrupt):
        model.answer("", "wait")
    signal.signal(signal.SIGINT, before)
    assert model.answer(*ASKED) == {"answer": "done"}


def test_an_exports_process_ends_with_a_killed_predict(slow):
    command = [CNAQANET, "predict", "--from", slow, "--passage", "", "--question", "wait"]
    with subprocess.Popen([*command, "--trust-code"]) as predict:
        wait_for((slow / "code/busy").exists, "the slow answer")
        (child,) = psutil.Process(predict.pid).children()
        predict.kill()
    wait_for(lambda: has_ended(child), "the end of the export's process", seconds=10)


def test_score_takes_a_file_or_answers_as_python_holds_them(in_tmp):
    golds = [{"number": "190"}, {"spans": ["oars", "nets"]}, {"number": "7"}, {"spans": ["nan"]}]
    pairs = [{"query_id": str(n), "question": "?", "answer": own} for n, own in enumerate(golds)]
    write(in_tmp / "gold.json", {"p": {"passage": "190 oars and nets", "qa_pairs": pairs}})
    held = pd.Series([np.int64(190), ("nets", "oars"), 8.0, np.nan])
    found = cnaqanet.score("gold.json", held)
    assert (found["em"], found["f1"], found["missing"]) == (50, 50, 1)
    write(in_tmp / "answers.json", {"0": "190", "1": ["nets", "oars"], "2": "8"})
    assert cnaqanet.score("gold.json", "answers.json") == found
    table = pd.DataFrame({"answer": "190", "mine": held.fillna(pd.NA)}).rename_axis("query_id")
    fields = {"column": "mine", "left_out": ["answer"]}
    assert cnaqanet.score("gold.json", table, column="mine") == found | fields
