"""Trains models for a few steps under two copies of the code, and says where the results differ.

Each copy becomes a workspace with the same sample of questions, and runs its own stages there.
"""

import json
import os
import subprocess
import sys
import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from pipeline.config.parameters import Parameters
from pipeline.config.params_file import ParamsFile
from pipeline.core.layout import PARAMS
from pipeline.core.storage import write_atomically, write_json
from pipeline.data.generator import generate
from pipeline.data.questions import Corpus, Question
from pipeline.data.reader import from_passages
from pipeline.data.settings import GeneratorSettings
from pipeline.data.sources import questions_path
from pipeline.data.splits import is_set_aside, load_parts
from pipeline.data.writer import write_parts
from pipeline.embeddings.glove import WIDTH
from pipeline.embeddings.vectors import random_vector
from pipeline.embeddings.weights import local_folder

_PROGRAM = Path(__file__).with_name("trial_program.py")
_TRAINING_PASSAGES, _SCORED_PASSAGES, _QUESTIONS_EACH = 6, 3, 3
# Finding numbers and labels is cheap, and an edit of it may touch a few passages in a thousand.
_LABELLED_QUESTIONS = 10_000
# Rounding stays about ten times under these, and a learning rate that is 1% off ten times over.
_LOSS_TOLERANCE, _WEIGHT_TOLERANCE, _SHARE_OF_WEIGHTS_PAST_IT = 1e-5, 1e-6, 0.01


