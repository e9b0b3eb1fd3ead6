"""Holds a copy of every finished model in .state/models, where DVC does not delete it.

DVC removes a stage's outputs before it runs the stage, and knows a run only by its name. So
`train` looks here first for a model that the same things made, and `predict` answers from here
while a model is being trained again.
"""

import json
import shutil
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import Any

from pipeline.config.catalogue import Run
from pipeline.core.layout import Layout, run_name, state
from pipeline.core.storage import read_versioned, write_json
from pipeline.identity.provenance import Provenance
from pipeline.identity.run_config import RunConfig
from pipeline.identity.today import Today

FORMAT = 1
_DESCRIPTION = "model.json"


@dataclass(frozen=True)
class TrainedModel:
    """A model's folder, read without torch."""

    folder: Path
    description: dict[str, Any]

    @classmethod
    def find(cls, folder: Path) -> "TrainedModel | None":
        """None unless the folder holds a whole model."""
        needed = (_DESCRIPTION, "weights.safetensors", "vectors/table.npy")
        if not all((folder / name).exists() for name in needed):
            return None
        return cls(folder, read_versioned(folder / _DESCRIPTION, FORMAT))

    @cached_property
    def config(self) -> RunConfig:
        return RunConfig.model_validate(self.description["config"])

    @property
    def name(self) -> str:
        return run_name(self.description["config"]["model"], self.description["seed"])

    @property
    def run_id(self) -> str:
        return self.description["run_id"]

    @cached_property
    def provenance(self) -> Provenance:
        """Its record, if that is published, says which code last prepared its inputs."""
        known: dict[str, Any] = {
            key: self.description[key] for key in ("code", "weights") if key in self.description
        }
        path = Layout(self.config.profile).published(self.name) / "metrics.json"
        record = json.loads(path.read_bytes()) if path.exists() else {}
        if record.get("run_id") == self.run_id:
            known["preparation_code"] = record.get("preparation_code")
        return Provenance(**dict(self.config.provenance(self.description["seed"])) | known)

    def copy_to(self, folder: Path, config: RunConfig | None = None) -> None:
        """With `config`, the copy takes its name and the places of its inputs from that."""
        with _replacing(folder) as draft:
            shutil.copytree(self.folder, draft, copy_function=shutil.copyfile)
            if config:
                taken = {"config": config.model_dump(), "code": self.provenance.code}
                write_json(draft / _DESCRIPTION, self.description | taken)


@contextmanager
def _replacing(folder: Path) -> Iterator[Path]:
    """Gives a path to build the folder at, so that a kill leaves no half of it in its place."""
    folder.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".", dir=folder.parent) as scratch:
        yield Path(scratch, "new")
        if folder.exists():
            folder.rename(Path(scratch, "old"))
        Path(scratch, "new").rename(folder)


def _place(profile: str, run: str, run_id: str) -> Path:
    return state("models", profile, f"{run}-{run_id}")


def new_in_store(config: RunConfig, seed: int, save: Callable[[Path], None]) -> TrainedModel:
    """`save` writes the model to the folder that it is given."""
    place = _place(config.profile, run_name(config.model, seed), config.run_id(seed))
    with _replacing(place) as draft:
        save(draft)
    return TrainedModel(place, read_versioned(place / _DESCRIPTION, FORMAT))


def store_model(folder: Path) -> None:
    """Copies the model in this folder, if there is one, unless the store has just that."""
    if model := TrainedModel.find(folder):
        place = _place(model.config.profile, model.name, model.run_id)
        stored = TrainedModel.find(place)
        if not stored or stored.description != model.description:
            model.copy_to(place)


def stored_models(seed: int) -> list[TrainedModel]:
    """The newest first."""
    folders = state("models").glob(f"*/*-{seed}-{'?' * 16}")
    newest_first = sorted(folders, key=lambda folder: -folder.stat().st_mtime)
    return [found for found in map(TrainedModel.find, newest_first) if found]


def current_model(today: Today, config: RunConfig, seed: int) -> TrainedModel | None:
    """A stored model that training with this configuration would only make again."""
    for model in stored_models(seed):
        if not today.why_retrain(model.provenance, config.parameters, config.fingerprints):
            return model
    return None


def last_model(today: Today, run: Run) -> TrainedModel | None:
    """The model to answer with: the stage's output, or else one from the store."""
    layout = today.params.layout
    if here := TrainedModel.find(layout.model(run.name)):
        return here
    stored = stored_models(run.seed)
    current = (own for own in stored if not today.why_retrain(own.provenance, run.model.parameters))
    namesakes = (own for own in stored if own.name == run.name)
    of_profile = (own for own in chain(current, namesakes) if own.config.profile == layout.profile)
    return next(of_profile, None)
