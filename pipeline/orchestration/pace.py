"""Estimates a stage's time: its questions, at the pace of the last stage like it here."""

import json
import time
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import psutil

from pipeline.config.parameters import Parameters
from pipeline.core.layout import Layout, home, state
from pipeline.core.memo import remembered
from pipeline.core.storage import digest, write_json
from pipeline.data.reader import read_drop
from pipeline.data.sources import local_path, source_digest
from pipeline.identity.run_config import RunConfig
from pipeline.identity.steps import Step
from pipeline.identity.today import Today
from pipeline.training.settings import choosing_part

Sizes = Mapping[str, int]  # the questions in each part of a profile's data
FURTHER = "further"  # in sizes: the test file and the further sets, which only scoring reads

_ANSWERING = 0.25  # of the time that learning from a question takes
_SECONDS_TO_START = 4  # of any stage
_SHORTEST_TELLING_SECONDS = 5
_GAIN_OF_THREADS = 0.8  # twice the threads make a step 2 ** 0.8 times as fast


def questions_left(
    parameters: Parameters, sizes: Sizes, share_left: float = 1, answered: int = 0
) -> float:
    """A run's work, in questions to learn from: this share of its training, and then its scoring
    of all but `answered` questions."""
    training = parameters.training
    learning = training.share * sizes["train"] + parameters.practice_an_epoch
    epoch = learning + _ANSWERING * sizes[choosing_part(parameters.data)]
    to_answer = max(sizes["dev"] + sizes.get(FURTHER, 0) - answered, 0)
    return share_left * training.epochs * epoch + _ANSWERING * to_answer


def sizes_today(today: Today) -> Sizes | None:
    """Of all that a run reads. None if the profile's data is not at hand."""
    if not today.data_summary:
        return None
    profile = today.params.active
    files = [(profile.test, "test"), *((own, "dev") for own in profile.evaluate_on.values())]
    further = sum(_questions_in(local_path(settings, home()), part) for settings, part in files)
    return {**today.data_summary["questions"], FURTHER: further}


def _questions_in(path: Path | None, part: str) -> int:
    if not (path and path.exists()):
        return 0
    key = ["questions", source_digest(path), part]
    return remembered(key, lambda: len(read_drop(path, part).questions))


def kinds_of_run(parameters: Parameters) -> list[str]:
    """Names for the runs that are like this one: first with its heads, and then with any."""
    network, training = parameters.network, parameters.training
    alike = [
        *(network.body, network.pretrained, network.hidden, network.modelling_blocks),
        *(parameters.limits.train_passage, training.batch_size, training.precision),
        "generator" in parameters.data,  # made-up passages are short
    ]
    return [digest([alike, network.heads, parameters.encoder]), digest(alike)]


def _kind_of_step(step: Step) -> str:
    return digest([step.stage, step.settings.get("checkpoint")])


def _file(kind: str) -> Path:
    return state("pace", f"{kind[:16]}.json")


def _last(kind: str) -> dict[str, Any] | None:
    with suppress(OSError, ValueError):
        return json.loads(_file(kind).read_bytes())
    return None


def note_run(parameters: Parameters, questions: float, seconds: float, threads: int) -> None:
    for kind in kinds_of_run(parameters):
        write_json(_file(kind), {"seconds_a_question": seconds / questions, "threads": threads})


def sizes_here(layout: Layout) -> Sizes:
    """Of the data that the `download` stage has left."""
    return json.loads(layout.corpus_summary.read_bytes())["questions"]


def note_training(config: RunConfig, share_done: float, seconds: float, threads: int) -> None:
    if share_done == 1 or (share_done > 0 and seconds >= _SHORTEST_TELLING_SECONDS):
        parameters, sizes = config.parameters, sizes_here(Layout(config.profile))
        done = questions_left(parameters, sizes, share_done) - questions_left(parameters, sizes, 0)
        note_run(parameters, done, seconds, threads)


def note_step(step: Step, sizes: Sizes, seconds: float | None = None) -> None:
    """Without `seconds`, the step is this process, which is ending."""
    if seconds is None:
        seconds = max(time.time() - psutil.Process().create_time() - _SECONDS_TO_START, 0)
    write_json(_file(_kind_of_step(step)), {"seconds_a_question": seconds / sum(sizes.values())})


def seconds_of_run(
    parameters: Parameters, sizes: Sizes | None, share_left: float, threads: int
) -> float | None:
    """None where this machine has run nothing like it."""
    last = next(filter(None, map(_last, kinds_of_run(parameters))), None)
    if not (last and sizes):
        return None
    pace = last["seconds_a_question"] * (last["threads"] / threads) ** _GAIN_OF_THREADS
    return 2 * _SECONDS_TO_START + pace * questions_left(parameters, sizes, share_left)


def seconds_of_step(step: Step, sizes: Sizes | None) -> float | None:
    last = _last(_kind_of_step(step))
    if not (last and sizes):
        return None
    grows = step.stage != "vectors"  # its time is that of the vectors' own file
    prepared = sum(size for part, size in sizes.items() if part != FURTHER)
    return _SECONDS_TO_START + grows * last["seconds_a_question"] * prepared
