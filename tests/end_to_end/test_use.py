"""Predicting, serving, comparing, and a workspace made from a wheel."""

import json
import re
import subprocess
import sys

import pytest

from pipeline.data.generator import generate
from pipeline.data.settings import GeneratorSettings
from tests.support import ROOT, free_port, write
from tests.workspace import Workspace, fetch, trained

PASSAGE = "Zyxwell 🦦 sailed with ninety-one ships, and storms sank thirty of them."
QUESTION = "How many ships were left after the storms?"


def test_predict_gives_the_answers_that_evaluate_gave(finished, tmp_path):
    data = write(tmp_path / "all.json", generate(GeneratorSettings(seed=0, passages=45)))
    finished.run(
        "cnaqanet", "predict", "--model", "simple_ne_bert", data, "--out", tmp_path / "out.json"
    )
    predicted = json.loads((tmp_path / "out.json").read_text())
    evaluated = json.loads(
        (finished.root / "data/demo/predictions/simple_ne_bert-13/dev.json").read_text()
    )
    assert len(set(evaluated.values())) > 5
    assert {name: predicted[name] for name in evaluated} == evaluated


def test_the_logged_model_serves_what_predict_answers(finished, tmp_path):
    asked = ("--passage", PASSAGE, "--question", QUESTION)
    expected = finished.json("cnaqanet", "predict", "--model", "naqanet", *asked)
    texts = {"passage": PASSAGE, "question": QUESTION}
    assert all(texts[m["in"]][m["start"] : m["end"]] == m["text"] for m in expected["marks"])

    client, runs = finished.mlflow_runs()
    (run,) = [run for run in runs if run.info.run_name == "naqanet-13"]
    assert not list((finished.root / ".state/artifacts").rglob("*.pkl"))
    elsewhere, port = Workspace(tmp_path / "elsewhere"), free_port()
    elsewhere.root.mkdir()
    url, uri = f"http://127.0.0.1:{port}", run.data.tags["cnaqanet.model_uri"]
    command = ("mlflow", "models", "serve", "-m", uri, "--port", port, "--env-manager", "local")
    with elsewhere.serving(f"{url}/ping", *command, MLFLOW_TRACKING_URI=client.tracking_uri):
        (served,) = json.loads(fetch(f"{url}/invocations", {"dataframe_records": [texts]}))[
            "predictions"
        ]
        with pytest.raises(OSError, match="400"):
            fetch(f"{url}/invocations", {"dataframe_records": [{"passage": PASSAGE}]})
    assert served | {"marks": json.loads(served["marks"])} == expected


def test_compare(finished):
    found = finished.json("cnaqanet", "compare", "simple_baseline", "simple_ne_bert")
    f1 = [finished.metrics(f"{model}-13")["f1"] for model in ("simple_baseline", "simple_ne_bert")]
    assert found["f1"]["delta"] == pytest.approx(f1[1] - f1[0])
    assert found["f1"]["low"] < found["f1"]["delta"] < found["f1"]["high"]
    assert found["differs"] == ["encoder", "numbers.extractor", "numbers.tokens"]


def test_a_record_holds_no_text_of_the_data(finished):
    for path in (finished.root / "reports").rglob("*.*"):
        assert not re.search(rb"Otters|Aldmere|How many", path.read_bytes()), path


def test_the_manuals_head_trains_and_predicts_in_a_workspace_from_a_wheel(tmp_path):
    installed = tmp_path / "installed"
    pip = [sys.executable, "-m", "pip", "install", "--quiet", "--no-deps", "--no-build-isolation"]
    subprocess.run([*pip, "--target", installed, ROOT], check=True)
    outside = Workspace(tmp_path / "outside")
    outside.root.mkdir()
    program, wheel = installed / "bin" / "cnaqanet", {"PYTHONPATH": str(installed)}
    outside.run(program, "init", "my study", **wheel)
    assert (installed / "pipeline/template/params.yaml").exists()

    study = Workspace(outside.root / "my study")
    study.shrink()
    (code,) = re.findall(r"```python\n(.*?)```", (ROOT / "docs/adding-a-head.md").read_text(), re.S)
    (study.root / "pipeline/heads/yes_no.py").write_text(code)
    with study.editing() as params:
        params["models"]["mine"] = {"numbers": "naqanet", "encoder": "none"}
        params["models"]["mine"]["network"] = {"heads": ["count", "yes_no"]}
    data = {
        f"p{n}": {
            "passage": f"Gate {n} is {'open' if n % 2 else 'shut'}.",
            "qa_pairs": [
                {
                    "query_id": f"q{n}",
                    "question": "Can we pass?",
                    "answer": {"spans": [("no", "yes")[n % 2]]},
                }
            ],
        }
        for n in range(300)
    }
    output = study.run(
        program, "run", "mine", "--source", write(tmp_path / "gates.json", data), **wheel
    )
    assert trained(output) == {"mine-13"} and study.metrics("mine-13")["f1"] > 95
    below = Workspace(study.root / "reports")
    asked = ("--passage", "Gate 999 is open.", "--question", "Can we pass?")
    assert (
        below.run(program, "predict", "--model", "mine", *asked, **wheel) == "yes\n  head: yes_no\n"
    )
