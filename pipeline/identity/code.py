"""The one meaning of "the code changed": a digest of each file that a stage or a part needs."""

from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any

from pipeline.config.parameters import Parameters
from pipeline.config.parts import KINDS, available, extractor_module, modules_loaded_by_name
from pipeline.core.imports import Closures
from pipeline.core.layout import CODE_ROOT
from pipeline.training.settings import PRACTICE_MODULE

Digests = dict[str, str]  # by a file's path in the workspace

# These cannot change a stage's numbers. Parameters count by their values, not by the code that
# resolves them.
_OUTSIDE_RESULTS = (
    "pipeline.config",
    "pipeline.core.errors",
    "pipeline.core.layout",
    "pipeline.core.memo",
    "pipeline.core.processes",
    "pipeline.embeddings.weights",
    "pipeline.identity",
    "pipeline.orchestration",
    "pipeline.tracking",
    "pipeline.training.progress",
    "stages._stage",
)
# The stages whose output comes from that very code.
_BOOKKEEPING_STAGES = ("resolve", "configure", "report", "watch")
_PREPARING_STAGES = ("tokenize", "numbers", "vectors", "embed")


class Code:
    """The workspace's code as it is now."""

    def __init__(self, root: Path = CODE_ROOT) -> None:
        self._root, self._closures = root, Closures(root)
        self._behind_results = cache(self._closure_behind_results)

    def _closure_behind_results(self, *modules: str) -> Digests:
        return self._closures.of(modules, _OUTSIDE_RESULTS)

    def of_stage(self, stage: str) -> Digests:
        if stage in _BOOKKEEPING_STAGES:
            return self._closures.of([f"stages.{stage}"])
        own = self._behind_results(f"stages.{stage}")
        if stage != "evaluate":
            return own
        # An edit of these reaches it through the model's own files, unless it was kept.
        covered = self._behind_results("stages.train") | self._of_preparing_stages()
        return {path: digest for path, digest in own.items() if path not in covered}

    def of_training(self, parameters: Parameters) -> Digests:
        """Only the parts in use, so that an edit of another retrains nothing."""
        return self._behind_results("stages.train", *modules_loaded_by_name(parameters))

    def of_preparation(self, parameters: Parameters) -> Digests:
        """What turns questions into this model's inputs."""
        files = self._of_preparing_stages() | self.of_extractor(parameters.numbers)
        return dict(sorted(files.items()))

    def of_extractor(self, numbers: dict[str, Any]) -> Digests:
        """What an entry of `numbers` loads by name, beyond what its stage has anyway."""
        own, covered = self._behind_results(extractor_module(numbers)), self.of_stage("numbers")
        return {path: digest for path, digest in own.items() if path not in covered}

    def _of_preparing_stages(self) -> Digests:
        """Without the code that reads the questions, since their hashes stand for it."""
        preparing = self._behind_results(*(f"stages.{stage}" for stage in _PREPARING_STAGES))
        covered = self._behind_results("stages.download", "stages.train")
        return {path: digest for path, digest in preparing.items() if path not in covered}

    def files_to_run(self, *modules: str) -> list[Path]:
        """All that these modules need, for a machine that has no workspace."""
        return [Path(path) for path in self._closures.of(modules)]

    def of_parts(self) -> Digests:
        """Every part, and the practice rules: what a model may load by name."""
        parts = (f"pipeline.{kind}.{name}" for kind in KINDS for name in available(kind))
        return self._behind_results(*parts, PRACTICE_MODULE)

    def every_file(self) -> set[str]:
        """All that any stage could load."""
        own = (
            path for folder in ("pipeline", "stages") for path in (self._root / folder).rglob("*")
        )
        files = (path for path in own if path.is_file() and path.suffix != ".pyc")
        used = (path for digests in self.digest_files().values() for path in digests)
        return {*used, *(path.relative_to(self._root).as_posix() for path in files)}

    def digest_files(self) -> dict[str, Digests]:
        """What the `code` stage writes, by file name."""
        stages = sorted(path.stem for path in (self._root / "stages").glob("[!_]*.py"))
        of_stages = {f"{stage}.json": self.of_stage(stage) for stage in stages if stage != "code"}
        return of_stages | {"parts.json": self.of_parts()}


def short_name(path: str) -> str:
    """`heads/count` for `pipeline/heads/count.py`."""
    return path.removeprefix("pipeline/").removesuffix(".py").removesuffix("/__init__")


def edited_files(before: Mapping[str, str], after: Mapping[str, str]) -> list[str]:
    """The short names of the files that both have and that differ.

    A file that only one has comes with another part, or with an edit of its importer.
    """
    return sorted(short_name(path) for path in before.keys() & after if before[path] != after[path])
