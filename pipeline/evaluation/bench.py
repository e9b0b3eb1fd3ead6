"""Times the real training step, batch building included."""

import resource
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from itertools import cycle, islice
from multiprocessing import get_context
from pathlib import Path
from typing import Any

import numpy as np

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
from pipeline.training.job import start_learning

_WARM_UP_STEPS = 3
_ENCODED_PASSAGES = 64  # on a CPU, encoding all of dev would take most of ten minutes


def _sample(corpus: Corpus) -> Corpus:
    """Passages spread evenly over the range of lengths, with all their questions."""
    passages = sorted(
        {question.passage for question in corpus.questions}, key=lambda p: (len(p), p)
    )
    stride = max(1, len(passages) // _ENCODED_PASSAGES)
    kept = set(passages[stride // 2 :: stride])
    return Corpus([question for question in corpus.questions if question.passage in kept])


def _write_cache(checkpoint: str, texts: list[str], folder: Path) -> None:
    FrozenEncoder(checkpoint).write_cache(texts, folder)


def measure_speed(corpus: Corpus, parameters: Parameters, steps: int) -> dict[str, Any]:
    device = hardware.prepare_device()
    with tempfile.TemporaryDirectory() as scratch:
        pieces = None
        if parameters.encoder:
            corpus, folder = _sample(corpus), Path(scratch, "sample")
            # In another process, as in the pipeline: training never holds the encoder.
            with ProcessPoolExecutor(1, get_context("spawn")) as pool:
                pool.submit(_write_cache, parameters.encoder, corpus.texts, folder).result()
            pieces = PieceCache.load(folder)
        examples = examples_of(corpus, NumberSettings(**parameters.numbers))
        # Every word gets its fixed random vector: the values do not affect the speed.
        question_set = QuestionSet(examples, WordVectors(np.empty((0, WIDTH))), pieces)
        learner, batches = start_learning(parameters, question_set, 0, device)
        epoch = batches.shuffled(parameters.training.batch_size, 0, 1)
        # Batches from across the range of lengths, so that a few of them stand for the epoch.
        by_length = np.argsort([batches.lengths[rows].max() for rows in epoch], kind="stable")
        chosen = by_length[((np.arange(steps) + 0.5) * len(epoch) / steps).astype(int)]
        plan = [epoch[index] for index in sorted(chosen)]

        def seconds_for(part: list[np.ndarray]) -> float:
            start = time.perf_counter()
            losses = [learner.step(batch, n) for n, batch in enumerate(batches.load(part), start=1)]
            losses[-1].item()  # waits for the device
            return time.perf_counter() - start

        seconds_for(list(islice(cycle(epoch), _WARM_UP_STEPS)))
        seconds = seconds_for(plan)
    rows = np.concatenate(plan)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return {
        "questions_per_second": len(rows) / seconds,
        "peak_mb": peak // (2**20 if sys.platform == "darwin" else 2**10),
        "settings": {
            **parameters.model_dump(exclude={"data", "vectors"}),
            **hardware.describe(device, learner.precision),
            "steps": steps,
            "mean_passage_tokens": float(batches.lengths[rows].mean()),
        },
    }
