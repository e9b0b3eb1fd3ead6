"""Small inputs that several tests share."""

import copy
import json
import re
import socket
import time
from pathlib import Path

import numpy as np

from pipeline.config.catalogue import Catalogue
from pipeline.config.params_file import ParamsFile, load_params
from pipeline.data.generator import generate
from pipeline.data.labels import examples_of
from pipeline.data.questions import Answer, Corpus, Question
from pipeline.data.reader import from_passages
from pipeline.data.settings import GeneratorSettings, NumberSettings

ROOT = Path(__file__).parents[1]
TINY_BERT = "google/bert_uncased_L-2_H-128_A-2"
NAQANET = NumberSettings(tokens="split", extractor="naqanet")
PAPER = NumberSettings(tokens="kept", extractor="paper")
EXTENDED = NumberSettings(tokens="kept", extractor="extended")


_SHIPPED = load_params(ROOT / "params.yaml")


def params():
    return copy.deepcopy(_SHIPPED)


def resolve(values, model, profile):
    return Catalogue(ParamsFile.parse(values, profile)).model(model).parameters


def recipe(model="simple_ne", **groups):
    """The demo's parameters, narrower still."""
    values = params()
    values["defaults"]["training"]["precision"] = "fp32"  # `auto` would depend on the CPU
    overrides = values["profiles"]["demo"]["overrides"]
    overrides["network"] |= {"hidden": 16, "character_min_count": 5}
    for group, changes in groups.items():
        overrides[group] = overrides.get(group, {}) | changes
    return resolve(values, model, "demo")


def drop_json(passages=12):
    return generate(GeneratorSettings(seed=1, passages=passages))


def generated(passages=12):
    return Corpus.of(from_passages(drop_json(passages)))


def asked(passage, kind, *texts, question="How many?", name="q"):
    return Question("p", name, passage, question, (Answer(kind, texts),))


def spelled(value):
    units = "one two three four five six seven eight nine ten eleven twelve thirteen fourteen"
    small = ["", *units.split(), "fifteen", "sixteen", "seventeen", "eighteen", "nineteen"]
    tens = ["twenty", "thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety"]
    hundreds, rest = divmod(value, 100)
    parts = [small[hundreds], "hundred"] * bool(hundreds)
    parts += [small[rest]] if rest < 20 else [tens[rest // 10 - 2], small[rest % 10]]
    return "-".join(filter(None, parts))


def question_set(corpus, numbers=PAPER):
    from pipeline.embeddings.vectors import WordVectors
    from pipeline.model.interface import QuestionSet

    return QuestionSet(examples_of(corpus, numbers), WordVectors(np.empty((0, 24))))


def learning(corpus, seed=0, device="cpu", **groups):
    import torch

    from pipeline.training.job import start_learning

    return start_learning(recipe(**groups), question_set(corpus), seed, torch.device(device))


def write(path, value):
    path.write_text(json.dumps(value))
    return path


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


def wait_for(condition, what, seconds=180):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.05)
    return found


def manuals_parts():
    """The examples of docs/extending.md, by the path that the page saves each under."""
    page = (ROOT / "docs/extending.md").read_text()
    return dict(re.findall(r"as\s`(pipeline/\S+\.py)`:\s+```python\n(.*?)```", page, re.S))