def _spread(items: Sequence[Any], count: int) -> list[Any]:
    return list(items[:: max(len(items) // count, 1)][:count])


def _samples(params: ParamsFile) -> dict[str, dict[str, Corpus]]:
    """The parts to train on, and larger ones to label. Made up where the data is not at hand."""
    path = questions_path(params.active.data)
    if path is None or path.exists():
        parts = load_parts(params.active.data, path).values()
        questions = [question for part in parts for question in part.questions]
    else:
        questions = list(from_passages(generate(GeneratorSettings(seed=0, passages=100))))
    by_passage: dict[str, list[Question]] = defaultdict(list)
    for question in questions:
        by_passage[question.passage].append(question)
    passages = sorted(by_passage, key=len)
    short = passages[: max(len(passages) // 4, 50)]

    def sample(chosen: Sequence[str], each: int = _QUESTIONS_EACH) -> Corpus:
        return Corpus.of(own for text in chosen for own in _spread(by_passage[text], each))

    scored = _spread(short[::-1], min(_SCORED_PASSAGES, len(short) // 2 or 1))
    passages, short = ([text for text in own if text not in scored] for own in (passages, short))
    training = _spread([text for text in short if not is_set_aside(text)], _TRAINING_PASSAGES)
    aside = _spread([text for text in short if is_set_aside(text)], 1)
    dev = sample(scored)
    return {
        "trial": {"train": sample(training + aside), "dev": dev},
        "labels": {
            "train": sample(passages, max(_LABELLED_QUESTIONS // len(passages), 1)),
            "dev": dev,
        },
    }


def _anywhere(checkpoint: str | None) -> str | None:
    """A name for the checkpoint that holds outside the workspace too."""
    return checkpoint and str(local_folder(checkpoint) or checkpoint)


def _entry(name: str, parameters: Parameters) -> dict[str, Any]:
    """The model with every setting that its run has, made short."""
    entry = parameters.model_dump(include={"limits", "network", "training"}, exclude_unset=True)
    for group, _, key in (own.partition(".") for own in parameters.unused_new_settings()):
        entry[group].pop(key, None)  # the old code may not know it
    network, training = parameters.network, parameters.training
    entry["network"] |= {"pretrained": _anywhere(network.pretrained), "character_min_count": 2}
    entry["training"] |= {
        "epochs": 2,
        "batch_size": min(training.batch_size, 6),
        "warmup_steps": min(training.warmup_steps, 2),
        "precision": "fp32",
        # With a smaller one, Adam magnifies rounding and hides a change of the gradient's scale.
        "epsilon": max(training.epsilon, 1e-4),
    }
    if training.practice:
        entry["training"]["practice"] = 16
    return entry | {"numbers": name, "encoder": name}


def _write_workspace(
    folder: Path, samples: dict[str, dict[str, Corpus]], recipes: Mapping[str, Parameters]
) -> None:
    """Models that have the same numbers or the same encoder share that entry."""
    models = {name: _entry(name, own) for name, own in recipes.items()}
    for key in ("numbers", "encoder"):
        first: dict[str, str] = {}
        for name, own in recipes.items():
            models[name][key] = first.setdefault(repr(getattr(own, key)), f"entry{len(first)}")
    for name, own in recipes.items():
        if own.training.start_from:  # the model itself stands in for its source
            first_run = models[name]["training"] | {"start_from": None}
            models[f"source-{len(models)}"] = models[name] | {"training": first_run}
            models[name]["training"]["start_from"] = next(reversed(models))
    any_model = next(iter(recipes.values()))  # a profile's models share their data and vectors
    encoders = {models[name]["encoder"]: _anywhere(own.encoder) for name, own in recipes.items()}
    for entry in models.values():
        entry["encoder"] = entry["encoder"] if encoders[entry["encoder"]] else "none"
    vectors = {"kind": "encoder"}
    if any_model.vectors["from"] == "glove":
        texts = (text for part in samples["trial"].values() for text in part.texts)
        words = sorted({word for text in texts for word in text.lower().split()})
        lines = (" ".join([word, *map(str, random_vector(word, WIDTH))]) for word in words)
        write_atomically(folder / "vectors.txt", "\n".join(lines))
        vectors = {"kind": "glove", "source": "vectors.txt"}
    roles = {"none": None, "bert": _anywhere(any_model.vectors["from"])}
    roles |= {role: checkpoint for role, checkpoint in encoders.items() if checkpoint}
    profiles = {}
    for profile, parts in samples.items():
        write_parts(parts, folder / f"{profile}-questions")
        data = {"split": "official", "source": f"{profile}-questions"}
        if profile == "trial" and any(is_set_aside(q.passage) for q in parts["train"].questions):
            data |= {key: own for key, own in any_model.data.items() if key == "choose_on"}
        profiles[profile] = {
            "data": data, "test": {}, "vectors": vectors, "encoders": roles, "overrides": {}
        }  # fmt: skip
    numbers = {models[name]["numbers"]: own.numbers for name, own in recipes.items()}
    params = {
        "format": 1, "profile": "trial", "seeds": [0], "defaults": {}, "numbers": numbers,
        "encoders": list(roles), "models": models, "studies": {}, "leaderboard": {},
        "profiles": profiles,
    }  # fmt: skip
    write_json(folder / PARAMS, params)  # JSON is valid YAML


@contextmanager
def _started_in(folder: Path) -> Iterator[Callable[[str], dict[str, Any]]]:
    """Starts the trial there, and gives a function that waits for a model's result."""
    variables = {
        "OMP_NUM_THREADS": "1",
        "CUDA_VISIBLE_DEVICES": "-1",  # a GPU's sums do not repeat
        "MLFLOW_TRACKING_URI": "nowhere://",
        "DVC_ROOT": str(folder),
    }
    command, own = [sys.executable, "-c", _PROGRAM.read_text()], os.environ | variables

    def result(model: str) -> dict[str, Any]:
        path = folder / "results" / f"{model}.json"
        while process.poll() is None and not path.exists():
            time.sleep(0.1)
        if path.exists():
            return json.loads(path.read_bytes())
        return {"error": ["it was killed", *(folder / "log").read_text().splitlines()][-1]}

    with (
        (folder / "log").open("wb") as log,
        subprocess.Popen(command, cwd=folder, env=own, stdout=log, stderr=log) as process,
    ):
        try:
            yield result
        finally:
            process.kill()


def difference(old: dict[str, Any], new: dict[str, Any]) -> str | None:
    """The first way in which two results differ by more than rounding."""
    for side, result in (("new", new), ("old", old)):
        if "error" in result:
            return f"the {side} code fails: {result['error']}"
    if old["labels"] != new["labels"]:
        return "its tokens, numbers or labels differ"
    if old["shapes"] != new["shapes"]:
        return "its layers differ"
    losses = old["losses"], new["losses"]
    if len(losses[0]) != len(losses[1]) or not np.allclose(*losses, rtol=_LOSS_TOLERANCE):
        return "its losses differ"
    moved = np.abs(np.subtract(old["weights"], new["weights"])) > _WEIGHT_TOLERANCE
    if moved.mean() > _SHARE_OF_WEIGHTS_PAST_IT:
        return "its weights differ"
    return next(
        (f"its {key} differ" for key in ("answers", "scores") if old[key] != new[key]), None
    )


def differences_in_trial(
    params: ParamsFile, recipes: Mapping[str, Parameters], old: Path, new: Path
) -> dict[str, str]:
    """For each of a profile's models that the code in `old` and in `new` disagree on, how."""
    samples, faults = _samples(params), {}
    for folder in (old, new):
        _write_workspace(folder, samples, recipes)
    with _started_in(old) as old_result, _started_in(new) as new_result:
        for number, name in enumerate(recipes, start=1):
            print(
                f"Trying {name} on {params.profile} ({number} of {len(recipes)})", file=sys.stderr
            )
            if fault := difference(old_result(name), new_result(name)):
                faults[name] = fault
    return faults
