"""All that a model's training reads, as the `configure` stage fixes it."""

from pathlib import Path
from typing import Any

from pydantic import BaseModel, Field

from pipeline.config.parameters import DEFAULTS, Parameters, keys_that_change
from pipeline.config.resolution import Resolved
from pipeline.core.errors import UserError
from pipeline.core.layout import Layout, run_name, state
from pipeline.core.schema import Changes, Name, Settings, validate
from pipeline.core.storage import manifest, read_versioned, write_json
from pipeline.embeddings.weights import Weights, exact_checkpoint, with_hash
from pipeline.identity.code import Code, Digests, edited_files
from pipeline.identity.kept import Kept
from pipeline.identity.provenance import DataHashes, Provenance

FORMAT = 1


class ResolvedModel(BaseModel):
    """What the `resolve` stage finds of a model: all that it is made from, but for its inputs."""

    resolved: Resolved
    code: Digests
    weights: dict[str, Weights]


class Input(Settings):
    path: str
    fingerprint: str


class RunConfig(Settings):
    format: int = FORMAT
    profile: Name
    model: Name
    parameters: Parameters
    inputs: dict[str, Input]
    # Older models lack these three.
    code_files: Digests | None = None  # without the edits that were kept for this model
    data: DataHashes = DataHashes()
    weights: dict[str, Weights] = {}
    code: str | None = Field(default=None, exclude=True)  # older models have it; nothing reads it

    @classmethod
    def make(cls, layout: Layout, name: str, model: ResolvedModel) -> "RunConfig":
        """From the outputs that the data stages have left."""
        parameters = model.resolved.parameters
        folders = {
            "corpus": layout.data("corpus"),
            "tokens": layout.data("tokens", parameters.numbers["tokens"]),
            "labels": layout.data("labels", model.resolved.numbers),
            "vectors": layout.data("vectors"),
        }
        if parameters.encoder:
            folders["cache"] = layout.data("caches", model.resolved.encoder)
        return cls(
            profile=layout.profile,
            model=name,
            parameters=parameters,
            inputs={
                kind: Input(path=folder.as_posix(), fingerprint=manifest(folder)["fingerprint"])
                for kind, folder in folders.items()
            },
            code_files=model.code,
            data=DataHashes.model_validate_json(layout.corpus_summary.read_bytes()),
            weights=model.weights,
        )

    def save(self, path: Path) -> None:
        """Without the settings that change nothing: DVC runs `train` whenever this file changes."""
        defaults = {key: DEFAULTS[key] for key in keys_that_change(Changes.NOTHING)}
        stored = self._with_values(defaults).model_dump()
        for key in self.parameters.unused_new_settings():
            group, name = key.split(".", 1)
            stored["parameters"][group].pop(name, None)
        write_json(path, stored)

    @classmethod
    def load(cls, path: Path, today: Parameters | None = None) -> "RunConfig":
        """`today` gives the settings that `save` left out."""
        config = validate(cls, read_versioned(path, FORMAT), str(path))
        keys = keys_that_change(Changes.NOTHING)
        return config._with_values({key: today.value(key) for key in keys}) if today else config

    def _with_values(self, values: dict[str, Any]) -> "RunConfig":
        return self.model_copy(update={"parameters": self.parameters.with_values(values)})

    @property
    def fingerprints(self) -> dict[str, str]:
        return {name: given.fingerprint for name, given in self.inputs.items()}

    def provenance(self, seed: int) -> Provenance:
        return Provenance(
            parameters=self.parameters,
            seed=seed,
            code=self.code_files,
            weights=self.weights or None,
            inputs=self.fingerprints,
            **self.data.model_dump(),
        )

    def run_id(self, seed: int) -> str:
        return self.provenance(seed).training_id()

    def checkpoints(self, seed: int) -> Path:
        """The run's folder of checkpoints, which it may have begun under another name."""
        run_id = self.run_id(seed)
        own = state("checkpoints", f"{run_name(self.model, seed)}-{run_id}")
        return own if own.exists() else next(own.parent.glob(f"*-{run_id}"), own)

    def path_of(self, name: str) -> Path:
        given = self.inputs[name]
        if manifest(Path(given.path))["fingerprint"] != given.fingerprint:
            raise UserError(f"{given.path} changed after {self.model} was configured; run again")
        return Path(given.path)

    def checkpoint(self, key: str) -> str | None:
        """The encoder that this parameter names, as it was when the model was configured."""
        name = self.parameters.value(key)
        return name and exact_checkpoint(name, self.weights.get(key, Weights()))

    def hashed_weights(self) -> dict[str, Any]:
        """For a record, which has the hash of a Hub model's files beside its revision."""
        names = self.parameters.deciding()
        return {key: with_hash(names[key], own).model_dump() for key, own in self.weights.items()}

    def check_code(self) -> Digests:
        """Gives the training code as it is, which must be what the model was configured with."""
        code = Code().of_training(self.parameters)
        now = Kept.load().earliest(self.parameters, "code", code)
        if now != self.code_files:
            edited = ", ".join(edited_files(self.code_files or {}, now)) or "its imports"
            raise UserError(
                f"the code changed after {self.model} was configured ({edited}). "
                "`cnaqanet run` takes the change in."
            )
        return code
