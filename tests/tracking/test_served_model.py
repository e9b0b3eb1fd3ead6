import sys

import mlflow
import pandas as pd

from pipeline.inference.predictor import Predictor
from pipeline.tracking.packaging import log_model
from tests.support import ROOT


def test_a_model_is_loaded_at_start_up_and_flags_long_texts(in_tmp, monkeypatch):
    loads, load = [], Predictor.__init__

    def counted(self, folder):
        loads.append(folder)
        load(self, folder)

    monkeypatch.setattr(Predictor, "__init__", counted)
    # MLflow would otherwise put its own copy of the code in place of the one under test.
    monkeypatch.setattr("mlflow.utils.model_utils._add_code_to_system_path", lambda path: None)
    monkeypatch.setattr(sys, "path", sys.path.copy())
    client = mlflow.MlflowClient(f"sqlite:///{in_tmp}/mlflow.db")
    run = client.create_run("0", run_name="simple_ne-13")
    try:
        uri = log_model(client, run, ROOT / "tests/released/format-1/model")
        assert not loads
        served = mlflow.pyfunc.load_model(uri)
        assert len(loads) == 1
    finally:
        mlflow.set_tracking_uri(None)
    asked = pd.DataFrame({"passage": ["7 oars", "oar " * 501], "question": "How many?"})
    assert served.predict(asked)["truncated"].tolist() == [False, True]
    assert len(loads) == 1
