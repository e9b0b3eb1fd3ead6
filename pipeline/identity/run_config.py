"""All that a model's training reads, as the `configure` stage fixes it."""

from pathlib import Path
from typing import Any

from pipeline.config.parameters import DEFAULTS, Parameters, keys_that_change
from pipeline.config.resolution import Resolved
from pipeline.core.errors import UserError
from pipeline.core.layout import Layout, checkpoint_folder, run_name
from pipeline.core.schema import Changes, Name, Settings, validate
from pipeline.core.storage import digest, manifest, read_versioned, write_json
from pipeline.identity.code import Code, Digests, edited_files
from pipeline.identity.provenance import DataHashes, Provenance

FORMAT = 1


class Input(Settings):
    path: str
    fingerprint: str


class RunConfig(Settings):
    format: int = FORMAT
    profile: Name
    model: Name
    parameters: Parameters
    inputs: dict[str, Input]
    code: str
    # A model of the first release lacks these. Its `code` is a hash of bytes, and is not used.
    code_files: Digests | None = None
    data: DataHashes = DataHashes()

    @classmethod
    def make(cls, layout: Layout, model: str, resolved: Resolved, code: Code) -> "RunConfig":
        """From the outputs that the data stages have left."""
        parameters = resolved.parameters
        folders = {
            "corpus": layout.data("corpus"),
            "tokens": layout.data("tokens", parameters.numbers["tokens"]),
            "labels": layout.data("labels", resolved.numbers),
            "vectors": layout.data("vectors"),
        }
        if parameters.encoder:
            folders["cache"] = layout.data("caches", resolved.encoder)
        code_files = code.of_training(parameters)
        return cls(
            profile=layout.profile,
            model=model,
            parameters=parameters,
            inputs={
                name: Input(path=folder.as_posix(), fingerprint=manifest(folder)["fingerprint"])
                for name, folder in folders.items()
            },
            code=digest(code_files),
            code_files=code_files,
            data=DataHashes.model_validate_json(layout.corpus_summary.read_bytes()),
        )

    def save(self, path: Path) -> None:
        """Without the settings that change nothing: DVC retrains whenever this file changes."""
        defaults = {key: DEFAULTS[key] for key in keys_that_change(Changes.NOTHING)}
        write_json(path, self._with_values(defaults).model_dump())

    @classmethod
    def load(cls, path: Path, today: Parameters | None = None) -> "RunConfig":
        """`today` gives the settings that `save` left out."""
        config = validate(cls, read_versioned(path, FORMAT), str(path))
        keys = keys_that_change(Changes.NOTHING) if today else ()
        return config._with_values({key: today.value(key) for key in keys if today})

    def _with_values(self, values: dict[str, Any]) -> "RunConfig":
        return self.model_copy(update={"parameters": self.parameters.with_values(values)})

    def provenance(self, seed: int) -> Provenance:
        return Provenance(
            parameters=self.parameters,
            seed=seed,
            code=self.code_files,
            inputs={name: given.fingerprint for name, given in self.inputs.items()},
            **self.data.model_dump(),
        )

    def run_id(self, seed: int) -> str:
        return self.provenance(seed).training_id()

    def checkpoints(self, seed: int) -> Path:
        return checkpoint_folder(run_name(self.model, seed), self.run_id(seed))

    def path_of(self, name: str) -> Path:
        given = self.inputs[name]
        if manifest(Path(given.path))["fingerprint"] != given.fingerprint:
            raise UserError(f"{given.path} changed after {self.model} was configured; run again")
        return Path(given.path)

    def check_code(self) -> None:
        now = Code().of_training(self.parameters)
        if now != self.code_files:
            edited = ", ".join(edited_files(self.code_files or {}, now)) or "its imports"
            raise UserError(
                f"the code changed after {self.model} was configured ({edited}). "
                "`cnaqanet run` takes the change in."
            )
