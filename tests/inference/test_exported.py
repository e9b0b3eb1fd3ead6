"""What an export may hold, and what `predict` and `export` may write."""

import errno
import json
import resource
import shutil
from pathlib import Path

import pytest

from pipeline.cli import predicting
from pipeline.core.errors import UserError, describe
from pipeline.core.layout import CODE_ROOT
from pipeline.core.storage import file_digest
from pipeline.data.predictions import check_replaceable
from pipeline.embeddings.encoder import FrozenEncoder
from pipeline.inference.exported import answering_command, pack_model, write_export
from pipeline.inference.predictor import Predictor
from tests.caps import cap, memory_cap
from tests.encoders import save_encoder
from tests.support import ROOT, drop_json, write

SAVED = ROOT / "tests/released/format-1/model"
HEAD = "code/pipeline/heads/count.py"


@pytest.fixture(scope="module")
def predictor():
    return Predictor(SAVED)


@pytest.fixture(scope="module")
def original(predictor, tmp_path_factory):
    folder = tmp_path_factory.mktemp("export")
    write_export(predictor, folder)
    return folder


@pytest.fixture
def export(original, tmp_path):
    return shutil.copytree(original, tmp_path / "export")


def append(path, text):
    path.parent.mkdir(exist_ok=True)
    with path.open("a") as file:
        file.write(text)


@pytest.mark.parametrize(
    "name", ["model/model.json", "model/vectors/words.json", HEAD, "model/new"]
)
def test_any_edited_file_is_refused_even_with_trust(export, name):
    append(export / name, " ")
    with pytest.raises(UserError, match=f"damaged: {name} is not"):
        answering_command(export, trust_code=True)


def test_other_code_needs_trust_whatever_the_index_says(export):
    for name in (HEAD, "code/json.py"):
        append(export / name, "print('mine')")
    index = json.loads((export / "export.json").read_bytes())
    index["files"][HEAD] = file_digest(export / HEAD)
    write(export / "export.json", index)
    with pytest.raises(UserError, match=f"release's: code/json.py, {HEAD}\\. .*--trust-code"):
        answering_command(export)
    assert answering_command(export, trust_code=True)[-1] == str(export / "code")


def test_with_the_installed_code_nothing_in_the_folder_runs(export):
    append(export / "code/pipeline/__pycache__/__init__.cpython-311.pyc", "anything")
    append(export / "model/.DS_Store", "anything")
    for path in (export / HEAD, export / "model/model.json"):  # as git does on Windows
        path.write_bytes(path.read_bytes().replace(b"\n", b"\r\n"))
    assert answering_command(export)[-1] == str(CODE_ROOT)


@pytest.mark.parametrize(
    "content", [json.dumps(drop_json(1)), "notes", '{"f1": 35.5}', '["q1"]', "[" * 5_000]
)
def test_predict_replaces_no_other_file(in_tmp, export, content):
    data = write(in_tmp / "data.json", drop_json(2))
    Path("mine").write_text(content)
    with pytest.raises(UserError, match="mine exists and is not a JSON file of predictions"):
        predicting.predict(data=data, out=Path("mine"), exported=export)
    assert Path("mine").read_text() == content


@pytest.mark.parametrize("content", ["", '{"q1": "18", "q2": ["May", "June"]}'])
def test_predict_may_replace_predictions(tmp_path, content):
    (tmp_path / "out").write_text(content)
    check_replaceable(tmp_path / "out")


def test_predict_refuses_ids_that_start_again_in_each_passage(in_tmp, export):
    pairs = [{"query_id": "q1", "question": "Why?"}]
    data = write(in_tmp / "data.json", {p: {"passage": p, "qa_pairs": pairs} for p in "ab"})
    with pytest.raises(UserError, match=r"data\.json: 2 questions have only 1 different ids"):
        predicting.predict(data=data, out=Path("out.json"), exported=export)
    assert not Path("out.json").exists()


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="no device that is always full")
def test_a_full_disk_is_one_line(predictor, tmp_path):
    (tmp_path / "model").mkdir()
    (tmp_path / "model/weights.safetensors").symlink_to("/dev/full")
    with memory_cap(), pytest.raises(OSError) as raised:
        pack_model(SAVED, predictor.parameters.network, tmp_path)
    assert describe(raised.value).startswith("the disk is full")


def test_an_encoder_that_cannot_be_written_leaves_nothing(predictor, tmp_path, monkeypatch):
    (tmp_path / "encoder").mkdir()
    encoder = FrozenEncoder(save_encoder(tmp_path / "encoder", "electra"))
    monkeypatch.setattr(predictor, "encoder", encoder)
    with cap(resource.RLIMIT_FSIZE, 4_096), pytest.raises(OSError) as raised:
        write_export(predictor, tmp_path / "export")
    assert raised.value.errno == errno.EFBIG
    assert [path.name for path in tmp_path.iterdir()] == ["encoder"]
