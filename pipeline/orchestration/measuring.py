"""`plan --measure`: finds the pace of each distinct network, on a sample of the real data."""

import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cache

import numpy as np
import torch

from pipeline.config.catalogue import Model
from pipeline.config.project import Project
from pipeline.data.labels import examples_of
from pipeline.data.questions import Corpus
from pipeline.data.settings import NumberSettings
from pipeline.data.splits import fetch_parts
from pipeline.embeddings.cache import PieceCache
from pipeline.embeddings.encoder import FrozenEncoder
from pipeline.embeddings.glove import WIDTH
from pipeline.embeddings.vectors import WordVectors
from pipeline.evaluation.bench import sample_passages, time_steps
from pipeline.identity.steps import TOKENIZATIONS, Step, Steps
from pipeline.identity.today import Today
from pipeline.model.interface import QuestionSet
from pipeline.orchestration import pace
from pipeline.training import hardware
from pipeline.training.job import start_learning

_PASSAGES, _STEPS = 16, 8


@contextmanager
def _timed(sample: Corpus, *steps: Step) -> Iterator[None]:
    """Notes the block's pace, shared among these steps."""
    started = time.perf_counter()
    yield
    seconds = (time.perf_counter() - started) / len(steps)
    for step in steps:
        pace.note_step(step, {"sample": len(sample.questions)}, seconds)


def measure(project: Project, models: Sequence[Model], threads: int) -> None:
    """Notes the pace of these models and of their data stages. It runs no stage."""
    distinct = {pace.kinds_of_run(model.parameters)[0]: model for model in models}
    if not distinct:
        return
    device, steps = hardware.prepare_device(), Steps(Today(project))
    sample = sample_passages(fetch_parts(project.active.data)["train"], _PASSAGES)
    vectors = WordVectors(np.empty((0, WIDTH)))  # their values affect no time

    @cache
    def encoded(role: str) -> PieceCache | None:
        checkpoint = project.checkpoint(role)
        encoder = FrozenEncoder(checkpoint) if checkpoint else None
        with _timed(sample, steps.embed(role)):
            return encoder.encode(sample.texts) if encoder else None

    for model in distinct.values():
        parameters = model.parameters.with_values({"training.share": 1, "training.practice": 0})
        numbers = NumberSettings(**parameters.numbers)
        examples_of(Corpus(sample.questions[:1]), numbers)  # loads the tokenizer
        reading = steps.download(), steps.tokenize(TOKENIZATIONS[0]), steps.vectors()
        with _timed(sample, *reading, steps.numbers(model.resolved.numbers)):
            examples = examples_of(sample, numbers)
        question_set = QuestionSet(examples, vectors, encoded(model.resolved.encoder))
        torch.set_num_threads(threads)
        speed = time_steps(*start_learning(parameters, question_set, 0, device), _STEPS)
        pace.note_run(parameters, speed.questions_per_second, 1, threads)
