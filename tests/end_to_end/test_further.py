"""A further study, through studies/dvc.yaml."""

import json

from pipeline.data.generator import generate
from pipeline.data.settings import GeneratorSettings
from tests.support import free_port, params
from tests.workspace import fetch, ran

FILE = "studies/dvc.yaml"


def test_best_trains_apart_from_the_tables_and_its_logged_model_serves(workspace, tmp_path):
    published = params()
    with workspace.editing() as own:
        models = {name: published["further"]["models"][name] for name in ("finetuned", "best")}
        models["finetuned"]["base"], models["best"]["numbers"] = "simple_baseline", "paper"
        own["further"] = {"models": models}
        overrides = published["profiles"]["demo"]["overrides"]["models"]
        own["profiles"]["demo"]["overrides"]["models"] = overrides
        own["studies"]["beyond"] = {"baseline": "naqanet", "models": ["naqanet", "best"]}
    output = workspace.run("cnaqanet", "run", "--study", "beyond")
    stages = ("configure@best", "train@best-13", "evaluate@best-13")
    assert ran(output) - {"configure@naqanet"} == {
        "resolve",
        "studies/beyond/dvc.yaml:report_study@beyond",
        *(f"{FILE}:{stage}" for stage in stages),
    }
    table = (workspace.root / "reports/demo/beyond.md").read_text()
    assert f"{workspace.metrics('best-13')['f1']:.2f}" in table and "not run" not in table
    assert FILE not in workspace.run("dvc", "repro", "--dry")

    evaluated = json.loads((workspace.root / "data/demo/predictions/best-13/dev.json").read_text())
    asked = {
        pair["query_id"]: {"passage": entry["passage"], "question": pair["question"]}
        for entry in generate(GeneratorSettings(seed=0, passages=45)).values()
        for pair in entry["qa_pairs"]
    }
    client, runs = workspace.mlflow_runs()
    (run,) = [run for run in runs if run.info.run_name == "best-13"]
    port = free_port()
    url, uri = f"http://127.0.0.1:{port}", run.data.tags["cnaqanet.model_uri"]
    command = ("mlflow", "models", "serve", "-m", uri, "--port", port, "--env-manager", "local")
    variables = {"MLFLOW_TRACKING_URI": client.tracking_uri, "HF_HOME": str(tmp_path / "empty")}
    with workspace.serving(f"{url}/ping", *command, **variables, HF_HUB_OFFLINE="1"):
        served = fetch(f"{url}/invocations", {"dataframe_records": [asked[n] for n in evaluated]})
    answers = [row["answer"] for row in json.loads(served)["predictions"]]
    assert len(set(answers)) > 5
    assert answers == [a if isinstance(a, str) else json.dumps(a) for a in evaluated.values()]
