"""The questions that a model has been trained on, as hashes in its folder.

A model that starts from another inherits them, so that its record can say if it has seen the
questions that it is scored on.
"""

import json
from pathlib import Path

import numpy as np

from pipeline.data.examples import Examples
from pipeline.data.leakage import question_hashes
from pipeline.data.questions import Corpus
from pipeline.identity.run_config import RunConfig
from pipeline.training.share import share_of

_FILE = "seen_questions.npy"


def _seen_by(source: Path, config: RunConfig, training: Corpus) -> np.ndarray | None:
    """A model of an earlier release has no file, but may have had these very training questions."""
    if (source / _FILE).exists():
        return np.load(source / _FILE)
    theirs = RunConfig.model_validate(json.loads((source / "model.json").read_bytes())["config"])
    same_data = theirs.data.training_hash == config.data.training_hash
    is_known = same_data and not theirs.parameters.training.start_from
    return question_hashes(training) if is_known else None


def save_seen(folder: Path, config: RunConfig, seed: int, source: Path | None) -> None:
    """Writes nothing if the source's questions are unknown."""
    parts = (config.path_of(name) / "train" for name in ("corpus", "tokens", "labels"))
    examples = Examples.load(*parts)
    own = question_hashes(share_of(examples, config.parameters.training.share, seed).corpus)
    inherited = _seen_by(source, config, examples.corpus) if source else own
    if inherited is not None:
        np.save(folder / _FILE, np.union1d(own, inherited))


def count_seen(folder: Path, scored: Corpus) -> int | None:
    """How many of these questions the model or a source of it was trained on. None if unknown."""
    if not (folder / _FILE).exists():
        return None
    return int(np.isin(question_hashes(scored), np.load(folder / _FILE)).sum())
