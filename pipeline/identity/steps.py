"""The stages around training: what each is made from, and whether it is due.

`resolve` writes each one's settings to a file, which is how DVC sees them. Each leaves a receipt
among its outputs, from which `plan` can tell why it is due without DVC.
"""

import json
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from pipeline.config.catalogue import FURTHER, Model
from pipeline.config.parameters import Parameters, describe_change, differences, flatten
from pipeline.core.layout import CODE_DIGESTS, Layout
from pipeline.core.storage import MANIFEST, digest, file_digest, write_json
from pipeline.data.settings import Source
from pipeline.data.sources import source_hash
from pipeline.identity.code import Code, edited_files
from pipeline.identity.today import Today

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


def scoring_step(layout: Layout, run: str, group: str, settings: dict[str, Any]) -> Step:
    """`group` is that of the run's stage file, and `settings` are from `Steps.scoring_settings`."""
    name, model = f"evaluate@{run}", layout.model(run) / "model.json"
    receipt = layout.receipt(f"{group}/{name}")
    return Step(name, name, receipt, settings, [model], layout.record(run) / "metrics.json", [])


def _in_words(settings: Source) -> str | None:
    """A file, as `plan` says that it came, went or changed."""
    if not settings.source:
        return None
    sha256 = source_hash(settings)
    return f"sha256 {sha256[:12]}" if sha256 else "no file"


class Steps:
    """A profile's steps. What each depends on is what dvc.yaml gives it."""

    def __init__(self, today: Today) -> None:
        self._today, self._file = today, today.params
        self._profile, self._layout = today.params.active, today.params.layout

    def _data_step(
        self, name: str, settings: dict[str, Any], after: list[Step], *output: str
    ) -> Step:
        manifest = self._layout.data(*output, MANIFEST)
        inputs = [step.output for step in after]
        is_further = name in (f"embed@{encoder}" for encoder in self._file.further.encoders)
        target = FURTHER.target(name) if is_further else name
        return Step(name, target, self._layout.receipt(name), settings, inputs, manifest, after)

    def _encoder(self, checkpoint: str | None) -> dict[str, Any]:
        version = checkpoint and self._today.weights_of(checkpoint).version
        return {"checkpoint": checkpoint, "weights": version and version[:12]}

    def download(self) -> Step:
        return self._data_step("download", {"data": self._today.data_settings}, [], "corpus")

    def tokenize(self, way: str) -> Step:
        return self._data_step(f"tokenize@{way}", {}, [self.download()], "tokens", way)

    def numbers(self, entry: str) -> Step:
        own = self._file.numbers[entry]
        numbers = own.model_dump(exclude_defaults=True)
        code = digest(self._today.code.of_extractor(numbers))[:12]
        settings = {"numbers": numbers, "extractor's code": code}
        after = [self.download(), self.tokenize(own.tokens)]
        return self._data_step(f"numbers@{entry}", settings, after, "labels", entry)

    def vectors(self) -> Step:
        vectors = self._profile.vectors
        if vectors.kind == "glove":
            settings = {"glove": _in_words(vectors) or "the download"}
        else:
            settings = self._encoder(self._profile.encoders.get("bert"))
        return self._data_step("vectors", settings, [*map(self.tokenize, TOKENIZATIONS)], "vectors")

    def embed(self, encoder: str) -> Step:
        settings = self._encoder(self._file.checkpoint(encoder))
        return self._data_step(f"embed@{encoder}", settings, [self.download()], "caches", encoder)

    def scoring_settings(self, parameters: Parameters) -> dict[str, Any]:
        """The same for all seeds of a model. Its record names the code that prepared its inputs."""
        code = self._today.code_for(parameters, "preparation_code")
        return self.scored_files | {"preparation code": digest(code)[:12]}

    @cached_property
    def scored_files(self) -> dict[str, Any]:
        """The test file and the further sets, by their hashes."""
        sets = {name: _in_words(own) for name, own in sorted(self._profile.evaluate_on.items())}
        present = {name: words for name, words in sets.items() if words}
        return {"test": _in_words(self._profile.test), "evaluate_on": present}

    def before_training(self, model: Model) -> list[Step]:
        """The data stages that a model needs, each after those that it needs itself."""
        return [
            self.download(),
            *map(self.tokenize, TOKENIZATIONS),
            self.numbers(model.resolved.numbers),
            self.vectors(),
            self.embed(model.resolved.encoder),
        ]
