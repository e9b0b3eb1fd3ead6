"""Longer runs, and runs that start from another model's weights."""

import json
import re

from pipeline.data.generator import generate
from pipeline.data.settings import GeneratorSettings
from tests.support import write
from tests.workspace import states


def epochs_trained(output):
    return sorted(int(epoch) for epoch in re.findall(r"^\S+: epoch (\d+), ", output, re.MULTILINE))


def weights(workspace, run):
    return (workspace.root / "data/demo/models" / run / "weights.safetensors").read_bytes()


def why(workspace, *options):
    return {
        run["model"]: run["why"] for run in workspace.json("cnaqanet", "plan", *options)["runs"]
    }


def test_a_grid_over_epochs_costs_its_longest_run(workspace, unbroken):
    def study_of(lengths):
        with workspace.editing() as params:
            grid = {"training.epochs": lengths}
            params["studies"]["long"] = {"baseline": "simple_baseline", "grid": grid}

    study_of([2, 10])  # DVC comes to epochs_10 first
    workspace.run("cnaqanet", "run", "--study", "long", "--stages-only")
    output = workspace.run("dvc", "repro", "studies/long/dvc.yaml")
    assert epochs_trained(output) == list(range(1, 11))
    assert len(workspace.record("long-epochs_2-13", "history.csv").read_text().splitlines()) == 3

    study_of([2, 10, 11, 12])
    planned = why(workspace, "--study", "long")
    assert planned["long-epochs_11"] == "goes on from epoch 10 of long-epochs_10-13"
    assert planned["long-epochs_12"] == "goes on from long-epochs_11-13"
    output = workspace.run("cnaqanet", "run", "--study", "long", "--jobs", 2)
    assert epochs_trained(output) == [11, 12]
    assert weights(workspace, "long-epochs_12-13") == weights(unbroken, "long-13")

    assert "of 4 runs" in workspace.run("cnaqanet", "clean")
    study_of([2, 13])
    assert "not in .state/endings" in why(workspace, "--study", "long")["long-epochs_13"]


def test_starting_from_a_model_and_from_an_export(workspace):
    heads = {"heads": {"add": ["multi_span"], "drop": ["passage_span"]}}
    with workspace.editing() as params:
        params["further"] = {"models": {"source": {"base": "simple_baseline", "numbers": "paper"}}}
        adapted = {"network": heads, "training": {"start_from": "source", "epochs": 1}}
        params["studies"]["adapt"] = {"baseline": "simple_baseline", "vary": {"tuned": adapted}}
    workspace.run("cnaqanet", "run", "--study", "adapt", "--stages-only")
    stage = "studies/adapt/dvc.yaml:train@adapt-tuned-13"
    output = workspace.run("dvc", "repro", stage)
    assert output.index("train@source-13") < output.index("train@adapt-tuned-13")
    assert "the weights of source; heads that start fresh: multi_span" in output
    assert epochs_trained(workspace.run("cnaqanet", "run", "--study", "adapt")) == []
    assert workspace.metrics("adapt-tuned-13")["trained_on"] == 0
    with workspace.editing() as params:
        params["further"]["models"]["source"]["training"] = {"l2": 0}
    assert states(workspace, "--study", "adapt")["adapt-tuned-13"] == "stale"

    # On another profile, which scores the questions that the export was trained on.
    workspace.run("cnaqanet", "export", "--model", "simple_baseline", "my export")
    (workspace.root / "own").mkdir()
    for part, seed, kinds in (("train", 1, {"kinds": ["census"]}), ("dev", 0, {})):
        passages = generate(GeneratorSettings(seed=seed, passages=9, **kinds))
        write(workspace.root / f"own/drop_dataset_{part}.json", passages)
    with workspace.editing() as params:
        data = {"split": "official", "source": "own"}
        params["profiles"]["own"] = params["profiles"]["demo"] | {"data": data}
        training = {"start_from": "my export", "epochs": 1}
        params["further"]["models"]["mine"] = {"base": "simple_baseline", "training": training}
    output = workspace.run("cnaqanet", "run", "mine", "--profile", "own")
    assert re.search(r"it was trained on [1-9]\d of the 57 scored questions", output)
    ours, theirs = (
        json.loads((workspace.root / folder / "model.json").read_bytes())
        for folder in ("data/own/models/mine-13", "my export/model")
    )
    assert ours["facts"] == theirs["facts"]
    assert ours["history"][0]["loss"] < theirs["history"][0]["loss"]
