"""The stages around training, what each is made from, and whether it is due.

Each leaves a receipt among its outputs, from which `plan` can tell why it is due without DVC.
"""

import json
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from pipeline.config.catalogue import FURTHER, Model
from pipeline.config.further_sets import set_hashes
from pipeline.config.parameters import describe_change, differences, flatten
from pipeline.config.params_file import ParamsFile
from pipeline.core.layout import CODE_DIGESTS
from pipeline.core.storage import MANIFEST, file_digest, write_json
from pipeline.identity.code import Code, edited_files

TOKENIZATIONS = ("split", "kept")


@dataclass(frozen=True)
class Step:
    """A data stage, or the scoring of a run."""

    name: str  # such as numbers@paper
    target: str  # the same on DVC's command line
    receipt: Path = field(compare=False)
    settings: dict[str, Any] = field(compare=False)
    inputs: list[Path] = field(compare=False)  # files whose bytes stand for what it reads
    output: Path = field(compare=False)  # a file that it leaves
    after: list["Step"] = field(compare=False)

    @property
    def stage(self) -> str:
        return self.name.partition("@")[0]

    def _input_digests(self) -> dict[str, str]:
        return {path.as_posix(): file_digest(path) for path in self.inputs if path.exists()}

    def write_receipt(self) -> None:
        digests = CODE_DIGESTS / f"{self.stage}.json"  # what DVC takes the stage's code to be
        code = json.loads(digests.read_bytes()) if digests.exists() else {}
        made_from = {"settings": self.settings, "inputs": self._input_digests(), "code": code}
        write_json(self.receipt, made_from)

    def why_due(self, code: Code) -> str | None:
        """None if it is up to date with the outputs that are here now."""
        if not (self.receipt.exists() and self.output.exists()):
            return "not run yet"
        receipt, code_now = json.loads(self.receipt.read_bytes()), code.of_stage(self.stage)
        if changed := differences(flatten(receipt["settings"]), flatten(self.settings)):
            return "; ".join(f"{key} {describe_change(*pair)}" for key, pair in changed.items())
        if receipt["code"] != code_now:
            return f"code: {', '.join(edited_files(receipt['code'], code_now)) or 'its imports'}"
        return "its input changed" if receipt["inputs"] != self._input_digests() else None


class Steps:
    """A profile's steps. What each depends on is what dvc.yaml gives it."""

    def __init__(self, file: ParamsFile) -> None:
        self._file, self._profile, self._layout = file, file.active, file.layout

    @cached_property
    def _sets(self) -> dict[str, str]:
        """Each further set, in the words with which `plan` says that it came, went or changed."""
        hashes = set_hashes(self._profile).items()
        return {name: f"sha256 {sha256[:12]}" if sha256 else "no file" for name, sha256 in hashes}

    def _data_step(
        self, name: str, settings: dict[str, Any], after: list[Step], *output: str
    ) -> Step:
        manifest = self._layout.data(*output, MANIFEST)
        inputs = [step.output for step in after]
        is_further = name in (f"embed@{encoder}" for encoder in self._file.further.encoders)
        target = FURTHER.target(name) if is_further else name
        return Step(name, target, self._layout.receipt(name), settings, inputs, manifest, after)

    def download(self) -> Step:
        settings = self._profile.model_dump(include={"data", "vectors"}, exclude_defaults=True)
        return self._data_step("download", settings, [], "corpus")

    def tokenize(self, way: str) -> Step:
        return self._data_step(f"tokenize@{way}", {}, [self.download()], "tokens", way)

    def numbers(self, entry: str) -> Step:
        own = self._file.numbers[entry]
        settings = {"numbers": own.model_dump(exclude_defaults=True)}
        after = [self.download(), self.tokenize(own.tokens)]
        return self._data_step(f"numbers@{entry}", settings, after, "labels", entry)

    def vectors(self) -> Step:
        settings = self._profile.model_dump(include={"vectors"}, exclude_defaults=True)
        settings["checkpoint"] = self._profile.encoders.get("bert")
        return self._data_step("vectors", settings, [*map(self.tokenize, TOKENIZATIONS)], "vectors")

    def embed(self, encoder: str) -> Step:
        settings = {"checkpoint": self._file.checkpoint(encoder)}
        return self._data_step(f"embed@{encoder}", settings, [self.download()], "caches", encoder)

    def evaluate(self, run: str, record: Path) -> Step:
        name, model = f"evaluate@{run}", self._layout.model(run) / "model.json"
        settings = self._profile.model_dump(include={"test"}, exclude_defaults=True)
        if self._sets:
            settings["evaluate_on"] = self._sets
        receipt = self._layout.receipt(name)
        return Step(name, name, receipt, settings, [model], record / "metrics.json", [])

    def before_training(self, model: Model) -> list[Step]:
        """The data stages that a model needs, each after those that it needs itself."""
        return [
            self.download(),
            *map(self.tokenize, TOKENIZATIONS),
            self.numbers(model.resolved.numbers),
            self.vectors(),
            self.embed(model.resolved.encoder),
        ]
