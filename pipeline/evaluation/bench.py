"""Times the real training step, batch building included."""

import sys
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from itertools import cycle, islice
from multiprocessing import get_context
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import psutil

from pipeline.data.labels import examples_of
from pipeline.data.questions import Corpus
from pipeline.data.settings import NumberSettings
from pipeline.embeddings.cache import PieceCache
from pipeline.embeddings.encoder import FrozenEncoder
from pipeline.embeddings.glove import WIDTH
from pipeline.embeddings.vectors import WordVectors
from pipeline.identity.run_config import Parameters
from pipeline.model.interface import QuestionSet
from pipeline.training import hardware
from pipeline.training.batches import Batches
from pipeline.training.job import start_learning
from pipeline.training.learner import Learner

_WARM_UP_STEPS = 3
_SAMPLED_PASSAGES = 64  # on a CPU, encoding all of dev would take most of ten minutes


class Speed(NamedTuple):
    questions_per_second: float
    mean_passage_tokens: float


def sample_passages(corpus: Corpus, count: int = _SAMPLED_PASSAGES) -> Corpus:
    """Passages spread evenly over the range of lengths, with all their questions."""
    passages = sorted(
        {question.passage for question in corpus.questions}, key=lambda p: (len(p), p)
    )
    stride = max(1, len(passages) // count)
    kept = set(passages[stride // 2 :: stride])
    return Corpus([question for question in corpus.questions if question.passage in kept])


def _write_cache(checkpoint: str, texts: list[str], folder: Path) -> None:
    FrozenEncoder(checkpoint).write_cache(texts, folder)


@contextmanager
def temporary_question_set(corpus: Corpus, parameters: Parameters) -> Iterator[QuestionSet]:
    """What the data stages would give a model, made without DVC and with random word vectors."""
    # Windows cannot delete a cache that is still mapped.
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        pieces = None
        if parameters.encoder:
            folder = Path(scratch, "sample")
            # In another process, as in the pipeline: training never holds the encoder.
            with ProcessPoolExecutor(1, get_context("spawn")) as pool:
                pool.submit(_write_cache, parameters.encoder, corpus.texts, folder).result()
            pieces = PieceCache.load(folder)
        examples = examples_of(corpus, NumberSettings(**parameters.numbers))
        yield QuestionSet(examples, WordVectors(np.empty((0, WIDTH))), pieces)


def spread_batches(batches: Batches, size: int, count: int) -> list[np.ndarray]:
    """Batches from across the range of lengths, so that a few of them stand for an epoch."""
    epoch = batches.shuffled(size, seed=0, epoch=1)
    by_length = np.argsort([batches.lengths[rows].max() for rows in epoch], kind="stable")
    chosen = by_length[((np.arange(count) + 0.5) * len(epoch) / count).astype(int)]
    return [epoch[index] for index in sorted(chosen)]


def time_steps(learner: Learner, batches: Batches, steps: int) -> Speed:
    """Trains for `steps` timed steps, after a warm-up."""

    def seconds_for(plan: list[np.ndarray]) -> float:
        start = time.perf_counter()
        losses = [learner.step(batch, n) for n, batch in enumerate(batches.load(plan), start=1)]
        losses[-1].item()  # waits for the device
        return time.perf_counter() - start

    plan = spread_batches(batches, learner.settings.batch_size, steps)
    # A GPU prepares its work once for each shape of batch, which a real epoch hardly notices.
    on_cpu = batches.device.type == "cpu"
    seconds_for(list(islice(cycle(plan), _WARM_UP_STEPS)) if on_cpu else plan)
    rows = np.concatenate(plan)
    return Speed(len(rows) / seconds_for(plan), float(batches.lengths[rows].mean()))


def _peak_memory_mb() -> int:
    if sys.platform == "win32":  # which has no `resource`; psutil knows the peak only there
        return psutil.Process().memory_info().peak_wset // 2**20
    import resource

    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return peak // (2**20 if sys.platform == "darwin" else 2**10)


def measure_speed(corpus: Corpus, parameters: Parameters, steps: int) -> dict[str, Any]:
    device = hardware.prepare_device()
    if parameters.encoder:
        corpus = sample_passages(corpus)
    with temporary_question_set(corpus, parameters) as question_set:
        learner, batches = start_learning(parameters, question_set, 0, device)
        speed = time_steps(learner, batches, steps)
    return {
        "questions_per_second": speed.questions_per_second,
        "peak_mb": _peak_memory_mb(),
        "settings": {
            **parameters.model_dump(exclude={"data", "vectors"}),
            **hardware.describe(device, learner.precision),
            "steps": steps,
            "mean_passage_tokens": speed.mean_passage_tokens,
        },
    }
