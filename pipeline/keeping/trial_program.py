"""Runs each model of the trial workspace that it is started in, and writes down what came of it.

The workspace's code may be of any commit. So this uses only what stays: the stages as they are run
by hand, the stored formats, and the `Predictor` that exports are opened with.
"""

import json
import os
import runpy
import shutil
import sys
from functools import cache
from pathlib import Path
from typing import Any

PARAMS = json.loads(Path("params.yaml").read_bytes())
_VALUES_A_TENSOR = 100
_CHOOSING_BIAS = "chooser.3.bias"


@cache
def stage(name: str, item: str = "", profile: str = "trial") -> None:
    Path("params.yaml").write_text(json.dumps(PARAMS | {"profile": profile}))
    sys.argv = [name, item]
    runpy.run_module(f"stages.{name}", run_name="__main__")


def labels(numbers: str, profile: str) -> list[str]:
    """Hashes of the tokens and the labels."""
    stage("download", "", profile)
    for way in ("split", "kept"):
        stage("tokenize", way, profile)
    stage("numbers", numbers, profile)
    folders = (f"tokens/{PARAMS['numbers'][numbers]['tokens']}", f"labels/{numbers}")
    return [Path("data", profile, folder, "manifest.json").read_text() for folder in folders]


def answers_of_each_head(predictor: Any) -> list[Any]:
    """A network that has hardly learnt would leave most of its heads unused."""
    passages = json.loads(Path("trial-questions/drop_dataset_dev.json").read_bytes()).values()
    asked = [(own["passage"], pair["question"]) for own in passages for pair in own["qa_pairs"]]
    found = predictor.explain(asked)
    for bias in predictor.model.network.state_dict().get(_CHOOSING_BIAS, ()):
        bias += 1e4
        found += predictor.explain(asked)
        bias -= 1e4
    # What was counted only explains a count, and rounding may tip a token over its threshold.
    return [
        [own["answer"], own["head"], [mark for mark in own["marks"] if mark["role"] != "counted"]]
        for own in found
    ]


def result_of(model: str) -> dict[str, Any]:
    from pipeline.inference.predictor import Predictor

    entry, run = PARAMS["models"][model], f"{model}-0"
    hashes = [labels(entry["numbers"], profile) for profile in ("labels", "trial")]
    stage("vectors")
    stage("embed", entry["encoder"])
    stage("train", run)
    stage("evaluate", run)
    folder = Path("data/trial/models", run)
    predictor = Predictor(folder)
    tensors = sorted(predictor.model.network.state_dict().items())
    sampled = (own.flatten()[:: own.numel() // _VALUES_A_TENSOR + 1] for _, own in tensors)
    return {
        "labels": hashes,
        "shapes": {name: list(own.shape) for name, own in tensors},
        "losses": [
            row["loss"] for row in json.loads((folder / "model.json").read_bytes())["history"]
        ],
        "weights": [value for own in sampled for value in own.tolist()],
        "scores": Path("data/trial/records", run, "scores.csv").read_text(),
        "answers": answers_of_each_head(predictor),
    }


def main() -> None:
    os.environ.pop("CNAQANET_RUN_PROFILE", None)
    Path("results").mkdir()
    for model in PARAMS["models"]:
        try:
            result = result_of(model)
        except (Exception, SystemExit) as error:
            result = {"error": " ".join(str(error).removeprefix("error: ").split())[:200]}
        Path("result").write_text(json.dumps(result))
        Path("result").rename(f"results/{model}.json")  # it is read as soon as it is there
        for folder in (
            "data/trial/models",
            ".state/models",
            ".state/checkpoints",
            ".state/endings",
        ):
            shutil.rmtree(folder, ignore_errors=True)  # a fine-tuned encoder's take gigabytes


if __name__ == "__main__":
    main()
