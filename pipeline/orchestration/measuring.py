"""`plan --measure`: times a few steps of each distinct network, on a sample of the real data."""

import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cache

import numpy as np
import torch

from pipeline.config.catalogue import Model
from pipeline.config.project import Project
from pipeline.core.storage import write_atomically
from pipeline.data.labels import examples_of
from pipeline.data.questions import PARTS, Corpus
from pipeline.data.settings import NumberSettings
from pipeline.data.splits import fetch_parts
from pipeline.data.summary import summarize_parts
from pipeline.embeddings.cache import PieceCache
from pipeline.embeddings.encoder import FrozenEncoder
from pipeline.embeddings.glove import WIDTH
from pipeline.embeddings.static import static_vectors
from pipeline.embeddings.vectors import WordVectors
from pipeline.model.interface import QuestionSet
from pipeline.orchestration import timings
from pipeline.orchestration.steps import Step, Steps
from pipeline.orchestration.work import Sizes
from pipeline.training import hardware
from pipeline.training.answering import predict_all
from pipeline.training.batches import Batches
from pipeline.training.job import start_learning

_PASSAGES, _QUESTIONS_EACH = 12, 16
_SECONDS_TO_START = 3  # of a stage's process, which is not measured here


def _sample(corpus: Corpus) -> Corpus:
    """Passages of the lengths that the questions have, each with a usual batch of questions."""
    by_passage = defaultdict(list)
    for question in corpus.questions:
        by_passage[question.passage].append(question)
    by_length = sorted(corpus.questions, key=lambda question: len(question.passage))
    places = (np.arange(_PASSAGES) + 0.5) * len(by_length) / _PASSAGES
    groups = [by_passage[by_length[int(place)].passage] for place in places]
    return Corpus([own[index % len(own)] for own in groups for index in range(_QUESTIONS_EACH)])


class _Measurer:
    def __init__(self, project: Project, threads: int) -> None:
        self._project, self._steps, self._threads = project, Steps(project), threads
        self._device = hardware.prepare_device()
        self._pieces = cache(self._time_encoder)
        started = time.perf_counter()
        parts = fetch_parts(project.active.data)
        self._sizes = Sizes.model_validate(summarize_parts(parts))
        self._note(self._steps.download(), time.perf_counter() - started)
        sizes_file = timings.measured_sizes_file(self._steps.download())
        write_atomically(sizes_file, self._sizes.model_dump_json())
        self._sample = _sample(parts["train"])
        self._vectors = self._time_vectors()

    def _note(self, step: Step, seconds: float) -> None:
        timings.note_step_time(step, self._sizes.characters, _SECONDS_TO_START + seconds)

    @contextmanager
    def _timing_on_sample(self, *steps: Step) -> Iterator[None]:
        """Notes the block's time, scaled to all of the data and shared among these steps."""
        started = time.perf_counter()
        yield
        scale = self._sizes.characters / sum(map(len, self._sample.texts))
        for step in steps:
            self._note(step, (time.perf_counter() - started) * scale / len(steps))

    def _time_vectors(self) -> WordVectors:
        if self._project.active.vectors.kind == "glove":  # 2 GB; the values affect no time
            return WordVectors(np.empty((0, WIDTH)))
        started = time.perf_counter()
        vectors = static_vectors(str(self._project.checkpoint("bert")))
        self._note(self._steps.vectors(), time.perf_counter() - started)
        return vectors

    def _time_encoder(self, name: str) -> PieceCache | None:
        checkpoint = self._project.checkpoint(name)
        encoder = FrozenEncoder(checkpoint) if checkpoint else None
        with self._timing_on_sample(self._steps.embed(name)):
            return encoder.encode(self._sample.texts) if encoder else None

    def measure(self, model: Model) -> None:
        one_pass = {"training.epochs": 1, "training.share": 1, "training.practice": 0}
        parameters = model.parameters.with_values(one_pass)
        numbers = NumberSettings(**parameters.numbers)
        examples_of(Corpus(self._sample.questions[:1]), numbers)  # loads the tokenizer
        labelling = (
            self._steps.tokenize(numbers.tokens),
            self._steps.numbers(model.resolved.numbers),
        )
        with self._timing_on_sample(*labelling):
            examples = examples_of(self._sample, numbers)
        pieces = self._pieces(model.resolved.encoder)
        question_set = QuestionSet(examples, self._vectors, pieces if parameters.encoder else None)
        torch.set_num_threads(self._threads)
        learner, batches = start_learning(parameters, question_set, 0, self._device)
        scored = Batches(question_set, learner.network, parameters.limits.of("dev"))
        # In order of length, which gives the sample's batches as little padding as an epoch's.
        rows = batches.derivable[np.argsort(batches.lengths[batches.derivable], kind="stable")]
        size = parameters.training.batch_size
        plan = [rows[start : start + size] for start in range(0, len(rows), size)]
        for batch in batches.load(plan[-1:]):  # the first step also sets up memory and kernels
            learner.step(batch, 1).item()
        started = time.perf_counter()
        for step, batch in enumerate(batches.load(plan), start=2):
            learner.step(batch, step)
        predict_all(learner.network, scored, learner.precision)
        every_part = (*PARTS, parameters.choosing_part)
        timing = timings.TrainingTime(
            parameters=parameters,
            sizes=Sizes.model_validate(summarize_parts(dict.fromkeys(every_part, self._sample))),
            threads=self._threads,
            share_done=1,
            seconds=time.perf_counter() - started,
            other_seconds=_SECONDS_TO_START,
        )
        timings.note_training_time(timing)


def measure(project: Project, models: Sequence[Model], threads: int) -> None:
    """Notes times for these models and their data stages. It runs no stage."""
    distinct = {timings.speed_key(model.parameters): model for model in models}
    if distinct:
        measurer = _Measurer(project, threads)
        for model in distinct.values():
            measurer.measure(model)
