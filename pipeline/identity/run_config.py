"""A model's resolved parameters and the fingerprints of all that its training reads."""

from pathlib import Path
from typing import Any

from pipeline.core.errors import UserError
from pipeline.core.layout import checkpoint_folder, run_name
from pipeline.core.schema import Name, Settings
from pipeline.core.storage import digest, file_digest, manifest, read_versioned
from pipeline.identity.imports import import_closure
from pipeline.model.settings import Limits, NetworkSettings
from pipeline.training.settings import TrainingSettings

CODE_ROOT = Path(__file__).parents[2]


class Recipe(Settings):
    """The settings that pass from the defaults through base and model to the profile."""

    limits: Limits
    network: NetworkSettings
    training: TrainingSettings


class Parameters(Recipe):
    """With what the data stages used, so that a record says all that shaped it."""

    data: dict[str, Any]
    vectors: dict[str, Any]
    numbers: dict[str, Any]
    encoder: str | None


class Input(Settings):
    path: str
    fingerprint: str


class RunConfig(Settings):
    format: int = 1
    profile: Name
    model: Name
    parameters: Parameters
    inputs: dict[str, Input]
    code: str

    @classmethod
    def load(cls, path: Path) -> "RunConfig":
        return cls.model_validate(read_versioned(path, 1))

    def run_id(self, seed: int) -> str:
        fingerprints = {name: given.fingerprint for name, given in self.inputs.items()}
        return digest([self.parameters.model_dump(), seed, fingerprints, self.code])[:16]

    def identify(self, seed: int) -> dict[str, Any]:
        return {
            "profile": self.profile,
            "model": self.model,
            "seed": seed,
            "run_id": self.run_id(seed),
            "parameters": self.parameters.model_dump(),
        }

    def checkpoints(self, seed: int) -> Path:
        return checkpoint_folder(run_name(self.model, seed), self.run_id(seed))

    def path_of(self, name: str) -> Path:
        given = self.inputs[name]
        if manifest(Path(given.path))["fingerprint"] != given.fingerprint:
            raise UserError(f"{given.path} changed after {self.model} was configured; run again")
        return Path(given.path)

    def check_code(self) -> None:
        if code_fingerprint(self.parameters.network) != self.code:
            raise UserError(f"the code changed after {self.model} was configured; run again")


def training_code(network: NetworkSettings) -> list[Path]:
    """Only the heads and body in use, so that adding or editing another retrains nothing."""
    modules = ["pipeline.training.job", f"pipeline.bodies.{network.body}"]
    return import_closure(modules + [f"pipeline.heads.{h}" for h in network.heads], CODE_ROOT)


def code_fingerprint(network: NetworkSettings) -> str:
    return digest([(p.as_posix(), file_digest(CODE_ROOT / p)) for p in training_code(network)])
