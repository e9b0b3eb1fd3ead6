"""Holds a copy of every finished model in .state/models, where DVC does not delete it.

DVC removes a stage's outputs before it runs the stage, and knows a run only by its name. So
`train` looks here first for a model that the same things made, and `predict` answers from here
while a model is being trained again.
"""

import shutil
import tempfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from pipeline.config.catalogue import Run
from pipeline.config.parameters import Parameters
from pipeline.core.errors import UserError
from pipeline.core.layout import MODEL_FORMAT, Layout, run_name, state
from pipeline.core.storage import read_versioned, write_json
from pipeline.identity.provenance import Provenance
from pipeline.identity.run_config import RunConfig
from pipeline.identity.today import Today

FORMAT = MODEL_FORMAT
_DESCRIPTION = "model.json"
_ANY_RUN_ID = "?" * 16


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
        with suppress(FileNotFoundError, UserError):  # `run` replaces a damaged one
            record = read_versioned(path, FORMAT)
            if record.get("run_id") == self.run_id:
                known["preparation_code"] = record.get("preparation_code")
        return Provenance(**dict(self.config.provenance(self.description["seed"])) | known)

    def copy_to(
        self, folder: Path, config: RunConfig | None = None, made_by: dict[str, Any] | None = None
    ) -> None:
        """With `config`, the copy takes its name and the places of its inputs from that, and
        `made_by` replaces other keys of its description."""
        with _replacing(folder) as draft:
            shutil.copytree(self.folder, draft, copy_function=shutil.copyfile)
            if config:
                taken = {"config": config.model_dump(), "code": self.provenance.code}
                write_json(draft / _DESCRIPTION, self.description | taken | (made_by or {}))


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


def _newest_first(folders: Iterable[Path]) -> list[Path]:
    return sorted(folders, key=lambda folder: -folder.stat().st_mtime)


def stored_models(seed: int) -> list[TrainedModel]:
    folders = _newest_first(state("models").glob(f"*/*-{seed}-{_ANY_RUN_ID}"))
    return [found for found in map(TrainedModel.find, folders) if found]


def with_parameters(
    today: Today,
    models: Iterable[TrainedModel],
    parameters: Parameters,
    apart_from: Iterable[str] = (),
) -> list[TrainedModel]:
    """Those of the models that may be current. It is quick, for a store of many."""
    wanted = today.provenance(parameters)
    return [
        model
        for model in models
        if model.provenance.against(wanted).parameters.keys() <= set(apart_from)
    ]


def current_model(
    today: Today, parameters: Parameters, seed: int, inputs: dict[str, str] | None = None
) -> TrainedModel | None:
    """A stored model that training with these parameters and inputs would only make again."""
    alike = with_parameters(today, stored_models(seed), parameters)
    return next((m for m in alike if not today.why_retrain(m.provenance, parameters, inputs)), None)


def last_model(layout: Layout, run: Run) -> TrainedModel | None:
    """The last that was finished under this run's name, current or not."""
    stored = state("models", layout.profile).glob(f"{run.name}-{_ANY_RUN_ID}")
    folders = [layout.model(run.name), *_newest_first(stored)]
    return next(filter(None, map(TrainedModel.find, folders)), None)
