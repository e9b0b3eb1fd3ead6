"""Predicting, comparing, the notebook, and a workspace made from a wheel."""

import json
import re
import shutil
import subprocess
import sys

import pytest

import cnaqanet
from pipeline.data.generator import generate
from pipeline.data.settings import GeneratorSettings
from tests.support import ROOT, manuals_parts, write
from tests.workspace import Workspace, trained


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


def test_the_example_notebook_runs_and_exports_the_encoder_too(workspace, tmp_path):
    cells = json.loads((ROOT / "examples/study.ipynb").read_text())["cells"]
    code = [cell for cell in cells if cell["cell_type"] == "code"]
    assert not any(cell["outputs"] for cell in code)
    script = tmp_path / "notebook.py"
    kept = f"scores.to_json({str(tmp_path / 'scores.json')!r}, orient='records')"
    script.write_text("\n".join([*("".join(cell["source"]) for cell in code), kept]))
    (temporary := tmp_path / "temporary").mkdir()
    output = workspace.run("python", script, TMPDIR=str(temporary))
    assert not trained(output) and re.search(r"F1 [+-]\d+\.\d\d \[", output)

    (exported,) = temporary.glob("*/export.json")
    rows = json.loads((tmp_path / "scores.json").read_text())
    (tmp_path / "no downloads").mkdir()
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("HF_HUB_CACHE", str(tmp_path / "no downloads"))
        patch.setenv("HF_HUB_OFFLINE", "1")
        model = cnaqanet.load_model(exported.parent)
    answers = model.answer_all((row["passage"], row["question"]) for row in rows)
    assert [found["answer"] for found in answers] == [row["answer"] for row in rows]
    assert len({found["answer"] for found in answers}) > 5
    assert all(0 <= found["probability"] <= 1 for found in answers)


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
    (study.root / "pipeline/heads/yes_no.py").write_text(
        manuals_parts()["pipeline/heads/yes_no.py"]
    )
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
    # From Python, in a folder that has no workspace and an unrelated module named `pipeline`.
    (outside.root / "pipeline.py").write_text("raise SystemExit('the wrong pipeline')")
    write(outside.root / "gates.json", data)
    training = (
        "import cnaqanet; study = cnaqanet.Workspace('my study');"
        "study.run('mine', source='gates.json');"
        "print(cnaqanet.__file__, study.plan('mine')['runs'][0]['state'], study.runs().f1.item())"
    )
    output = outside.run("python", "-c", training, **wheel)
    assert trained(output) == {"mine-13"} and study.metrics("mine-13")["f1"] > 95
    assert output.endswith(
        f"{installed}/cnaqanet/__init__.py done {study.metrics('mine-13')['f1']}\n"
    )
    below = Workspace(study.root / "reports")
    asked = ("--passage", "Gate 999 is open.", "--question", "Can we pass?")
    yes = below.run(program, "predict", "--model", "mine", *asked, **wheel)
    answer, _, probability = yes.partition("  probability: ")
    assert answer == "yes\n  head: yes_no\n" and 0.25 < float(probability) <= 1

    below.run(program, "export", "--model", "mine", "../../my model", **wheel)
    shutil.rmtree(study.root)
    assert (
        outside.run(program, "predict", "--from", "my model", "--trust-code", *asked, **wheel)
        == yes
    )
    answering = (
        "import cnaqanet; model = cnaqanet.load_model('my model', trust_code=True);"
        "print(model.answer('Gate 998 is shut.', 'Can we pass?')['answer'])"
    )
    assert outside.run("python", "-c", answering, **wheel) == "no\n"
