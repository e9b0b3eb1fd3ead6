import json
import subprocess
import sys
from importlib.metadata import version
from itertools import product
from pathlib import Path

import mlflow
import pandas as pd
import pytest
from mlflow.pyfunc.scoring_server import invocations

from pipeline.inference.exported import explain_with_export
from pipeline.inference.predictor import Predictor
from pipeline.records import Record
from pipeline.tracking.packaging import log_model
from pipeline.tracking.store import connect, runs_experiment, runs_in
from pipeline.tracking.sync import sync_records
from tests.support import ROOT

RELEASED = ROOT / "tests/released/format-1"


def test_a_model_is_loaded_at_start_up_flags_long_texts_and_takes_only_texts(in_tmp, monkeypatch):
    loads, load = [], Predictor.__init__

    def counted(self, folder):
        loads.append(folder)
        load(self, folder)

    monkeypatch.setattr(Predictor, "__init__", counted)
    # MLflow would otherwise put its own copy of the code in place of the one under test.
    monkeypatch.setattr("mlflow.utils.model_utils._add_code_to_system_path", lambda path: None)
    monkeypatch.setattr(sys, "path", sys.path.copy())
    record = Record.load(RELEASED / "record")
    sync_records([record])
    client = connect()
    (run,) = runs_in(client, runs_experiment(client, record.summary.profile))
    uri = log_model(client, run, RELEASED / "model", record.summary)
    assert not loads
    monkeypatch.setenv("MLFLOW_TRACKING_URI", client.tracking_uri)
    served = mlflow.pyfunc.load_model(uri)
    requirements = Path(mlflow.pyfunc.get_model_dependencies(uri)).read_text().split()
    assert len(loads) == 1
    asked = pd.DataFrame({"passage": ["7 oars", "oar " * 501], "question": "How many?"})
    assert served.predict(asked)["truncated"].tolist() == [False, True]
    assert len(loads) == 1

    sound = {"passage": "7 oars", "question": "How many?"}
    for column, wrong in product(sound, (7, 1.5, True, None, ["7 oars"], {"text": "7 oars"})):
        for rows in ([sound | {column: wrong}], [sound, sound | {column: wrong}]):
            request = json.dumps({"dataframe_records": rows})
            message = f"the {column} of row {len(rows)} should be text"
            with pytest.raises(mlflow.MlflowException, match=message) as refusal:
                invocations(request, "application/json", served, served.metadata.get_input_schema())
            assert refusal.value.get_http_status_code() == 400
            assert "Traceback" not in refusal.value.serialize_as_json()

    assert served.metadata.get_output_schema().input_dict()["truncated"].type.name == "boolean"
    for name in ("protobuf", "sentencepiece", "tokenizers", "spacy"):
        assert f"{name}=={version(name)}" in requirements
    assert not [line for line in requirements if line.startswith(("google", "dvc", "cnaqanet"))]

    folder = Path(mlflow.artifacts.download_artifacts(uri))
    assert not [path for path in folder.rglob("*") if path.is_symlink() or path.suffix == ".pkl"]
    (found,) = explain_with_export(folder, [("7 oars", "How many?")])
    assert found["answer"] == served.predict(asked)["answer"][0]
    assert found["probability"] == pytest.approx(served.predict(asked)["probability"][0], rel=1e-4)

    monkeypatch.setattr(Predictor, "explain", lambda *_: [found, found | {"probability": None}])
    request = json.dumps({"dataframe_records": [sound, sound]})
    reply = invocations(request, "application/json", served, served.metadata.get_input_schema())
    rows = json.loads(reply.response)["predictions"]
    assert [row["probability"] for row in rows] == [found["probability"], None]


def test_packing_a_model_loads_no_torch(tmp_path):
    program = f"""
import sys
from pathlib import Path
from pipeline.records import Summary
from pipeline.tracking.packaging import pack_model
network = Summary.find(Path({str(RELEASED / "record")!r})).parameters.network
pack_model(Path({str(RELEASED / "model")!r}), network, Path({str(tmp_path)!r}))
assert "torch" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", program], cwd=ROOT, check=True)
