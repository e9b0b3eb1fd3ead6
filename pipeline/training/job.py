"""Trains one run as far as its finished checkpoint."""

from dataclasses import replace
from datetime import UTC, datetime
from importlib import import_module
from pathlib import Path

import torch
from filelock import FileLock

from pipeline.config.parameters import Recipe
from pipeline.core.errors import UserError
from pipeline.core.layout import run_name
from pipeline.core.processes import cores
from pipeline.data.examples import Examples
from pipeline.data.settings import NumberSettings
from pipeline.embeddings.cache import PieceCache
from pipeline.embeddings.vectors import WordVectors
from pipeline.identity.run_config import RunConfig
from pipeline.model.interface import QuestionSet
from pipeline.model.network import Network, body_class
from pipeline.training import hardware
from pipeline.training.batches import Batches
from pipeline.training.checkpoints import Checkpoint, Checkpoints
from pipeline.training.learner import Learner
from pipeline.training.loop import Loop, Observer, has_ended
from pipeline.training.settings import PRACTICE_MODULE, choosing_part
from pipeline.training.share import share_of
from pipeline.training.source_weights import SourceWeights


def load_question_set(config: RunConfig, part: str, vectors: WordVectors) -> QuestionSet:
    folders = (config.path_of(name) / part for name in ("corpus", "tokens", "labels"))
    pieces = PieceCache.load(config.path_of("cache") / part) if "cache" in config.inputs else None
    return QuestionSet(Examples.load(*folders), vectors, pieces)


def _training_set(config: RunConfig, vectors: WordVectors, seed: int) -> QuestionSet:
    real, count = load_question_set(config, "train", vectors), config.parameters.training.practice
    if not count:
        return real
    numbers = NumberSettings(**config.parameters.numbers)
    with_practice = import_module(PRACTICE_MODULE).with_practice
    return replace(real, examples=with_practice(real.examples.corpus, numbers, count, seed))


def start_learning(
    recipe: Recipe,
    question_set: QuestionSet,
    seed: int,
    device: torch.device,
    source: SourceWeights | None = None,
) -> tuple[Learner, Batches]:
    """A new network with its optimizer, and the batches that it is to learn from."""
    limits = recipe.limits.of("train")
    examples = share_of(question_set.examples, recipe.training.share, seed)
    question_set = replace(question_set, examples=examples)
    measure = body_class(recipe.network.body).measure_data
    data_shape = source.data_shape if source else measure(recipe.network, question_set, limits)
    torch.manual_seed(seed)
    network = Network(recipe.network, data_shape)
    if source:
        source.copy_into(network)
    else:
        network.body.load_pretrained()
    batches = Batches(question_set, network.to(device), limits, recipe.training.epochs)
    if not len(batches.derivable):
        raise UserError("no training question has a label within this model's limits")
    precision = hardware.pick_precision(recipe.training.precision, device, recipe.network)
    steps_an_epoch = len(batches.shuffled(recipe.training.batch_size, seed, 1))
    return Learner(network, recipe.training, seed, precision, steps_an_epoch), batches


def train(
    config: RunConfig, seed: int, observe: Observer, source: Path | None = None
) -> Checkpoint:
    """Goes on from the run's last checkpoint, and returns the finished one.

    `source` is the saved model that `training.start_from` stands for.
    """
    device = hardware.prepare_device()
    config.check_code()
    checkpoints = Checkpoints(config.checkpoints(seed), config.run_id(seed))
    checkpoints.folder.mkdir(parents=True, exist_ok=True)
    with FileLock(f"{checkpoints.folder}.lock"):
        latest = checkpoints.latest()
        if latest is None or not has_ended(latest.state["history"], config.parameters.training):
            _train_from(latest, config, seed, checkpoints, device, observe, source)
            latest = checkpoints.latest()
    assert latest
    latest.state["about"]["finished"] = _now()
    return latest


def _now() -> str:
    return datetime.now(UTC).isoformat(timespec="seconds")


def _train_from(
    start: Checkpoint | None,
    config: RunConfig,
    seed: int,
    checkpoints: Checkpoints,
    device: torch.device,
    observe: Observer,
    source: Path | None,
) -> None:
    if start:  # sums round differently with another number of threads
        threads = start.state["about"]["hardware"]["threads"]
        torch.set_num_threads(min(threads, max(cores(), torch.get_num_threads())))
    vectors = WordVectors.load(config.path_of("vectors"))
    question_set = _training_set(config, vectors, seed)
    exact = {"network.pretrained": config.checkpoint("network.pretrained")}
    recipe = config.parameters.with_values(exact)
    first_weights = SourceWeights(source) if source else None
    learner, batches = start_learning(recipe, question_set, seed, device, first_weights)
    choosing_set = load_question_set(config, choosing_part(config.parameters.data), vectors)
    choosing = Batches(choosing_set, learner.network, config.parameters.limits.of("dev"))
    about = hardware.describe(device, learner.precision) | {
        "facts": learner.network.data_shape,
        "trainable_parameters": sum(weight.numel() for weight in learner.weights),
        "training_questions": len(batches.derivable),
        "started": start.state["about"].get("started") if start else _now(),
    }
    loop = Loop(learner, checkpoints, run_name(config.model, seed), about)
    if start:
        loop.resume(start)
    loop.run(batches, choosing, observe)
